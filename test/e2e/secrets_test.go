package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/test/harness"
)

// readStoredText returns the Sluice objects of a namespace with its Records decompressed, its Jobs, pods, ConfigMaps and
// Events, and the manager's log.
func readStoredText(tenant harness.Tenant) string {
	GinkgoHelper()
	text, err := cluster.RunKubectl("", "get", "--namespace", tenant.Namespace, "--output", "json", "workflows,executions,responses,records,jobs,pods,configmaps,events")
	Expect(err).NotTo(HaveOccurred())
	var list api.RecordList
	Expect(cluster.Client.List(context.Background(), &list, client.InNamespace(tenant.Namespace))).To(Succeed())
	for i := range list.Items {
		document, err := records.DecodeSingleRecord(&list.Items[i])
		Expect(err).NotTo(HaveOccurred())
		text += string(document)
	}
	return text + cluster.GetManager().ReadLogs()
}

// readDisplayedText returns the output of the plugin and the web UI for each run, when they are started with flags.
func readDisplayedText(tenant harness.Tenant, flags ...string) string {
	GinkgoHelper()
	var displayed strings.Builder
	page, err := url.Parse(tenant.StartWebUI(flags...))
	Expect(err).NotTo(HaveOccurred())
	for _, exe := range tenant.ListExecutions() {
		for _, command := range []string{"get", "logs", "output"} {
			output, _ := tenant.NewPluginCommand(slices.Concat(flags, []string{command, exe.Name})...).CombinedOutput() // A failed run has no output.
			displayed.Write(output)
		}
		for _, step := range exe.Status.Steps {
			for _, suffix := range []string{"", "/log"} {
				target := page.JoinPath("executions", exe.Namespace, exe.Name+suffix)
				target.RawQuery = url.Values{"step": {step.Name}}.Encode()
				displayed.WriteString(fetchPage(target.String()))
			}
		}
	}
	return displayed.String()
}

func fetchPage(address string) string {
	GinkgoHelper()
	response, err := http.Get(address)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	Expect(response.StatusCode).To(Equal(http.StatusOK), "%s: %s", address, body)
	return string(body)
}

func listSecretNames(tenant harness.Tenant) (names []string) {
	GinkgoHelper()
	var list corev1.SecretList
	Expect(cluster.Client.List(context.Background(), &list, client.InNamespace(tenant.Namespace))).To(Succeed())
	for _, secret := range list.Items {
		names = append(names, secret.Name)
	}
	return names
}

