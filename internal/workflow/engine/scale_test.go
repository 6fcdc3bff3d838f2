package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/workflow/engine"
)

// formatList returns a YAML list of n items.
func formatList(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func formatPrintSteps(prefix string, n int) string {
	return formatList(n, func(i int) string { return fmt.Sprintf(`{name: %s%d, print: "${{ index + %[2]d }}"}`, prefix, i) })
}

// workloads holds Workflow generators. Each size is a tenth of the maximum that the schema or a limit allows.
var workloads = []struct {
	name string
	size int
	spec func(size int) string
}{
	{"iterations", 2000, buildValueLoopSpec},
	{"iterations with Jobs", 200, func(n int) string {
		return buildLoopSpec(fmt.Sprintf(`forEach: "${{ range(%d) }}", parallelism: 10`, n))
	}},
	{"iterations with outputs of 4 KB", 480, func(n int) string {
		return fmt.Sprintf(`steps: [{name: l, loop: {forEach: "${{ range(%d) }}", steps: [{name: a, print: %s}]}}]`, n, strings.Repeat("x", 4000))
	}},
	{"parallel iterations", 50, func(n int) string {
		body := formatList(5, func(i int) string { return fmt.Sprintf(`{name: s%d, bash: x}`, i) })
		return fmt.Sprintf(`steps: [{name: l, loop: {forEach: "${{ range(%d) }}", parallelism: %[1]d, steps: %s}}]`, n, body)
	}},
	{"iterations that read a large output", 1999, func(n int) string {
		return fmt.Sprintf(`steps: [{name: table, set: "${{ range(%d).map(i, {'id': i, 'name': 'the name of one row of this table'}) }}"},
			{name: l, loop: {forEach: "${{ range(%d) }}", steps: [{name: a, set: "${{ steps.table.output[item].id }}"}]}}]`, n, n)
	}},
	{"iterations that choose a step", 200, func(n int) string {
		above := formatList(100, func(i int) string { return fmt.Sprintf(`{name: s%d, set: "${{ range(200) }}"}`, i) })
		return fmt.Sprintf(`steps: %s, {name: l, loop: {forEach: "${{ range(%d) }}", steps: [{name: a, set: "${{ steps['s' + string(item %% 100)].output[0] }}"}]}}]`,
			strings.TrimSuffix(above, "]"), n)
	}},
	{"sequential Jobs", 20, func(n int) string {
		return "steps: " + formatList(n, func(i int) string { return fmt.Sprintf(`{name: s%d, bash: x}`, i) })
	}},
	{"needs of every step above", 20, func(n int) string {
		return "steps: " + formatList(n, func(i int) string {
			return fmt.Sprintf(`{name: s%d, print: x, needs: %s}`, i, formatList(i, func(j int) string { return fmt.Sprint("s", j) }))
		})
	}},
	{"loops of 30 steps", 20, func(n int) string {
		return "steps: " + formatList(n, func(i int) string {
			return fmt.Sprintf(`{name: l%d, loop: {forEach: [1, 2, 3], steps: %s}}`, i, formatPrintSteps(fmt.Sprintf("s%dx", i), 30))
		})
	}},
	{"outputs of 1 MB", 2, func(n int) string {
		return "steps: " + formatList(n, func(i int) string { return fmt.Sprintf(`{name: s%d, set: "${{ range(%d, 240000) }}"}`, i, 100_000+i) })
	}},
}

// completeAllJobs reports each running Job as succeeded until the run has finished.
func completeAllJobs(r *testRun) {
	for r.reconcileUntilIdle(); !r.exe.Status.IsFinished(); r.reconcileUntilIdle() {
		for _, job := range r.result.Jobs {
			r.facts.Jobs[job.Name] = executor.Report{State: executor.Ended}
		}
	}
}

// BenchmarkScale compiles and runs each workload at its size and at ten times that size, including status serialization.
func BenchmarkScale(b *testing.B) {
	for _, workload := range workloads {
		b.Run(workload.name, func(b *testing.B) {
			measureRun := func(size int) time.Duration {
				r, start := newTestRun(b, workload.spec(size)), time.Now()
				r.facts.Definition = engine.CompileDefinition(r.facts.Definition.Record, r.facts.Definition.Spec)
				r.applyActions(completeAllJobs, expectPhase("Succeeded"))
				return time.Since(start)
			}
			var small, large time.Duration
			for b.Loop() {
				small += measureRun(workload.size)
				large += measureRun(10 * workload.size)
			}
			b.ReportMetric(small.Seconds()*1000/float64(b.N), "ms/small")
			b.ReportMetric(large.Seconds()*1000/float64(b.N), "ms/large")
			b.ReportMetric(float64(large)/float64(small), "ratio")
		})
	}
}
