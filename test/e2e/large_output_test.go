package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
)

var _ = Describe("A large output", func() {
	const mebibyte = 1 << 20

	It("is passed intact at 1 MiB, and fails with LimitExceeded above 1 MiB or in env", func() {
		run := applyAndStart(cluster.CreateTenant(), "large", `
steps:
  - name: full
    needs: []
    python: |
      import base64, hashlib, os
      text = base64.b64encode(os.urandom(3 << 18))
      open(os.environ["OUTPUT"], "wb").write(text)
      print(len(text), hashlib.sha256(text).hexdigest(), end="")
  - name: over
    needs: []
    continueOnError: true
    bash: head -c 1048577 /dev/zero | tr '\0' x > "$OUTPUT"
  - name: bare
    needs: []
    continueOnError: true
    container: {image: "busybox:1", command: [sh, -c, 'printf %5000s > "$OUTPUT"']}
  - name: file
    needs: [full]
    files: [{name: text, value: "${{ steps.full.output }}"}]
    bash: echo $(wc -c < "$FILES/text") $(sha256sum < "$FILES/text" | cut -c -64) > "$OUTPUT"
  - {name: env, env: [{name: TEXT, value: "${{ steps.full.output }}"}], bash: "true"}`)

		Expect(len(marshalJSON(run.WaitUntilFinished("Failed/LimitExceeded").Status))).To(BeNumerically("<", 16<<10))
		Expect(readStepOutput(run, "file")).To(And(HavePrefix(`"1048576 `), Equal(marshalJSON(run.GetStep("full").Log))))
		Expect(run.GetStep("full").OutputRecord).NotTo(BeEmpty())
		Expect(run.GetStep("over")).To(haveReasonAndMessage(api.ReasonLimitExceeded, "over 1 MiB", "workspace"))
		Expect(run.GetStep("bare")).To(haveReasonAndMessage(api.ReasonLimitExceeded, "under 4096 bytes", "bash or python"))
		Expect(run.GetStep("env")).To(haveReasonAndMessage(api.ReasonLimitExceeded, "env[0].value", "pass it in files"))
	})

	It("is collected with the log tail after the node has rotated the log", Label("kubelet"), func() {
		tenant, directory := cluster.CreateTenant(), cluster.CreateSharedDir()
		run := applyAndStart(tenant, "rotated", fmt.Sprintf(`
steps:
  - name: work
    timeout: 5m
    python: |
      import os, time
      def wait_for_file(name):
          while not os.path.exists(%q + "/" + name):
              time.sleep(0.1)
      print("first line")
      wait_for_file("print")
      os.write(1, (b"x" * 9999 + b"\n") * 1050 + b"last line\n")
      wait_for_file("exit")
      open(os.environ["OUTPUT"], "w").write("y" * (1 << 20))`, directory))
		Eventually(run.PollStepState("work")).Should(Equal("Running"))
		readLogStart := func() (string, error) {
			return cluster.RunKubectl("", "logs", "-n", tenant.Namespace, "job/"+run.GetStep("work").Job, "--limit-bytes=100")
		}
		Eventually(readLogStart).Should(ContainSubstring("first line"))
		Expect(os.WriteFile(filepath.Join(directory, "print"), nil, 0o600)).To(Succeed())
		Eventually(readLogStart).ShouldNot(ContainSubstring("first line"))
		Expect(os.WriteFile(filepath.Join(directory, "exit"), nil, 0o600)).To(Succeed())

		run.WaitUntilFinished("Succeeded")
		Expect(run.GetStep("work").Log).To(HaveSuffix("xxx\nlast line\n"))
		Expect(readStepOutput(run, "work")).To(HaveLen(mebibyte + len(`""`)))
	})

	It("does not appear in logs or termination messages, nor does a small one", func() {
		const token = "s3cr3t-"
		tenant := cluster.CreateTenant()
		server := startRecordingServer(func(w http.ResponseWriter, r *http.Request) {
			count, _ := strconv.Atoi(r.URL.Query().Get("count"))
			fmt.Fprint(w, strings.Repeat(token, count))
		})
		run := applyAndStart(tenant, "encrypted", fmt.Sprintf(`
steps:
  - {name: small-script, needs: [], bash: 'echo printed; printf "s3cr%%.0s3t-" {1..5} > "$OUTPUT"'}
  - {name: large-script, needs: [], bash: 'echo printed; printf "s3cr%%.0s3t-" {1..5000} > "$OUTPUT"'}
  - {name: small-request, needs: [], http: {url: "%[1]s?count=5"}}
  - {name: large-request, needs: [], http: {url: "%[1]s?count=5000"}}`, server.URL))
		run.WaitUntilFinished("Succeeded")
		for _, step := range []string{"small-script", "large-script", "small-request", "large-request"} {
			Expect(readStepOutput(run, step)).To(ContainSubstring(token + token))
			pod := run.WaitForStepPod(step)
			logs, err := cluster.RunKubectl("", "logs", "-n", tenant.Namespace, pod.Name, "--all-containers")
			Expect(err).NotTo(HaveOccurred())
			// The token's length is not a multiple of 3, so the base64 of a few repetitions has it at every alignment.
			Expect(logs+marshalJSON(pod)).NotTo(Or(ContainSubstring(token), ContainSubstring(base64.StdEncoding.EncodeToString([]byte(token[:6])))), step)
		}
		Expect(cluster.RunKubectl("", "logs", "-n", tenant.Namespace, "job/"+run.GetStep("large-script").Job)).To(MatchRegexp(`^printed\s*$`))
	})

	It("is passed from one http step to the next, up to 1 MiB including headers", func() {
		body := strings.Repeat("0123456789abcdef", mebibyte/16)
		server := startRecordingServer(func(w http.ResponseWriter, r *http.Request) {
			size, _ := strconv.Atoi(r.URL.Query().Get("size"))
			fmt.Fprint(w, body[:size])
		})
		run := applyAndStart(cluster.CreateTenant(), "download", fmt.Sprintf(`
steps:
  - {name: fits, needs: [], http: {url: "%[1]s?size=1048000"}}
  - {name: over, needs: [], continueOnError: true, http: {url: "%[1]s?size=1048576"}}
  - {name: upload, needs: [fits], http: {url: "%[1]s/upload", body: "${{ steps.fits.output.body }}"}}`, server.URL))
		run.WaitUntilFinished("Succeeded")
		Expect(server.getRequestsTo("/upload")).To(HaveLen(1))
		Expect(sha256.Sum256([]byte(server.getRequestsTo("/upload")[0].Body))).To(Equal(sha256.Sum256([]byte(body[:1048000]))))
		Expect(run.GetStep("over")).To(haveReasonAndMessage(api.ReasonLimitExceeded, "over 1 MiB"))
	})
})
