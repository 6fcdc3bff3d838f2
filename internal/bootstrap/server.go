// Package bootstrap starts Sluice's long-running programs: flags, logs, probes, metrics and leader election.
package bootstrap

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	api "sluice.dev/sluice/api/v1alpha1"
)

// Server holds the settings that the manager and the gateway have in common.
type Server struct {
	// Namespace is the namespace that Sluice is installed in.
	Namespace string

	healthAddress, metricsAddress, profileAddress string
	logLevel                                      slog.Level
}

// BindFlags registers a flag for each setting of s.
func (s *Server) BindFlags(flags *flag.FlagSet) {
	flags.StringVar(&s.Namespace, "namespace", "sluice-system", "The namespace that Sluice is installed in.")
	flags.StringVar(&s.healthAddress, "health-address", ":8081", "The listen address of /healthz and /readyz.")
	flags.StringVar(&s.metricsAddress, "metrics-address", ":8443", "The listen address of /metrics, which uses HTTPS and RBAC; 0 disables it.")
	flags.StringVar(&s.profileAddress, "profile-address", "", "The listen address of the pprof endpoints, which have no authentication; disabled by default.")
	flags.TextVar(&s.logLevel, "log-level", slog.LevelInfo, "The minimum log level: debug, info or error.")
}

// RunProgram parses the command line, sets up logging, calls run, and exits with code 1 if run fails.
// GOGC, if set, overrides gcPercent.
func (s *Server) RunProgram(gcPercent int, run func() error) {
	flag.Parse()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if s.profileAddress == "" {
		runtime.MemProfileRate = 0 // Heap profiling uses a megabyte for its tables.
	}
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: s.logLevel}))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	if err := run(); err != nil {
		logger.Error(err, "Exiting after a fatal error")
		os.Exit(1)
	}
}

// NewManager completes the options and returns a manager. It has a liveness check; the caller adds a readiness check.
func (s *Server) NewManager(config *rest.Config, options manager.Options) (manager.Manager, error) {
	options.Scheme = clientgoscheme.Scheme
	if err := api.AddToScheme(options.Scheme); err != nil {
		return nil, err
	}
	// Requests are encoded from typed objects, so the API server need not check them for unknown or duplicate fields.
	options.Client.FieldValidation = metav1.FieldValidationIgnore
	options.HealthProbeBindAddress, options.PprofBindAddress = s.healthAddress, s.profileAddress
	options.Metrics = metricsserver.Options{BindAddress: s.metricsAddress, SecureServing: true, FilterProvider: newMetricsFilter}
	mgr, err := manager.New(config, options)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return mgr, mgr.AddHealthzCheck("ping", healthz.Ping)
}

// AddCacheSyncCheck makes mgr ready when its cache has synced, whether or not it is the leader.
func AddCacheSyncCheck(mgr manager.Manager) error {
	return mgr.AddReadyzCheck("cache", func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), 200*time.Millisecond)
		defer cancel()
		if !mgr.GetCache().WaitForCacheSync(ctx) {
			return errors.New("the informer cache has not synced")
		}
		return nil
	})
}
