package e2e

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// kubectlPollInterval is the polling interval of an Eventually that starts a process on each attempt.
const kubectlPollInterval = 500 * time.Millisecond

// pollQuotaCounts reads the status of a tenant's quota, as a function for Eventually.
func pollQuotaCounts(tenant harness.Tenant) func() (api.Counts, error) {
	return func() (api.Counts, error) {
		var quota api.ExecutionQuota
		err := cluster.Client.Get(context.Background(), client.ObjectKey{Namespace: tenant.Namespace, Name: "default"}, &quota)
		return quota.Status.Counts, err
	}
}

// pollClusterQuotaCounts returns a function for Eventually that reads the counts of the named ClusterExecutionQuota.
func pollClusterQuotaCounts(name string) func() (api.Counts, error) {
	return func() (api.Counts, error) {
		var quota api.ClusterExecutionQuota
		err := cluster.Client.Get(context.Background(), client.ObjectKey{Name: name}, &quota)
		return quota.Status.Counts, err
	}
}
