package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/test/harness"
)

var _ = Describe("A workspace", func() {
	var tenant harness.Tenant
	BeforeEach(func() { tenant = cluster.CreateTenant() })
	listClaims := func() []corev1.PersistentVolumeClaim {
		var list corev1.PersistentVolumeClaimList
		Expect(cluster.Client.List(context.Background(), &list, client.InNamespace(tenant.Namespace))).To(Succeed())
		return list.Items
	}

	It("is shared by steps of any image, persists through a pause and finally, and is then deleted", func() {
		run := applyAndStart(tenant, "files", `
workspace: {}
steps:
  - name: checkout
    container: {image: "busybox:1", command: [sh, -c, 'echo one > "$WORKSPACE/first"']}
  - {name: review, ask: {question: "Go on?"}}
  - {name: extend, bash: 'cd "$WORKSPACE"; mkdir out; { cat first; echo two; } > out/second'}
finally:
  - name: read
    python: |
      import os, shutil
      shutil.copyfile(os.environ["WORKSPACE"] + "/out/second", os.environ["OUTPUT"])`)
		waitForPause(run, "review")
		Expect(listClaims()).To(ConsistOf(HaveField("Name", run.GetExecution().Status.Workspace)))
		answerAsAlice(run, "review", "answer: go")
		run.WaitUntilFinished("Succeeded")
		Expect(readStepOutput(run, "read")).To(Equal(`"one\ntwo"`))
		Eventually(listClaims).Should(BeEmpty())
	})

	It("is separate for each run, and with retain persists until that run is deleted", func() {
		first := applyAndStart(tenant, "kept", `{workspace: {retain: true}, steps: [{name: write, bash: 'mkdir "$WORKSPACE/once"'}]}`)
		first.WaitUntilFinished("Succeeded")
		second := tenant.StartRun("kept").WaitUntilFinished("Succeeded")
		Expect(listClaims()).To(And(HaveLen(2), HaveEach(HaveField("DeletionTimestamp", BeNil()))))
		first.DeleteExecution()
		Eventually(listClaims).Should(ConsistOf(HaveField("Name", second.Status.Workspace)))
	})
})
