// Command manager is the Sluice operator.
package main

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers"
	"sluice.dev/sluice/internal/approval/link"
	"sluice.dev/sluice/internal/bootstrap"
)

// gcPercent is lower than Go's default, since the operator's memory is mostly a cache and it needs little CPU.
const gcPercent = 40

func main() {
	s := bindFlags()
	s.server.RunProgram(gcPercent, func() error { return runManager(signals.SetupSignalHandler(), s) })
}

func runManager(ctx context.Context, s *settings) error {
	restConfig, err := config.GetConfig()
	if err != nil {
		return err
	}
	// A standby may create the signing key too, so this client is not fenced.
	unfencedClient, err := client.New(restConfig, client.Options{})
	if err != nil {
		return err
	}
	key, err := link.EnsureKey(ctx, unfencedClient, s.server.Namespace)
	if err != nil {
		return err
	}
	s.controllers.Jobs.OutputSecret = key
	s.controllers.Jobs.Link = func(exe *api.Execution, pauseID string, expires time.Time) string {
		return link.BuildURL(key, s.gatewayURL, link.Claims{Namespace: exe.Namespace, Execution: exe.Name, UID: exe.UID, PauseID: pauseID, Expires: expires})
	}

	options := manager.Options{
		Cache: controllers.NewCacheOptions(),
		Client: client.Options{Cache: &client.CacheOptions{
			DisableFor: []client.Object{&api.Record{}, &corev1.Secret{}, &corev1.ConfigMap{}, &corev1.PersistentVolumeClaim{}},
		}},
	}
	fencedConfig, err := s.server.ConfigureLeaderElection(restConfig, &options, s.leaseDuration)
	if err != nil {
		return err
	}
	mgr, err := s.server.NewManager(fencedConfig, options)
	if err != nil {
		return err
	}
	if err := errors.Join(controllers.Setup(ctx, mgr, s.controllers), bootstrap.AddCacheSyncCheck(mgr)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
