// Package cluster creates, updates and deletes a local cluster. All of a cluster's state is in its directory.
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gofrs/flock"

	"sluice.dev/sluice/hack/internal/kubeletnode"
	"sluice.dev/sluice/hack/internal/pki"
	"sluice.dev/sluice/hack/internal/proc"
	"sluice.dev/sluice/hack/internal/programs"
)

// NodeKind selects the node implementation that runs a cluster's pods.
type NodeKind string

// The kinds of node.
const (
	ProcessNode NodeKind = "process"
	KubeletNode NodeKind = "kubelet"
)

const (
	loopbackIP = "127.0.0.1"
	nodeName   = "local"
	namespace  = "sluice-system"
	stateFile  = "cluster.json"

	// Below the ephemeral port range, so that no outgoing connection takes the port of a stopped process.
	firstPort = 15000
	portCount = 15000
)

// clusterState is stored in cluster.json, which the test harness also reads.
type clusterState struct {
	Node       NodeKind        `json:"node"`
	Kubernetes programs.Source `json:"kubernetes"`
	// Host is the IP address at which pods reach this machine.
	Host string `json:"host"`
	// GetSharedDir has the same path on the host and in every container.
	SharedDir string           `json:"sharedDir"`
	Slot      kubeletnode.Slot `json:"slot,omitempty"`
	// Addresses maps a name, such as "gateway" or "manager-2.metrics", to its listen address.
	Addresses map[string]string `json:"addresses"`
	Programs  map[string]string `json:"programs"`
	// Release is the absolute path of Options.Release, or empty.
	Release string `json:"release,omitempty"`
	// InstalledChecksums maps each installed item to the checksum of its source files, to skip unchanged ones.
	InstalledChecksums map[string]string `json:"installed"`
}

type cluster struct {
	clusterState
	dir            string
	executablePath string // Path of this binary, in the checkout's bin directory.
}

// loadCluster reads the state of the cluster in dir. If there is no cluster, Node is empty.
func loadCluster(dir string) (*cluster, error) {
	dir, dirErr := filepath.Abs(dir)
	self, selfErr := os.Executable()
	if err := errors.Join(dirErr, selfErr); err != nil {
		return nil, err
	}
	c := &cluster{dir: dir, executablePath: self,
		Addresses: map[string]string{}, Programs: map[string]string{}, InstalledChecksums: map[string]string{}}
	c.Host, c.SharedDir = loopbackIP, c.getDataPath("shared")
	saved, err := os.ReadFile(c.getPath(stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(saved, &c.clusterState); err != nil {
		return nil, fmt.Errorf("read %s: %w", c.getPath(stateFile), err)
	}
	return c, nil
}

// updateCluster calls update on the existing cluster in dir while it holds the directory's lock.
func updateCluster(dir string, update func(*cluster) error) error {
	if _, err := os.Stat(filepath.Join(dir, stateFile)); err != nil {
		return fmt.Errorf("there is no cluster in %s: start one with make up", dir)
	}
	return runWithLock(dir, update)
}

func runWithLock(dir string, update func(*cluster) error) error {
	lock := flock.New(filepath.Join(dir, ".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	c, err := loadCluster(dir)
	if err != nil {
		return err
	}
	return update(c)
}

// saveState replaces cluster.json atomically, because readers do not take the lock.
func (c *cluster) saveState() error {
	saved, err := json.MarshalIndent(c.clusterState, "", "  ")
	if err != nil {
		return err
	}
	temporaryFile := c.getDataPath(stateFile)
	if err := os.WriteFile(temporaryFile, saved, 0o600); err != nil {
		return err
	}
	return os.Rename(temporaryFile, c.getPath(stateFile))
}

func (c *cluster) getPath(names ...string) string {
	return filepath.Join(c.dir, filepath.Join(names...))
}

// getDataPath returns a path in cluster-data, the directory of the cluster's internal files.
func (c *cluster) getDataPath(names ...string) string {
	return c.getPath("cluster-data", filepath.Join(names...))
}

func (c *cluster) getPKIDir() pki.Dir { return pki.Dir(c.getDataPath("pki")) }

func (c *cluster) getCheckoutPath(names ...string) string {
	return filepath.Join(filepath.Dir(c.executablePath), "..", filepath.Join(names...))
}

// ensureAddress returns the listen address called name, and allocates a free port on first use.
func (c *cluster) ensureAddress(name string) string {
	for c.Addresses[name] == "" {
		port := strconv.Itoa(firstPort + rand.IntN(portCount))
		candidate := net.JoinHostPort(loopbackIP, port)
		if !slices.Contains(slices.Collect(maps.Values(c.Addresses)), candidate) && !isListening(context.Background(), candidate) {
			c.Addresses[name] = candidate
		}
	}
	return c.Addresses[name]
}

func (c *cluster) ensurePort(name string) string {
	_, port, _ := net.SplitHostPort(c.ensureAddress(name))
	return port
}

func isListening(ctx context.Context, address string) bool {
	connection, err := (&net.Dialer{Timeout: probeTimeout}).DialContext(ctx, "tcp", address)
	return err == nil && connection.Close() == nil
}

// ensureBinaries downloads or builds the binaries in names that are not cached.
func (c *cluster) ensureBinaries(ctx context.Context, names ...string) error {
	for _, name := range names {
		if _, err := os.Stat(c.Programs[name]); err == nil {
			continue
		}
		path, err := programs.EnsureBinary(ctx, c.Kubernetes, c.getCheckoutPath("hack", "kubernetes"), name)
		if err != nil {
			return err
		}
		c.Programs[name] = path
	}
	return nil
}

func (c *cluster) runKubectl(ctx context.Context, args ...string) (string, error) {
	args = append([]string{"--kubeconfig", c.getKubeconfigPath(admin), "--cache-dir", c.getDataPath("kubectl")}, args...)
	return proc.CaptureOutput(exec.CommandContext(ctx, c.Programs["kubectl"], args...))
}
