// Package bench measures Sluice on a real cluster, each workload against a baseline in the same run. A benchmark
// prints all of its measurements, and then fails if one of them misses its target.
//
// make bench gives each file a cluster of its own. Files named node_*_test.go need real containers.
package bench

import (
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

var cluster = harness.SetupSuite(harness.Options{})

func TestBench(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Benchmarks")
}

// missedTargets holds the report line of each target that the current spec has missed.
var missedTargets []string

var _ = AfterEach(func() {
	missed := missedTargets
	missedTargets = nil
	Expect(missed).To(BeEmpty(), "missed targets")
})

func printMeasurement(format string, args ...any) {
	fmt.Printf("\n  %s", fmt.Sprintf(format, args...))
}

// checkTarget prints a measurement. If it exceeds target, the spec continues and fails at its end.
func checkTarget(description string, measured, target float64, detail string) {
	line, result := fmt.Sprintf("%s: %.2f (%s); target at most %g", description, measured, detail, target), "met"
	if measured > target {
		missedTargets, result = append(missedTargets, line), "MISSED"
	}
	printMeasurement("%s: %s", line, result)
}
