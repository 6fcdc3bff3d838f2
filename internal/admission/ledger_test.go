package admission_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
)

// parseRequest parses a run description: "a1 serial Manual" is run 1 of workflow w in namespace a.
func parseRequest(text string) admission.Request {
	words := strings.Fields(text)
	sequence, _ := strconv.ParseInt(words[0][1:], 10, 64)
	t := admission.Request{UID: types.UID(words[0]), Workflow: "w", Pinned: true, Created: api.QueuePosition{Sequence: sequence}}
	t.Namespace, t.Name, t.State = words[0][:1], words[0], api.AdmissionQueued
	for _, word := range words[1:] {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "serial":
			t.Series = &value
		case "workflow":
			t.Workflow = value
		case "caller":
			t.Caller = &api.Caller{UID: types.UID(value)}
		case "tick":
			t.Trigger, t.ScheduledTime = api.TriggerCron, int64(value[0])
		case "urgent":
			t.Priority = 1
		case "limited":
			t.Limit = 1
		case "onDemand":
			t.OnDemand = true
		case "effects":
			t.SideEffects = true
		case "unpinned":
			t.Pinned = false
		case "started":
			t.Started = true
		case "Holding", "Idle":
			t.State = api.AdmissionState(key)
		default:
			t.Trigger = api.TriggerKind(key)
		}
	}
	return t
}

// newTestQuotas returns quotas with the given default limits, and one on-demand slot per namespace.
func newTestQuotas(namespaceLimit, clusterLimit, queueLimit int32) *admission.Quotas {
	return admission.NewQuotas(admission.Defaults{
		NamespaceConcurrent: namespaceLimit, NamespaceOnDemand: 1, ClusterConcurrent: clusterLimit, ClusterOnDemand: 9, Queued: queueLimit, ParallelSteps: 1,
	}, nil, nil, nil)
}

// runScriptLine runs one line of a test script. A line that starts with ? asserts the state or reason of each run.
func runScriptLine(t *testing.T, l *admission.Ledger, line string) {
	verb, rest, _ := strings.Cut(line, " ")
	for text := range strings.SplitSeq(rest, ",") {
		uid, expected, _ := strings.Cut(strings.TrimSpace(text), " ")
		switch verb {
		case "new":
			l.SubmitRequests(parseRequest(text))
		case "stored":
			l.RestoreRequests(parseRequest(text))
		case "applyStored":
			l.ApplyStoredAdmission(parseRequest(text))
		case "end":
			l.RemoveExecution(types.UID(uid))
		case "delete":
			l.MarkDeleted(types.UID(uid))
		case "pause", "resume", "answer":
			l.SetDemand(types.UID(uid), map[string]admission.Demand{"resume": admission.Slot, "answer": admission.SlotFromBack}[verb])
		case "slots":
			slots, _ := strconv.ParseInt(uid, 10, 32)
			l.SetQuotas(newTestQuotas(int32(slots), 9, 9))
			l.GrantSlots()
		default:
			d, _ := l.GetDecision(types.UID(uid))
			if actual := string(d.Reason); actual != expected && (actual != "" || string(d.Request.State) != expected) {
				t.Fatalf("%s: %s is %s %s", line, uid, d.Request.State, d.Reason)
			}
		}
	}
}

