package admission

import api "sluice.dev/sluice/api/v1alpha1"

// NewDefaults returns the Defaults that the manager has published, or StandardDefaults if it has not.
func NewDefaults(published *api.QuotaDefaults) Defaults {
	if published.Name == "" {
		return StandardDefaults
	}
	limits := published.Limits
	return Defaults{
		NamespaceConcurrent: limits.NamespaceMaxConcurrent, NamespaceOnDemand: limits.NamespaceMaxOnDemand,
		ClusterConcurrent: limits.ClusterMaxConcurrent, ClusterOnDemand: limits.ClusterMaxOnDemand,
		Queued: limits.MaxQueued, ParallelSteps: limits.MaxParallelSteps,
	}
}

// BuildLimits converts d to the form in which the manager publishes it.
func (d Defaults) BuildLimits() api.DefaultLimits {
	return api.DefaultLimits{
		NamespaceMaxConcurrent: d.NamespaceConcurrent, NamespaceMaxOnDemand: d.NamespaceOnDemand,
		ClusterMaxConcurrent: d.ClusterConcurrent, ClusterMaxOnDemand: d.ClusterOnDemand,
		MaxQueued: d.Queued, MaxParallelSteps: d.ParallelSteps,
	}
}
