package lint

import (
	"regexp"
	"slices"
)

// restrictions lists the fields that are valid only for some steps. The first capture group of field is the step's path.
var restrictions = []struct {
	field   *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`^(spec\.finally\[\d+\])\.call$`), "a finally step cannot call a Workflow: move the step to spec.steps, or copy the called steps into finally"},
	{regexp.MustCompile(`^(spec\.finally\[\d+\])\.loop$`), "a finally step cannot loop: move the step to spec.steps, or loop in a script"},
	{regexp.MustCompile(`^(spec\.finally\[\d+\])\.(wait|ask|form|notify|responders)$`), "a finally step cannot pause, so it takes no wait, ask, form, notify or responders: move the step to spec.steps"},
	{regexp.MustCompile(`^(spec\.steps\[\d+\]\.loop\.steps\[\d+\])\.loop$`), "a loop cannot contain another loop: move the inner loop to a Workflow of its own, and call that"},
	{regexp.MustCompile(`^(spec\.steps\[\d+\](\.loop\.steps\[\d+\])?)\.rollback$`), "only a finally step takes rollback: move the step to spec.finally, or remove the field"},
}

// explainRestrictions replaces "unknown field" with the restriction that applies. It drops the problems of the step as
// a whole, such as that it has no kind, which only follow from the removal of that field.
func (m *manifest) explainRestrictions() {
	var stepPaths []string
	for i, problem := range m.problems {
		for _, restriction := range restrictions {
			if match := restriction.field.FindStringSubmatch(problem.Field); match != nil {
				m.problems[i].Message = restriction.message
				stepPaths = append(stepPaths, match[1])
			}
		}
	}
	m.problems = slices.DeleteFunc(m.problems, func(problem Problem) bool { return slices.Contains(stepPaths, problem.Field) })
}
