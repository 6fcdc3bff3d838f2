package client

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
)

// Queue holds the usage of each quota, and the runs that wait for a slot.
type Queue struct {
	Quotas []QuotaUsage `json:"quotas"`
	// Runs are in predicted admission order.
	Runs []QueuedRun `json:"queue"`
	// Warnings lists the resources that the user may not read, and the effect of each on the result.
	Warnings []string `json:"unseen,omitempty"`
}

// QuotaUsage is the usage of one slot limit.
type QuotaUsage struct {
	Quota string `json:"quota"`
	// Namespace is empty for a limit that namespaces share.
	Namespace string `json:"namespace,omitempty"`
	OnDemand  bool   `json:"onDemand"`
	Used      int32  `json:"used"`
	Limit     int32  `json:"limit"`
	Queued    int32  `json:"queued"`
	Waiting   int32  `json:"waiting"`
	// Partial is true if the counts omit namespaces that the user may not read.
	Partial bool `json:"partial,omitempty"`
}

// FormatTitle returns the display name of the limit.
func (u QuotaUsage) FormatTitle() string {
	title := strings.Replace(u.Quota, "the default", "Default", 1)
	if u.OnDemand {
		title += ", on demand"
	}
	return title
}

// FormatSlots returns the slot usage as used/limit.
func (u QuotaUsage) FormatSlots() string {
	if u.Partial {
		return fmt.Sprintf("at least %d/%d", u.Used, u.Limit)
	}
	return fmt.Sprintf("%d/%d", u.Used, u.Limit)
}

// QueuedRun is a run in the queue.
type QueuedRun struct {
	// Position counts from 1, among the runs that are shown.
	Position  int         `json:"position"`
	Namespace string      `json:"namespace"`
	Name      string      `json:"name"`
	Workflow  string      `json:"workflow"`
	Priority  int32       `json:"priority"`
	Created   metav1.Time `json:"created"`
	Reason    api.Reason  `json:"reason"`
	Message   string      `json:"message"`
	// Preview is true for a Preview, and for a run that a Preview called.
	Preview bool `json:"preview,omitempty"`
	// Held is true if the run is blocked until a quota is raised from 0 or its Workflow is created.
	Held bool `json:"held,omitempty"`
}

// GetQueue reads the quotas and the unfinished Executions, and predicts the admission order.
func (c *Cluster) GetQueue(ctx context.Context) (*Queue, error) {
	return c.buildQueue(ctx,
		func() ([]*api.Execution, error) { return c.listUnfinished(ctx, c.Namespace) },
		func() ([]*api.Execution, error) {
			return c.listPartialExecutions(ctx, c.Namespace, fields.AndSelectors(
				fields.OneTermEqualSelector(api.FieldAdmissionState, string(api.AdmissionIdle)),
				fields.OneTermNotEqualSelector(api.FieldPhase, string(api.Waiting))))
		})
}

func (c *Cluster) buildQueue(ctx context.Context, listInScope, listFinished func() ([]*api.Execution, error)) (*Queue, error) {
	s, err := c.readQueueSnapshot(ctx, listInScope)
	if err != nil {
		return nil, err
	}
	executions := map[types.UID]*api.Execution{}
	var holders, others []admission.Request
	for _, exe := range slices.Concat(s.inScope, s.outOfScope) {
		ticket, ok := admission.BuildStoredRequest(exe)
		switch {
		case !ok || executions[exe.UID] != nil:
			continue
		case ticket.State == api.AdmissionHolding:
			holders = append(holders, ticket)
		default:
			others = append(others, ticket)
		}
		executions[exe.UID] = exe
	}
	slices.SortFunc(holders, func(a, b admission.Request) int {
		return cmp.Or(getSlotGrantTime(executions[a.UID]).Compare(getSlotGrantTime(executions[b.UID])), a.Created.Compare(b.Created))
	})
	finished, err := c.readGrantHistory(others, listFinished)
	if err != nil {
		return nil, err
	}
	quotas := s.buildQuotas()
	forecast := admission.NewForecast(quotas, append(holders, others...), finished)

	q := &Queue{Quotas: s.listQuotaUsages(quotas, forecast.Counts, c.listQuotaNamespaces(s, executions)), Runs: []QueuedRun{}, Warnings: s.listWarnings()}
	for _, entry := range forecast.Queue {
		if exe := executions[entry.UID]; c.Namespace == "" || exe.Namespace == c.Namespace {
			q.Runs = append(q.Runs, QueuedRun{
				Position: len(q.Runs) + 1, Namespace: exe.Namespace, Name: exe.Name, Workflow: exe.Spec.WorkflowRef.Name,
				Priority: exe.Spec.Priority, Created: exe.CreationTimestamp, Held: entry.Blocked, Preview: exe.Spec.IsPreview(),
				// Fall back to status, because the operator can read objects that the user cannot.
				Reason: cmp.Or(entry.Reason, exe.Status.Reason), Message: cmp.Or(entry.Message, exe.Status.Message),
			})
		}
	}
	return q, nil
}

