package web

import (
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/workflow/plan"
)

// Graph dimensions in pixels. nodeHeight must match the height in the "graph" template.
const (
	minNodeWidth, nodeHeight = 164, 46
	// A column is as wide as its longest text. The character widths are upper estimates for the two lines of a node.
	nameCharWidth, summaryCharWidth, textPadding = 8, 6, 44
	columnGap, rowGap                            = 40, 12
	graphMargin                                  = 6
)

// graph is the layout of the step dependency graph, with one column per dependency depth.
type graph struct {
	Width, Height int
	Nodes         []node
	// Edges are SVG paths.
	Edges []string
}

type node struct {
	stepRow
	Summary     string
	X, Y, Width int
}

// newGraph returns nil unless there is a row for each step of the plan.
func newGraph(p *plan.Plan, rows []stepRow) *graph {
	if p == nil || len(rows) != len(p.Steps.Steps)+len(p.Finally.Steps) {
		return nil
	}
	needs, depths := computeDependencies(p)
	g := &graph{Width: graphMargin}
	rowCounts, widths := make([]int, slices.Max(depths)+1), make([]int, slices.Max(depths)+1)
	for i, step := range slices.Concat(p.Steps.Steps, p.Finally.Steps) {
		n, depth := node{stepRow: rows[i], Summary: step.Kind + " · " + rows[i].summarizeState()}, depths[i]
		g.Nodes = append(g.Nodes, n)
		rowCounts[depth]++
		widths[depth] = max(widths[depth], minNodeWidth, textPadding+nameCharWidth*len(n.Name), textPadding+summaryCharWidth*len(n.Summary))
	}
	offsets := make([]int, len(widths))
	for depth, width := range widths {
		offsets[depth] = g.Width
		g.Width += width + columnGap
	}
	const rowPitch = nodeHeight + rowGap
	maxRowCount := slices.Max(rowCounts)
	g.Width, g.Height = g.Width-columnGap+graphMargin, maxRowCount*rowPitch-rowGap+2*graphMargin
	rowIndexes := make([]int, len(rowCounts))
	for i, depth := range depths {
		n := &g.Nodes[i]
		n.X, n.Y, n.Width = offsets[depth], graphMargin+(maxRowCount-rowCounts[depth])*rowPitch/2+rowIndexes[depth]*rowPitch, widths[depth]
		rowIndexes[depth]++
	}
	for i, to := range g.Nodes {
		for _, need := range needs[i] {
			g.Edges = append(g.Edges, buildEdgePath(g.Nodes[need], to))
		}
	}
	return g
}

// computeDependencies returns the direct dependencies and the depth of each step. Finally steps depend on all the other
// steps.
func computeDependencies(p *plan.Plan) (needs [][]int, depths []int) {
	needs, depths = p.Steps.ComputeDirectNeeds(), make([]int, len(p.Steps.Steps))
	needed := make([]bool, len(depths))
	for _, i := range p.Steps.Order {
		for _, need := range needs[i] {
			depths[i], needed[need] = max(depths[i], depths[need]+1), true
		}
	}
	var last []int
	for i := range needed {
		if !needed[i] {
			last = append(last, i)
		}
	}
	for range p.Finally.Steps {
		needs, last = append(needs, last), []int{len(needs)}
		depths = append(depths, slices.Max(depths)+1)
	}
	return needs, depths
}

// buildEdgePath returns the SVG path between two nodes. An edge that crosses a column is routed through the row gap
// below its source, so that it does not appear to end in that column.
func buildEdgePath(from, to node) string {
	x, y := from.X+from.Width, from.Y+nodeHeight/2
	path := fmt.Sprintf("M%d %d", x, y)
	addCurve := func(toY int) {
		path += fmt.Sprintf("C%d %d %[1]d %[3]d %d %[3]d", x+columnGap/2, y, toY, x+columnGap)
		y = toY
	}
	if to.X-x > columnGap {
		addCurve(from.Y + nodeHeight + rowGap/2 - 1)
		x = to.X - columnGap
		path += fmt.Sprintf("H%d", x)
	}
	addCurve(to.Y + nodeHeight/2)
	return path
}
