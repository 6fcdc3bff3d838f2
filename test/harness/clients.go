package harness

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	"github.com/onsi/ginkgo/v2"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"sluice.dev/sluice/api/v1alpha1"
)

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(v1alpha1.AddToScheme(scheme))
	return scheme
}

func (c *Cluster) connectClients(dir string) {
	log.SetLogger(logr.Discard())
	c.Dir = dir
	if dir == "" {
		c.Node, c.Kubeconfig, c.kubectl = ExternalNode, ResolvePath(os.Getenv("SLUICE_TEST_KUBECONFIG")), "kubectl"
	} else {
		state := c.readState()
		c.Node, c.Kubeconfig, c.kubectl = state.Node, filepath.Join(dir, "kubeconfig"), state.Programs["kubectl"]
	}
	c.Config = requireValue(clientcmd.BuildConfigFromFlags("", c.Kubeconfig))
	c.Config.QPS = -1
	c.Clientset = requireValue(kubernetes.NewForConfig(c.Config))
	c.Client = requireValue(client.NewWithWatch(c.Config, client.Options{Scheme: newScheme()}))
}

// newImpersonatingConfig returns a configuration that impersonates user. A service account is "system:serviceaccount:NAMESPACE:NAME".
func (c *Cluster) newImpersonatingConfig(user string, groups ...string) *rest.Config {
	config := rest.CopyConfig(c.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	return config
}

// NewClientAs returns a client that impersonates user and groups.
func (c *Cluster) NewClientAs(user string, groups ...string) client.WithWatch {
	ginkgo.GinkgoHelper()
	return requireValue(client.NewWithWatch(c.newImpersonatingConfig(user, groups...), client.Options{Scheme: c.Client.Scheme(), Mapper: c.Client.RESTMapper()}))
}

// NewCommand returns a command with KUBECONFIG set to this cluster, and with kubectl and bin/ on PATH.
func (c *Cluster) NewCommand(name string, args ...string) *exec.Cmd {
	path := ResolvePath("bin") + ":" + os.Getenv("PATH")
	if filepath.IsAbs(c.kubectl) {
		path = filepath.Dir(c.kubectl) + ":" + path
	}
	cmd := newCommand(name, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "PATH="+path, "KUBERC=off")
	if c.Dir != "" {
		cmd.Env = append(cmd.Env, "KUBECACHEDIR="+filepath.Join(c.Dir, "cluster-data", "kubectl"))
	}
	return cmd
}

// RunKubectl runs kubectl, with the plugin on PATH, and returns its stdout. The error includes its stderr.
func (c *Cluster) RunKubectl(stdin string, args ...string) (string, error) {
	cmd := c.NewCommand(c.kubectl, args...)
	cmd.Stdin = strings.NewReader(stdin)
	return captureOutput(cmd)
}

// ApplyManifests applies manifests in a namespace.
func (c *Cluster) ApplyManifests(namespace, manifests string) {
	ginkgo.GinkgoHelper()
	requireValue(c.RunKubectl(manifests, "apply", "--namespace", namespace, "--filename", "-"))
}

func newCommand(name string, args ...string) *exec.Cmd {
	return exec.CommandContext(context.Background(), name, args...)
}

func captureOutput(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, &stderr)
	}
	return string(stdout), err
}

// runClusterCommand runs bin/cluster on the local cluster in dir.
func runClusterCommand(dir string, args ...string) {
	ginkgo.GinkgoHelper()
	requireValue(captureOutput(newCommand(ResolvePath("bin/cluster"), append([]string{"--dir", dir}, args...)...)))
}
