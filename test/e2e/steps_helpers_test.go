package e2e

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/test/harness"
)

// applyAndStart applies a Workflow with name and spec, and starts a run. Each executionSpec is a YAML fragment of the Execution's
// spec.
func applyAndStart(tenant harness.Tenant, name, spec string, executionSpec ...string) harness.Run {
	GinkgoHelper()
	tenant.ApplyWorkflow(name, spec)
	return tenant.StartRun(name, executionSpec...)
}

func marshalJSON[T any](value T) string {
	GinkgoHelper()
	text, err := json.Marshal(value)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func openArchive(run harness.Run) *offload.Archive {
	return offload.NewArchive(records.NewStore(cluster.Client).NewSource(context.Background(), run.Namespace), run.GetExecution().UID)
}

// readStepOutput returns the named step's output as JSON, from status or from its Record.
func readStepOutput(run harness.Run, name string) string {
	GinkgoHelper()
	output, err := openArchive(run).ReadStepOutput(new(run.GetStep(name)))
	Expect(err).NotTo(HaveOccurred())
	return string(output.ToJSON())
}

// waitForOutput waits until the run has succeeded, and returns its output as JSON.
func waitForOutput(run harness.Run) string {
	GinkgoHelper()
	status := &run.WaitUntilFinished("Succeeded").Status
	output, err := openArchive(run).ReadRunOutput(status)
	Expect(err).NotTo(HaveOccurred())
	return string(output.ToJSON())
}

func readIterations(run harness.Run, loop string) []api.Iteration {
	GinkgoHelper()
	iterations, err := openArchive(run).ReadIterations(run.GetStep(loop).Loop)
	Expect(err).NotTo(HaveOccurred())
	return iterations
}

// getStepStates maps each step's name to its phase and reason.
func getStepStates(run harness.Run) map[string]string {
	states := map[string]string{}
	for _, step := range run.GetExecution().Status.Steps {
		states[step.Name] = strings.TrimSuffix(string(step.Phase)+"/"+string(step.Reason), "/")
	}
	return states
}

// haveReasonAndMessage matches a step or Response status that has reason and whose message contains all substrings.
func haveReasonAndMessage(reason api.Reason, substrings ...string) OmegaMatcher {
	return And(HaveField("Reason", reason), HaveField("Message", containSubstrings(substrings...)))
}

func containSubstrings(parts ...string) OmegaMatcher {
	var matchers []OmegaMatcher
	for _, part := range parts {
		matchers = append(matchers, ContainSubstring(part))
	}
	return And(matchers...)
}

// waitForReadyCondition waits until the Workflow's current generation is observed, and returns its Ready condition.
func waitForReadyCondition(tenant harness.Tenant, name string) metav1.Condition {
	GinkgoHelper()
	var workflow api.Workflow
	Eventually(func(g Gomega) {
		g.Expect(cluster.Client.Get(context.Background(), client.ObjectKey{Namespace: tenant.Namespace, Name: name}, &workflow)).To(Succeed())
		g.Expect(workflow.Status.ObservedGeneration).To(Equal(workflow.Generation))
	}).Should(Succeed())
	return *meta.FindStatusCondition(workflow.Status.Conditions, api.ConditionReady)
}

func listJobs(tenant harness.Tenant) []batchv1.Job {
	GinkgoHelper()
	var jobs batchv1.JobList
	Expect(cluster.Client.List(context.Background(), &jobs, client.InNamespace(tenant.Namespace))).To(Succeed())
	return jobs.Items
}

func createSecret(tenant harness.Tenant, name string, data map[string]string) {
	GinkgoHelper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: name}, StringData: data}
	Expect(cluster.Client.Create(context.Background(), secret)).To(Succeed())
}

// readObjectsAndLogs returns the tenant's Executions, Jobs, pods, ConfigMaps, Events and step logs, and the manager's log.
func readObjectsAndLogs(tenant harness.Tenant) string {
	GinkgoHelper()
	objects, err := cluster.RunKubectl("", "get", "--namespace", tenant.Namespace, "--output", "yaml", "executions,jobs,pods,configmaps,events")
	Expect(err).NotTo(HaveOccurred())
	logs, err := cluster.RunKubectl("", "logs", "--namespace", tenant.Namespace, "--selector", api.LabelStep, "--tail", "-1")
	Expect(err).NotTo(HaveOccurred())
	return objects + logs + cluster.GetManager().ReadLogs()
}

// buildBlockingStep returns the fields, in YAML's flow style, of a step that runs until the journal releases its run.
func buildBlockingStep(journal harness.Journal) string {
	return "timeout: 5m, bash: " + journal.BuildScript("hold")
}

// occupySlot starts a run that holds a slot, with no pod, until it is cancelled.
func occupySlot(tenant harness.Tenant) harness.Run {
	GinkgoHelper()
	run := applyAndStart(tenant, "occupant", `steps: [{name: stay, loop: {forEach: "${{ range(10) }}", steps: [{name: minute, wait: {duration: 60s}}]}}]`)
	Eventually(run.GetState).Should(Equal("Running"))
	return run
}

// recordedRequest is a request that a recordingServer received.
type recordedRequest struct {
	Method, Path, Body string
	Query              url.Values
	Header             http.Header
}

// recordingServer is an HTTP server that records its requests.
type recordingServer struct {
	URL string

	mu       sync.Mutex
	recorded []recordedRequest
}

// startRecordingServer starts a recordingServer. If handler is nil, it responds with status 200.
func startRecordingServer(handler http.HandlerFunc) *recordingServer {
	GinkgoHelper()
	l := &recordingServer{}
	l.URL = cluster.StartServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		l.mu.Lock()
		l.recorded = append(l.recorded, recordedRequest{r.Method, r.URL.Path, string(body), r.URL.Query(), r.Header})
		l.mu.Unlock()
		if handler != nil {
			handler(w, r)
		}
	})).URL
	return l
}

func (l *recordingServer) getRequests() []recordedRequest {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.recorded)
}

// getRequestsTo returns the recorded requests for path.
func (l *recordingServer) getRequestsTo(path string) []recordedRequest {
	return slices.DeleteFunc(l.getRequests(), func(r recordedRequest) bool { return r.Path != path })
}
