package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/kube"
	"sluice.dev/sluice/internal/metrics"
	"sluice.dev/sluice/internal/trigger/dedup"
	"sluice.dev/sluice/internal/trigger/launch"
	"sluice.dev/sluice/internal/trigger/provider"
	"sluice.dev/sluice/internal/workflow/expr"
)

// A parsed body uses many times its size in memory, so at most two maximum-size bodies, or 256 small ones, are
// processed concurrently.
const (
	maxParseBytes  = 2 * maxBodyBytes
	minParseWeight = maxParseBytes / 256
)

var errNoSecret = errors.New("the trigger's secretRef names no Secret with a value at that key: create it in the Workflow's namespace")

type secretKey struct {
	namespace string
	api.SecretRef
}

// webhookHandler is the HTTP handler for webhook deliveries.
type webhookHandler struct {
	routes        *routeTable
	secrets       *ttlCache[secretKey, string]
	deliveryIndex *dedup.Index
	queue         *queueLimiter
	apiReader     client.Reader
	launcher      launch.Launcher
	recorder      events.EventRecorder

	bufferBudget, parseBudget *semaphore.Weighted
	inFlight                  singleflight.Group
}

// newWebhookHandler starts the handler's watches, and returns after their initial sync.
func newWebhookHandler(ctx context.Context, mgr manager.Manager, launcher launch.Launcher) (*webhookHandler, error) {
	h := &webhookHandler{
		routes:        &routeTable{byWorkflow: map[client.ObjectKey]map[string]*route{}},
		deliveryIndex: dedup.NewIndex(),
		apiReader:     mgr.GetAPIReader(),
		launcher:      launcher,
		recorder:      mgr.GetEventRecorder("sluice-gateway"),
		bufferBudget:  semaphore.NewWeighted(maxBufferedBytes),
		parseBudget:   semaphore.NewWeighted(maxParseBytes),
	}
	h.secrets = newTTLCache(h.readSecret)
	err := kube.WatchCached(ctx, mgr.GetCache(), &api.Workflow{}, kube.Handler[*api.Workflow]{
		Added: h.routes.putWorkflow, Changed: kube.IgnorePrevious(h.routes.putWorkflow), Deleted: h.routes.removeWorkflow,
	})
	if err != nil {
		return nil, fmt.Errorf("watching Workflows: %w", err)
	}
	if h.queue, err = newQueueLimiter(ctx, mgr, h.deliveryIndex.UpdateWatchCount); err != nil {
		return nil, err
	}
	return h, h.deliveryIndex.StartWatches(ctx, mgr)
}

func (h *webhookHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	result := h.handleWebhook(r)
	metrics.Deliveries.WithLabelValues(string(result.Outcome)).Inc()
	result.writeResponse(w)
}

// handleWebhook resolves the route, reads the body and verifies the signature. It decompresses and parses only a
// verified body.
func (h *webhookHandler) handleWebhook(r *http.Request) *reply {
	if r.Method != http.MethodPost {
		return newReplyf(methodNotAllowed, "a webhook trigger accepts only POST, not %.16s", r.Method)
	}
	route := h.routes.findRoute(client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("workflow")}, r.PathValue("trigger"))
	if route == nil {
		return newReplyf(notFound, "no webhook trigger has this path: see status.triggers of the Workflow")
	}
	sender, ok := provider.LookupByName(route.spec.Webhook.Provider)
	if !ok {
		return newReplyf(misconfigured, "the gateway does not support the trigger's provider: upgrade the gateway")
	}
	reader := &budgetedReader{reader: r.Body, budget: h.bufferBudget}
	defer reader.releaseBudget()
	body, rejection := reader.readBody(r.ContentLength)
	if rejection != nil {
		return rejection
	}
	secret, err := h.secrets.getValue(secretKey{route.workflow.Namespace, route.spec.Webhook.SecretRef})
	switch {
	case errors.Is(err, errNoSecret):
		return newReplyf(misconfigured, "%v", err)
	case err != nil:
		return newReplyf(unavailable, "cannot read the trigger's Secret from the API server: retry the delivery")
	}
	if err := sender.VerifyRequest(provider.Request{Header: r.Header, Body: body, Time: time.Now()}, secret); err != nil {
		return newReplyf(unauthorized, "%v", err)
	}
	// The signature covers the compressed bytes, so only an authenticated body is decompressed.
	if body, rejection = reader.decompressBody(getContentEncoding(r.Header), body); rejection != nil {
		return rejection
	}

	ctx, cancel := context.WithTimeout(r.Context(), apiTimeout)
	defer cancel()
	weight := max(int64(len(body)), minParseWeight)
	if h.parseBudget.Acquire(ctx, weight) != nil {
		return newOverloadedReply()
	}
	defer h.parseBudget.Release(weight)
	return h.handleVerifiedBody(r, route, sender, secret, body)
}

func (h *webhookHandler) readSecret(ctx context.Context, key secretKey) (string, error) {
	var secret corev1.Secret
	err := h.apiReader.Get(ctx, client.ObjectKey{Namespace: key.namespace, Name: key.Name}, &secret)
	if client.IgnoreNotFound(err) != nil {
		log.FromContext(ctx).Error(err, "Cannot read a webhook's Secret", "namespace", key.namespace, "secret", key.Name)
		return "", err
	}
	if len(secret.Data[key.Key]) == 0 {
		return "", errNoSecret
	}
	return string(secret.Data[key.Key]), nil
}

// handleVerifiedBody parses and dispatches raw, the body of an authenticated delivery.
func (h *webhookHandler) handleVerifiedBody(r *http.Request, route *route, sender *provider.Provider, secret string, raw []byte) *reply {
	body, err := parseBody(r.Header.Get("Content-Type"), raw, sender.FormField)
	if err != nil {
		return newReplyf(malformed, "cannot read the body: %v", err)
	}
	// Concurrent duplicates of a delivery share one reply, so modify a copy.
	result := *h.dispatchBody(r, route, sender, secret, body)
	result.emptyOnSuccess = sender.NeedsEmptyResponse(body)
	return &result
}

// dispatchBody replies to handshakes and to dropped or filtered deliveries, which never start a run, and passes the
// others to processDelivery.
func (h *webhookHandler) dispatchBody(r *http.Request, route *route, sender *provider.Provider, secret string, body expr.Value) *reply {
	if challenge, ok := sender.ParseHandshake(r.Header, body); ok {
		return &reply{Outcome: handshake, Challenge: challenge}
	}
	if route.workflow.Spec.Suspend && route.spec.Webhook.WhileSuspended == api.SuspendedDrop {
		return newReplyf(dropped, "the Workflow is suspended and the trigger's whileSuspended is Drop, so no run starts")
	}
	body, startsRun, err := sender.FilterBody(route.spec.Webhook, body)
	if err != nil {
		return newReplyf(malformed, "%v", err)
	}
	if !startsRun {
		return newReplyf(filtered, "the notification has no firing alert, so no run starts")
	}
	event, err := newEvent(r, body)
	if err != nil {
		return newReplyf(malformed, "%v", err)
	}
	return h.processDelivery(r.Context(), &delivery{route: route, event: event, storedEvent: sender.RemoveCredentials(event, secret)}, sender.GetDeliveryID(r.Header, body))
}

func newEventEnv(event expr.Value) expr.Env {
	return expr.Env{Vars: map[string]expr.Value{"event": event}, Now: time.Now()}
}
