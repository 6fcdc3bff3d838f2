package client

import (
	"context"
	"errors"
	"fmt"

	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/engine"
	"sluice.dev/sluice/internal/workflow/mask"
)

// errCannotMaskLog means that a pod's log may contain sensitive strings that the user may not read. Only the tail that the
// operator has masked is shown then.
var errCannotMaskLog = errors.New("it may contain sensitive values")

// logMasker masks the lines of one pod's log.
type logMasker struct{ set *mask.Set }

func (m *logMasker) maskLine(line string) string {
	m.set = m.set.WithValues(mask.FindCredentials(line)...)
	return m.set.MaskText(line)
}

// newLogMasker reads the run's sensitive strings with the user's own credentials.
func (c *Cluster) newLogMasker(ctx context.Context, run *Run, path string) (*logMasker, error) {
	compiled, err := run.GetPlan()
	if err != nil {
		return nil, err
	}
	step := compiled.FindStep(path)
	// The output of a sensitive step is not known before it ends, nor stored if it is stopped.
	if step == nil || step.Task == nil || step.Task.Job == nil || step.Sensitive {
		return nil, errCannotMaskLog
	}
	secrets, reader := c.secrets.NewSource(ctx, run.Namespace), offload.NewArchive(c.records.NewSource(ctx, run.Namespace), run.UID)
	err = reader.UseKeyring(secrets, run.Status.SensitiveStrings)
	// The stored strings lack the step's Secrets if the operator may not read them.
	values, valuesErr := engine.ReadSecretValues(secrets, step.Task.Job)
	if err = errors.Join(err, valuesErr); errors.Is(err, offload.ErrCannotMask) {
		return nil, fmt.Errorf("%w, and masking them requires reading the namespace's Secrets", errCannotMaskLog)
	}
	return &logMasker{set: reader.GetSensitiveStrings().WithValues(values...)}, err
}
