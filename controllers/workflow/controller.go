// Package workflow holds the Workflow reconciler, which writes a Workflow's status and starts the runs of its cron triggers.
package workflow

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/admission/coordinator"
	"sluice.dev/sluice/internal/metrics"
	"sluice.dev/sluice/internal/storage/speccache"
	"sluice.dev/sluice/internal/trigger/launch"
	"sluice.dev/sluice/internal/workflow/engine"
	"sluice.dev/sluice/internal/workflow/requeue"
)

// workerCount is high because many schedules are due at the top of the hour.
const workerCount = 16

// Dependencies are the services that the reconciler shares with the other controllers.
type Dependencies struct {
	Clock       clock.PassiveClock
	Launcher    launch.Launcher
	Definitions *speccache.Cache
	Admitter    *coordinator.Coordinator
}

// reconciler is the only writer of a Workflow's status.
type reconciler struct {
	Dependencies
	// client reads from the cache, and live from the API server.
	client   client.Client
	live     client.Reader
	events   events.EventRecorder
	lastRuns *lastRunTracker
}

// Reconcile processes the due ticks of a Workflow, updates its status, and requeues it for the next tick.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var deadline reconcileutil.RequeueDeadline
	key, now := request.NamespacedName, r.Clock.Now()
	update := r.lastRuns.getDueUpdate(key, &deadline)
	workflow, err := r.readWorkflow(ctx, key, now)
	if apierrors.IsNotFound(err) {
		log.FromContext(ctx).V(1).Info("Deleting the metrics of a deleted Workflow")
		metrics.DeleteWorkflowMetrics(key.Namespace, key.Name)
		r.lastRuns.acknowledgeUpdate(key, update, &deadline)
		return deadline.BuildResult(r.Clock.Now()), nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	pin, err := r.Definitions.PinSpec(workflow.DeepCopy())
	if err != nil {
		return reconcile.Result{}, err
	}

	before := workflow.Status.DeepCopy()
	reconcileErr := errors.Join(r.reconcileTriggers(ctx, workflow, pin.Definition, now), r.applyRunUpdate(ctx, workflow, update))
	workflow.Status.ObservedGeneration = workflow.Generation
	reconcileutil.SetValidityConditions(&workflow.Status.Conditions, workflow.Generation, api.ReasonInvalidWorkflow, pin.Problems)
	if !equality.Semantic.DeepEqual(*before, workflow.Status) {
		log.FromContext(ctx).V(1).Info("Updating the Workflow status", "valid", pin.Problems == nil, "nextRunTime", workflow.Status.NextRunTime)
		if err := r.client.Status().Update(ctx, workflow); err != nil {
			return reconcile.Result{}, reconcileutil.IgnoreStaleWrite(err)
		}
	}

	r.lastRuns.acknowledgeUpdate(key, update, &deadline)
	initializeMetrics(workflow)
	for _, after := range workflow.Status.Triggers {
		r.reportTicks(workflow, findTriggerStatus(before, after.Name), after)
	}
	if reconcileErr != nil {
		return reconcile.Result{}, reconcileErr
	}
	if next := workflow.Status.NextRunTime; next != nil {
		deadline.AddTime(next.Time)
	}
	return deadline.BuildResult(r.Clock.Now()), nil
}

// readWorkflow reads from the API server if a tick is due: a stale cache could repeat a skipped or suspended tick.
func (r *reconciler) readWorkflow(ctx context.Context, key types.NamespacedName, now time.Time) (*api.Workflow, error) {
	var cached, latest api.Workflow
	err := r.client.Get(ctx, key, &cached)
	if next := cached.Status.NextRunTime; err != nil || next == nil || next.After(now) {
		return &cached, err
	}
	return &latest, r.live.Get(ctx, key, &latest)
}

// reconcileTriggers updates status.triggers and status.nextRunTime.
func (r *reconciler) reconcileTriggers(ctx context.Context, workflow *api.Workflow, definition *engine.Definition, now time.Time) (err error) {
	var statuses []api.TriggerStatus
	var nextRunTime time.Time
	for i, spec := range workflow.Spec.Triggers {
		status := findTriggerStatus(&workflow.Status, spec.Name)
		switch {
		case spec.Webhook != nil:
			status = api.TriggerStatus{Name: spec.Name, Path: api.BuildWebhookPath(workflow.Namespace, workflow.Name, spec.Name)}
		case definition.Problems != nil || workflow.Spec.Suspend || workflow.DeletionTimestamp != nil:
			log.FromContext(ctx).V(1).Info("Not scheduling the trigger: the Workflow is invalid, suspended or being deleted", "trigger", spec.Name)
			status.Schedule, status.NextTime = "", nil
		default:
			err = errors.Join(err, r.reconcileSchedule(ctx, workflow, definition.Plan.Triggers[i], &status, now))
		}
		if status.NextTime != nil {
			nextRunTime = requeue.PickEarlierTime(nextRunTime, status.NextTime.Time)
		}
		statuses = append(statuses, status)
	}
	workflow.Status.Triggers, workflow.Status.NextRunTime = statuses, toOptionalTime(nextRunTime)
	return err
}

func findTriggerStatus(status *api.WorkflowStatus, name string) api.TriggerStatus {
	if i := slices.IndexFunc(status.Triggers, func(t api.TriggerStatus) bool { return t.Name == name }); i >= 0 {
		return status.Triggers[i]
	}
	return api.TriggerStatus{Name: name}
}

// Setup adds the Workflow controller to mgr.
func Setup(mgr manager.Manager, deps Dependencies) error {
	r := &reconciler{
		Dependencies: deps, client: mgr.GetClient(), live: mgr.GetAPIReader(), events: mgr.GetEventRecorder("sluice"),
		lastRuns: &lastRunTracker{clock: deps.Clock, pending: map[types.NamespacedName]runUpdate{}},
	}
	return builder.ControllerManagedBy(mgr).
		For(&api.Workflow{}).
		Watches(&api.Execution{}, r.lastRuns.newEventHandler()).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workerCount, ReconciliationTimeout: reconcileutil.Timeout,
			// The maximum backoff is short, so that ticks resume soon after an outage.
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 5*time.Second),
		}).
		Complete(r)
}
