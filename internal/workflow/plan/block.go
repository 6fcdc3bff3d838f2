package plan

import (
	"fmt"
	"slices"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
)

func convertSteps[T any](specs []T, toStep func(T) api.Step) []api.Step {
	steps := make([]api.Step, len(specs))
	for i, spec := range specs {
		steps[i] = toStep(spec)
	}
	return steps
}

func convertBodyStep(step api.BodyStep) api.Step { return api.Step{BodyStep: step} }
func convertFinallyStep(step api.FinallyStep) api.Step {
	return convertBodyStep(api.BodyStep{BasicStep: step.BasicStep})
}

// compileBlock compiles a list of steps. If isSequential is true, they must not set needs.
func (s fieldContext) compileBlock(specs []api.Step, isSequential bool) Block {
	b := Block{Steps: make([]*Step, len(specs)), indexByName: make(map[string]int, len(specs))}
	getStepContext := func(i int) fieldContext { return s.enterItem(i).enterStep(specs[i].Name) }
	for i, spec := range specs {
		_, isDuplicate := b.indexByName[spec.Name]
		if isDuplicate || slices.Contains(s.scope.Steps, spec.Name) || slices.Contains(s.scope.OtherSteps, spec.Name) {
			getStepContext(i).enterField("name").reportProblem("another step has this name: give each step a name of its own")
		}
		b.Steps[i], b.indexByName[spec.Name] = &Step{Name: spec.Name}, i
	}
	for i, spec := range specs {
		if isSequential && spec.Needs != nil {
			getStepContext(i).enterField("needs").reportProblem("finally steps run in order: remove needs")
			continue
		}
		b.Steps[i].Needs = getStepContext(i).enterField("needs").resolveNeeds(&b, i, spec.Needs)
	}
	if cycle := b.sortTopologically(); cycle != nil {
		getStepContext(cycle[0]).enterField("needs").reportProblem("%s", describeCycle(specs, cycle))
		return b
	}
	for i, isAncestor := range b.computeAncestors() {
		var ancestorSteps, others []*Step
		for j, step := range b.Steps {
			if isAncestor[j] {
				ancestorSteps = append(ancestorSteps, step)
			} else {
				others = append(others, step)
			}
		}
		getStepContext(i).withSteps(ancestorSteps, others).lowerStep(b.Steps[i], &specs[i])
	}
	return b
}

func (s fieldContext) resolveNeeds(b *Block, self int, names []string) []int {
	var needs []int
	if names == nil {
		for preceding := range self {
			needs = append(needs, preceding)
		}
	}
	for i, name := range names {
		if j, ok := b.FindIndex(name); ok {
			needs = append(needs, j)
		} else {
			s.enterItem(i).reportProblem("there is no step %q in the same list%s", name, formatSuggestion(name, slices.Delete(listStepNames(b.Steps), self, self+1)))
		}
	}
	return needs
}

// sortTopologically fills Order, preserving the declared order where possible, or returns a cycle.
func (b *Block) sortTopologically() (cycle []int) {
	isSorted := make([]bool, len(b.Steps))
	var stack []int
	var visitStep func(i int) bool
	visitStep = func(i int) bool {
		if isSorted[i] {
			return true
		}
		if from := slices.Index(stack, i); from >= 0 {
			cycle = stack[from:]
			return false
		}
		stack = append(stack, i)
		for _, need := range b.Steps[i].Needs {
			if !visitStep(need) {
				return false
			}
		}
		stack, isSorted[i], b.Order = stack[:len(stack)-1], true, append(b.Order, i)
		return true
	}
	for i := range b.Steps {
		if !visitStep(i) {
			break
		}
	}
	return cycle
}

func describeCycle(specs []api.Step, cycle []int) string {
	var names []string
	hint := ""
	for _, i := range cycle {
		names = append(names, specs[i].Name)
		if specs[i].Needs == nil {
			hint = fmt.Sprintf(" (%s does not set needs, so it needs all preceding steps)", specs[i].Name)
		}
	}
	return fmt.Sprintf("the steps need each other in a cycle: %s -> %s%s", strings.Join(names, " -> "), names[0], hint)
}

// computeAncestors returns a matrix whose element [i][j] is true if step i needs step j, directly or transitively.
func (b *Block) computeAncestors() [][]bool {
	all := make([][]bool, len(b.Steps))
	for _, i := range b.Order {
		all[i] = make([]bool, len(b.Steps))
		// Visit later steps first, because their ancestors include most of the earlier ones.
		for _, need := range slices.Backward(b.Steps[i].Needs) {
			if all[i][need] {
				continue
			}
			all[i][need] = true
			for j, isAncestor := range all[need] {
				all[i][j] = all[i][j] || isAncestor
			}
		}
	}
	return all
}
