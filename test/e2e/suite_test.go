// Package e2e tests Sluice end to end: specs apply manifests and assert on statuses, files and HTTP requests. The same specs
// run on the process node and on a real kubelet.
package e2e

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

var cluster = harness.SetupSuite(harness.Options{})

// highPriority schedules a long spec early, so that it does not run alone at the end of the suite.
const highPriority = SpecPriority(1)

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "End to end")
}