func TestAdmissionRules(t *testing.T) {
	one, two := newTestQuotas(1, 9, 9), newTestQuotas(2, 9, 9)
	for name, rule := range map[string]struct {
		quotas *admission.Quotas
		script string
	}{
		"every quota must have capacity":                                {newTestQuotas(1, 2, 9), "new a1, a2, b3, c4; ? a1 Holding, a2 NamespaceQuota, b3 Holding, c4 ClusterQuota"},
		"a limit of 0 blocks only queued runs":                          {one, "new a1, a2, a3; slots 0; ? a1 Holding; end a1; ? a2 NamespaceQuota; slots 2; ? a2 Holding, a3 Holding"},
		"namespaces are granted round-robin":                            {newTestQuotas(9, 1, 9), "new a1, a2, a3, b4, b5; end a1; ? b4 Holding; end b4; ? a2 Holding; end a2; ? b5 Holding"},
		"orders by priority, then by creation":                          {one, "new a1, a3, a2, a4 urgent; end a1; ? a4 Holding; end a4; ? a2 Holding"},
		"a blocked run does not delay other runs":                       {two, "new a1 limited, a2 limited, a3 unpinned, a4 workflow=x; ? a2 WorkflowLimit, a3 WorkflowNotFound, a4 Holding; end a1; ? a2 Holding"},
		"on-demand runs have a separate limit":                          {one, "new a1, a2 onDemand, a3 onDemand; ? a2 Holding, a3 OnDemandLimit; end a1; ? a3 OnDemandLimit"},
		"priority never reorders a series":                              {two, "new a1 serial, a2 serial, a3 serial urgent, a4 serial=x; ? a2 SerialTurn, a4 Holding; end a1; ? a2 Holding, a3 SerialTurn"},
		"a paused run keeps only its turn":                              {one, "new a1 serial, a2 serial, a3 workflow=x; pause a1; ? a1 Idle, a2 SerialTurn, a3 Holding"},
		"an answered run moves to the back of the queue":                {one, "new a1, a2, a3; pause a1; answer a1; end a2; ? a3 Holding, a1 NamespaceQuota"},
		"a resumed run keeps its queue position":                        {one, "new a1, a2, a3; pause a1; resume a1; end a2; ? a1 Holding"},
		"a called run inherits its caller's queue position":             {one, "new a1, a2, a3 caller=a1; pause a1; ? a3 Holding"},
		"a deleted run keeps its slot until it is removed":              {one, "new a1 Manual, a2; delete a1; pause a1; new a3 Manual; ? a2 NamespaceQuota, a3 NamespaceQuota; end a1; ? a2 Holding"},
		"allows one Manual and one Preview run":                         {two, "new a1 Manual, a2 Manual, a3 Preview, a4 Preview; ? a2 AlreadyActive, a3 Holding, a4 AlreadyActive"},
		"Manual and Preview runs with side effects conflict":            {two, "new a1 Manual effects, a2 Preview effects, a3 API; ? a2 AlreadyActive, a3 Holding"},
		"ticks of one instant do not block each other":                  {two, "new a1 tick=1, a2 tick=1; ? a1 Holding, a2 Holding; end a1; new a3 tick=2; ? a3 AlreadyActive"},
		"any active run blocks a tick":                                  {two, "new a1 Idle, a2 Cron; ? a2 AlreadyActive; end a1; new a3 Cron; ? a3 Holding"},
		"maxQueued rejects only new runs":                               {newTestQuotas(1, 9, 1), "new a1, a2, a3, a4 Idle; ? a3 QueueFull, a4 Idle; resume a4; ? a4 NamespaceQuota"},
		"a Workflow that is created does not bypass maxQueued":          {newTestQuotas(1, 9, 1), "new a1, a2, a3 unpinned; ? a3 QueueFull; new a3; ? a3 QueueFull"},
		"a call into its own series deadlocks":                          {two, "new a1 serial, a2 serial caller=a1; ? a2 Deadlock"},
		"a call cycle across two series deadlocks":                      {two, "new a1 serial, a2 serial workflow=x, a3 serial workflow=x caller=a1, a4 serial caller=a2; ? a3 SerialTurn, a4 Deadlock"},
		"detects a deadlock behind a stale series head":                 {two, "stored a1 serial started, a2 serial started Idle; new a3 serial caller=a2; ? a3 Deadlock"},
		"restored slots count against the quota":                        {one, "stored a1, a2 Holding, a3 Holding; new a4; end a2; ? a1 NamespaceQuota; end a3; ? a1 Holding"},
		"a series keeps its order although the older run has no status": {two, "stored a2 serial; new a1 serial; ? a1 Holding, a2 SerialTurn; end a1; ? a2 Holding"},
		"a started run stays the head of its series":                    {two, "stored a2 serial started Idle; new a1 serial; ? a1 SerialTurn"},
		"a stored status overrides the ledger's decision":               {two, "new a1 Manual, a2 Manual; applyStored a2 Manual Idle started; ? a2 Idle"},
		"a stored admission is not evaluated again":                     {one, "new a1 unpinned; applyStored a1; new a2 urgent, a1 Idle; ? a1 Holding"},
	} {
		t.Run(name, func(t *testing.T) {
			l := admission.NewLedger(rule.quotas)
			for line := range strings.SplitSeq(rule.script, "; ") {
				runScriptLine(t, l, line)
			}
		})
	}
}

