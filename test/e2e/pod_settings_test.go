package e2e

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("A step's pod", func() {
	It("gets $$, $(VAR), quotes and newlines byte for byte", func() {
		const text = "$$ $(TOKEN) $$(TOKEN) $TOKEN \"double\" 'single' `tick` \\n\nsecond line\r\n\tété $"
		quoted, script := marshalJSON(text), marshalJSON("cat >\"$OUTPUT\" <<'END'\n$$ $(TOKEN) \"double\" 'single'\nsecond line\nEND")
		tenant := cluster.CreateTenant()
		tenant.ApplyWorkflow("flow", fmt.Sprintf(`
inputs: [{name: text}]
pod: {env: [{name: TOKEN, value: expanded}]}
steps:
  - name: container
    env: [{name: WRITTEN, value: %[1]s}, {name: GIVEN, value: "${{ inputs.text }}"}]
    container:
      image: busybox:1
      command: [sh, -c, 'printf "%%s|" "$WRITTEN" "$GIVEN" "$@" >"$OUTPUT"', sh, %[1]s]
      args: ["${{ inputs.text }}"]
  - {name: script, needs: [], bash: %[2]s}`, quoted, script))
		run := tenant.StartRun("flow", fmt.Sprintf("inputs: {text: %s}", quoted))
		run.WaitUntilFinished("Succeeded")

		Expect(readStepOutput(run, "container")).To(MatchJSON(marshalJSON(strings.Repeat(text+"|", 4))))
		Expect(run.GetStep("script").Output.Raw).To(MatchJSON(`"$$ $(TOKEN) \"double\" 'single'\nsecond line"`))
	})

	It("inherits defaults from spec.pod, which the step's env and resources override", func() {
		tenant := cluster.CreateTenant()
		cluster.ApplyManifests(tenant.Namespace, `
{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {token: secret}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {REGION: eu}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}`)
		tenant.ApplyWorkflow("flow", `
pod:
  labels: {team: web}
  annotations: {example.com/owner: web}
  env: [{name: SHARED, value: default}, {name: OWN, value: default}]
  envFrom: [{prefix: APP_, configMapRef: {name: settings}}]
  resources: {requests: {cpu: 1m}}
  tolerations: [{key: batch, operator: Exists}]
  imagePullSecrets: [{name: registry}]
  volumes: [{name: settings, configMap: {name: settings}}]
steps:
  - {name: plain, bash: 'echo $SHARED $OWN $APP_REGION'}
  - name: custom
    needs: []
    serviceAccountName: deployer
    resources: {limits: {memory: 128Mi}}
    volumeMounts: [{name: settings, mountPath: /settings}]
    env:
      - {name: OWN, value: own}
      - {name: FILE, value: /settings/REGION}
      - {name: TOKEN, valueFrom: {secretKeyRef: {name: keys, key: token}}}
      - {name: REGION, valueFrom: {configMapKeyRef: {name: settings, key: REGION}}}
    bash: echo $SHARED $OWN ${#TOKEN} $REGION $(<"$FILE")`)
		run := tenant.StartRun("flow")
		run.WaitUntilFinished("Succeeded")
		Expect(run.GetStep("plain").Log).To(Equal("default default eu\n"))
		Expect(run.GetStep("custom").Log).To(Equal("default own 6 eu eu\n"))

		plain, custom := run.WaitForStepPod("plain"), run.WaitForStepPod("custom")
		Expect([]*corev1.Pod{plain, custom}).To(HaveEach(And(
			HaveField("Labels", HaveKeyWithValue("team", "web")),
			HaveField("Annotations", HaveKeyWithValue("example.com/owner", "web")),
			HaveField("Spec.Tolerations", ContainElement(HaveField("Key", "batch"))),
			HaveField("Spec.ImagePullSecrets", ConsistOf(HaveField("Name", "registry"))),
			HaveField("Spec.InitContainers", BeEmpty()), HaveField("Spec.Containers", HaveLen(2)))))
		Expect(plain.Spec.Containers[0].Resources.Requests).To(Equal(corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1m")}))
		Expect(custom.Spec.Containers[0].Resources.Limits).To(Equal(corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("128Mi")}))
		Expect(custom.Spec.Containers[0].Resources.Requests).NotTo(HaveKey(corev1.ResourceCPU))
		hasToken := HaveField("Spec.Volumes", ContainElement(HaveField("Name", HavePrefix("kube-api-access"))))
		Expect(plain).NotTo(hasToken)
		Expect(custom).To(And(hasToken, HaveField("Spec.ServiceAccountName", "deployer")))
	})

	It("satisfies the restricted level with the default images, and with any other once runAsUser is set", func() {
		server := cluster.StartServer(http.NotFoundHandler())
		tenant := cluster.CreateTenant(harness.RestrictedLabel)
		tenant.ApplyWorkflow("defaults", fmt.Sprintf(`
steps:
  - {name: bash, needs: [], bash: touch ~/file}
  - {name: python, needs: [], python: "open('file', 'w')"}
  - {name: http, needs: [], http: {url: %q, expectStatus: [404]}}`, server.URL))
		tenant.ApplyWorkflow("own", "pod: {runAsUser: 1234}\nsteps: [{name: work, container: {image: 'busybox:1', command: ['true']}}]")
		harness.WaitUntilAllFinished("Succeeded", tenant.StartRun("defaults"), tenant.StartRun("own"))
	})

	It("returns a container's output below 4 KiB intact, and fails with LimitExceeded otherwise", func() {
		tenant := cluster.CreateTenant()
		tenant.ApplyWorkflow("flow", `
inputs: [{name: size, type: Number}]
steps:
  - name: work
    container: {image: "busybox:1", command: [sh, -c, 'printf "%$0s" x >"$OUTPUT"', "${{ inputs.size }}"]}`)
		fits, over := tenant.StartRun("flow", "inputs: {size: 4095}"), tenant.StartRun("flow", "inputs: {size: 4096}")
		fits.WaitUntilFinished("Succeeded")
		Expect(readStepOutput(fits, "work")).To(Equal(fmt.Sprintf(`"%4095s"`, "x")))
		Expect(over.WaitUntilFinished("Failed/LimitExceeded").Status.Message).To(ContainSubstring("must be under 4096 bytes: use a bash or python step"))
		Expect(over.GetStep("work")).To(And(HaveField("Phase", api.StepFailed), HaveField("Output", BeNil())))
	})
})
