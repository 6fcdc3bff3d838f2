package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("A script", func() {
	var tenant harness.Tenant
	BeforeEach(func() { tenant = cluster.CreateTenant(harness.RestrictedLabel) })

	It("runs with CRLF line endings", func() {
		Expect(waitForOutput(applyAndStart(tenant, "windows", `
steps:
  - {name: bash, needs: [], bash: "#!/bin/bash\r\nif true; then\r\n  echo one \\\r\n    two > \"$OUTPUT\"\r\nfi\r\n"}
  - {name: python, needs: [], python: "import json, os\r\nwith open(os.environ['OUTPUT'], 'w') as out:\r\n    json.dump({'é': '''a\r\nb'''}, out)\r\n"}
output: ["${{ steps.bash.output }}", "${{ steps.python.output }}"]`))).To(MatchJSON(`["one two", {"é": "a\nb"}]`))
	})

	It("fails its step when a pipeline command fails or Python raises, and records its exit code and log", func() {
		run := applyAndStart(tenant, "failing", `
steps:
  - {name: raises, needs: [], continueOnError: true, python: "print('before')\nraise ValueError('no such région')"}
  - {name: private, needs: [], continueOnError: true, recordLog: false, bash: "echo password; exit 4"}
  - {name: pipe, bash: "echo before; (exit 3) | cat; echo after"}
  - {name: next, print: unreached}`)
		Expect(run.WaitUntilFinished("Failed/StepFailed").Status.Message).To(containSubstrings(`Step "pipe" failed`, "3"))
		Expect(run.GetStep("pipe")).To(And(haveReasonAndMessage(api.ReasonNonZeroExit), HaveField("ExitCode", HaveValue(BeEquivalentTo(3))), HaveField("Log", "before\n")))
		Expect(run.GetStep("raises")).To(And(haveReasonAndMessage(api.ReasonNonZeroExit), HaveField("Log", containSubstrings("before\nTraceback", "line 2", "ValueError: no such région"))))
		Expect(run.GetStep("private")).To(And(haveReasonAndMessage(api.ReasonNonZeroExit), HaveField("Log", "")))
		Expect(run.GetStep("next").Phase).To(Equal(api.StepNotStarted))
	})

	It("has its error at the end of its log, regardless of earlier output", func() {
		run := applyAndStart(tenant, "noisy", `
steps:
  - {name: bash, needs: [], continueOnError: true, bash: "seq 50000; echo no such table >&2; exit 1"}
  - {name: python, needs: [], continueOnError: true, python: "print(*range(1, 50001), sep='\\n')\nraise SystemExit('no such table')"}`)
		run.WaitUntilFinished("Succeeded")
		Expect([]string{run.GetStep("bash").Log, run.GetStep("python").Log}).To(HaveEach(HaveSuffix("\n49999\n50000\nno such table\n")))
	})

	It("receives every variable name that Kubernetes allows, and those that a shell resets", func(ctx SpecContext) {
		// A ConfigMap's keys are more restricted than the names of variables.
		fromConfigMap := map[string]string{"app.mode": "fast", "from-map": "a\nb", "9lives": "$(x)", "GOMEMLIMIT": "invalid"}
		fromEnv := map[string]string{"log-level": "debug", "Logging:Level": "a=b", "1st name": "", "-i": " x "}
		if cluster.Node != harness.ProcessNode { // On the process node, python3 may be a shell script, as with pyenv.
			maps.Copy(fromConfigMap, map[string]string{"PWD": "hunter2", "OPTIND": "x"})
			maps.Copy(fromEnv, map[string]string{"IFS": ":", "PS1": "p", "RANDOM": "r", "SHLVL": "7", "OLDPWD": "o", "LINENO": "l"})
		}
		Expect(cluster.Client.Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: "settings"}, Data: fromConfigMap,
		})).To(Succeed())
		var env []api.EnvVar
		for name, value := range fromEnv {
			env = append(env, api.EnvVar{Name: name, Value: value})
		}
		const bash = `bash: 'env -0 > "$OUTPUT"'`
		const python = `python: "import os\nopen(os.environ['OUTPUT'], 'w').write(''.join(k + '=' + v + chr(0) for k, v in os.environ.items()))"`
		run := applyAndStart(tenant, "names", fmt.Sprintf(`
pod: {runAsUser: 1234, env: %s, envFrom: [{configMapRef: {name: settings}}]}
steps:
  - {name: bash, needs: [], %[2]s}
  - {name: python, needs: [], %[3]s}
  - {name: dash, needs: [], image: "python:3-slim", %[2]s}
  - {name: busybox, needs: [], image: "bash:5", %[2]s}`, marshalJSON(env), bash, python))
		run.WaitUntilFinished("Succeeded")
		for _, step := range []string{"bash", "python", "dash", "busybox"} {
			var output string
			Expect(json.Unmarshal([]byte(readStepOutput(run, step)), &output)).To(Succeed())
			for _, variables := range []map[string]string{fromConfigMap, fromEnv} {
				for name, value := range variables {
					Expect(strings.Split(output, "\x00")).To(ContainElement(name+"="+value), "step %s", step)
				}
			}
		}
	})

	It("requires only its interpreter, and can run as a different user from the relay", Label("kubelet"), func() {
		Expect(waitForOutput(applyAndStart(cluster.CreateTenant(), "minimal", `
steps:
  - name: work
    image: "bash:5"
    env: [{name: PATH, value: /usr/local/bin}]
    bash: umask 077; /usr/bin/rm "$OUTPUT"; printf '%s %2000s' $UID "$(type -p sh sleep head)" > "$OUTPUT"
output: ${{ steps.work.output.trim() }}`))).To(Equal(`"0"`))
	})

	It("waits while Sluice's own image cannot be pulled, and fails if that image has no runner", Label("kubelet"), Serial, func() {
		image := "example.invalid/" + tenant.Namespace + ":1"
		DeferCleanup(cluster.GetManager().StartProcess)
		cluster.GetManager().StartWithFlags("--runner-image=" + image)
		run := applyAndStart(tenant, "blocked", `steps: [{name: work, timeout: 1s, bash: "true"}]`)
		Eventually(run.PollStepState("work")).Should(Equal("Pending/ImagePullBackOff"))
		Expect(run.GetStep("work").Message).To(containSubstrings("step-relay", "--runner-image", image))

		cluster.LoadBusyboxAs(image)
		run.WaitUntilFinished("Failed/StepFailed")
		Expect(run.GetStep("work")).To(haveReasonAndMessage("StartError", "step-relay", "sluice-runner"))
	})

	It("is retried according to retry, with the same idempotency key", func() {
		dir := cluster.CreateSharedDir()
		run := applyAndStart(tenant, "flaky", fmt.Sprintf(`
steps:
  - name: flaky
    needs: []
    retry: {attempts: 5, backoff: 0s}
    bash: cd %q; echo "$SLUICE_IDEMPOTENCY_KEY" >> keys; [ "$(wc -l < keys)" -eq 2 ]; sort -u keys > "$OUTPUT"
  - {name: fatal, needs: [], continueOnError: true, retry: {attempts: 5, backoff: 0s, if: failure.exitCode != 9}, bash: exit 9}
  - {name: hopeless, needs: [], continueOnError: true, retry: {attempts: 2, backoff: 1s}, bash: exit 1}
output: ["${{ steps.flaky.attempts }}", "${{ steps.fatal.attempts }}", "${{ steps.hopeless.attempts }}"]`, dir))
		Expect(waitForOutput(run)).To(MatchJSON(`[2, 1, 2]`))
		Expect(readStepOutput(run, "flaky")).To(MatchRegexp(`^"\w{32}"$`))
		Expect(run.GetStep("flaky").Failures).To(ConsistOf(HaveField("Reason", api.ReasonNonZeroExit)))
		Expect(run.GetExecution().Status.Message).To(Equal("2 failures were tolerated"))
	})
})
