package gateway

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/plan"
)

// sharedRateLimit is the number of runs per minute shared by a workflow's triggers that set no rateLimit.
const sharedRateLimit = 1800

// route is one webhook trigger of one generation of a Workflow.
type route struct {
	workflow *api.Workflow
	spec     *api.Trigger
	limiter  *rate.Limiter
	// compilePlan compiles the Workflow lazily, on the first authenticated delivery.
	compilePlan func() (*plan.Plan, error)
}

func (r *route) findTrigger(p *plan.Plan) *plan.Trigger {
	return p.Triggers[slices.IndexFunc(p.Triggers, func(t *plan.Trigger) bool { return t.Name == r.spec.Name })]
}

// routeTable holds every webhook trigger, by workflow and name.
type routeTable struct {
	mu         sync.RWMutex
	byWorkflow map[client.ObjectKey]map[string]*route
}

func (rs *routeTable) findRoute(workflow client.ObjectKey, trigger string) *route {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	return rs.byWorkflow[workflow][trigger]
}

func (rs *routeTable) putWorkflow(workflow *api.Workflow) {
	key := client.ObjectKeyFromObject(workflow)
	rs.mu.Lock()
	defer rs.mu.Unlock()
	previousRoutes := rs.byWorkflow[key]
	sharedLimiter := newPerMinuteLimiter(sharedRateLimit)
	for _, old := range previousRoutes {
		if old.workflow.Generation == workflow.Generation {
			return
		}
		if old.spec.Webhook.RateLimit == 0 {
			sharedLimiter = old.limiter
		}
	}
	compile := sync.OnceValues(func() (*plan.Plan, error) { return plan.CompileSpec(&workflow.Spec) })
	byName := map[string]*route{}
	for _, spec := range workflow.Spec.Triggers {
		if spec.Webhook == nil {
			continue
		}
		r := &route{workflow: workflow, spec: &spec, limiter: sharedLimiter, compilePlan: compile}
		// Reuse the limiter if rateLimit is unchanged, so that editing the Workflow does not refill its token bucket.
		if old, limit := previousRoutes[spec.Name], spec.Webhook.RateLimit; old != nil && old.spec.Webhook.RateLimit == limit {
			r.limiter = old.limiter
		} else if limit > 0 {
			r.limiter = newPerMinuteLimiter(int(limit))
		}
		byName[spec.Name] = r
	}
	rs.byWorkflow[key] = byName
}

func (rs *routeTable) removeWorkflow(workflow *api.Workflow) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	delete(rs.byWorkflow, client.ObjectKeyFromObject(workflow))
}

// newPerMinuteLimiter returns a limiter of runsPerMinute, with a burst of the same size.
func newPerMinuteLimiter(runsPerMinute int) *rate.Limiter {
	return rate.NewLimiter(rate.Limit(float64(runsPerMinute)/time.Minute.Seconds()), runsPerMinute)
}

// acquireRateToken consumes one rate limit token, or returns a rejection with the delay until the next token.
func (r *route) acquireRateToken() *reply {
	if r.limiter.Allow() {
		return nil
	}
	rejection := newReplyf(rateLimited, "the limit of %d runs a minute is exceeded: retry the delivery later, or raise the trigger's rateLimit", r.limiter.Burst())
	rejection.retryAfter = time.Duration((1 - r.limiter.Tokens()) / float64(r.limiter.Limit()) * float64(time.Second))
	return rejection
}

// refundRateToken reverts acquireRateToken for a delivery that started no run.
func (r *route) refundRateToken() { r.limiter.AllowN(time.Now(), -1) }
