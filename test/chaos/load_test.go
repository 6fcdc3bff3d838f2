package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// script appends its start and end to the journal. Each line is a single append, so the file is in chronological order.
const script = `|
    note() { echo "$1 $NAMESPACE $SLUICE_EXECUTION $SLUICE_STEP" >> "$JOURNAL"; }
    trap 'note end' EXIT
    note start
    sleep 0.3`

var workflows = []struct{ name, spec string }{
	{"plain", "steps:\n- name: work\n  bash: " + script},
	{"serial", "concurrency: {mode: Serial}\nsteps:\n- name: work\n  bash: " + script},
	{"branching", "steps:\n- name: left\n  bash: " + script + "\n- name: right\n  needs: []\n  bash: " + script + "\nfinally:\n- name: last\n  bash: " + script},
	{"approval", "steps:\n- {name: approve, ask: {question: Go on, answers: [go, stay], continueOn: [go]}}\n- name: work\n  bash: " + script},
	{"calling", "steps: [{name: first, print: calling}, {name: other, call: {workflow: plain}}]"},
	{"internal", "steps: [{name: each, loop: {forEach: [1, 2], pause: 1s, steps: [{name: show, print: '${{ item }}'}]}}]"},
	{"hooked", "triggers: [{name: hook, webhook: {provider: Token, secretRef: {name: hook, key: token}}}]\nsteps:\n- name: work\n  bash: " + script},
}

const (
	token = "a-token-for-this-test"
	// submitInterval spaces the submissions, so that faults occur at every stage of a run.
	submitInterval = 100 * time.Millisecond
)

// loadGenerator submits Executions, webhook deliveries and Responses, and retries each until it is acknowledged.
type loadGenerator struct {
	tenants       []harness.Tenant
	adminUsername string
	// created, delivered and answered hold the executions that were acknowledged.
	created, delivered []types.NamespacedName
	answered           map[types.NamespacedName]bool
}

func newLoadGenerator(journal string) *loadGenerator {
	l := &loadGenerator{answered: map[types.NamespacedName]bool{}}
	cluster.ApplyManifests("", fmt.Sprintf(`{apiVersion: sluice.dev/v1alpha1, kind: ClusterExecutionQuota, metadata: {name: all}, spec: {maxConcurrent: %d}}`, clusterLimit))
	for range namespaceCount {
		tenant := cluster.CreateTenant()
		tenant.ApplyQuota(fmt.Sprintf("maxConcurrent: %d", namespaceLimit))
		cluster.ApplyManifests(tenant.Namespace, `{apiVersion: v1, kind: Secret, metadata: {name: hook}, stringData: {token: `+token+`}}`)
		for _, workflow := range workflows {
			env := fmt.Sprintf("pod: {env: [{name: JOURNAL, value: %q}, {name: NAMESPACE, value: %q}]}\n", journal, tenant.Namespace)
			tenant.ApplyWorkflow(workflow.name, env+workflow.spec)
		}
		l.tenants = append(l.tenants, tenant)
	}
	adminUsername, err := cluster.RunKubectl("", "auth", "whoami", "--output", "jsonpath={.status.userInfo.username}")
	Expect(err).NotTo(HaveOccurred())
	l.adminUsername = adminUsername
	return l
}

func retryUntilSuccess(ctx context.Context, operation func() error) {
	GinkgoHelper()
	Eventually(ctx, operation).WithTimeout(suiteTimeout).Should(Succeed())
}

func (l *loadGenerator) submitRuns(ctx context.Context, runs int) {
	ticker := time.NewTicker(submitInterval)
	defer ticker.Stop()
	for i := range runs {
		<-ticker.C
		workflow := workflows[i%len(workflows)].name
		key := types.NamespacedName{Namespace: l.tenants[i%namespaceCount].Namespace, Name: fmt.Sprintf("%s-%06d", workflow, i)}
		if workflow == "hooked" {
			retryUntilSuccess(ctx, func() error { return l.sendDelivery(key) })
			retryUntilSuccess(ctx, func() error { return l.approveWaitingRuns(ctx) })
			continue
		}
		retryUntilSuccess(ctx, func() error {
			return client.IgnoreAlreadyExists(cluster.Client.Create(ctx, &api.Execution{
				ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
				Spec:       api.ExecutionSpec{WorkflowRef: api.WorkflowRef{Name: workflow}},
			}))
		})
		l.created = append(l.created, key)
	}
}

