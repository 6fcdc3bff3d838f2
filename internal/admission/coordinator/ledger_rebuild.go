package coordinator

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/executor"
)

// RebuildLedger fills the ledger of a new leader from the cluster, and marks the coordinator as ready.
func (p *BatchProcessor) RebuildLedger(ctx context.Context) error {
	var (
		executions map[types.UID]*api.Execution
		holders    sets.Set[types.UID]
		podOwners  []executor.ActivePodOwner
		reads      errgroup.Group
	)
	reads.SetLimit(p.MaxConcurrentReads)
	reads.Go(func() (err error) { executions, holders, err = p.listExecutions(ctx); return err })
	reads.Go(func() (err error) { podOwners, err = p.ListActivePodOwners(ctx); return err })
	reads.Go(func() error { return p.quotas.refreshQuotas(ctx, sets.New(metav1.NamespaceAll)) })
	if err := reads.Wait(); err != nil {
		return err
	}
	stored, deleted, err := p.findDeletedPodOwners(ctx, podOwners, executions, holders)
	if err != nil {
		return err
	}
	for _, orphan := range deleted {
		delete(executions, orphan.UID)
	}
	var unpinned []*api.Execution
	var finished []admission.Request
	stored = slices.Grow(stored, len(executions))
	for _, exe := range executions {
		request, isStored := admission.BuildStoredRequest(exe)
		if !holders.Has(exe.UID) {
			// The cache may still show a slot that has since been granted to another Execution.
			request = request.CopyWithoutSlot()
		}
		if isStored {
			stored = append(stored, request)
		} else if exe.Status.Admission != nil {
			finished = append(finished, admission.NewRequest(exe, *exe.Status.Admission, true))
		}
		switch {
		case exe.DeletionTimestamp != nil:
			deleted = append(deleted, exe)
		case !request.Pinned && !exe.Status.IsFinished():
			unpinned = append(unpinned, exe)
		}
	}
	candidates, err := p.classifyExecutions(ctx, unpinned, nil)
	if err == nil {
		p.applyToLedger(stored, finished, deleted, candidates)
		close(p.coordinator.ready)
	}
	return err
}

// listExecutions returns all Executions and the UIDs of the slot holders. It reads the holders live and the rest from the cache.
func (p *BatchProcessor) listExecutions(ctx context.Context) (map[types.UID]*api.Execution, sets.Set[types.UID], error) {
	var holders, cached api.ExecutionList
	if err := p.Cache.List(ctx, &cached, client.UnsafeDisableDeepCopy); err != nil {
		return nil, nil, fmt.Errorf("cannot list cached Executions: %w", err)
	}
	if err := p.Live.List(ctx, &holders, client.MatchingFields{api.FieldAdmissionState: string(api.AdmissionHolding)}); err != nil {
		return nil, nil, fmt.Errorf("cannot list the Executions that hold a slot: %w", err)
	}
	executions := make(map[types.UID]*api.Execution, len(cached.Items))
	for i := range cached.Items {
		executions[cached.Items[i].UID] = &cached.Items[i]
	}
	holderUIDs := sets.New[types.UID]()
	for i := range holders.Items {
		holderUIDs.Insert(holders.Items[i].UID)
		executions[holders.Items[i].UID] = &holders.Items[i]
		p.coordinator.versions.RecordResourceVersion(&holders.Items[i])
	}
	return executions, holderUIDs, nil
}

// findDeletedPodOwners returns those of podOwners that were deleted, as ledger requests and as placeholder Executions.
func (p *BatchProcessor) findDeletedPodOwners(
	ctx context.Context, podOwners []executor.ActivePodOwner, known map[types.UID]*api.Execution, holders sets.Set[types.UID],
) (requests []admission.Request, deleted []*api.Execution, err error) {
	for _, owner := range podOwners {
		key := types.NamespacedName{Namespace: owner.Namespace, Name: owner.Name}
		// A copy of a step's Job, as in a cloned namespace, has the UID of an Execution that does not own it.
		if exe := known[owner.UID]; holders.Has(owner.UID) || exe != nil && client.ObjectKeyFromObject(exe) != key {
			continue
		}
		// The cache may be stale in either direction, so read the owner live.
		exe, err := p.getLiveExecution(ctx, key)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read Execution %s, which owns a pod: %w", key, err)
		}
		if exe == nil || exe.UID != owner.UID {
			exe = &api.Execution{
				ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, UID: owner.UID},
				Spec:       api.ExecutionSpec{WorkflowRef: api.WorkflowRef{Name: owner.Workflow}},
			}
			requests, deleted = append(requests, admission.NewRequest(exe, owner.Admission, true)), append(deleted, exe)
		}
	}
	return requests, deleted, nil
}
