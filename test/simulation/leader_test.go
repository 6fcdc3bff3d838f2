package simulation

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/execution"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/admission/coordinator"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/storage/speccache"
	"sluice.dev/sluice/internal/workflow/engine"
)

// restoreBackoff is the retry interval of a reconcile that waits for Records. The real 10 s would cost 360 reconciles.
const restoreBackoff = 21 * time.Minute

// leader is one leadership term: the real reconciler and coordinator, with a simulated cache and work queue. It
// implements the reconciler's Store and Executor.
type leader struct {
	*simulator
	coordinator *coordinator.Coordinator
	processor   *coordinator.BatchProcessor
	reconciler  *execution.Reconciler
	// ready is true after the ledger is rebuilt, and fenced is true after the term ends.
	ready, fenced bool

	// executionOffset and otherOffset count the executionEvents and otherEvents that the cache has received.
	executionOffset, otherOffset int
	cache                        map[types.NamespacedName]*api.Execution
	cachedResponses              map[*api.Response]bool
	// knownJobs holds the Jobs that this process has created or observed.
	knownJobs map[*job]bool

	batch                            coordinator.EventBatch
	hasBatch, processingBatch        bool
	enqueued, reconciling, inBackoff map[types.NamespacedName]bool
	requeueTimes                     map[types.NamespacedName]time.Time
	// lastAdvance holds the last call of the engine in each reconcile that is in progress.
	lastAdvance map[types.NamespacedName]advanceCall
}

// advanceCall holds the arguments and the result of engine.Advance.
type advanceCall struct {
	exe    *api.Execution
	facts  engine.ObservedState
	result engine.Result
}

// electLeader starts a term, after a random period without a leader, and with a cache that may be stale.
func (s *simulator) electLeader() {
	l := &leader{
		simulator: s, coordinator: coordinator.New(logr.Discard()), batch: coordinator.NewEventBatch(),
		cache: map[types.NamespacedName]*api.Execution{}, cachedResponses: map[*api.Response]bool{}, knownJobs: map[*job]bool{},
		enqueued: map[types.NamespacedName]bool{}, reconciling: map[types.NamespacedName]bool{}, inBackoff: map[types.NamespacedName]bool{},
		requeueTimes: map[types.NamespacedName]time.Time{}, lastAdvance: map[types.NamespacedName]advanceCall{},
	}
	var executionLag, otherLag int
	if s.termCount++; s.termCount > 1 {
		downtime := pickRandom(s.randomSource, 0, time.Second, 15*time.Second, time.Hour)
		// The API server times a request out after one minute.
		for downtime > time.Minute && len(s.delayedWrites) > 0 {
			s.applyDelayedWrite()
		}
		s.advanceClock(s.now.Add(downtime))
		for s.drawOneIn(2) && s.runNextEvent() {
			s.logEvent("no leader")
		}
		if s.faults.staleReads {
			executionLag, otherLag = s.IntN(8), s.IntN(8)
		}
	}
	s.logEvent("elect a leader whose cache lags by %d Execution events and %d other events", executionLag, otherLag)
	l.deliverExecutionEvents(len(s.executionEvents) - executionLag)
	l.deliverOtherEvents(len(s.otherEvents) - otherLag)
	for _, r := range s.runs {
		for _, j := range r.jobs {
			j.cachedReport = j.buildReport()
		}
	}
	l.batch, l.hasBatch = coordinator.NewEventBatch(), false
	l.createComponents()
	s.leader, l.processingBatch = l, true
	s.expectNoError(l.processor.RebuildLedger(context.Background()))
	l.ready, l.processingBatch = true, false
	l.recordRejections()
}

// createComponents wires the real reconciler and batch processor to the simulated cluster.
func (l *leader) createComponents() {
	live := apiServer{l.simulator}
	l.coordinator.SetEnqueueHandler(func(key types.NamespacedName, _ bool) { l.enqueued[key] = true })
	l.processor = coordinator.NewBatchProcessor(l.coordinator, coordinator.BatchConfig{
		MaxConcurrentReads: 1, Defaults: admission.StandardDefaults, Cache: cacheReader{leader: l}, Live: live, Clock: l.simulator,
		PinSpec: l.pinSpec, OpenSecrets: l.OpenSecrets, ListActivePodOwners: l.ListActivePodOwners,
		OpenRecords: func(context.Context, string) offload.Source { return l.records },
	})
	l.reconciler = &execution.Reconciler{
		Store: l, Executor: l, Clock: l.simulator, Events: &events.FakeRecorder{},
		Coordinator: l.coordinator, Versions: l.coordinator.Versions(), AdvanceRun: l.advanceRun,
	}
}

// terminateLeader ends a term, as a crash or an expired lease does. The leader's writes may be applied in the next term,
// but not in the one after: that term cannot end until the cluster has been quiescent once.
func (s *simulator) terminateLeader() {
	if s.leader == nil || !s.leader.ready || s.hasUnreconciledWrite {
		return
	}
	s.logEvent("terminate the leader")
	s.remainingLeaderChanges--
	s.leader.fenced, s.leader, s.hasUnreconciledWrite, s.leaderChanged = true, nil, s.faults.failedWrites, true
}

