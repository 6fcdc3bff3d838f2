// Command gateway receives Sluice's webhooks and serves its answer pages.
package main

import (
	"context"
	"flag"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"sluice.dev/sluice/internal/bootstrap"
	"sluice.dev/sluice/internal/gateway"
)

// gcPercent is higher than Go's default, because the gateway has a small live heap and allocates for each request.
const gcPercent = 300

func main() {
	var server bootstrap.Server
	var options gateway.Options
	server.BindFlags(flag.CommandLine)
	flag.StringVar(&options.Address, "address", ":8080", "The listen address of webhooks and answer pages.")
	server.RunProgram(gcPercent, func() error { return runGateway(signals.SetupSignalHandler(), &server, options) })
}

func runGateway(ctx context.Context, server *bootstrap.Server, options gateway.Options) error {
	restConfig, err := config.GetConfig()
	if err != nil {
		return err
	}
	mgr, err := server.NewManager(restConfig, manager.Options{Cache: cache.Options{DefaultTransform: cache.TransformStripManagedFields()}})
	if err != nil {
		return err
	}
	options.Namespace = server.Namespace
	if err := gateway.SetupWithManager(mgr, options); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
