package plan

import "slices"

// ComputeDirectNeeds returns the transitive reduction of the steps' needs, which is the set of edges that a graph displays.
func (b *Block) ComputeDirectNeeds() [][]int {
	ancestors := b.computeAncestors()
	direct := make([][]int, len(b.Steps))
	for i, step := range b.Steps {
		for _, need := range step.Needs {
			if !slices.ContainsFunc(step.Needs, func(other int) bool { return ancestors[other][need] }) {
				direct[i] = append(direct[i], need)
			}
		}
	}
	return direct
}
