package retention

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	api "sluice.dev/sluice/api/v1alpha1"
)

var now = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

type option func(*api.Execution)

func clearGenerateName(exe *api.Execution) { exe.GenerateName = "" }
func markRunning(exe *api.Execution)       { exe.Status = api.ExecutionStatus{Phase: api.Running} }
func modifySpec(spec func(*api.ExecutionSpec)) option {
	return func(exe *api.Execution) { spec(&exe.Spec) }
}
func setWorkflow(workflow string) option {
	return modifySpec(func(s *api.ExecutionSpec) { s.WorkflowRef.Name = workflow })
}
func setTTL(d api.Duration) option { return modifySpec(func(s *api.ExecutionSpec) { s.TTL = d }) }
func setRetryOf(n string) option   { return modifySpec(func(s *api.ExecutionSpec) { s.RetryOf = n }) }
func setTrigger(k api.TriggerKind) option {
	return modifySpec(func(s *api.ExecutionSpec) { s.Trigger = k })
}
func setCaller(caller string) option {
	return modifySpec(func(s *api.ExecutionSpec) { s.Trigger, s.Caller = api.TriggerCall, &api.Caller{Name: caller} })
}

// newExecution returns an execution of workflow w that finished ageMinutes ago.
func newExecution(name string, phase api.Phase, ageMinutes int, options ...option) *api.Execution {
	completionTime := now.Add(-time.Duration(ageMinutes) * time.Minute)
	exe := &api.Execution{
		ObjectMeta: metav1.ObjectMeta{Name: name, GenerateName: "w-", UID: types.UID("uid-" + name), CreationTimestamp: metav1.NewTime(completionTime)},
		Spec:       api.ExecutionSpec{WorkflowRef: api.WorkflowRef{Name: "w"}},
		Status: api.ExecutionStatus{
			Phase: phase, CompletionTime: &metav1.MicroTime{Time: completionTime}, WorkflowRecord: "pin",
			Conditions: []metav1.Condition{{Type: api.ConditionFinished, Status: metav1.ConditionTrue}},
		},
	}
	for _, apply := range options {
		apply(exe)
	}
	return exe
}

func newNamespaceWith(executions ...*api.Execution) *Namespace {
	n := NewNamespace()
	for _, exe := range executions {
		n.PutExecution(exe)
	}
	return n
}

func listDueNames(p PruneResult) (names []string) {
	for _, exe := range p.Due {
		names = append(names, exe.Name)
	}
	return names
}

func TestPrune(t *testing.T) {
	type runs = []*api.Execution
	const ok, failed, cancelled = api.Succeeded, api.Failed, api.Cancelled
	for rule, c := range map[string]struct {
		runs runs
		due  []string
	}{
		"prunes the oldest runs":                {runs{newExecution("a", ok, 3), newExecution("b", ok, 2), newExecution("c", ok, 1)}, []string{"a", "b"}},
		"keeps the last success and failure":    {runs{newExecution("a", failed, 4), newExecution("b", failed, 3), newExecution("c", ok, 2), newExecution("d", cancelled, 1)}, []string{"a"}},
		"prunes the last failure after the TTL": {runs{newExecution("a", failed, 61), newExecution("b", ok, 59)}, []string{"a"}},
		"counts Rejected and Preview runs separately": {
			runs{newExecution("a", cancelled, 4), newExecution("b", api.Rejected, 3), newExecution("c", api.Rejected, 2), newExecution("d", ok, 1, setTrigger(api.TriggerPreview))}, []string{"b"}},
		"keeps a user-named run":                 {runs{newExecution("a", ok, 9999, clearGenerateName), newExecution("b", ok, 1)}, nil},
		"prunes a user-named run after spec.ttl": {runs{newExecution("a", ok, 3, clearGenerateName, setTTL("2m")), newExecution("b", ok, 99, clearGenerateName, setTTL("1d"))}, []string{"a"}},
		"prunes runs named by a trigger":         {runs{newExecution("a", ok, 99, clearGenerateName, setTrigger(api.TriggerCron)), newExecution("b", ok, 99, clearGenerateName, setTrigger(api.TriggerWebhook))}, []string{"a", "b"}},
		"keeps a run for the minimum retention":  {runs{newExecution("a", ok, 0), newExecution("b", ok, 0, setTTL("0s"))}, nil},
		"keeps a child of an unfinished caller":  {runs{newExecution("p", ok, 99, markRunning), newExecution("c", ok, 99, setCaller("p"))}, nil},
		"keeps the descendants of a user-named caller": {
			runs{newExecution("p", ok, 99, clearGenerateName), newExecution("c", ok, 99, setCaller("p")), newExecution("g", ok, 99, setCaller("c"))}, nil},
		"prunes a child of a finished or deleted caller": {runs{newExecution("p", ok, 1), newExecution("c", ok, 99, setCaller("p")), newExecution("o", ok, 99, setCaller("gone"))}, []string{"c", "o"}},
		"keeps a run that is being retried and its caller": {
			runs{newExecution("p", ok, 99), newExecution("c", failed, 99, setCaller("p")), newExecution("r", ok, 1, setRetryOf("c"), markRunning)}, nil},
	} {
		t.Run(rule, func(t *testing.T) {
			NewWithT(t).Expect(listDueNames(newNamespaceWith(c.runs...).SelectExpired("w", &api.History{Limit: new(int32(1)), TTL: "1h"}, now))).To(ConsistOf(c.due))
		})
	}
}

