package kube

import (
	"context"
	"errors"
	"net/http/httptrace"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
)

// Executions writes Executions without modifying its arguments, which may belong to a cache. It is safe for concurrent use.
type Executions struct {
	client client.Client
}

// NewExecutions returns an Executions that writes through c.
func NewExecutions(c client.Client) *Executions { return &Executions{client: c} }

// CreateExecution stores a new Execution, and resends the request once if it gets no response. After a resend, AlreadyExists
// counts as success: the name was taken by the earlier request, or at worst by a concurrent request for the same run.
func (e *Executions) CreateExecution(ctx context.Context, exe *api.Execution) error {
	// The trace also counts the requests that client-go resends after a Retry-After.
	var requestCount atomic.Int32
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { requestCount.Add(1) }})
	err := e.client.Create(ctx, exe.DeepCopy())
	if _, hasResponse := errors.AsType[*apierrors.StatusError](err); err != nil && !hasResponse && requestCount.Load() > 0 {
		err = e.client.Create(ctx, exe.DeepCopy())
	}
	if requestCount.Load() > 1 {
		return client.IgnoreAlreadyExists(err)
	}
	return err
}

// UpdateStatus replaces the status of an Execution that has not changed since it was read, and returns its new resource version.
func (e *Executions) UpdateStatus(ctx context.Context, exe *api.Execution, status *api.ExecutionStatus) (string, error) {
	// The API server ignores the spec. It stores no metadata either, but omitted metadata loses its field manager.
	updated := (&api.Execution{ObjectMeta: exe.ObjectMeta, Status: *status}).DeepCopy()
	err := e.client.Status().Update(ctx, updated)
	return updated.ResourceVersion, err
}

// IsLatest reports whether exe has the resource version that the API server currently stores.
func IsLatest(ctx context.Context, live client.Reader, exe *api.Execution) (bool, error) {
	stored := NewExecutionMetadata()
	err := live.Get(ctx, client.ObjectKeyFromObject(exe), stored)
	return err == nil && stored.ResourceVersion == exe.ResourceVersion, client.IgnoreNotFound(err)
}
