package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/mask"
	"sluice.dev/sluice/internal/workflow/plan"
)

// Secrets reads the Secrets of one namespace. A permanent error wraps offload.ErrCannotMask.
type Secrets interface {
	offload.Keyring
	// GetData returns the data of a Secret, or nil if there is no such Secret.
	GetData(name string) (map[string][]byte, error)
}

// loadSensitiveStrings reads the run's sensitive strings, which are initially its caller's. If they are lost, the steps that
// need them fail.
func (st *runStore) loadSensitiveStrings(exe *api.Execution) {
	ref := exe.Status.SensitiveStrings
	if caller := exe.Spec.Caller; caller != nil && ref.IsZero() {
		ref = caller.SensitiveStrings
	}
	_ = st.trackError(st.UseKeyring(st.secrets, ref))
}

// ReadSecretValues returns the current values of the Secrets that a Job is given.
func ReadSecretValues(secrets Secrets, job *plan.Job) ([]string, error) {
	var values []string
	for _, ref := range job.Secrets {
		data, err := secrets.GetData(ref.Name)
		if err != nil {
			return nil, err
		}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if ref.Key == "" || ref.Key == key {
				values = append(values, string(data[key]))
			}
		}
	}
	return values, nil
}

// addSecretValues adds the current values of the Secrets that a Job is given to the sensitive strings. The kubelet
// reads them at a time of its own, so this is repeated when the container starts and when it ends.
func (st *runStore) addSecretValues(job *plan.Job) error {
	values, err := ReadSecretValues(st.secrets, job)
	if err != nil {
		return st.trackError(err)
	}
	return st.trackError(st.AddSensitiveStrings(values...))
}

// inheritSensitiveStrings adds the sensitive strings of other: a called run, or the source run of a retry.
func (st *runStore) inheritSensitiveStrings(other *api.Execution) error {
	set, err := st.ReadSensitiveStrings(other.Status.SensitiveStrings)
	if set != nil {
		err = st.AddSensitiveStrings(set.ListValues()...)
	}
	return st.trackError(err)
}

// maskReport masks the log and the message of an attempt that has ended, after adding the sensitive strings of its
// Secrets and its output. If those are not all known, it drops the log and fails an attempt that has an output.
func (st *runStore) maskReport(s *step, job *plan.Job, report executor.Report) executor.Report {
	values := append(findSensitiveStrings(s, report.Output), mask.FindCredentials(report.Log)...)
	if s.Sensitive && (report.Output == nil || report.Reason != "") && job.Settings.Kind != executor.HTTP {
		// The container may have logged the value before it failed to write its output.
		report.Log = ""
	}
	err := st.addSecretValues(job)
	if err == nil {
		err = st.trackError(st.AddSensitiveStrings(values...))
	}
	sensitive := st.GetSensitiveStrings()
	report.Log, report.Message = sensitive.MaskTail(report.Log, executor.MaxLogSize), sensitive.MaskText(report.Message)
	if err == nil {
		return report
	}
	// The output of a notify is never stored.
	if report.Output != nil && report.Reason == "" && s.Task != nil {
		report.Reason, report.Message = api.ReasonMaskingFailed, "its output was discarded: "+err.Error()
	} else if report.Reason != "" {
		report.Message += fmt.Sprintf(" (no log or output was recorded: %v)", err)
	}
	report.Log, report.Output = "", nil
	return report
}

// minSensitiveHeaderLength keeps values such as a content length out of the sensitive strings.
const minSensitiveHeaderLength = 16

// findSensitiveStrings returns the sensitive strings in a step's output. data is JSON or nil.
func findSensitiveStrings(s *step, data []byte) []string {
	if !s.Sensitive && !mask.MayContainCredentials(string(data)) {
		return nil
	}
	output, _ := expr.ParseJSON(data) // No output is null.
	values := findCredentials(output)
	switch body, isResponse := output.GetField("body"); {
	case !s.Sensitive:
		return values
	case !isResponse || s.Kind != string(executor.HTTP):
		return appendScalars(values, output)
	default:
		values = appendScalars(values, body)
	}
	// The status and the standard headers would mask every 200 and application/json in the run.
	headers, _ := output.GetField("headers")
	for _, name := range headers.GetKeys() {
		if header, _ := headers.GetField(name); len(header.ToText()) >= minSensitiveHeaderLength && name != "content-type" && name != "date" {
			values = append(values, header.ToText())
		}
	}
	return values
}

// findCredentials returns the values of the credential fields in a value, at any depth.
func findCredentials(value expr.Value) (credentials []string) {
	switch value.Kind() {
	case expr.KindString:
		return mask.FindCredentials(value.ToText())
	case expr.KindArray:
		for i := range value.Len() {
			credentials = append(credentials, findCredentials(value.GetItem(i))...)
		}
	case expr.KindObject:
		for _, key := range value.GetKeys() {
			if field, _ := value.GetField(key); mask.IsCredentialField(key) && field.Kind() == expr.KindString {
				credentials = append(credentials, field.ToText())
			} else {
				credentials = append(credentials, findCredentials(field)...)
			}
		}
	}
	return credentials
}

// appendScalars appends each string and number in a value.
func appendScalars(texts []string, value expr.Value) []string {
	switch value.Kind() {
	case expr.KindString, expr.KindNumber:
		return append(texts, value.ToText())
	case expr.KindArray:
		for i := range value.Len() {
			texts = appendScalars(texts, value.GetItem(i))
		}
	case expr.KindObject:
		for _, key := range value.GetKeys() {
			field, _ := value.GetField(key)
			texts = appendScalars(texts, field)
		}
	}
	return texts
}

// storeOutput puts a step's output in its status, masked.
func (st *runStore) storeOutput(s *step, output []byte) (err error) {
	// A loop's output duplicates those of its steps, which have been scanned.
	if s.Loop == nil {
		if values := findSensitiveStrings(s, output); len(values) > 0 {
			err = st.AddSensitiveStrings(values...)
		}
	}
	switch status := s.status; {
	case output == nil || err != nil:
	case s.Sensitive:
		status.Output, status.EncryptedOutput, err = st.PutSensitiveOutput(output)
	default:
		status.Output, status.OutputRecord, status.EncryptedOutput = st.PutOutput(output)
	}
	return st.trackError(err)
}

// isPossiblySensitive reports whether the value of an expression holds a sensitive string, or may be derived from one.
func (st *runStore) isPossiblySensitive(f *frame, e *plan.Expression, value expr.Value) bool {
	if _, isConstant := e.GetConstant(); isConstant {
		return false
	}
	_, masked := st.MaskValue(value)
	return masked || slices.ContainsFunc(e.Steps(), func(name string) bool { return !f.findStatus(name).EncryptedOutput.IsZero() })
}

// maskName replaces a name that contains a sensitive string with its digest, which can still be compared.
func (st *runStore) maskName(name string) string {
	if st.GetSensitiveStrings().HasMatch(name) {
		return mask.ComputeDigest(name)
	}
	return name
}

// maskError returns the masked text of err, which may quote a part of any value.
func (st *runStore) maskError(err error) string {
	if errors.Is(err, offload.ErrCannotMask) {
		return err.Error()
	}
	return st.GetSensitiveStrings().MaskFragments(err.Error())
}