var _ = Describe("Sensitive values", func() {
	const (
		// Every secret value contains marker, which only base64 encoding alters.
		marker                        = "pl4nt3d"
		fromEnv, fromEnvFrom          = "env-" + marker + "/$(HOME) it's&", "all-" + marker + "-value"
		fromVolume, fromHeader, token = "first " + marker + " line\nsecond " + marker + " line", "header-" + marker, "token-" + marker
		secretEnv                     = `{name: PW, valueFrom: {secretKeyRef: {name: planted, key: env}}}`
	)
	var tenant harness.Tenant
	BeforeEach(func() {
		tenant = cluster.CreateTenant()
		createSecret(tenant, "planted", map[string]string{"env": fromEnv, "volume": fromVolume, "header": fromHeader})
		createSecret(tenant, "all", map[string]string{"ALL": fromEnvFrom})
	})

	It("appear in nothing that is stored or shown, and reach later steps unchanged", func() {
		server := startRecordingServer(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/refuse" {
				w.WriteHeader(http.StatusForbidden)
			}
			w.Header().Set("X-Echo", r.Header.Get("X-Key"))
			fmt.Fprintf(w, `{"access_token": %q, "echo": %q}`, token, r.Header.Get("X-Key"))
		})
		tenant.ApplyWorkflow("callee", `
inputs: [{name: value}]
steps: [{name: show, env: [{name: V, value: "${{ inputs.value }}"}], bash: 'echo "$V"; printf %s "$V" > "$OUTPUT"'}]
output: ${{ steps.show.output }}`)
		run := applyAndStart(tenant, "planted", strings.NewReplacer("SERVER", server.URL, "SECRET_ENV", secretEnv).Replace(`
pod: {volumes: [{name: keys, secret: {secretName: planted, items: [{key: volume, path: key}]}}]}
steps:
  - name: shell
    needs: []
    env: [SECRET_ENV]
    bash: |
      set -x
      test "$PW" != other
      printf %s "$PW" | base64
      printf %s "$PW" > "$OUTPUT"
  - name: snake
    needs: []
    envFrom: [{secretRef: {name: all}}]
    env: [SECRET_ENV]
    python: |
      import json, os, urllib.parse
      print(urllib.parse.quote(os.environ["PW"]), repr(os.environ["PW"]), os.environ["ALL"])
      json.dump({"all": os.environ["ALL"], "padding": "x " * 5000}, open(os.environ["OUTPUT"], "w"))
  - name: cut
    needs: []
    env: [SECRET_ENV]
    bash: printf '%s%2028s' "$PW" end
  - name: mounted
    needs: []
    volumeMounts: [{name: keys, mountPath: /keys}]
    env: [{name: KEY, value: /keys/key}]
    container: {image: "docker.io/library/busybox:1", command: [sh, -c, 'tail -n 1 "$KEY"']}
  - name: login
    needs: []
    http: {url: SERVER/token, headers: [{name: X-Key, valueFrom: {secretKeyRef: {name: planted, key: header}}}]}
  - name: generated
    needs: []
    sensitive: true
    bash: echo "own-pl4nt$((1 + 2))d" | tee "$OUTPUT"
  - name: all
    set: ${{ [steps.shell.output, steps.snake.output.all, steps.login.output.body.echo, steps.login.output.body.access_token, steps.generated.output] }}
  - {name: printed, print: "${{ steps.all.output }}"}
  - {name: mistaken, continueOnError: true, set: "${{ int(steps.all.output[3]) }}"}
  - name: each
    loop:
      forEach: ${{ steps.all.output }}
      parallelism: 5
      steps: [{name: called, call: {workflow: callee, inputs: {value: "${{ item }}"}}}]
  - name: argument
    container: {image: "docker.io/library/busybox:1", command: [sh, -c, 'echo "$0"; test "${#0}" = `+fmt.Sprint(len(fromEnv))+`', "${{ steps.shell.output }}"]}
  - name: file
    files: [{name: all.json, value: "${{ steps.each.output }}"}]
    bash: tee "$OUTPUT" < "$FILES/all.json"
  - name: question
    timeout: 1s
    ask: {question: "${{ steps.printed.output }}"}
    notify: {http: {url: SERVER/notify, body: "${{ steps.login.output.body.access_token }}"}}
  - name: refused
    http:
      url: SERVER/refuse
      query: {value: "${{ steps.shell.output }}"}
      headers: [{name: X-Key, value: "${{ steps.login.output.body.access_token }}"}]
      json: ${{ steps.file.output }}
finally:
  - {name: last, stop: {message: "${{ steps.refused.failure.output.body.echo }}"}}`))

		Expect(run.WaitUntilFinished("Failed/StepFailed").Status.Message).To(containSubstrings(`"refused" failed: {"access_token":"[redacted]"`, "403"))
		Expect(server.getRequestsTo("/notify")).To(ConsistOf(HaveField("Body", token)))
		Expect(server.getRequestsTo("/refuse")).To(ConsistOf(And(
			HaveField("Query", url.Values{"value": {fromEnv}}), HaveField("Header", HaveKeyWithValue("X-Key", ConsistOf(token))),
			HaveField("Body", MatchJSON(marshalJSON([]string{fromEnv, fromEnvFrom, fromHeader, token, "own-" + marker}))))))
		Expect(run.GetStep("shell").Log).To(ContainSubstring("+ test '[redacted]' '!=' other"))
		Expect(run.GetStep("cut").Log).To(HavePrefix("[redacted] "))

		cluster.ApplyManifests(tenant.Namespace, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: viewer},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}, subjects: [{kind: User, name: viewer}]}`)
		administratorText, viewerText := readDisplayedText(tenant), readDisplayedText(tenant, "--as", "viewer")
		Expect(administratorText).To(ContainSubstring("+ test '[redacted]'"))
		Expect(viewerText).To(containSubstrings("+ test '[redacted]'", "requires reading the namespace's Secrets"))
		for source, text := range map[string]string{"stored": readStoredText(tenant), "shown to an administrator": administratorText, "shown to a viewer": viewerText} {
			for _, secret := range []string{marker, base64.StdEncoding.EncodeToString([]byte(fromEnv))[:16]} {
				index := strings.Index(text, secret)
				Expect(index).To(Equal(-1), "%s: %s", source, text[max(index-300, 0):min(index+100, len(text))])
			}
		}
		Eventually(listSecretNames).WithArguments(tenant).Should(ConsistOf("planted", "all", api.EncryptionKeySecret, HaveSuffix("-link")))
	})

	Describe("of a paused run", func() {
		var run harness.Run
		var server *recordingServer
		BeforeEach(func() {
			server = startRecordingServer(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
			run = applyAndStart(tenant, "paused", `
