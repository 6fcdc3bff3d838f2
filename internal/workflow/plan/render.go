package plan

import (
	"errors"
	"fmt"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

// ErrTooLarge is wrapped by the error for a value that exceeds a size limit.
var ErrTooLarge = errors.New("too large")

// RenderWork evaluates the expressions of a Job.
func (j *Job) RenderWork(eval Evaluator) (*executor.EvaluatedSpec, error) {
	r := renderer{eval: eval}
	work := &executor.EvaluatedSpec{Image: strings.TrimSpace(r.renderText(j.image)), Command: r.renderArguments(j.command), Args: r.renderArguments(j.args)}
	if work.Image == "" && j.Settings.Kind == executor.Container {
		r.recordError(fmt.Errorf("%s: the image is empty", j.image.Field))
	}
	for _, v := range j.env {
		work.Env = append(work.Env, api.EnvVar{Name: v.name, Value: r.renderArgument(v.value, len(v.name)), ValueFrom: v.from})
	}
	for _, file := range j.files {
		work.Files = append(work.Files, api.File{Name: file.name, Value: r.checkContentSize(file.value, r.renderText(file.value))})
	}
	if j.request != nil {
		work.Request, work.Query = j.request.renderRequest(&r), j.request.renderQuery(&r)
	}
	return work, r.err
}

// renderer evaluates the fields of a Job in sequence, and keeps the first error.
type renderer struct {
	eval Evaluator
	err  error
	// podSpecBytes is the total size of the values that go into the pod spec.
	podSpecBytes int
}

func (r *renderer) recordError(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *renderer) renderText(e *Expression) string {
	if r.err != nil {
		return ""
	}
	value, err := r.eval(e)
	r.recordError(err)
	return value.ToText()
}

// renderArgument evaluates an argument or an environment value. nameLength counts toward its size limit.
func (r *renderer) renderArgument(e *Expression, nameLength int) string {
	return r.checkArgument(e, r.renderText(e), nameLength)
}

func (r *renderer) checkArgument(e *Expression, text string, nameLength int) string {
	r.podSpecBytes += nameLength + len(text) + strings.Count(text, "$")
	switch {
	case nameLength+len(text) > executor.MaxEnvSize:
		r.recordError(fmt.Errorf("%s: %w: %d bytes, but each env value and argument must be under 128 KiB; pass it in files", e.Field, ErrTooLarge, len(text)))
	case r.podSpecBytes > executor.MaxEnvTotalSize:
		r.recordError(fmt.Errorf("%s: %w: env and args are limited to %d KiB in total; pass large values in files", e.Field, ErrTooLarge, executor.MaxEnvTotalSize>>10))
	case strings.ContainsRune(text, 0):
		r.recordError(fmt.Errorf("%s: contains a NUL character, which is invalid in env and args; pass it in files", e.Field))
	}
	return text
}

func (r *renderer) renderArguments(fields []*Expression) []string {
	var texts []string
	for _, e := range fields {
		texts = append(texts, r.renderArgument(e, 0))
	}
	return texts
}

// checkContentSize checks the size of a file or a request body, and returns text.
func (r *renderer) checkContentSize(e *Expression, text string) string {
	if len(text) > executor.MaxFileSize {
		r.recordError(fmt.Errorf("%s: %w: %d bytes, over the limit of 1 MiB; pass large data through spec.workspace", e.Field, ErrTooLarge, len(text)))
	}
	return text
}