// sendDelivery sends a delivery twice, as providers do.
func (l *loadGenerator) sendDelivery(id types.NamespacedName) error {
	var result struct{ Execution string }
	for range 2 {
		reply, err := harness.SendRequest(http.MethodPost, cluster.GetGatewayURL()+"/hooks/"+id.Namespace+"/hooked/hook", "{}",
			"Authorization", "Bearer "+token, "Content-Type", "application/json", "Idempotency-Key", id.Name)
		if err != nil {
			return err
		}
		if err := json.Unmarshal([]byte(reply.Body), &result); err != nil || reply.Code > http.StatusAccepted {
			return fmt.Errorf("%d: %s", reply.Code, reply.Body)
		}
	}
	l.delivered = append(l.delivered, types.NamespacedName{Namespace: id.Namespace, Name: result.Execution})
	return nil
}

// approveWaitingRuns creates an approving Response for every Waiting run of the approval workflow.
func (l *loadGenerator) approveWaitingRuns(ctx context.Context) error {
	var waiting api.ExecutionList
	if err := cluster.Client.List(ctx, &waiting, client.MatchingFields{api.FieldPhase: string(api.Waiting), api.FieldWorkflow: "approval"}); err != nil {
		return err
	}
	for _, exe := range waiting.Items {
		if l.answered[client.ObjectKeyFromObject(&exe)] {
			continue
		}
		err := cluster.Client.Create(ctx, &api.Response{
			ObjectMeta: metav1.ObjectMeta{Namespace: exe.Namespace, Name: exe.Name},
			Spec:       api.ResponseSpec{Execution: exe.Name, PauseID: exe.Status.Steps[0].Pause.ID, Answer: "go", By: l.adminUsername},
		})
		if client.IgnoreAlreadyExists(err) != nil {
			return err
		}
		l.answered[client.ObjectKeyFromObject(&exe)] = true
	}
	return nil
}

// waitUntilAllFinished waits until every execution has finished.
func (l *loadGenerator) waitUntilAllFinished(ctx context.Context) {
	Eventually(ctx, func(g Gomega) {
		g.Expect(l.approveWaitingRuns(ctx)).To(Succeed())
		var all api.ExecutionList
		g.Expect(cluster.Client.List(ctx, &all)).To(Succeed())
		var unfinished []string
		for _, exe := range all.Items {
			if !exe.Status.IsFinished() {
				unfinished = append(unfinished, fmt.Sprintf("%s/%s: %s %s", exe.Namespace, exe.Name, exe.Status.Phase, exe.Status.Message))
			}
		}
		g.Expect(unfinished).To(BeEmpty())
	}).WithTimeout(suiteTimeout).WithPolling(2 * time.Second).Should(Succeed())
}

func (l *loadGenerator) listExecutions(ctx context.Context) map[types.NamespacedName]*api.Execution {
	var list api.ExecutionList
	retryUntilSuccess(ctx, func() error { return cluster.Client.List(ctx, &list) })
	executions := map[types.NamespacedName]*api.Execution{}
	for i := range list.Items {
		executions[client.ObjectKeyFromObject(&list.Items[i])] = &list.Items[i]
	}
	return executions
}

func (l *loadGenerator) expectNothingLost(ctx context.Context, executions map[types.NamespacedName]*api.Execution) {
	for _, key := range slices.Concat(l.created, l.delivered) {
		Expect(executions[key]).NotTo(BeNil(), "%s was acknowledged", key)
	}
	webhookRunCount := 0
	for _, exe := range executions {
		if exe.Spec.Trigger == api.TriggerWebhook {
			webhookRunCount++
		}
	}
	Expect(webhookRunCount).To(Equal(len(l.delivered)), "runs for each delivery")
	for key := range l.answered {
		Expect(executions[key].Status.Steps[0].Pause.Response).NotTo(BeNil(), "the answer to %s", key)
		Eventually(ctx, func() (api.ResponsePhase, error) {
			var response api.Response
			err := cluster.Client.Get(ctx, key, &response)
			return response.Status.Phase, err
		}).WithTimeout(harness.DefaultTimeout).Should(Equal(api.Accepted))
	}
}

// expectNoSlotLeaked asserts that the leader that remains after the faults can fill every cluster slot.
func (l *loadGenerator) expectNoSlotLeaked(ctx context.Context) {
	Eventually(ctx, func() (api.QuotaStatus, error) {
		var quota api.ClusterExecutionQuota
		err := cluster.Client.Get(ctx, client.ObjectKey{Name: "all"}, &quota)
		return quota.Status, err
	}).WithTimeout(harness.DefaultTimeout).Should(HaveField("Counts", BeZero()))
	var runs []harness.Run
	for _, tenant := range l.tenants[:clusterLimit] {
		tenant.ApplyWorkflow("hold", "steps: [{name: hold, wait: {duration: 60s}}]")
		runs = append(runs, tenant.StartRun("hold"))
	}
	Eventually(func(g Gomega) {
		for _, run := range runs {
			g.Expect(run.GetState()).To(Equal("Running"))
		}
	}).Should(Succeed())
}
