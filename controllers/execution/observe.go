package execution

import (
	"context"
	"crypto/rand"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission/coordinator"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/engine"
)

// gatherFacts reads the engine's inputs for exe. After an error, the facts are still complete enough for engine.Abort.
func (r *Reconciler) gatherFacts(ctx context.Context, exe *api.Execution, txn *coordinator.Transaction) (facts engine.ObservedState, err error) {
	facts = engine.ObservedState{
		Admission: txn.Decision, RetrySource: txn.Earlier, Entropy: rand.Text(),
		Records: r.Store.OpenRecords(ctx, exe), Secrets: r.Store.OpenSecrets(ctx, exe.Namespace),
	}
	// Read the clock last, so that facts.Now is later than every observation.
	defer func() { facts.Now = r.Clock.Now() }()

	facts.Definition, err = r.Store.GetDefinition(ctx, exe)
	if coordinator.IsRecentlyRestored(exe, recordRestoreTimeout, r.Clock.Now()) {
		facts.Records, facts.Secrets, err = restoreAwareSource{facts.Records}, restoreAwareSecrets{facts.Secrets}, convertLostRecordError(err)
	}
	if err != nil {
		return facts, err
	}
	if facts.Definition == nil && txn.Pin != nil {
		facts.Definition = txn.Pin.Definition
	}
	if exe.Status.StartTime == nil || facts.Definition == nil || facts.Definition.Plan == nil {
		return facts, nil
	}
	if facts.Responses, err = r.listPendingResponses(ctx, client.ObjectKeyFromObject(exe)); err != nil {
		return facts, err
	}
	return facts, r.observeAttempts(ctx, exe, &facts)
}

func (r *Reconciler) observeAttempts(ctx context.Context, exe *api.Execution, facts *engine.ObservedState) error {
	steps, err := offload.NewArchive(facts.Records, exe.UID).ReadSteps(&exe.Status)
	if err != nil {
		return err
	}
	var attempts []executor.OpenAttempt
	facts.Calls = map[string]*api.Execution{}
	for step, task := range engine.WalkOpenTasks(facts.Definition.Plan, steps) {
		if task.Job != nil {
			attempts = append(attempts, executor.OpenAttempt{
				Name: step.Job, Since: step.Attempt.StartTime.Time, Created: step.Attempt.Created, Started: step.Attempt.ContainerStartTime != nil,
				Kind: task.Job.Settings.Kind, RecordLog: task.Job.Settings.RecordLog, GracePeriod: task.Job.Settings.GracePeriod,
			})
		} else if facts.Calls[step.Execution], err = r.getCalledRun(ctx, exe, step.Execution); err != nil {
			return err
		}
	}
	facts.Jobs, err = r.Executor.ObserveAttempts(ctx, exe, attempts)
	return err
}

// getCalledRun returns a child Execution, or nil if a live read confirms that there is none.
func (r *Reconciler) getCalledRun(ctx context.Context, exe *api.Execution, name string) (*api.Execution, error) {
	key := types.NamespacedName{Namespace: exe.Namespace, Name: name}
	if child, err := r.Store.GetCachedExecution(ctx, key); child != nil || err != nil {
		return child, err
	}
	return r.Store.GetLiveExecution(ctx, key)
}

// isAbandonedByCaller reports whether exe is a called run that its caller no longer needs. Both come from one watch, so
// the cache has the status that the caller stored before creating exe. A live read confirms the result, because a
// relist delivers objects in any order.
func (r *Reconciler) isAbandonedByCaller(ctx context.Context, exe *api.Execution) (bool, error) {
	if exe.Spec.Caller == nil {
		return false, nil
	}
	if caller, err := r.Store.GetCachedExecution(ctx, getCallerKey(exe)); !engine.IsAbandonedByCaller(exe, caller) {
		return false, err
	}
	caller, err := r.Store.GetLiveExecution(ctx, getCallerKey(exe))
	return engine.IsAbandonedByCaller(exe, caller), err
}