// readGrantHistory returns the tickets of finished Executions, whose grants determine the round-robin order. It skips
// the list request unless the displayed queue has runs of more than one namespace or slot kind.
func (c *Cluster) readGrantHistory(waiting []admission.Request, listFinished func() ([]*api.Execution, error)) ([]admission.Request, error) {
	type queueKey struct {
		namespace string
		onDemand  bool
	}
	queueKeys := map[queueKey]bool{}
	for i := range waiting {
		if ticket := &waiting[i]; ticket.State == api.AdmissionQueued && (c.Namespace == "" || ticket.Namespace == c.Namespace) {
			queueKeys[queueKey{ticket.Namespace, ticket.OnDemand}] = true
		}
	}
	if len(queueKeys) < 2 {
		return nil, nil
	}
	executions, err := listFinished()
	var tickets []admission.Request
	for _, exe := range executions {
		if stored := exe.Status.Admission; stored != nil && stored.GrantSequence > 0 {
			tickets = append(tickets, admission.NewRequest(exe, *stored, true))
		}
	}
	return tickets, err
}

func getSlotGrantTime(exe *api.Execution) time.Time {
	return cmp.Or(exe.Status.RunningSince, exe.Status.StartTime, &metav1.MicroTime{}).Time
}

// listQuotaNamespaces returns the namespaces whose quotas are shown.
func (c *Cluster) listQuotaNamespaces(s *queueSnapshot, executions map[types.UID]*api.Execution) []string {
	if c.Namespace != "" {
		return []string{c.Namespace}
	}
	names := map[string]bool{}
	for _, exe := range executions {
		names[exe.Namespace] = true
	}
	for i := range s.namespaceQuotas.Items {
		names[s.namespaceQuotas.Items[i].Namespace] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// listQuotaUsages returns the usage of each limit on namespaces. It omits a default on-demand limit that is unused.
func (s *queueSnapshot) listQuotaUsages(quotas *admission.Quotas, counts map[admission.Pool]api.Counts, namespaces []string) []QuotaUsage {
	listInScope, shared := []QuotaUsage{}, []QuotaUsage{}
	for _, namespace := range namespaces {
		rules := quotas.ResolveRules(namespace)
		for i, bound := range slices.Concat(rules.Concurrent, rules.OnDemand) {
			switch usage := s.computeQuotaUsage(bound, counts[bound.Pool], i >= len(rules.Concurrent)); {
			case bound.Max == unknownLimit, usage.OnDemand && usage.Used == 0 && bound.IsDefault():
			case usage.Namespace != "":
				listInScope = append(listInScope, usage)
			case !slices.Contains(shared, usage):
				shared = append(shared, usage)
			}
		}
	}
	return append(listInScope, shared...)
}

func (s *queueSnapshot) computeQuotaUsage(bound admission.Bound, counts api.Counts, onDemand bool) QuotaUsage {
	usage := QuotaUsage{Quota: bound.Source, Namespace: bound.Pool.Namespace, OnDemand: onDemand, Limit: bound.Max}
	if s.outOfScopeForbidden && usage.Namespace == "" {
		i := slices.IndexFunc(s.clusterQuotas.Items, func(q api.ClusterExecutionQuota) bool { return q.Name == bound.Pool.ClusterQuota })
		if usage.Partial = i < 0; !usage.Partial {
			counts = s.clusterQuotas.Items[i].Status.Counts
		}
	}
	usage.Used, usage.Queued, usage.Waiting = counts.Running, counts.Queued, counts.Waiting
	if onDemand {
		usage.Used = counts.OnDemand
	}
	return usage
}
