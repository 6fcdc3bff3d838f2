package cluster

import (
	"context"
	"errors"
	"log"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"sluice.dev/sluice/hack/internal/proc"
	"sluice.dev/sluice/hack/internal/processnode"
	"sluice.dev/sluice/hack/internal/provisioner"
	"sluice.dev/sluice/hack/internal/serviceproxy"
)

// RunBuiltinComponent runs the component called name, which this binary implements, until ctx is cancelled.
func RunBuiltinComponent(ctx context.Context, dir, name string, args []string) error {
	log.SetFlags(log.LstdFlags | log.Lmicroseconds)
	c, err := loadCluster(dir)
	if err != nil {
		return err
	}
	client, err := c.newClient(admin)
	if err != nil {
		return err
	}
	switch name {
	case node:
		return c.serveProcessNode(ctx)
	case gatewayProxy:
		return serviceproxy.Proxy{Client: client.CoreV1(), Namespace: namespace, Service: "sluice-" + gateway}.ListenAndServe(ctx, c.ensureAddress(gateway))
	case volumeProvisioner:
		return provisioner.ServeClaims(ctx, client, c.getDataPath("volumes"))
	case watchdog:
		return c.deleteAfterOwnerExits(ctx, strings.Join(args, ""))
	default:
		return newUnknownProcessError(name)
	}
}

func (c *cluster) serveProcessNode(ctx context.Context) error {
	client, clientErr := c.newClient(node)
	tls, tlsErr := c.loadNodeTLSConfig()
	address, addressErr := netip.ParseAddrPort(c.ensureAddress(node))
	if err := errors.Join(clientErr, tlsErr, addressErr); err != nil {
		return err
	}
	return processnode.RunNode(ctx, processnode.Config{
		Name:      nodeName,
		Client:    client,
		APIServer: "https://" + c.ensureAddress(apiServer),
		Dir:       c.getDataPath("pods"),
		SharedDir: c.SharedDir,
		Path:      c.getPATHPrefix() + ":" + os.Getenv("PATH"),
		Address:   address,
		TLS:       tls,
	})
}

// deleteAfterOwnerExits deletes the cluster when the process ownerPID exits, so that a killed test run leaks no
// cluster.
func (c *cluster) deleteAfterOwnerExits(ctx context.Context, ownerPID string) error {
	pid, err := strconv.Atoi(ownerPID)
	if err != nil {
		return err
	}
	owner, _ := proc.FindProcess(pid) // A lookup error means that the owner is not running.
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(context.Context) (bool, error) { return !owner.IsRunning(), nil })
	if err != nil {
		return err
	}
	return DeleteCluster(ctx, c.dir)
}
