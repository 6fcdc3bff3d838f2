package e2e

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
	"sluice.dev/sluice/test/harness"
)

var _ = DescribeTable("kubectl sluice queue lists the runs of several namespaces in admission order", Serial, func(restartManager bool) {
	name, journal := "tenant-"+rand.String(8), cluster.NewJournal()
	cluster.ApplyManifests("default", fmt.Sprintf(`
apiVersion: sluice.dev/v1alpha1
kind: ClusterExecutionQuota
metadata: {name: %[1]s}
spec: {maxConcurrent: 1, namespaceSelector: {matchLabels: {tenant: %[1]s}}}`, name))
	DeferCleanup(cluster.Client.Delete, context.Background(), &api.ClusterExecutionQuota{ObjectMeta: metav1.ObjectMeta{Name: name}})
	tenants := map[string]harness.Tenant{}
	for _, workflow := range []string{"a", "b", "c"} {
		tenants[workflow] = cluster.CreateTenant("tenant=" + name)
		tenants[workflow].ApplyWorkflow(workflow, journal.BuildSteps("hold"))
	}
	finished := tenants["a"].StartRun("a")
	journal.ReleaseRuns(finished)
	finished.WaitUntilFinished("Succeeded")
	running := tenants["b"].StartRun("b")
	Eventually(journal.ListActiveRuns).Should(ContainElement(running.Name))
	var queued []harness.Run
	for _, workflow := range []string{"a", "b", "c"} {
		queued = append(queued, tenants[workflow].StartRun(workflow))
		Eventually(queued[len(queued)-1].GetState).Should(Equal("Pending/ClusterQuota"))
	}
	if restartManager {
		cluster.GetManager().StopProcess()
		cluster.GetManager().StartProcess()
	}

	var queue uiclient.Queue
	Expect(json.Unmarshal([]byte(pluginUser{tenants["a"]}.expectOutput("queue -A -o json")), &queue)).To(Succeed())
	var displayedOrder []string
	for _, run := range queue.Runs {
		if slices.Contains(harness.GetRunNames(queued...), run.Name) {
			displayedOrder = append(displayedOrder, run.Name)
		}
	}
	Expect(displayedOrder).To(Equal(harness.GetRunNames(queued[2], queued[0], queued[1])))
	journal.ReleaseRuns(append(queued, running)...)
	harness.WaitUntilAllFinished("Succeeded", queued...)
	Expect(journal.ListStartedRuns()[2:]).To(Equal(displayedOrder))
}, Entry("under one leader", false), Entry("after a restart of the manager", true))
