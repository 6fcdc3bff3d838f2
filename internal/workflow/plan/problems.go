package plan

import (
	"fmt"
	"strings"

	"sluice.dev/sluice/internal/workflow/expr"
)

// Problem is one validation error in a spec.
type Problem struct {
	// Path is the field, such as spec.steps[2].env[0].value.
	Path string
	// Step is the name of the enclosing step, if any.
	Step    string
	Message string
}

func (p Problem) Error() string {
	if p.Step == "" {
		return p.Path + ": " + p.Message
	}
	return fmt.Sprintf("step %q (%s): %s", p.Step, p.Path, p.Message)
}

// Problems lists the validation errors of a spec, or of a set of parameter values.
type Problems []Problem

// Error formats the first five problems, so that the message fits in status.
func (p Problems) Error() string {
	const maxListed = 5
	var lines []string
	for _, problem := range p[:min(len(p), maxListed)] {
		lines = append(lines, problem.Error())
	}
	if len(p) > maxListed {
		lines = append(lines, fmt.Sprintf("and %d more", len(p)-maxListed))
	}
	return strings.Join(lines, "; ")
}

// formatSuggestion returns a "did you mean" suffix with the candidate nearest to name, or "".
func formatSuggestion(name string, candidates []string) string {
	if nearest, ok := expr.FindNearestName(name, candidates); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}