steps:
  - {name: read, env: [`+secretEnv+`], bash: 'printf %s "$PW" > "$OUTPUT"'}
  - {name: approve, ask: {question: "Go?", continueOn: [go]}}
  - {name: show, env: [{name: V, value: "${{ steps.read.output }}"}], bash: 'echo "$V"'}
  - {name: send, http: {url: `+server.URL+`, body: "${{ steps.read.output }}"}}`)
			waitForPause(run, "approve")
		})
		deleteSecret := func(name string) {
			GinkgoHelper()
			Expect(cluster.Client.Delete(context.Background(), &corev1.Secret{Namespace: tenant.Namespace, Name: name})).To(Succeed())
		}

		It("remain available after Secret deletion, an operator restart, and deletion of the retried run", Serial, func() {
			deleteSecret("planted")
			DeferCleanup(cluster.GetManager().StartProcess)
			cluster.GetManager().KillProcess()
			cluster.GetManager().StartProcess()
			answerAsAlice(run, "approve", "answer: go")
			run.WaitUntilFinished("Failed/StepFailed")
			Expect(run.GetStep("show").Log).To(Equal("[redacted]\n"))

			retry := tenant.StartRun("paused", "retryOf: "+run.Name)
			waitForPause(retry, "approve")
			run.DeleteExecution()
			answerAsAlice(retry, "approve", "answer: go")
			retry.WaitUntilFinished("Failed/StepFailed")
			Expect(server.getRequests()).To(And(HaveLen(2), HaveEach(HaveField("Body", fromEnv))))
			Expect(readStoredText(tenant)).NotTo(ContainSubstring(marker))
		})

		It("fail the step with MaskingFailed if the encryption key is deleted", func() {
			deleteSecret(api.EncryptionKeySecret)
			answerAsAlice(run, "approve", "answer: go")
			run.WaitUntilFinished("Failed/StepFailed")
			Expect(run.GetStep("show")).To(And(haveReasonAndMessage(api.ReasonMaskingFailed, api.EncryptionKeySecret), HaveField("Job", "")))
		})
	})

	It("are not recorded if the operator may not read Secrets", Serial, func(ctx context.Context) {
		role := &rbacv1.ClusterRole{Name: "sluice-manager"}
		Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(role), role)).To(Succeed())
		manager := cluster.NewClientAs("system:serviceaccount:" + harness.SystemNamespace + ":sluice-manager")
		setRules := func(ctx context.Context, rules []rbacv1.PolicyRule, mayRead bool) {
			role.Rules = rules
			Expect(cluster.Client.Update(ctx, role)).To(Succeed())
			Eventually(func() bool {
				return manager.Get(ctx, client.ObjectKey{Namespace: tenant.Namespace, Name: "planted"}, &corev1.Secret{}) == nil
			}).Should(Equal(mayRead))
		}
		DeferCleanup(setRules, slices.Clone(role.Rules), true)
		setRules(ctx, slices.DeleteFunc(slices.Clone(role.Rules), func(rule rbacv1.PolicyRule) bool {
			return slices.Contains(rule.Resources, "secrets") && slices.Contains(rule.Verbs, "get")
		}), false)

		run := applyAndStart(tenant, "forbidden", `
steps:
  - {name: plain, bash: echo hello}
  - {name: prints, env: [`+secretEnv+`], bash: 'echo "$PW"'}
  - {name: returns, env: [`+secretEnv+`], bash: 'echo "$PW" > "$OUTPUT"'}`)
		run.WaitUntilFinished("Failed/StepFailed")
		Expect(run.GetStep("plain").Log).To(Equal("hello\n"))
		Expect(run.GetStep("prints")).To(And(HaveField("Phase", api.StepSucceeded), HaveField("Log", "")))
		Expect(run.GetStep("returns")).To(haveReasonAndMessage(api.ReasonMaskingFailed, "forbidden"))
		Expect(readStoredText(tenant) + readDisplayedText(tenant)).NotTo(ContainSubstring(marker))
	})
})
