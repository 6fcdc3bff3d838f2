package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"pgregory.net/rapid"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/engine"
)

// simulator holds the state of one history: the API server, the node, the users and the current leader.
type simulator struct {
	randomSource
	t      *rapid.T
	faults faultSet
	now    time.Time

	resourceVersion int64
	// runs holds every Execution in creation order, including deleted ones.
	runs []*run
	// executionEvents holds the watch events of Executions, and otherEvents those of all other kinds. They lag independently.
	executionEvents []executionEvent
	otherEvents     []func(*leader)
	workflows       map[string]*api.Workflow
	definitions     map[string]*engine.Definition
	responses       map[types.UID]*api.Response
	quotas          []api.ExecutionQuota
	clusterQuota    api.ClusterExecutionQuota
	records         *offload.MemorySource
	// recordWriteIndex holds the value of recordWriteCount at the last write of each Record.
	recordWriteIndex                  map[string]int
	recordWriteCount, recordLossCount int
	// delayedWrites holds the writes that timed out for the client and have not been applied yet.
	delayedWrites []func() error
	// While other events are due, a delayed write is a candidate for the next event with probability 1/delayedWriteOdds.
	delayedWriteOdds int
	// garbage holds the runs that the garbage collector has yet to process: deleted runs, and those with a deleted caller.
	garbage []*run

	leader                                                    *leader
	remainingLeaderChanges, remainingActions, interleaveDepth int
	nextActionTime                                            time.Time

	invariantState
}

// run is an Execution, its dependent objects, and what the invariants track about it.
type run struct {
	key types.NamespacedName
	// stored is immutable: a write replaces it. It keeps its last value after deletion.
	stored     *api.Execution
	deleted    bool
	jobs       []*job
	responses  []*api.Response
	caller     *run
	recordLoss recordLoss

	// original is the run from whose backup this one was restored, or nil.
	original *run
	// statusRestoreTime is when the backup tool will write the status, or zero.
	statusRestoreTime time.Time
	statusRestored    bool

	// usesSlot is true from when the run starts to use a slot until neither its status nor a container uses it.
	usesSlot bool
	// runningTime is the total time for which the stored phase was Running, up to lastDecisionTime.
	runningTime      time.Duration
	lastDecisionTime time.Time
	// creationEpoch and lastWriteEpoch are the values of invariantState.epoch at creation and at the last status write.
	creationEpoch, lastWriteEpoch int
	// waitedForWorkflow is true if the Workflow was missing at creation. Such a run loses its position in a series.
	waitedForWorkflow bool
	// abandonedAtCreation is true if the caller was cancelled, or had ended the call attempt, before this run was created.
	abandonedAtCreation bool
	// aborted is true after the reconciler has begun to abort the run.
	aborted bool
}

// executionEvent is a watch event for an Execution.
type executionEvent struct {
	run     *run
	exe     *api.Execution
	deleted bool
}

// The cluster quota selects the first two namespaces.
var namespaces = []string{"a", "b", "standalone"}

var (
	errNotFound = apierrors.NewNotFound(schema.GroupResource{}, "")
	errConflict = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("resourceVersion does not match"))
)

func newSimulator(t *rapid.T, random randomSource, faults faultSet) *simulator {
	s := &simulator{
		randomSource: random, t: t, faults: faults, now: time.Date(2030, 1, 1, 0, 0, 0, 123456789, time.UTC), records: offload.NewMemorySource(),
		workflows: map[string]*api.Workflow{}, definitions: map[string]*engine.Definition{},
		responses: map[types.UID]*api.Response{}, recordWriteIndex: map[string]int{},
		invariantState: invariantState{maxLimits: map[pool]int32{}, maxParallelSteps: map[string]int32{}, maxQueued: map[string]int32{}},
	}
	s.delayedWriteOdds = pickRandom(random, 1, 4, 30)
	if faults.leaderChanges {
		s.remainingLeaderChanges = 1 + random.IntN(3)
	}
	for _, namespace := range namespaces {
		s.quotas = append(s.quotas, api.ExecutionQuota{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, UID: types.UID(namespace)}, Spec: s.generateLimits(1)})
	}
	s.clusterQuota.Spec = api.ClusterQuotaSpec{Limits: s.generateLimits(1), NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"shares": "true"}}}
	s.updateMaxLimits()
	for workflowIndex := range len(workflowNames) - 1 {
		s.applyWorkflow(workflowIndex)
	}
	return s
}

func (s *simulator) logEvent(format string, args ...any) {
	s.t.Logf("%d: "+format, append([]any{s.now.Unix() - 1893456000}, args...)...)
}

func (s *simulator) allocateResourceVersion() string {
	s.resourceVersion++
	return strconv.FormatInt(s.resourceVersion, 10)
}

func (s *simulator) publishEvent(deliver func(*leader)) {
	s.otherEvents = append(s.otherEvents, deliver)
}

// findRun returns the run with this key that is not deleted, or nil.
func (s *simulator) findRun(key types.NamespacedName) *run {
	if i := slices.IndexFunc(s.runs, func(r *run) bool { return r.key == key && !r.deleted }); i >= 0 {
		return s.runs[i]
	}
	return nil
}

func (s *simulator) getRunByUID(uid types.UID) *run {
	return s.runs[slices.IndexFunc(s.runs, func(r *run) bool { return r.stored.UID == uid })]
}

