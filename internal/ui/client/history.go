package client

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
)

// maxIndividualGets is the largest number of Executions to read with get requests. Above it, one list request is
// cheaper.
const maxIndividualGets = 1000

// Phases lists the phases of an Execution in lifecycle order.
var Phases = []api.Phase{api.Pending, api.Running, api.Waiting, api.Succeeded, api.Failed, api.Cancelled, api.Rejected}

// Filter selects Executions. An empty field matches any value.
type Filter struct {
	Workflow string
	Phase    api.Phase
}

func (f Filter) buildListOptions(namespace string) *client.ListOptions {
	var terms []fields.Selector
	if f.Workflow != "" {
		terms = append(terms, fields.OneTermEqualSelector(api.FieldWorkflow, f.Workflow))
	}
	// Excluding the other phases also selects a run with an empty phase, which counts as Pending.
	if f.Phase == api.Pending {
		for _, other := range Phases {
			if other != api.Pending {
				terms = append(terms, fields.OneTermNotEqualSelector(api.FieldPhase, string(other)))
			}
		}
	} else if f.Phase != "" {
		terms = append(terms, fields.OneTermEqualSelector(api.FieldPhase, string(f.Phase)))
	}
	return &client.ListOptions{Namespace: namespace, FieldSelector: fields.AndSelectors(terms...)}
}

// MatchesExecution reports whether the filter selects exe.
func (f Filter) MatchesExecution(exe *api.Execution) bool {
	return (f.Workflow == "" || f.Workflow == exe.Spec.WorkflowRef.Name) && (f.Phase == "" || f.Phase == GetPhase(exe))
}

// ListExecutionMetadata lists the metadata of the Executions that match filter, newest first at one-second resolution.
func (c *Cluster) ListExecutionMetadata(ctx context.Context, filter Filter) ([]metav1.PartialObjectMetadata, error) {
	list := metav1.PartialObjectMetadataList{APIVersion: api.GroupVersion.String(), Kind: "ExecutionList"}
	err := c.client.List(ctx, &list, filter.buildListOptions(c.Namespace))
	slices.SortFunc(list.Items, func(a, b metav1.PartialObjectMetadata) int {
		return b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
	})
	return list.Items, err
}

// ListHistory returns the newest limit Executions that match filter (all if limit is 0), and the total count. A status
// can be a thousand times larger than its table row, so only the returned Executions are read in full.
func (c *Cluster) ListHistory(ctx context.Context, filter Filter, limit int) (newest []*api.Execution, total int, err error) {
	if limit == 0 || limit > maxIndividualGets {
		newest, err = c.listExecutions(ctx, filter)
		total = len(newest)
	} else {
		newest, total, err = c.getNewestExecutions(ctx, filter, limit)
	}
	slices.SortFunc(newest, compareNewestFirst)
	return newest[:min(len(newest), cmp.Or(limit, total))], total, err
}

// SearchHistory is ListHistory restricted to the Executions that contain every word of text. It reads all that match
// filter.
func (c *Cluster) SearchHistory(ctx context.Context, filter Filter, text string, limit int) (newest []*api.Execution, total int, err error) {
	newest, _, err = c.ListHistory(ctx, filter, 0)
	query := parseSearchQuery(text)
	newest = slices.DeleteFunc(newest, func(exe *api.Execution) bool { return !query.matchesText(buildSearchText(exe)) })
	return newest[:min(len(newest), cmp.Or(limit, len(newest)))], len(newest), err
}

func (c *Cluster) listExecutions(ctx context.Context, filter Filter) ([]*api.Execution, error) {
	var list api.ExecutionList
	err := c.client.List(ctx, &list, filter.buildListOptions(c.Namespace))
	all := make([]*api.Execution, len(list.Items))
	for i := range list.Items {
		all[i] = &list.Items[i]
	}
	return all, err
}

func (c *Cluster) getNewestExecutions(ctx context.Context, filter Filter, limit int) (latest []*api.Execution, total int, err error) {
	names, err := c.ListExecutionMetadata(ctx, filter)
	if err != nil {
		return nil, 0, err
	}
	// Creation timestamps have one-second resolution. Only status.admission.sequence orders ties, so read all of them.
	for limit < len(names) && names[limit].CreationTimestamp.Equal(&names[limit-1].CreationTimestamp) {
		limit++
	}
	latest = make([]*api.Execution, min(limit, len(names)))
	var group errgroup.Group
	group.SetLimit(maxConcurrentReads)
	for i := range latest {
		latest[i] = &api.Execution{}
		group.Go(func() error {
			return client.IgnoreNotFound(c.client.Get(ctx, client.ObjectKeyFromObject(&names[i]), latest[i]))
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(latest, func(pruned *api.Execution) bool { return pruned.UID == "" }), len(names), err
}

func compareNewestFirst(a, b *api.Execution) int {
	if order := b.CreationTimestamp.Compare(a.CreationTimestamp.Time); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(getSequence(b), getSequence(a)), cmp.Compare(a.Name, b.Name))
}

// getSequence returns status.admission.sequence. An Execution that has none yet counts as the newest.
func getSequence(exe *api.Execution) uint64 {
	if exe.Status.Admission == nil {
		return 1 << 63
	}
	return uint64(exe.Status.Admission.Sequence)
}
