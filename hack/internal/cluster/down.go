package cluster

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"sluice.dev/sluice/hack/internal/proc"
	"sluice.dev/sluice/hack/internal/processnode"
)

// DeleteCluster kills every process of the cluster in dir, if there is one, and deletes its files except the logs.
func DeleteCluster(ctx context.Context, dir string) error {
	if _, err := os.Stat(filepath.Join(dir, stateFile)); err != nil {
		return nil //nolint:nilerr // Without a cluster there is nothing to do.
	}
	return runWithLock(dir, func(c *cluster) error {
		if err := proc.KillRecordedSessions(ctx, c.getDataPath("processes"), "*.json"); err != nil {
			return err
		}
		if err := processnode.KillContainers(ctx, c.getDataPath("pods")); err != nil {
			return err
		}
		if c.Node == KubeletNode {
			if err := c.Slot.ReleaseResources(ctx); err != nil {
				return err
			}
		}
		// Delete the state file last, so that a failed deletion can be retried.
		if err := errors.Join(os.RemoveAll(c.getDataPath()), os.RemoveAll(c.getPath("env")), os.RemoveAll(c.getKubeconfigPath(admin))); err != nil {
			return err
		}
		return os.RemoveAll(c.getPath(stateFile))
	})
}
