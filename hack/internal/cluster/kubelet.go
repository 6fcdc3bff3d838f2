package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"

	"sluice.dev/sluice/hack/internal/kubeletnode"
	"sluice.dev/sluice/hack/internal/pki"
	"sluice.dev/sluice/hack/internal/proc"
	"sluice.dev/sluice/hack/internal/stubimages"
)

// Names of the processes that exist only with a kubelet node.
const (
	nodeInit     = "namespaces"
	containerd   = "containerd"
	gatewayProxy = "gateway-proxy"
)

// ImportImages loads a tarball of images into the node.
func ImportImages(ctx context.Context, dir, tarball string) error {
	return updateCluster(dir, func(c *cluster) error {
		if c.Node != KubeletNode {
			return errors.New("the process node ignores images: only a cluster with NODE=kubelet imports them")
		}
		return c.importImages(ctx, tarball)
	})
}

func (c *cluster) allocateSlot() error {
	slot, err := kubeletnode.AllocateSlot()
	if err != nil {
		return err
	}
	c.Slot, c.Host, c.SharedDir = slot, slot.GetHostIP().String(), slot.GetSharedDir()
	c.Addresses[apiServer] = net.JoinHostPort(slot.GetNodeIP().String(), "443")
	c.Addresses[gateway] = net.JoinHostPort(c.Host, c.ensurePort(gateway))
	return nil
}

func (c *cluster) buildNodeConfig() kubeletnode.Config {
	return kubeletnode.Config{
		Slot:         c.Slot,
		Dir:          c.getDataPath("node"),
		ServiceIP:    kubernetesServiceIP,
		SandboxImage: stubimages.SandboxImage,
		CA:           c.getPKIDir().GetCertPath(pki.CA),
		Cert:         c.getPKIDir().GetCertPath(node),
		Key:          c.getPKIDir().GetKeyPath(node),
	}
}

func (c *cluster) getNodeNamespaces() kubeletnode.Namespaces {
	process, _ := proc.LoadProcess(c.getProcessFilePath(nodeInit)) // If it is missing, nsenter reports the error.
	return kubeletnode.Namespaces(process.PID)
}

// wrapInNodeNetwork wraps command to run in a kubelet node's network namespace, where pods reach it through the
// kubernetes Service. On a process node it returns command unchanged.
func (c *cluster) wrapInNodeNetwork(command ...string) []string {
	if c.Node != KubeletNode {
		return command
	}
	return c.getNodeNamespaces().WrapInNetwork(command...)
}

// prepareKubelet creates the node's Linux namespaces, starts containerd and imports the stub images.
func (c *cluster) prepareKubelet(ctx context.Context) error {
	images, err := stubimages.EnsureTarball(ctx)
	if err != nil {
		return err
	}
	config := c.buildNodeConfig()
	if err := errors.Join(c.ensureBinaries(ctx, "kubelet"), config.WriteFiles(ctx)); err != nil {
		return err
	}
	if err := c.startComponents(ctx, component{name: nodeInit, command: config.BuildInitCommand(), readinessProbe: func(ctx context.Context) error {
		return c.getNodeNamespaces().ConnectHost(ctx, c.Slot)
	}}); err != nil {
		return err
	}
	if err := c.startComponents(ctx, component{name: containerd, command: c.getNodeNamespaces().WrapInAllNamespaces(config.BuildContainerdCommand()...), readinessProbe: func(ctx context.Context) error {
		_, err := c.getNodeNamespaces().RunCtr(ctx, "--timeout", "1s", "--connect-timeout", "200ms", "version")
		return err
	}}); err != nil {
		return err
	}
	return c.installIfChanged(filepath.Base(images), func() error { return c.importImages(ctx, images) })
}

func (c *cluster) newKubeletComponent() component {
	command := append([]string{c.Programs["kubelet"], "--kubeconfig=" + c.getKubeconfigPath(node), "--hostname-override=" + nodeName},
		c.buildNodeConfig().BuildKubeletFlags()...)
	return component{name: node, command: c.getNodeNamespaces().WrapInAllNamespaces(command...), readinessProbe: c.newAPIProbe(checkNodeReady)}
}

func (c *cluster) importImages(ctx context.Context, tarball string) error {
	tarball, err := filepath.Abs(tarball)
	if err == nil {
		_, err = c.getNodeNamespaces().RunCtr(ctx, "images", "import", tarball)
	}
	return err
}

// installPods installs dist/install.yaml as a user would, and sets the manager's --gateway-url to the host's proxy.
func (c *cluster) installPods(ctx context.Context) error {
	image, manifests := c.getCheckoutPath("dist", "sluice-image.tar"), c.getCheckoutPath("dist", "install.yaml")
	return c.installIfChanged("dist/install.yaml", func() error {
		if err := c.importImages(ctx, image); err != nil {
			return err
		}
		if err := c.applyManifests(ctx, "--filename", manifests); err != nil {
			return err
		}
		_, err := c.runKubectl(ctx, "patch", "--namespace", namespace, "deployment/sluice-"+manager, "--type", "json", "--patch",
			fmt.Sprintf(`[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--gateway-url=%s"}]`, c.getGatewayURL()))
		if err == nil { // A rebuilt image may have the same tag.
			_, err = c.runKubectl(ctx, "rollout", "restart", "--namespace", namespace, "deployment")
		}
		return err
	}, image, manifests)
}

func (c *cluster) waitForRollout(ctx context.Context) error {
	_, err := c.runKubectl(ctx, "rollout", "status", "--namespace", namespace, "--timeout", readyTimeout.String(), "deployment")
	if err != nil {
		pods, _ := c.runKubectl(ctx, "describe", "--namespace", namespace, "pods") // Best effort: this only adds context to another error.
		return fmt.Errorf("%w\n%s", err, pods)
	}
	return nil
}
