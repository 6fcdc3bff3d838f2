package client

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
)

// unknownLimit replaces a limit that the user may not read. It blocks no run, and is not displayed.
const unknownLimit = math.MaxInt32

// queueSnapshot holds the objects that determine the queue, as far as the user may read them.
type queueSnapshot struct {
	// inScope holds the unfinished Executions of Cluster.Namespace, and outOfScope those of the other namespaces.
	inScope, outOfScope []*api.Execution
	namespaceQuotas     api.ExecutionQuotaList
	clusterQuotas       api.ClusterExecutionQuotaList
	defaults            api.QuotaDefaults
	labels              map[string]labels.Set

	outOfScopeForbidden, quotasForbidden, clusterQuotasForbidden bool
}

func (c *Cluster) readQueueSnapshot(ctx context.Context, listInScope func() ([]*api.Execution, error)) (*queueSnapshot, error) {
	s := &queueSnapshot{labels: map[string]labels.Set{}}
	var group errgroup.Group
	readIfAllowed := func(forbidden *bool, read func() error) {
		group.Go(func() error {
			err := read()
			if *forbidden = apierrors.IsForbidden(err); *forbidden {
				return nil
			}
			return err
		})
	}
	group.Go(func() (err error) {
		s.inScope, err = listInScope()
		return err
	})
	if c.Namespace != "" {
		readIfAllowed(&s.outOfScopeForbidden, func() (err error) {
			s.outOfScope, err = c.listUnfinished(ctx, "", fields.OneTermNotEqualSelector("metadata.namespace", c.Namespace))
			return err
		})
	}
	readIfAllowed(&s.quotasForbidden, func() error {
		if err := c.client.List(ctx, &s.namespaceQuotas); !apierrors.IsForbidden(err) {
			return err
		}
		return c.client.List(ctx, &s.namespaceQuotas, client.InNamespace(c.Namespace))
	})
	readIfAllowed(&s.clusterQuotasForbidden, func() error { return c.readClusterQuotas(ctx, s) })
	readIfAllowed(new(bool), func() error {
		return client.IgnoreNotFound(c.client.Get(ctx, client.ObjectKey{Name: api.QuotaDefaultsName}, &s.defaults))
	})
	return s, group.Wait()
}

// readClusterQuotas reads the ClusterExecutionQuotas and the namespace labels that they select by. If the labels cannot
// be read it stores no quota, because it is unknown which ones apply.
func (c *Cluster) readClusterQuotas(ctx context.Context, s *queueSnapshot) error {
	var quotas api.ClusterExecutionQuotaList
	if err := c.client.List(ctx, &quotas); err != nil {
		return err
	}
	if slices.ContainsFunc(quotas.Items, func(q api.ClusterExecutionQuota) bool { return q.Spec.NamespaceSelector != nil }) {
		var namespaces corev1.NamespaceList
		err := c.client.List(ctx, &namespaces)
		if apierrors.IsForbidden(err) && c.Namespace != "" {
			namespaces.Items = make([]corev1.Namespace, 1)
			err = c.client.Get(ctx, client.ObjectKey{Name: c.Namespace}, &namespaces.Items[0])
		}
		if err != nil {
			return err
		}
		for i := range namespaces.Items {
			s.labels[namespaces.Items[i].Name] = namespaces.Items[i].Labels
		}
	}
	s.clusterQuotas = quotas
	return nil
}

func (s *queueSnapshot) buildQuotas() *admission.Quotas {
	defaults := admission.NewDefaults(&s.defaults)
	if s.clusterQuotasForbidden {
		defaults.ClusterConcurrent, defaults.ClusterOnDemand = unknownLimit, unknownLimit
	}
	if s.quotasForbidden {
		defaults.NamespaceConcurrent, defaults.NamespaceOnDemand = unknownLimit, unknownLimit
	}
	return admission.NewQuotas(defaults, s.namespaceQuotas.Items, s.clusterQuotas.Items, func(namespace string) labels.Set { return s.labels[namespace] })
}

func (s *queueSnapshot) listWarnings() (warnings []string) {
	if s.outOfScopeForbidden {
		warnings = append(warnings, "You may not read other namespaces, whose runs compete with these for shared slots.")
	}
	if s.quotasForbidden {
		warnings = append(warnings, "You may not read ExecutionQuotas, so their limits are not shown.")
	}
	if s.clusterQuotasForbidden {
		warnings = append(warnings, "You may not read ClusterExecutionQuotas, or the namespaces that they select, so shared limits are not shown.")
	}
	if s.defaults.Name == "" {
		warnings = append(warnings, "The QuotaDefaults object is missing or you may not read it, so the standard default limits are shown.")
	}
	return warnings
}
