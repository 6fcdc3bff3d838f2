package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/kube"
	"sluice.dev/sluice/internal/workflow/plan"
)

// reservationTimeout expires a reservation whose Execution was never observed because a watch failed.
const reservationTimeout = time.Minute

// namespaceCounts maps a namespace to a number of Executions.
type namespaceCounts map[string]int32

func (c namespaceCounts) addCount(namespace string, delta int32) {
	if c[namespace] += delta; c[namespace] == 0 {
		delete(c, namespace)
	}
}

// queueLimiter enforces maxQueued before a delivery is acknowledged. It counts the Executions in metadata watches, plus
// a reservation for each Execution that it is creating.
type queueLimiter struct {
	cache client.Reader
	// onCountChange is called for each Execution that enters or leaves a watch.
	onCountChange kube.CountFunc

	mu sync.Mutex
	// waitingCounts counts the non-terminal Executions without a slot, including reservations.
	waitingCounts, holdingCounts namespaceCounts
	reservations                 map[client.ObjectKey]*time.Timer
	// quotas is nil, and rules is empty, after a quota or a namespace has changed.
	quotas *admission.Quotas
	rules  map[string]admission.Rules
}

func newQueueLimiter(ctx context.Context, mgr manager.Manager, onCountChange kube.CountFunc) (*queueLimiter, error) {
	q := &queueLimiter{
		cache: mgr.GetCache(), onCountChange: onCountChange, waitingCounts: namespaceCounts{}, holdingCounts: namespaceCounts{},
		reservations: map[client.ObjectKey]*time.Timer{}, rules: map[string]admission.Rules{},
	}
	waiting := []fields.Selector{fields.OneTermNotEqualSelector(api.FieldAdmissionState, string(api.AdmissionHolding))}
	for _, phase := range []api.Phase{api.Succeeded, api.Failed, api.Cancelled, api.Rejected} {
		waiting = append(waiting, fields.OneTermNotEqualSelector(api.FieldPhase, string(phase)))
	}
	onQuotaChange := kube.Handler[client.Object]{Added: q.invalidateQuotas, Changed: kube.IgnorePrevious(q.invalidateQuotas), Deleted: q.invalidateQuotas}
	err := errors.Join(
		q.watchExecutionCounts(ctx, mgr, q.waitingCounts, fields.AndSelectors(waiting...)),
		q.watchExecutionCounts(ctx, mgr, q.holdingCounts, fields.OneTermEqualSelector(api.FieldAdmissionState, string(api.AdmissionHolding))),
		kube.WatchCached(ctx, mgr.GetCache(), client.Object(&api.ExecutionQuota{}), onQuotaChange),
		kube.WatchCached(ctx, mgr.GetCache(), client.Object(&api.ClusterExecutionQuota{}), onQuotaChange),
		kube.WatchCached(ctx, mgr.GetCache(), client.Object(&api.QuotaDefaults{}), onQuotaChange),
		kube.WatchCached(ctx, mgr.GetCache(), client.Object(&corev1.Namespace{}), onQuotaChange),
	)
	if err != nil {
		return nil, fmt.Errorf("watching the queue: %w", err)
	}
	return q, nil
}

func (q *queueLimiter) watchExecutionCounts(ctx context.Context, mgr manager.Manager, counts namespaceCounts, selector fields.Selector) error {
	return kube.CountExecutions(ctx, mgr, cache.Options{DefaultFieldSelector: selector}, func(exe metav1.Object, delta int32) {
		q.onCountChange(exe, delta)
		q.mu.Lock()
		defer q.mu.Unlock()
		q.releaseReservationLocked(client.ObjectKey{Namespace: exe.GetNamespace(), Name: exe.GetName()})
		counts.addCount(exe.GetNamespace(), delta)
	})
}

func (q *queueLimiter) invalidateQuotas(client.Object) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.quotas = nil
	clear(q.rules)
}

// reserveCapacity reserves queue capacity for exe before it is created. It returns a rejection if maxQueued is reached.
func (q *queueLimiter) reserveCapacity(ctx context.Context, exe client.ObjectKey, p *plan.Plan) *reply {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.quotas == nil && q.loadQuotas(context.WithoutCancel(ctx)) != nil {
		return newOverloadedReply()
	}
	rules := q.getRules(exe.Namespace)
	for _, bound := range rules.Queued {
		if q.sumPoolCounts(q.waitingCounts, bound.Pool) >= bound.Max && !q.canStartImmediately(rules, p) {
			return newReplyf(queueFull, "%s lets %d executions wait: retry the delivery later, or raise maxQueued", bound.Source, bound.Max)
		}
	}
	q.releaseReservationLocked(exe)
	q.waitingCounts.addCount(exe.Namespace, +1)
	q.reservations[exe] = time.AfterFunc(reservationTimeout, func() { q.releaseReservation(exe) })
	return nil
}

// canStartImmediately reports whether a new run is guaranteed a slot, even if every waiting run requests one.
func (q *queueLimiter) canStartImmediately(rules admission.Rules, p *plan.Plan) bool {
	isFull := func(bound admission.Bound) bool {
		return q.sumPoolCounts(q.holdingCounts, bound.Pool)+q.sumPoolCounts(q.waitingCounts, bound.Pool) >= bound.Max
	}
	return p.Series == nil && p.Limit == 0 && !p.BeginsWithPause && !slices.ContainsFunc(rules.Concurrent, isFull)
}

// releaseReservation deletes the reservation of exe, if there is one.
func (q *queueLimiter) releaseReservation(exe client.ObjectKey) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.releaseReservationLocked(exe)
}

func (q *queueLimiter) releaseReservationLocked(exe client.ObjectKey) {
	if timer, ok := q.reservations[exe]; ok {
		timer.Stop()
		delete(q.reservations, exe)
		q.waitingCounts.addCount(exe.Namespace, -1)
	}
}

func (q *queueLimiter) sumPoolCounts(counts namespaceCounts, pool admission.Pool) (sum int32) {
	if pool.Namespace != "" {
		return counts[pool.Namespace]
	}
	for namespace, count := range counts {
		if slices.Contains(q.getRules(namespace).Pools, pool) {
			sum += count
		}
	}
	return sum
}

func (q *queueLimiter) getRules(namespace string) admission.Rules {
	rules, ok := q.rules[namespace]
	if !ok {
		rules = q.quotas.ResolveRules(namespace)
		q.rules[namespace] = rules
	}
	return rules
}

func (q *queueLimiter) loadQuotas(ctx context.Context) error {
	var namespaceQuotas api.ExecutionQuotaList
	var clusterQuotas api.ClusterExecutionQuotaList
	var defaults api.QuotaDefaults
	defaultsErr := client.IgnoreNotFound(q.cache.Get(ctx, client.ObjectKey{Name: api.QuotaDefaultsName}, &defaults))
	if err := errors.Join(defaultsErr, q.cache.List(ctx, &namespaceQuotas), q.cache.List(ctx, &clusterQuotas)); err != nil {
		return err
	}
	q.quotas = admission.NewQuotas(admission.NewDefaults(&defaults), namespaceQuotas.Items, clusterQuotas.Items, func(name string) labels.Set {
		var namespace corev1.Namespace
		// A namespace that is not cached yet has no labels. Its watch event invalidates the quotas.
		_ = q.cache.Get(ctx, client.ObjectKey{Name: name}, &namespace)
		return namespace.Labels
	})
	return nil
}
