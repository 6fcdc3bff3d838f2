// Package upgrade installs an earlier release, creates runs in every state, upgrades to the working tree, and checks that
// each run is fully readable and resumes. SLUICE_TEST_RELEASE is the directory of the built release; make test-upgrade sets
// it.
package upgrade

import (
	"os"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

var (
	releaseDirectory = os.Getenv("SLUICE_TEST_RELEASE")
	cluster          = harness.SetupSuite(harness.Options{ReleaseDir: releaseDirectory})
)

func TestUpgrade(t *testing.T) {
	if releaseDirectory == "" {
		t.Fatal("SLUICE_TEST_RELEASE is not set: run make test-upgrade")
	}
	RegisterFailHandler(Fail)
	RunSpecs(t, "Upgrade from "+releaseDirectory)
}

// scenario is one state that an upgrade must preserve.
type scenario struct {
	description string
	// prepare runs against the earlier release, in a namespace of its own. Its result runs after the upgrade.
	prepare func(harness.Tenant) (verify func())
}

var scenarios = []scenario{
	{"a script returns its large output", prepareRunningScript},
	{"a request returns its large response", prepareRunningRequest},
	{"a script's Secret is masked, and the next step receives the unmasked value", prepareScriptWithSecret},
	{"a loop continues at its current iteration", prepareRunningLoop},
	{"a call returns the output of the called run", prepareRunningCall},
	{"queued runs start in order, within the quota", prepareQueuedRuns},
	{"a link that was already sent answers its pause", prepareSentLink},
	{"the plugin answers a form", prepareOpenForm},
	{"a responder answers a pause that rejects link responses", preparePauseWithResponders},
	{"a finished run is unchanged and fully readable", prepareFinishedRun},
	{"the retry of a failed run reuses the succeeded steps", prepareFailedRun},
	{"webhook deliveries are still deduplicated, including that of a pruned run", prepareDeliveries},
	{"the earlier release's samples are Ready", prepareSamples},
}

var _ = Describe("After an upgrade", Ordered, ContinueOnFailure, func() {
	var verifiers []func()
	BeforeAll(func() {
		var tenants []harness.Tenant
		for range scenarios {
			tenants = append(tenants, cluster.CreateTenant())
		}
		verifiers = harness.RunInParallel(len(scenarios), len(scenarios), func(i int) func() { return scenarios[i].prepare(tenants[i]) })
		cluster.UpgradeToWorkingTree()
	})
	for i, scenario := range scenarios {
		It(scenario.description, func() { verifiers[i]() })
	}
})
