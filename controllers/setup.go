// Package controllers wires the reconcilers of its subpackages to a manager. Each reconciler reads the cluster state,
// lets a pure package decide, writes the status once, and then creates or deletes the dependent objects.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/execution"
	"sluice.dev/sluice/controllers/gc"
	"sluice.dev/sluice/controllers/history"
	"sluice.dev/sluice/controllers/quota"
	"sluice.dev/sluice/controllers/workflow"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/admission/coordinator"
	jobexecutor "sluice.dev/sluice/internal/executor/job"
	"sluice.dev/sluice/internal/kube"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/internal/storage/secrets"
	"sluice.dev/sluice/internal/storage/speccache"
	"sluice.dev/sluice/internal/trigger/dedup"
	"sluice.dev/sluice/internal/trigger/launch"
)

// admissionReaders is high enough for the uncached reads of a typical admission batch to run concurrently.
const admissionReaders = 12

// Options are the operator's settings.
type Options struct {
	Defaults admission.Defaults
	Jobs     jobexecutor.Options
	// HistoryBudget is the maximum size in bytes of a namespace's prunable history.
	HistoryBudget int64
	SweepInterval time.Duration
}

// Setup adds every controller to mgr.
func Setup(ctx context.Context, mgr manager.Manager, options Options) error {
	wallClock, executions := clock.RealClock{}, kube.NewExecutions(mgr.GetClient())
	recordStore, secretStore := records.NewStore(mgr.GetClient()), secrets.NewStore(mgr.GetClient())
	definitions := speccache.New(recordStore)
	jobs, err := jobexecutor.New(ctx, mgr, options.Jobs)
	if err != nil {
		return err
	}
	deliveries, err := dedup.SetupIDStore(mgr)
	if err != nil {
		return err
	}
	admitter, err := coordinator.Setup(mgr, coordinator.Options{
		MaxConcurrentReads: admissionReaders, Defaults: options.Defaults, Definitions: definitions, Records: recordStore, Secrets: secretStore, Jobs: jobs,
	})
	if err != nil {
		return err
	}
	historyReconciler, err := history.Setup(mgr, history.Dependencies{
		Budget: options.HistoryBudget, Clock: wallClock, Records: recordStore, Definitions: definitions, Deliveries: deliveries,
	})
	if err != nil {
		return err
	}
	return errors.Join(
		registerInformers(ctx, mgr.GetCache()),
		execution.Setup(ctx, mgr, execution.Dependencies{
			Executions: executions, Records: recordStore, Secrets: secretStore, Definitions: definitions, Coordinator: admitter, Jobs: jobs,
		}),
		workflow.Setup(mgr, workflow.Dependencies{
			Clock: wallClock, Launcher: launch.Launcher{Executions: executions, Records: recordStore}, Definitions: definitions, Admitter: admitter,
		}),
		quota.Setup(mgr, admitter, options.Defaults),
		gc.Setup(mgr, gc.Dependencies{Interval: options.SweepInterval, Clock: wallClock, History: historyReconciler, Admitter: admitter, Jobs: jobs}),
	)
}

// registerInformers makes a standby replica sync its cache, so that it can reconcile as soon as it is elected.
func registerInformers(ctx context.Context, informers cache.Informers) error {
	for _, kind := range []client.Object{
		&api.Execution{}, &api.Workflow{}, &api.Response{}, &api.ExecutionQuota{}, &api.ClusterExecutionQuota{}, &api.QuotaDefaults{},
		coordinator.NewNamespaceMetadata(),
	} {
		if _, err := informers.GetInformer(ctx, kind); err != nil {
			return fmt.Errorf("watching %T (are the CRDs installed?): %w", kind, err)
		}
	}
	return nil
}
