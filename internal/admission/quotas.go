package admission

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "sluice.dev/sluice/api/v1alpha1"
)

// Defaults are the limits that apply if no quota sets them.
type Defaults struct {
	NamespaceConcurrent, NamespaceOnDemand int32
	// ClusterConcurrent and ClusterOnDemand are shared by all the namespaces that no cluster quota limits.
	ClusterConcurrent, ClusterOnDemand int32
	Queued, ParallelSteps              int32
}

// StandardDefaults are the Defaults that apply unless the operator's flags override them.
var StandardDefaults = Defaults{
	NamespaceConcurrent: 40, NamespaceOnDemand: 40,
	ClusterConcurrent: 50, ClusterOnDemand: 50,
	Queued: 10_000, ParallelSteps: 100,
}

// Pool names the executions that a bound counts: those of a namespace, of a cluster quota, or of a cluster default.
type Pool struct {
	Namespace    string
	ClusterQuota string
	Default      string
}

// Bound is one limit on one pool.
type Bound struct {
	Pool Pool
	Max  int32
	// Source describes the origin of the limit, for status messages.
	Source string
}

// The sources of the bounds that no quota sets.
const namespaceDefaultSource, clusterDefaultSource = "the default quota of the namespace", "the default quota of the cluster"

// IsDefault reports whether the limit is a default, because no quota sets it.
func (b Bound) IsDefault() bool {
	return b.Source == namespaceDefaultSource || b.Source == clusterDefaultSource
}

// Rules are all the limits on one namespace.
type Rules struct {
	Concurrent, OnDemand, Queued []Bound
	MaxParallelSteps             int32
	// MaxTimeout is 0 if there is none.
	MaxTimeout time.Duration
	// Pools lists every pool that the namespace's executions count in.
	Pools []Pool
}

// Quotas is a snapshot of a cluster's quotas.
type Quotas struct {
	defaults   Defaults
	namespaced map[string][]quota
	cluster    []quota
	getLabels  func(namespace string) labels.Set
}

type quota struct {
	pool     Pool
	source   string
	limits   api.Limits
	selector labels.Selector
}

// NewQuotas returns a snapshot of the given quotas. getLabels returns the labels of a namespace.
func NewQuotas(defaults Defaults, namespaced []api.ExecutionQuota, cluster []api.ClusterExecutionQuota, getLabels func(namespace string) labels.Set) *Quotas {
	q := &Quotas{defaults: defaults, namespaced: map[string][]quota{}, getLabels: getLabels}
	for i := range namespaced {
		item := &namespaced[i]
		q.namespaced[item.Namespace] = append(q.namespaced[item.Namespace],
			quota{pool: Pool{Namespace: item.Namespace}, source: fmt.Sprintf("ExecutionQuota %q", item.Name), limits: item.Spec})
	}
	for i := range cluster {
		item := &cluster[i]
		// An invalid selector is reported in the quota's status, and matches every namespace until it is fixed.
		selector, _ := ParseNamespaceSelector(item)
		q.cluster = append(q.cluster, quota{
			pool: Pool{ClusterQuota: item.Name}, source: fmt.Sprintf("ClusterExecutionQuota %q", item.Name),
			limits: item.Spec.Limits, selector: selector,
		})
	}
	return q
}

// ParseNamespaceSelector returns the namespaces that a cluster quota covers: all of them if its selector is unset or invalid.
func ParseNamespaceSelector(quota *api.ClusterExecutionQuota) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(quota.Spec.NamespaceSelector, &metav1.LabelSelector{}))
	if err != nil {
		return labels.Everything(), fmt.Errorf("the quota covers every namespace until spec.namespaceSelector is fixed: %w", err)
	}
	return selector, nil
}

// ResolveRules returns the limits on namespace. Each limit falls back to its default independently, so a quota that sets only
// maxTimeout changes nothing else.
func (q *Quotas) ResolveRules(namespace string) Rules {
	own, ownPool := q.namespaced[namespace], Pool{Namespace: namespace}
	var shared []quota
	for _, candidate := range q.cluster {
		if candidate.selector.Empty() || candidate.selector.Matches(q.getLabels(namespace)) {
			shared = append(shared, candidate)
		}
	}
	concurrent := func(l *api.Limits) *int32 { return l.MaxConcurrent }
	onDemand := func(l *api.Limits) *int32 { return l.MaxOnDemand }
	queued := func(l *api.Limits) *int32 { return l.MaxQueued }
	rules := Rules{
		Concurrent: slices.Concat(
			collectBounds(own, concurrent, Bound{ownPool, q.defaults.NamespaceConcurrent, namespaceDefaultSource}),
			collectBounds(shared, concurrent, Bound{Pool{Default: "maxConcurrent"}, q.defaults.ClusterConcurrent, clusterDefaultSource})),
		OnDemand: slices.Concat(
			collectBounds(own, onDemand, Bound{ownPool, q.defaults.NamespaceOnDemand, namespaceDefaultSource}),
			collectBounds(shared, onDemand, Bound{Pool{Default: "maxOnDemand"}, q.defaults.ClusterOnDemand, clusterDefaultSource})),
		Queued: slices.Concat(
			collectBounds(own, queued, Bound{ownPool, q.defaults.Queued, namespaceDefaultSource}),
			collectBounds(shared, queued)),
		MaxParallelSteps: math.MaxInt32,
	}

	all := slices.Concat(own, shared)
	for _, bound := range collectBounds(all, func(l *api.Limits) *int32 { return l.MaxParallelSteps }, Bound{Max: q.defaults.ParallelSteps}) {
		rules.MaxParallelSteps = min(rules.MaxParallelSteps, bound.Max)
	}
	for _, covering := range all {
		if timeout := covering.limits.MaxTimeout.ParseOrDefault(0); timeout > 0 {
			rules.MaxTimeout = min(timeout, cmp.Or(rules.MaxTimeout, timeout))
		}
		rules.addPool(covering.pool)
	}
	for _, bound := range slices.Concat(rules.Concurrent, rules.OnDemand) {
		rules.addPool(bound.Pool)
	}
	return rules
}

func (r *Rules) addPool(pool Pool) {
	if !slices.Contains(r.Pools, pool) {
		r.Pools = append(r.Pools, pool)
	}
}

// collectBounds returns the bound that limit selects from each quota that sets it, lowest first, or fallback if none
// does.
func collectBounds(quotas []quota, limit func(*api.Limits) *int32, fallback ...Bound) []Bound {
	var found []Bound
	for i := range quotas {
		if value := limit(&quotas[i].limits); value != nil {
			found = append(found, Bound{Pool: quotas[i].pool, Max: *value, Source: quotas[i].source})
		}
	}
	if found == nil {
		return fallback
	}
	slices.SortFunc(found, func(a, b Bound) int { return cmp.Or(cmp.Compare(a.Max, b.Max), cmp.Compare(a.Source, b.Source)) })
	return found
}
