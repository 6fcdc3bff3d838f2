package admission

import api "sluice.dev/sluice/api/v1alpha1"

// Usage is a snapshot of the ledger's counts and limits, for metrics.
type Usage struct {
	Namespaces map[string]api.Counts
	Limits     map[Limit]LimitUsage
}

// Limit names one limit on one pool.
type Limit struct {
	Pool Pool
	// Field is the name of the quota field, such as maxConcurrent.
	Field string
}

// LimitUsage is the used and the maximum value of a limit.
type LimitUsage struct{ Used, Max int32 }

// ComputeUsage returns the counts of every namespace that has had an execution, and the lowest limits on each of their pools.
func (l *Ledger) ComputeUsage() Usage {
	usage := Usage{Namespaces: map[string]api.Counts{}, Limits: map[Limit]LimitUsage{}}
	addLimits := func(field string, bounds []Bound, used func(api.Counts) int32) {
		for _, bound := range bounds {
			limit := Limit{bound.Pool, field}
			if known, ok := usage.Limits[limit]; !ok || bound.Max < known.Max {
				usage.Limits[limit] = LimitUsage{used(l.GetCounts(bound.Pool)), bound.Max}
			}
		}
	}
	for name, ns := range l.namespaces {
		usage.Namespaces[name] = ns.counts
		addLimits("maxConcurrent", ns.rules.Concurrent, func(c api.Counts) int32 { return c.Running })
		addLimits("maxOnDemand", ns.rules.OnDemand, func(c api.Counts) int32 { return c.OnDemand })
		addLimits("maxQueued", ns.rules.Queued, func(c api.Counts) int32 { return c.Queued + c.Waiting })
	}
	return usage
}
