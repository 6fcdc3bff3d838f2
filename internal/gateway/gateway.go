// Package gateway is Sluice's only HTTP endpoint for clients outside the cluster. It creates Executions from webhook
// deliveries, and serves the page on which a user with a link answers a pause. Replicas share state only through the
// API server.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/approval/link"
	"sluice.dev/sluice/internal/kube"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/internal/trigger/launch"
)

const (
	// apiTimeout bounds each API server request, so that a sender receives HTTP 503 before its own timeout.
	apiTimeout = 8 * time.Second
	// drainTimeout is how long in-flight requests may take to complete at shutdown.
	drainTimeout   = 20 * time.Second
	maxConnections = 4096
)

// Options configure the gateway.
type Options struct {
	// Address is the TCP listen address.
	Address string
	// Namespace is Sluice's namespace, which contains the link signing key.
	Namespace string
}

type gateway struct {
	Options
	mgr   manager.Manager
	ready atomic.Bool
}

// SetupWithManager adds the gateway to mgr, with a readiness check that passes once the gateway listens.
func SetupWithManager(mgr manager.Manager, options Options) error {
	g := &gateway{Options: options, mgr: mgr}
	return errors.Join(mgr.Add(g), mgr.AddReadyzCheck("gateway", func(*http.Request) error {
		if !g.ready.Load() {
			return errors.New("not listening")
		}
		return nil
	}))
}

// NeedLeaderElection returns false, because every replica serves requests.
func (*gateway) NeedLeaderElection() bool { return false }

// Start serves until ctx is cancelled, and then drains the in-flight requests.
func (g *gateway) Start(ctx context.Context) error {
	handler, err := g.buildHandler(ctx)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", g.Address)
	if err != nil {
		return fmt.Errorf("%w: choose another --address", err)
	}
	server := manager.Server{
		Name:            "gateway",
		Listener:        netutil.LimitListener(listener, maxConnections),
		ShutdownTimeout: new(drainTimeout),
		Server: &http.Server{
			Handler:           handler,
			ReadHeaderTimeout: 10 * time.Second,
			ReadTimeout:       30 * time.Second,
			WriteTimeout:      time.Minute,
			// Longer than the 60s idle timeout of most proxies, so that they never reuse a connection that is closing.
			IdleTimeout:    75 * time.Second,
			MaxHeaderBytes: 32 << 10,
		},
	}
	g.ready.Store(true)
	context.AfterFunc(ctx, func() { g.ready.Store(false) })
	return server.Start(ctx)
}

func (g *gateway) buildHandler(ctx context.Context) (http.Handler, error) {
	apiClient, err := client.NewWithWatch(g.mgr.GetConfig(), client.Options{
		HTTPClient: g.mgr.GetHTTPClient(), Scheme: g.mgr.GetScheme(), Mapper: g.mgr.GetRESTMapper(),
	})
	if err != nil {
		return nil, err
	}
	store := records.NewStore(apiClient)
	webhooks, err := newWebhookHandler(ctx, g.mgr, launch.Launcher{Executions: kube.NewExecutions(g.mgr.GetClient()), Records: store})
	if err != nil {
		return nil, err
	}
	// MaxBytesHandler limits a copy of the request. If the original's Body were replaced, net/http would drain it
	// before sending HTTP 413.
	deliveries, answers := http.MaxBytesHandler(webhooks, maxBodyBytes), http.MaxBytesHandler(newAnswerHandler(apiClient, store, g.Namespace), maxAnswerBody)

	mux := http.NewServeMux()
	hookPath := api.BuildWebhookPath("{namespace}", "{workflow}", "{trigger}")
	mux.Handle(hookPath, deliveries)
	// Senders do not follow redirects, so the path with a trailing slash is served directly.
	mux.Handle(hookPath+"/{$}", deliveries)
	mux.Handle("GET "+link.Path+"{token...}", answers)
	mux.Handle("POST "+link.Path+"{token...}", answers)
	return mux, nil
}
