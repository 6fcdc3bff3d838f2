package e2e

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

// buildZip returns a zip archive of files, which maps paths to contents.
func buildZip(files map[string]string) []byte {
	GinkgoHelper()
	var zipped bytes.Buffer
	writer := zip.NewWriter(&zipped)
	for name, content := range files {
		file, err := writer.Create(name)
		Expect(err).NotTo(HaveOccurred())
		Expect(io.WriteString(file, content)).To(Equal(len(content)))
	}
	Expect(writer.Close()).To(Succeed())
	return zipped.Bytes()
}

var _ = Describe("The sample", func() {
	var (
		tenant     harness.Tenant
		chatServer *recordingServer
	)
	// applySample applies the sample of this name.
	applySample := func(name string) {
		GinkgoHelper()
		Expect(cluster.RunKubectl("", "apply", "--namespace", tenant.Namespace, "--filename", harness.ResolvePath("config/samples", name+".yaml"))).Error().NotTo(HaveOccurred())
	}
	BeforeEach(func() {
		tenant, chatServer = cluster.CreateTenant(harness.RestrictedLabel), startRecordingServer(nil)
		createSecret(tenant, "chat", map[string]string{"url": chatServer.URL})
	})

	It("hello outputs a greeting", func() {
		applySample("hello")
		tenant.GetRun("hello-1").WaitUntilFinished("Succeeded")
		Expect(readStepOutput(tenant.GetRun("hello-1"), "report")).To(ContainSubstring("Hello, Sluice"))
	})

	It("backup sends a notification only on failure", func() {
		applySample("backup")
		startBackup := func(state string) harness.Run {
			search := startRecordingServer(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"snapshot": {"state": %q}}`, state) })
			return tenant.StartRun("backup", "inputs: {server: "+search.URL+"}")
		}
		succeeding, failing := startBackup("SUCCESS"), startBackup("PARTIAL")
		succeeding.WaitUntilFinished("Succeeded")
		failing.WaitUntilFinished("Failed/Stopped")
		Expect(chatServer.getRequests()).To(ConsistOf(HaveField("Body", containSubstrings(failing.Name, "Failed", "the snapshot is PARTIAL"))))
	})

	It("pipeline builds an artifact, and tests it in parallel steps", func() {
		// Each suite passes only once the other has begun.
		const suite = `import os, time, unittest, greeting
class Test(unittest.TestCase):
    def test(self):
        self.assertIn("app.pyz", greeting.__file__)
        open(%q, "w").close()
        while not os.path.exists(%q):
            time.sleep(0.1)
`
		project := buildZip(map[string]string{
			"app/__main__.py": "import greeting", "app/greeting.py": "",
			"tests/unit/test_app.py": fmt.Sprintf(suite, "one", "two"), "tests/integration/test_app.py": fmt.Sprintf(suite, "two", "one"),
		})
		source := startRecordingServer(func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, "app.zip", time.Time{}, bytes.NewReader(project))
		})
		applySample("pipeline")
		run := tenant.StartRun("pipeline", "inputs: {source: "+source.URL+"}")
		Expect(waitForOutput(run)).To(MatchRegexp(`^{"sha256":"[0-9a-f]{64}"}$`))
		Expect([]string{run.GetStep("unit").Log, run.GetStep("integration").Log}).To(HaveEach(ContainSubstring("Ran 1 test")))
	})

	It("enrich-alert finds the owner with a token from a Secret", func() {
		const token = "inv3ntory-t0ken"
		inventory := startRecordingServer(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Header.Get("Authorization") != "Bearer "+token:
				w.WriteHeader(http.StatusUnauthorized)
			case r.URL.Query().Get("service") == "checkout":
				fmt.Fprint(w, `{"owner": "payments"}`)
			default:
				http.NotFound(w, r)
			}
		})
		createSecret(tenant, "inventory", map[string]string{"url": inventory.URL, "token": token})
		applySample("enrich-alert")
		known := tenant.StartRun("enrich-alert", `inputs: {service: checkout, summary: '"p99" > 2 s', severity: critical}`)
		unknown := tenant.StartRun("enrich-alert", `inputs: {service: legacy, summary: down}`)
		Expect(waitForOutput(known)).To(MatchJSON(`{"owner": "payments"}`))
		Expect(waitForOutput(unknown)).To(MatchJSON(`{"owner": "operations"}`))
		Expect(chatServer.getRequests()).To(ContainElement(HaveField("Body", MatchJSON(`{"text": "@payments [critical] checkout: \"p99\" > 2 s"}`))))
		Expect(readObjectsAndLogs(tenant)).NotTo(ContainSubstring(token))
	})

	It("rollback reverts a deployment that fails its health check, and its retry deploys again", func() {
		const token = "d3ploy-t0ken"
		var checkCount atomic.Int32
		server := startRecordingServer(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/token" {
				fmt.Fprintf(w, `{"access_token": %q}`, token)
			} else if r.URL.Path == "/health" && checkCount.Add(1) == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		createSecret(tenant, "deployer", map[string]string{"client": "aWQ6c2VjcmV0"})
		applySample("rollback")
		first := tenant.StartRun("rollback", `inputs: {version: "1.10", server: `+server.URL+`}`)
		first.WaitUntilFinished("Failed/StepFailed")
		tenant.StartRun("rollback", "retryOf: "+first.Name).WaitUntilFinished("Succeeded")
		Expect(server.getRequestsTo("/releases/1.10")).To(And(
			HaveExactElements(HaveField("Method", "PUT"), HaveField("Method", "DELETE"), HaveField("Method", "PUT")),
			HaveEach(HaveField("Header", HaveKeyWithValue("Authorization", ConsistOf("Bearer "+token))))))
		Expect(readObjectsAndLogs(tenant)).NotTo(ContainSubstring(token))
	})

	It("partitions processes 20 at a time, and outputs the failed partitions", func() {
		// Each partition is a pod, so all 2,000 take minutes. SLUICE_TEST_PARTITIONS=2000 runs them.
		count, err := strconv.Atoi(cmp.Or(os.Getenv("SLUICE_TEST_PARTITIONS"), "24"))
		Expect(err).NotTo(HaveOccurred())
		blocked, release := context.WithCancel(context.Background())
		defer release()
		server := startRecordingServer(func(w http.ResponseWriter, r *http.Request) {
			<-blocked.Done()
			if r.URL.Path == "/partitions/3/reindex" || r.URL.Path == "/partitions/21/reindex" {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		applySample("partitions")
		run := tenant.StartRun("partitions", fmt.Sprintf("inputs: {server: %s, partitions: %d}", server.URL, count))
		Eventually(server.getRequests).Should(HaveLen(20))
		Expect(run.GetStep("reindex").Loop.Started).To(BeEquivalentTo(20))
		release()

		Eventually(run.GetState).WithTimeout(harness.DefaultTimeout + time.Duration(count)*time.Second).WithPolling(time.Second).ShouldNot(Equal("Running"))
		Expect(waitForOutput(run)).To(MatchJSON(`{"failed": [3, 21]}`))
		Expect(run.GetExecution().Status.Message).To(Equal("2 failures were tolerated"))
		Expect(server.getRequests()).To(HaveLen(count))
	})

	It("poll repeats its request until the export is done", func() {
		var checkCount atomic.Int32
		server := startRecordingServer(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodPost:
				fmt.Fprint(w, `{"id": 42}`)
			case checkCount.Add(1) == 1:
				fmt.Fprint(w, `{"state": "running"}`)
			default:
				fmt.Fprint(w, `{"state": "done", "file": "42.csv"}`)
			}
		})
		applySample("poll")
		run := tenant.StartRun("poll", "inputs: {server: "+server.URL+"}")
		Expect(waitForOutput(run)).To(MatchJSON(`{"file": "42.csv"}`))
		Expect(server.getRequestsTo("/exports/42")).To(HaveLen(2))
	})

	It("approval posts a link to the chat, and deploys once that is used", func() {
		applySample("approval")
		run := tenant.StartRun("approval", `inputs: {version: "1.10"}`)
		waitForPause(run, "approve")
		Expect(chatServer.getRequests()).To(ConsistOf(HaveField("Body", ContainSubstring("Version 1.10 awaits approval: http"))))
		link := regexp.MustCompile(`http[^"]+`).FindString(chatServer.getRequests()[0].Body)
		Expect(postForm(link, "answer=approve&name=Ada")).To(HaveField("Code", BeNumerically("<", 300)))
		run.WaitUntilFinished("Succeeded")
		Expect(run.GetStep("deploy").Log).To(Equal("Deploying 1.10, approved by link:Ada\n"))
	})
})
