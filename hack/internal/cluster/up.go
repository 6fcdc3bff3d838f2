package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"sluice.dev/sluice/hack/internal/programs"
	"sluice.dev/sluice/hack/internal/provisioner"
)

// Options configure the cluster that EnsureCluster starts.
type Options struct {
	// Node defaults to the node kind of the existing cluster, or to ProcessNode for a new cluster.
	Node NodeKind
	// SkipSluice starts Kubernetes without installing Sluice.
	SkipSluice bool
	// Release is a directory with the config/ and bin/ to install on a process node. Empty means the checkout.
	Release string
	// OwnerPID, unless zero, is the PID of a process whose exit deletes the cluster.
	OwnerPID int
}

// EnsureCluster creates the cluster in dir if there is none, starts stopped components and restarts changed ones.
func EnsureCluster(ctx context.Context, dir string, options Options) error {
	if options.Node != "" && options.Node != ProcessNode && options.Node != KubeletNode {
		return fmt.Errorf("unknown node kind %q: choose %s or %s", options.Node, ProcessNode, KubeletNode)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return runWithLock(dir, func(c *cluster) error {
		if c.Node == "" {
			if err := c.initializeState(cmp.Or(options.Node, ProcessNode)); err != nil {
				return err
			}
		}
		if options.Node != "" && options.Node != c.Node {
			return fmt.Errorf("the cluster in %s has a %s node: run make down first, or choose another DIR", dir, c.Node)
		}
		if err := c.startCluster(ctx, options); err != nil {
			return err
		}
		log.Printf("The cluster is up. To use it: . %s", filepath.Join(dir, "env"))
		return nil
	})
}

func (c *cluster) initializeState(kind NodeKind) error {
	source, err := programs.ChooseSource()
	if err != nil {
		return err
	}
	c.Node, c.Kubernetes = kind, source
	if kind == KubeletNode {
		if err := c.allocateSlot(); err != nil {
			return err
		}
	}
	return errors.Join(
		os.MkdirAll(c.getPath("logs"), 0o700),
		os.MkdirAll(c.getDataPath("processes"), 0o700),
		provisioner.MakeWorldWritableDir(c.SharedDir),
		c.createCredentials(),
		c.saveState(),
	)
}

func (c *cluster) startCluster(ctx context.Context, options Options) error {
	if err := c.selectRelease(options.Release); err != nil {
		return err
	}
	if options.OwnerPID != 0 {
		if err := c.startComponents(ctx, c.newBuiltinComponent(watchdog, nil, strconv.Itoa(options.OwnerPID))); err != nil {
			return err
		}
	}
	if err := c.ensureBinaries(ctx, "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"); err != nil {
		return err
	}
	if err := c.writeEnv(); err != nil {
		return err
	}
	if c.Node == KubeletNode {
		if err := c.prepareKubelet(ctx); err != nil {
			return err
		}
	}
	if err := c.startComponents(ctx, c.newEtcdComponent(), c.newAPIServerComponent()); err != nil {
		return err
	}
	// Install the CRDs before the controller manager starts: its garbage collector discovers new kinds only every 30s.
	switch {
	case options.SkipSluice:
		return c.startComponents(ctx, c.listAPIClientComponents()...)
	case c.Node == KubeletNode:
		return c.startWithSluicePods(ctx)
	default:
		return c.startWithSluiceProcesses(ctx)
	}
}

func (c *cluster) startWithSluicePods(ctx context.Context) error {
	if err := c.installPods(ctx); err != nil {
		return err
	}
	if err := c.startComponents(ctx, append(c.listAPIClientComponents(), c.newBuiltinComponent(gatewayProxy, nil))...); err != nil {
		return err
	}
	return c.waitForRollout(ctx)
}

func (c *cluster) startWithSluiceProcesses(ctx context.Context) error {
	replicas, err := c.installProcesses(ctx)
	if err != nil {
		return err
	}
	return c.startComponents(ctx, append(c.listAPIClientComponents(), replicas...)...)
}

func (c *cluster) writeEnv() error {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	script := fmt.Sprintf("export KUBECONFIG=%s\nexport SLUICE_GATEWAY=%s\nexport PATH=%s:\"$PATH\"\n",
		quote(c.getKubeconfigPath(admin)), quote(c.getGatewayURL()), quote(c.getPATHPrefix()))
	return os.WriteFile(c.getPath("env"), []byte(script), 0o600)
}

// getPATHPrefix returns the directories of Sluice's binaries and kubectl, to prepend to PATH.
func (c *cluster) getPATHPrefix() string {
	return c.getDataPath(binLink) + ":" + filepath.Dir(c.Programs["kubectl"])
}
