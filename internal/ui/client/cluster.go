// Package client reads and modifies Sluice objects with the user's own credentials. The kubectl plugin and its web UI
// both use it, so they show the same data.
package client

import (
	"errors"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/internal/storage/secrets"
	"sluice.dev/sluice/internal/storage/speccache"
)

const (
	// maxConcurrentReads limits the requests that one command has in flight.
	maxConcurrentReads = 16
	// checkTTL is how long the result of an access review or a retry check is cached, for pages that redraw every second.
	checkTTL = 10 * time.Second
)

// Cluster is one user's client for a cluster. It is safe for concurrent use.
type Cluster struct {
	// Namespace is the scope of list requests. It is empty for all namespaces.
	Namespace string
	// Host is the API server's address.
	Host string

	client      client.WithWatch
	core        corev1client.CoreV1Interface
	records     *records.Store
	secrets     *secrets.Store
	specCache   *speccache.Cache
	permissions *expirable.LRU[permissionKey, bool]
	retryChecks *expirable.LRU[string, error]
}

// NewCluster creates a client without sending a request. Its REST mappings are static, so it needs no API discovery.
func NewCluster(config *rest.Config, namespace string) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.UserAgent, config.WarningHandler = -1, "kubectl-sluice", rest.NoWarnings{}
	scheme := runtime.NewScheme()
	if err := errors.Join(api.AddToScheme(scheme), corev1.AddToScheme(scheme), authenticationv1.AddToScheme(scheme), authorizationv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{
		Namespace: namespace, Host: config.Host,
		permissions: expirable.NewLRU[permissionKey, bool](0, nil, checkTTL), retryChecks: expirable.NewLRU[string, error](0, nil, checkTTL),
	}
	if c.client, err = client.NewWithWatch(config, client.Options{HTTPClient: httpClient, Scheme: scheme, Mapper: newRESTMapper()}); err != nil {
		return nil, err
	}
	if c.core, err = corev1client.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	c.records, c.secrets = records.NewStore(c.client), secrets.NewStore(c.client)
	c.specCache = speccache.New(c.records)
	return c, nil
}

func newRESTMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	for kind := range strings.FieldsSeq("Workflow Execution ExecutionQuota Response Record") {
		mapper.Add(api.GroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	mapper.Add(api.GroupVersion.WithKind("ClusterExecutionQuota"), meta.RESTScopeRoot)
	mapper.AddSpecific(api.GroupVersion.WithKind("QuotaDefaults"), api.GroupVersion.WithResource("quotadefaults"),
		api.GroupVersion.WithResource("quotadefault"), meta.RESTScopeRoot)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace)
	mapper.Add(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview"), meta.RESTScopeRoot)
	mapper.Add(authorizationv1.SchemeGroupVersion.WithKind("SelfSubjectAccessReview"), meta.RESTScopeRoot)
	return mapper
}
