package coordinator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/storage/speccache"
	"sluice.dev/sluice/internal/workflow/engine"
)

// candidate is an Execution whose admission can be evaluated.
type candidate struct {
	Inputs
	request admission.Request
}

func getWorkflowKey(exe *api.Execution) types.NamespacedName {
	return types.NamespacedName{Namespace: exe.Namespace, Name: exe.Spec.WorkflowRef.Name}
}

// classifyExecutions pins a spec for each of unpinned, and for each blocked Execution whose Workflow is in changed.
// Executions without a matching Workflow are added to p.blocked.
func (p *BatchProcessor) classifyExecutions(ctx context.Context, unpinned []*api.Execution, changed sets.Set[types.NamespacedName]) ([]candidate, error) {
	unpinned = slices.DeleteFunc(unpinned, NeedsStatusRestore)
	workflowKeys := sets.New[types.NamespacedName]()
	for _, exe := range unpinned {
		workflowKeys.Insert(getWorkflowKey(exe))
	}
	for key := range changed {
		if len(p.blocked[key]) > 0 {
			workflowKeys.Insert(key)
		}
	}
	pins, err := p.pinWorkflows(ctx, workflowKeys.UnsortedList())
	if err != nil {
		return nil, err
	}
	executions := slices.Clone(unpinned)
	for key, pin := range pins {
		for version, waiting := range p.blocked[key] {
			if hasVersion(pin, version) {
				executions = slices.AppendSeq(executions, maps.Values(waiting))
			}
		}
	}

	var candidates []candidate
	for i, exe := range executions {
		// A blocked Execution that is no longer in the ledger has finished or was deleted.
		if i >= len(unpinned) && !p.coordinator.isInLedger(exe.UID) {
			continue
		}
		c, err := p.buildCandidate(ctx, exe, pins[getWorkflowKey(exe)])
		if err != nil {
			return nil, fmt.Errorf("cannot classify Execution %s/%s: %w", exe.Namespace, exe.Name, err)
		}
		candidates = append(candidates, c)
	}
	// p.blocked changes last, because a batch that fails is retried.
	for _, exe := range executions {
		if p.removeBlocked(exe); !hasVersion(pins[getWorkflowKey(exe)], exe.Spec.WorkflowRef.Version) {
			p.addBlocked(exe)
		}
	}
	return candidates, nil
}

func hasVersion(pin *speccache.PinnedSpec, version string) bool {
	return pin != nil && (version == "" || version == pin.Spec.Version)
}

// pinWorkflows reads Workflows live, so that an Execution gets the spec that was applied just before it. A missing
// Workflow maps to nil.
func (p *BatchProcessor) pinWorkflows(ctx context.Context, keys []types.NamespacedName) (map[types.NamespacedName]*speccache.PinnedSpec, error) {
	found := make([]*speccache.PinnedSpec, len(keys))
	var group errgroup.Group
	group.SetLimit(p.MaxConcurrentReads)
	for i, key := range keys {
		group.Go(func() (err error) {
			var workflow api.Workflow
			if err := p.Live.Get(ctx, key, &workflow); err != nil {
				return client.IgnoreNotFound(err)
			}
			found[i], err = p.PinSpec(&workflow)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("cannot read Workflows: %w", err)
	}
	pins := make(map[types.NamespacedName]*speccache.PinnedSpec, len(keys))
	for i, key := range keys {
		pins[key] = found[i]
	}
	return pins, nil
}

func (p *BatchProcessor) buildCandidate(ctx context.Context, exe *api.Execution, pin *speccache.PinnedSpec) (c candidate, err error) {
	facts := engine.ObservedState{Now: p.Clock.Now(), Records: p.OpenRecords(ctx, exe.Namespace), Secrets: p.OpenSecrets(ctx, exe.Namespace)}
	if hasVersion(pin, exe.Spec.WorkflowRef.Version) {
		if c.Earlier, err = p.readRetrySource(ctx, exe); err != nil {
			return c, err
		}
		c.Pin, facts.Definition, facts.RetrySource = pin, pin.Definition, c.Earlier
	}
	initial, err := engine.ClassifyAdmission(exe, facts)
	if err != nil {
		return c, err
	}
	if stored := exe.Status.Admission; stored != nil {
		initial.Sequence = stored.Sequence
	} else {
		// Resource versions are integers that increase with each write. If parsing fails, the UID orders runs within a second.
		initial.Sequence, _ = strconv.ParseInt(exe.ResourceVersion, 10, 64)
	}
	c.request = admission.NewRequest(exe, initial, c.Pin != nil)
	return c, nil
}

// readRetrySource reads the Execution that spec.retryOf names, its other retries, and whether its workspace PVC exists.
func (p *BatchProcessor) readRetrySource(ctx context.Context, exe *api.Execution) (earlier engine.RetrySource, err error) {
	if exe.Spec.RetryOf == "" {
		return earlier, nil
	}
	found, err := p.getLiveExecution(ctx, types.NamespacedName{Namespace: exe.Namespace, Name: exe.Spec.RetryOf})
	if earlier.Execution = found; found == nil {
		return earlier, err
	}
	var executions api.ExecutionList
	if err := p.Cache.List(ctx, &executions, client.InNamespace(exe.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return earlier, err
	}
	if earlier.Retries = engine.FindRetries(found, executions.Items); found.Status.Workspace == "" {
		return earlier, nil
	}
	var claim corev1.PersistentVolumeClaim
	err = p.Live.Get(ctx, types.NamespacedName{Namespace: exe.Namespace, Name: found.Status.Workspace}, &claim)
	earlier.WorkspaceExists = !apierrors.IsNotFound(err) && claim.DeletionTimestamp == nil
	return earlier, client.IgnoreNotFound(err)
}

// getLiveExecution returns nil if the Execution does not exist. key.Name comes from a tenant: the client rejects a name
// such as "a/b" with an error other than NotFound, which would retry the batch forever and block every tenant.
func (p *BatchProcessor) getLiveExecution(ctx context.Context, key types.NamespacedName) (*api.Execution, error) {
	if len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return nil, nil
	}
	exe := &api.Execution{}
	if err := p.Live.Get(ctx, key, exe); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return exe, nil
}

func (p *BatchProcessor) addBlocked(exe *api.Execution) {
	key, version := getWorkflowKey(exe), exe.Spec.WorkflowRef.Version
	if p.blocked[key] == nil {
		p.blocked[key] = map[string]map[types.UID]*api.Execution{}
	}
	if p.blocked[key][version] == nil {
		p.blocked[key][version] = map[types.UID]*api.Execution{}
	}
	// Copy exe, or the pointer would keep the whole list that contains it from being garbage-collected.
	p.blocked[key][version][exe.UID] = new(*exe)
}

func (p *BatchProcessor) removeBlocked(exe *api.Execution) {
	key, version := getWorkflowKey(exe), exe.Spec.WorkflowRef.Version
	delete(p.blocked[key][version], exe.UID)
	if len(p.blocked[key][version]) == 0 {
		delete(p.blocked[key], version)
	}
	if len(p.blocked[key]) == 0 {
		delete(p.blocked, key)
	}
}
