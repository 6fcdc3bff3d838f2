// Package gc runs the periodic sweep, which garbage-collects orphaned objects and recovers from missed watch events.
package gc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/history"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/admission/coordinator"
	jobexecutor "sluice.dev/sluice/internal/executor/job"
	"sluice.dev/sluice/internal/metrics"
	"sluice.dev/sluice/internal/storage/retention"
)

const (
	// DefaultInterval is the default of Dependencies.Interval.
	DefaultInterval = 5 * time.Minute
	// labelRestoring marks a namespace whose objects are being restored from a backup, in any order.
	labelRestoring = "sluice.dev/restoring"
	// listPageSize bounds the memory of an uncached list.
	listPageSize = 100
)

// Dependencies are the sweep's settings, and the services that it shares with the controllers.
type Dependencies struct {
	// Interval is the time between two sweeps. An orphan is deleted by the second sweep that finds it.
	Interval time.Duration
	Clock    clock.PassiveClock
	History  *history.Reconciler
	Admitter *coordinator.Coordinator
	Jobs     *jobexecutor.Driver
}

// sweeper requeues unfinished Executions, which fails those that cannot continue, and deletes the objects that no
// Execution claims.
type sweeper struct {
	Dependencies
	// client reads from the cache, and live from the API server.
	client client.Client
	live   client.Reader
	// candidates were unclaimed in the previous sweep, when an Execution may have been about to claim them.
	candidates sets.Set[types.UID]
}

// Setup adds the sweep to mgr.
func Setup(mgr manager.Manager, deps Dependencies) error {
	return mgr.Add(&sweeper{Dependencies: deps, client: mgr.GetClient(), live: mgr.GetAPIReader()})
}

// Start runs a sweep every Interval until ctx is done.
func (s *sweeper) Start(ctx context.Context) error {
	if errors.Join(s.History.Index.WaitForSync(ctx), s.Admitter.WaitUntilReady(ctx)) != nil {
		return nil //nolint:nilerr // The only error is that of a manager that is stopping.
	}
	ctx = log.IntoContext(ctx, log.FromContext(ctx).WithName("sweep"))
	wait.UntilWithContext(ctx, func(leaderCtx context.Context) {
		ctx, cancel := context.WithTimeout(leaderCtx, max(s.Interval, reconcileutil.Timeout))
		defer cancel()
		result := api.Succeeded
		if err := errors.Join(s.resyncExecutions(ctx), s.deleteOrphans(ctx)); err != nil && leaderCtx.Err() == nil {
			log.FromContext(ctx).Error(err, "Sweep failed")
			result = api.Failed
		}
		metrics.Sweeps.WithLabelValues(string(result)).Inc()
	}, s.Interval)
	return nil
}

// resyncExecutions enqueues the unfinished Executions, and restores pinned specs whose deletion no watch reported.
func (s *sweeper) resyncExecutions(ctx context.Context) (err error) {
	var unfinished []types.NamespacedName
	missing := sets.New[types.NamespacedName]()
	s.History.Index.VisitNamespaces(func(namespace string, n *retention.Namespace) {
		for _, exe := range n.ListExecutions() {
			if pinned := exe.Status.WorkflowRecord; pinned != "" && !n.HasRecord(pinned) {
				missing.Insert(types.NamespacedName{Namespace: namespace, Name: pinned})
			}
			if !exe.Status.IsFinished() {
				unfinished = append(unfinished, client.ObjectKeyFromObject(exe))
			}
		}
	})
	for key := range missing {
		_, failure := s.History.RestoreRecord(ctx, key.Namespace, retention.RecordMetadata{Name: key.Name, Document: key.Name})
		err = errors.Join(err, failure)
	}
	// The first sweep skips this, because a new leader has just enqueued every Execution.
	if s.candidates != nil {
		log.FromContext(ctx).V(1).Info("Enqueuing the unfinished Executions", "count", len(unfinished))
		for _, key := range unfinished {
			s.Admitter.EnqueueExecution(key)
		}
	}
	return err
}

func (s *sweeper) deleteOrphans(ctx context.Context) error {
	found, err := s.findDependents(ctx)
	s.History.Index.VisitNamespaces(func(namespace string, n *retention.Namespace) {
		for _, exe := range n.ListExecutions() {
			found[namespace].removeClaimed(exe)
		}
	})
	candidates := sets.New[types.UID]()
	for namespace, unclaimed := range found {
		if len(unclaimed) == 0 {
			continue
		}
		if !s.canSweep(ctx, namespace) {
			log.FromContext(ctx).V(1).Info("Skipping a namespace that is being deleted or restored", "namespace", namespace)
			continue
		}
		for claim, dependents := range unclaimed {
			for _, dependent := range dependents {
				candidates.Insert(dependent.uid)
			}
			if unclaimed[claim] = slices.DeleteFunc(dependents, func(d dependentObject) bool { return !s.candidates.Has(d.uid) }); len(unclaimed[claim]) == 0 {
				delete(unclaimed, claim)
			}
		}
		if failure := s.deleteUnclaimed(ctx, namespace, unclaimed); failure != nil {
			err = errors.Join(err, fmt.Errorf("namespace %s: %w", namespace, failure))
		}
	}
	log.FromContext(ctx).V(1).Info("Finished the orphan scan", "unclaimedCount", candidates.Len())
	s.candidates = candidates
	return err
}

func (s *sweeper) canSweep(ctx context.Context, name string) bool {
	namespace := coordinator.NewNamespaceMetadata()
	err := s.client.Get(ctx, types.NamespacedName{Name: name}, namespace)
	return err == nil && namespace.DeletionTimestamp == nil && namespace.Labels[labelRestoring] != "true"
}

// deleteUnclaimed confirms with an uncached list that objects are unclaimed, so a stalled watch causes no data loss.
func (s *sweeper) deleteUnclaimed(ctx context.Context, namespace string, unclaimed dependentsByClaim) error {
	for continueToken := ""; len(unclaimed) > 0; {
		var page api.ExecutionList
		if err := s.live.List(ctx, &page, client.InNamespace(namespace), client.Limit(listPageSize), client.Continue(continueToken)); err != nil {
			return fmt.Errorf("listing Executions: %w", err)
		}
		for i := range page.Items {
			unclaimed.removeClaimed(&page.Items[i])
		}
		if continueToken = page.Continue; continueToken == "" {
			break
		}
	}
	return reconcileutil.RunInParallel(ctx, slices.Concat(slices.Collect(maps.Values(unclaimed))...), func(dependent dependentObject) error {
		key := types.NamespacedName{Namespace: namespace, Name: dependent.name}
		log.FromContext(ctx).V(1).Info("Deleting an unclaimed object", "object", key, "finding", dependent.finding)
		err := dependent.deleteObject(ctx)
		if err == nil && dependent.finding != "" {
			metrics.ReportRepair(ctx, dependent.finding, key)
		}
		return err
	})
}