func TestAllMatchingQuotasApply(t *testing.T) {
	newObjectMeta := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "a", Name: name} }
	quotas := admission.NewQuotas(admission.StandardDefaults, []api.ExecutionQuota{
		{ObjectMeta: newObjectMeta("loose"), Spec: api.Limits{MaxConcurrent: new(int32(70)), MaxTimeout: "10m"}},
		{ObjectMeta: newObjectMeta("tight"), Spec: api.Limits{MaxConcurrent: new(int32(60)), MaxTimeout: "1h", MaxParallelSteps: new(int32(200))}},
	}, nil, nil)
	r := quotas.ResolveRules("a")
	if actual := fmt.Sprint(r.Concurrent[0].Max, r.Concurrent[2].Max, r.OnDemand[0].Max, r.MaxParallelSteps, r.MaxTimeout); actual != "60 50 40 200 10m0s" {
		t.Errorf("the limits are %s", actual)
	}

	l := admission.NewLedger(newTestQuotas(1, 9, 9))
	l.SubmitRequests(parseRequest("a1"))
	l.DrainChanges()
	if l.SetQuotas(quotas); len(l.DrainChanges()) != 1 {
		t.Error("expected one decision change after maxParallelSteps was raised")
	}
}

// BenchmarkGrant compares the cost of a grant with 100,000 and with 1,000 queued runs, in 100 namespaces.
func BenchmarkGrant(b *testing.B) {
	const grants = 10_000
	newWorkload := func(queued int) func() time.Duration {
		l, created := admission.NewLedger(newTestQuotas(40, 50, 10_000)), 0
		var holders []types.UID
		submitRun := func() {
			created++
			t := parseRequest(fmt.Sprint("a", created))
			t.Namespace = strconv.Itoa(created % 100)
			l.SubmitRequests(t)
			for _, change := range l.DrainChanges() {
				if change.HasSlot {
					holders = append(holders, types.UID(change.Name))
				}
			}
		}
		for range queued {
			submitRun()
		}
		return func() (elapsed time.Duration) {
			for range grants {
				// A run that is granted on submission is reported twice.
				for _, known := l.GetDecision(holders[0]); !known; _, known = l.GetDecision(holders[0]) {
					holders = holders[1:]
				}
				start := time.Now()
				l.RemoveExecution(holders[0])
				elapsed += time.Since(start)
				submitRun()
			}
			return elapsed
		}
	}
	runSmall, runLarge := newWorkload(1000), newWorkload(100_000)
	var smallTime, largeTime time.Duration
	for b.Loop() {
		smallTime, largeTime = smallTime+runSmall(), largeTime+runLarge()
	}
	b.ReportMetric(float64(largeTime.Nanoseconds())/float64(b.N*grants), "ns/grant")
	b.ReportMetric(float64(largeTime)/float64(smallTime), "ratio")
}

func TestRestoreMakesSlotHolderTheSeriesHead(t *testing.T) {
	l := admission.NewLedger(newTestQuotas(9, 9, 9))
	l.RestoreRequests(parseRequest("a1 serial started"), parseRequest("a2 serial started Holding"))
	l.GrantSlots()
	if older, _ := l.GetDecision("a1"); older.HasSlot {
		t.Error("two runs of a series hold a slot")
	}
}

func TestDeletedNamespaceIsRemovedWithItsLastRun(t *testing.T) {
	l := admission.NewLedger(newTestQuotas(9, 1, 9))
	l.SubmitRequests(parseRequest("a1"), parseRequest("a2"))
	l.SubmitRequests(parseRequest("b3"))
	l.MarkDeleted("a1")
	l.MarkDeleted("a2")
	l.ForgetNamespace("a")
	l.RemoveExecution("a1")
	_, retained := l.ComputeUsage().Namespaces["a"]
	if next, _ := l.GetDecision("b3"); retained || !next.HasSlot {
		t.Errorf("the namespace is retained: %v; the next run has a slot: %v", retained, next.HasSlot)
	}
}

func TestNamespaceDeletionDuringQuotaChange(t *testing.T) {
	l := admission.NewLedger(newTestQuotas(0, 9, 9))
	l.SubmitRequests(parseRequest("a1"))
	l.ForgetNamespace("a")
	l.SetQuotas(newTestQuotas(1, 9, 9))
	l.MarkDeleted("a1")
	l.GrantSlots()
	if usage := l.ComputeUsage(); len(usage.Namespaces) > 0 {
		t.Errorf("the ledger still shows %v", usage.Namespaces)
	}
}