func TestBlockedWorkflowIsRequeued(t *testing.T) {
	g := NewWithT(t)
	n := newNamespaceWith(newExecution("p", api.Succeeded, 1, setWorkflow("parent"), markRunning), newExecution("c", api.Succeeded, 1, setCaller("p")))
	g.Expect(n.SelectExpired("w", nil, now)).To(BeZero())
	g.Expect(n.PutExecution(newExecution("p", api.Succeeded, 0, setWorkflow("parent")))).To(ConsistOf("w", "parent"))
	g.Expect(n.SelectExpired("w", nil, now).RequeueTime).To(Equal(now.Add(DefaultTTL - time.Minute)))
}

func TestBudgetPrunesRejectedRunsThenLargestHistory(t *testing.T) {
	g := NewWithT(t)
	n := newNamespaceWith(newExecution("q1", api.Succeeded, 99, setWorkflow("quiet")), newExecution("q2", api.Succeeded, 98, setWorkflow("quiet")), newExecution("no", api.Rejected, 1))
	for i, options := range [][]option{{clearGenerateName}, nil, nil, nil, nil} {
		exe := newExecution(fmt.Sprint("big", i), api.Succeeded, 50-i, options...)
		n.PutExecution(exe)
		n.PutRecord(RecordMetadata{Name: exe.Name, Execution: exe.Name, Owner: exe.UID, Bytes: 1 << 20})
	}
	g.Expect(n.SelectOverBudget(5<<20, now)).To(BeZero(), "user-named runs do not count toward the budget")
	g.Expect(listDueNames(n.SelectOverBudget(5<<19, now))).To(Equal([]string{"no", "big1", "big2"}))
	g.Expect(listDueNames(n.SelectOverBudget(1, now))).To(ConsistOf("no", "big1", "big2", "big3", "q1"))
}

func TestAuditRecords(t *testing.T) {
	g := NewWithT(t)
	n := newNamespaceWith(newExecution("a", api.Succeeded, 1))
	pin, early := RecordMetadata{Name: "pin", Document: "pin"}, RecordMetadata{Name: "event", Document: "event"}
	owned, restored := RecordMetadata{Name: "owned", Execution: "a", Owner: "uid-a"}, RecordMetadata{Name: "restored", Execution: "a"}
	sameName := RecordMetadata{Name: "namesake", Execution: "a", Owner: "another"}
	for _, record := range []RecordMetadata{pin, early, owned, restored, sameName} {
		n.PutRecord(record)
	}
	g.Expect(n.AuditRecords(now)).To(BeZero())
	g.Expect(n.ListUnreferencedRecords()).To(ConsistOf(early, sameName))
	n.RemoveRecord(owned.Name)
	g.Expect(n.AuditRecords(now).Lost).To(ConsistOf(owned))
	n.RemoveExecution("a")
	g.Expect(n.AuditRecords(now)).To(Equal(RecordAudit{RequeueTime: now.Add(OrphanGracePeriod)}))
	g.Expect(n.AuditRecords(now.Add(OrphanGracePeriod)).Orphaned).To(ConsistOf(pin, restored))
}

func TestPruningIsBoundedAndConverges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, n := NewWithT(t), NewNamespace()
		policy := &api.History{Limit: new(rapid.Int32Range(0, 5).Draw(t, "limit"))}
		for i, phase := range rapid.SliceOf(rapid.SampledFrom([]api.Phase{api.Succeeded, api.Failed, api.Cancelled})).Draw(t, "phases") {
			n.PutExecution(newExecution(fmt.Sprint(i), phase, rapid.IntRange(1, 9).Draw(t, "age")))
		}
		hasPhase := func(phase api.Phase) bool {
			return slices.ContainsFunc(n.ListExecutions(), func(exe *api.Execution) bool { return exe.Status.Phase == phase })
		}
		succeeded, failed, before := hasPhase(api.Succeeded), hasPhase(api.Failed), len(n.ListExecutions())
		for _, name := range listDueNames(n.SelectExpired("w", policy, now)) {
			n.RemoveExecution(name)
		}
		g.Expect(len(n.ListExecutions())).To(And(BeNumerically("<=", *policy.Limit+2), BeNumerically(">=", min(before, int(*policy.Limit)))))
		g.Expect([]bool{hasPhase(api.Succeeded), hasPhase(api.Failed)}).To(Equal([]bool{succeeded, failed}))
		g.Expect(n.SelectExpired("w", policy, now).Due).To(BeEmpty())
		for _, name := range listDueNames(n.SelectExpired("w", policy, now.Add(DefaultTTL))) {
			n.RemoveExecution(name)
		}
		g.Expect(n).To(Equal(NewNamespace()))
	})
}