// pinSpec compiles workflow on first use. In the simulation, a Workflow's UID is the name of its Record.
func (s *simulator) pinSpec(workflow *api.Workflow) (*speccache.PinnedSpec, error) {
	s.compileMutex.Lock()
	defer s.compileMutex.Unlock()
	definition := s.definitions[string(workflow.UID)]
	if definition.Plan == nil {
		*definition = *engine.CompileDefinition(definition.Record, definition.Spec)
	}
	return &speccache.PinnedSpec{Definition: definition}, definition.Problems
}

// cacheReader lists the Executions in a leader's cache. Its client.Reader is nil, since the coordinator never calls Get.
type cacheReader struct {
	client.Reader
	leader *leader
}

func (c cacheReader) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	list, namespace := into.(*api.ExecutionList), (&client.ListOptions{}).ApplyOptions(options).Namespace
	for _, exe := range c.leader.cache {
		if namespace == "" || namespace == exe.Namespace {
			list.Items = append(list.Items, *exe)
		}
	}
	return nil
}

// deliverOtherEvents delivers otherEvents up to endOffset.
func (l *leader) deliverOtherEvents(endOffset int) {
	for ; l.otherOffset < endOffset; l.otherOffset++ {
		l.otherEvents[l.otherOffset](l)
	}
}

// deliverExecutionEvents delivers executionEvents up to endOffset to the cache, the event batch and the work queue.
func (l *leader) deliverExecutionEvents(endOffset int) {
	for ; l.executionOffset < endOffset; l.executionOffset++ {
		event := l.executionEvents[l.executionOffset]
		key := event.run.key
		previous := l.cache[key]
		l.cache[key] = event.exe
		switch {
		case event.deleted:
			delete(l.cache, key)
			l.batch.Deleted, l.hasBatch = append(l.batch.Deleted, event.exe), true
		case previous == nil:
			l.batch.Created, l.hasBatch = append(l.batch.Created, event.exe), true
		case l.batch.AddExecutionUpdate(previous, event.exe):
			l.hasBatch = true
		}
		if previous != nil || execution.NeedsReconcileOnCreate(event.exe) {
			l.enqueued[key] = true
		}
		if event.run.caller != nil {
			l.enqueued[event.run.caller.key] = true
		}
	}
}

func (l *leader) processBatch() {
	batch := l.batch
	l.batch, l.hasBatch, l.processingBatch = coordinator.NewEventBatch(), false, true
	l.expectNoError(l.processor.ProcessBatch(context.Background(), batch))
	l.processingBatch = false
	l.recordRejections()
}

func (l *leader) recordRejections() {
	l.coordinator.ReadLedger(func(ledger *admission.Ledger) {
		l.hasRejection = l.hasRejection || slices.ContainsFunc(l.runs, func(r *run) bool {
			decision, _ := ledger.GetDecision(r.stored.UID)
			return decision.Rejected
		})
	})
}

func (l *leader) needsReconcile(r *run) bool {
	if !l.ready || l.reconciling[r.key] {
		return false
	}
	requeueTime, found := l.requeueTimes[r.key]
	return l.enqueued[r.key] || found && !l.now.Before(requeueTime)
}

// reconcileRandomRun reconciles one of the keys that are due, and requeues it as the controller's work queue would.
func (l *leader) reconcileRandomRun() {
	key := pickRandom(l.randomSource, slices.DeleteFunc(slices.Clone(l.runs), func(r *run) bool { return !l.needsReconcile(r) })...).key
	delete(l.requeueTimes, key)
	delete(l.inBackoff, key)
	delete(l.lastAdvance, key)
	l.enqueued[key], l.reconciling[key] = false, true
	lossCount := l.recordLossCount
	result, err := l.reconciler.Reconcile(context.Background(), reconcile.Request{NamespacedName: key})
	l.reconciling[key] = false
	switch {
	case errors.Is(err, errRequestFailed):
		l.enqueued[key] = true
	case err != nil && strings.Contains(err.Error(), "waiting for the restore"):
		l.inBackoff[key], l.requeueTimes[key] = true, l.now.Add(restoreBackoff)
	default:
		l.expectNoError(err)
		if result.RequeueAfter > 0 {
			l.requeueTimes[key] = l.now.Add(result.RequeueAfter)
		}
		if call, found := l.lastAdvance[key]; found && lossCount == l.recordLossCount && l.drawOneIn(8) {
			l.checkIdempotence(call, l.requeueTimes[key])
		}
	}
}

// advanceRun wraps engine.Advance, to interleave events after the reconciler's reads and to capture the call.
func (l *leader) advanceRun(exe *api.Execution, facts engine.ObservedState) (engine.Result, error) {
	l.interleaveEvents()
	result, err := engine.AdvanceExecution(exe, facts)
	l.lastAdvance[client.ObjectKeyFromObject(exe)] = advanceCall{exe, facts, result}
	return result, err
}