func (s *simulator) createRun(exe api.Execution, caller *run) {
	key := client.ObjectKeyFromObject(&exe)
	if s.findRun(key) != nil {
		return
	}
	s.logEvent("create %s of %s by %s", key, exe.Spec.WorkflowRef.Name, exe.Spec.Trigger)
	exe.UID, exe.Generation = types.UID(fmt.Sprint("uid-", s.Uint32())), 1
	exe.CreationTimestamp = metav1.NewTime(s.now.Truncate(time.Second))
	r := &run{key: key, caller: caller, creationEpoch: s.epoch, waitedForWorkflow: s.workflows[exe.Spec.WorkflowRef.Name] == nil}
	r.abandonedAtCreation = caller != nil && !caller.deleted && (caller.stored.Spec.Cancel || s.findOpenAttempt(caller, key.Name) == nil)
	s.runs = append(s.runs, r)
	s.storeExecution(r, exe)
	if caller != nil && caller.deleted {
		s.garbage = append(s.garbage, r)
	}
}

func (s *simulator) storeExecution(r *run, exe api.Execution) {
	exe.ResourceVersion = s.allocateResourceVersion()
	r.stored = &exe
	s.executionEvents = append(s.executionEvents, executionEvent{run: r, exe: r.stored})
}

func (s *simulator) cancelRun(r *run) {
	if r == nil || r.deleted || r.stored.Spec.Cancel {
		return
	}
	s.logEvent("cancel %s", r.key)
	exe := *r.stored
	exe.Spec.Cancel = true
	exe.Generation++
	s.storeExecution(r, exe)
}

func (s *simulator) deleteRun(r *run) {
	if r.deleted {
		return
	}
	s.logEvent("delete %s", r.key)
	r.deleted = true
	s.executionEvents = append(s.executionEvents, executionEvent{run: r, exe: r.stored, deleted: true})
	s.garbage = append(s.garbage, r)
}

// collectGarbage deletes the Jobs and called runs of one deleted Execution.
func (s *simulator) collectGarbage() {
	r := s.garbage[0]
	s.garbage = s.garbage[1:]
	s.deleteRun(r)
	for _, j := range r.jobs {
		s.stopJob(r, j)
	}
	for _, child := range s.runs {
		if child.caller == r {
			s.deleteRun(child)
		}
	}
}

// applyStatus stores the JSON status in encoded, if r still has expectedVersion.
func (s *simulator) applyStatus(r *run, expectedVersion string, encoded []byte, decisionTime time.Time, writer *leader) error {
	previous := r.stored
	if r.deleted {
		return errNotFound
	} else if previous.ResourceVersion != expectedVersion {
		return errConflict
	}
	exe := *previous
	exe.Status = api.ExecutionStatus{}
	s.expectNoError(json.Unmarshal(encoded, &exe.Status))
	s.logEvent("store %s: %s/%s %s", r.key, exe.Status.Phase, exe.Status.Reason, exe.Status.Admission.State)
	s.storeExecution(r, exe)
	s.checkStatusWrite(r, &previous.Status, len(encoded), decisionTime)
	s.updateSlotUse(r, s.leader == nil || s.leader == writer)
	for _, j := range r.jobs {
		// Retention deletes a Job after its result is stored.
		j.deleted = j.deleted || j.cachedReport.State == executor.Ended && s.findOpenAttempt(r, j.name) == nil
	}
	return nil
}

func (s *simulator) applyDelayedWrite() {
	i := s.IntN(len(s.delayedWrites))
	write := s.delayedWrites[i]
	s.delayedWrites = slices.Delete(s.delayedWrites, i, i+1)
	s.logEvent("apply a delayed write")
	_ = write()
}

func (s *simulator) expectNoError(err error) {
	if err != nil {
		s.reportViolation("no error", "%v", err)
	}
}

func (s *simulator) getSteps(exe *api.Execution) []api.StepStatus {
	steps, err := offload.NewArchive(s.records, exe.UID).ReadSteps(&exe.Status)
	s.expectNoError(err)
	return steps
}

// apiServer serves live reads.
type apiServer struct{ *simulator }

// tryInterleaveEvents returns a test failure as an error. A panic on a goroutine of the batch processor would end the
// process without printing the seed.
func (s apiServer) tryInterleaveEvents() (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
	}()
	s.interleaveEvents()
	return nil
}

// Get may be called from several goroutines, so it interleaves no events.
func (s apiServer) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	switch into := into.(type) {
	case *api.Workflow:
		if found := s.workflows[key.Name]; found != nil {
			*into = *found
			return nil
		}
	case *api.Execution:
		if found := s.findRun(key); found != nil {
			*into = *found.stored
			return nil
		}
	}
	return errNotFound
}

func (s apiServer) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	if err := s.tryInterleaveEvents(); err != nil {
		return err
	}
	listOptions := (&client.ListOptions{}).ApplyOptions(options)
	switch into := into.(type) {
	case *api.ExecutionList:
		state, _ := listOptions.FieldSelector.RequiresExactMatch(api.FieldAdmissionState)
		for _, r := range s.runs {
			if r.hasAdmissionState(api.AdmissionState(state)) {
				into.Items = append(into.Items, *r.stored)
			}
		}
	case *api.ExecutionQuotaList:
		into.Items = slices.DeleteFunc(slices.Clone(s.quotas), func(q api.ExecutionQuota) bool {
			return listOptions.Namespace != "" && q.Namespace != listOptions.Namespace
		})
	case *api.ClusterExecutionQuotaList:
		into.Items = []api.ClusterExecutionQuota{s.clusterQuota}
	case *metav1.PartialObjectMetadataList:
		for _, name := range namespaces[:2] {
			into.Items = append(into.Items, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: s.clusterQuota.Spec.NamespaceSelector.MatchLabels}})
		}
	}
	return nil
}

// hasAdmissionState reports whether the Execution exists and its status.admission.state equals state.
func (r *run) hasAdmissionState(state api.AdmissionState) bool {
	return !r.deleted && r.stored.Status.Admission != nil && r.stored.Status.Admission.State == state
}

func (r *run) isUnfinished() bool { return !r.deleted && !r.stored.Status.IsFinished() }
