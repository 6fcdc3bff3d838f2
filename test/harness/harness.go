// Package harness provides a Ginkgo suite with a real cluster on which Sluice is installed.
//
//	var cluster = harness.SetupSuite(harness.Options{})
//
//	var _ = It("runs a workflow", func() {
//		namespace := cluster.CreateNamespace()
//		cluster.ApplyManifests(namespace, manifests)
//	})
//
// A suite starts a cluster of its own, unless the environment names one. It never uses the current kubectl context.
//
//	SLUICE_TEST_NODE        the node of the suite's own cluster: process (the default) or kubelet
//	SLUICE_TEST_CLUSTER     the directory of a local cluster that is up, relative to the checkout
//	SLUICE_TEST_KUBECONFIG  the kubeconfig of any cluster on which Sluice is installed. For the specs that need them,
//	                        SLUICE_TEST_GATEWAY is the gateway's URL and SLUICE_TEST_HOST is this machine as pods see it
//
// A function without an error result fails the spec on error.
package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// NodeKind identifies the node implementation that runs the cluster's pods.
type NodeKind string

// The kinds of node. On any but ProcessNode, containers are real and Sluice runs as pods.
const (
	ProcessNode  NodeKind = "process"
	KubeletNode  NodeKind = "kubelet"
	ExternalNode NodeKind = "external"
)

const (
	// SystemNamespace is where Sluice is installed.
	SystemNamespace = "sluice-system"
	// DefaultTimeout is the default timeout of Eventually. It can be long because only a failing spec reaches it.
	DefaultTimeout = 2 * time.Minute

	pollInterval = 100 * time.Millisecond
)

// Options describe the cluster that a suite needs.
type Options struct {
	// SkipInstall skips the installation of Sluice on the cluster that the suite starts.
	SkipInstall bool
	// ReleaseDir is the directory of a built release to install instead of the working tree. If it is set, the suite starts its own
	// cluster with a process node and ignores the SLUICE_TEST_* cluster variables.
	ReleaseDir string
}

// Cluster is the cluster of a suite. Its fields are set before the first spec runs.
type Cluster struct {
	// Client, Clientset, Config and the file Kubeconfig act as an administrator, with no cache and no rate limit.
	Client     client.WithWatch
	Clientset  kubernetes.Interface
	Config     *rest.Config
	Kubeconfig string
	Node       NodeKind
	// Dir is the directory of a local cluster, and empty for an external one.
	Dir string

	kubectl  string
	ownedDir string // Set in the process that started the cluster.
}

// SetupSuite registers the suite's SynchronizedBeforeSuite. Call it once, at the top level.
func SetupSuite(options Options) *Cluster {
	c := &Cluster{}
	gomega.SetDefaultEventuallyTimeout(DefaultTimeout)
	gomega.SetDefaultEventuallyPollingInterval(pollInterval)
	gomega.SetDefaultConsistentlyPollingInterval(pollInterval)
	ginkgo.SynchronizedBeforeSuite(
		func() []byte { return []byte(c.provisionCluster(options)) },
		func(dir []byte) { c.connectClients(string(dir)) })
	ginkgo.ReportAfterSuite("cluster logs", func(report ginkgo.Report) {
		if report.SuiteSucceeded {
			gomega.Expect(os.RemoveAll(c.ownedDir)).To(gomega.Succeed())
		} else if c.ownedDir != "" {
			fmt.Fprintln(os.Stderr, "The cluster's logs are in", filepath.Join(c.ownedDir, "logs"))
		}
	})
	return c
}

// ResolvePath returns the absolute form of a path that is relative to the checkout, such as "bin/kubectl-sluice".
func ResolvePath(names ...string) string {
	path := filepath.Join(names...)
	if filepath.IsAbs(path) {
		return path
	}
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", path)
}

// provisionCluster returns the directory of the local cluster to use, or "" for an external cluster.
func (c *Cluster) provisionCluster(options Options) string {
	if options.ReleaseDir != "" {
		return c.startCluster(ProcessNode, "--release "+strconv.Quote(options.ReleaseDir))
	}
	if os.Getenv("SLUICE_TEST_KUBECONFIG") != "" {
		return ""
	}
	if dir := os.Getenv("SLUICE_TEST_CLUSTER"); dir != "" {
		return ResolvePath(dir)
	}
	node := cmp.Or(NodeKind(os.Getenv("SLUICE_TEST_NODE")), ProcessNode)
	if options.SkipInstall {
		return c.startCluster(node, "--bare")
	}
	return c.startCluster(node, "")
}

// startCluster starts the suite's own cluster, with flags for `cluster up`, and returns its directory.
func (c *Cluster) startCluster(node NodeKind, flags string) string {
	dir := requireValue(os.MkdirTemp("", "sluice-test-"))
	c.ownedDir = dir
	ginkgo.DeferCleanup(func() { runClusterCommand(dir, "down") })
	flags += " --owner " + strconv.Itoa(os.Getpid())
	up := newCommand("make", "--silent", "-C", ResolvePath(), "up", "DIR="+dir, "NODE="+string(node), "UP_FLAGS="+flags)
	up.Stdout, up.Stderr = os.Stderr, os.Stderr // The first start may build Kubernetes, and prints a time estimate.
	gomega.Expect(up.Run()).To(gomega.Succeed(), "make up failed; its logs are in %s", dir)
	return dir
}

// UpgradeToWorkingTree replaces the CRDs, RBAC, policies and programs of the installed release with those of the working tree.
func (c *Cluster) UpgradeToWorkingTree() {
	ginkgo.GinkgoHelper()
	runClusterCommand(c.Dir, "up")
}

// localState is the content of cluster.json, which bin/cluster writes.
type localState struct {
	Node      NodeKind          `json:"node"`
	Host      string            `json:"host"`
	SharedDir string            `json:"sharedDir"`
	Addresses map[string]string `json:"addresses"`
	Programs  map[string]string `json:"programs"`
}

func (c *Cluster) readState() localState {
	ginkgo.GinkgoHelper()
	saved, err := os.ReadFile(filepath.Join(c.Dir, "cluster.json"))
	gomega.Expect(err).NotTo(gomega.HaveOccurred(), "no cluster is up in %s", c.Dir)
	var state localState
	gomega.Expect(json.Unmarshal(saved, &state)).To(gomega.Succeed())
	return state
}

func requireValue[T any](value T, err error) T {
	ginkgo.GinkgoHelper()
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return value
}
