package cluster

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"sluice.dev/sluice/hack/internal/pki"
)

// The names of a cluster's processes.
const (
	etcd              = "etcd"
	apiServer         = "apiserver"
	controllerManager = "controller-manager"
	scheduler         = "scheduler"
	node              = "node"
	volumeProvisioner = "provisioner"
	watchdog          = "watchdog"
	manager           = "manager"
	gateway           = "gateway"
)

const (
	serviceRange        = "10.96.0.0/16"
	kubernetesServiceIP = "10.96.0.1"
	// At the default of 20 QPS, the Job controller would be the bottleneck of every benchmark.
	apiQPS = "500"
)

// enabledControllers are the controllers that Sluice, its installation and its tests need. The others would waste CPU.
var enabledControllers = []string{
	"job", "ttl-after-finished", "deployment", "replicaset", "disruption",
	"garbagecollector", "podgc", "namespace", "resourcequota",
	"serviceaccount", "root-ca-cert-publisher", "clusterrole-aggregation", "validatingadmissionpolicy-status-controller",
	"persistentvolume-binder", "pvc-protection", "pv-protection", "ephemeral-volume",
}

// component is a process that the cluster can run.
type component struct {
	name           string
	command        []string
	readinessProbe func(context.Context) error
}

var replicaNamePattern = regexp.MustCompile(`^(` + manager + `|` + gateway + `)(-\d+)?$`)

func (c *cluster) findComponent(name string) (component, error) {
	if match := replicaNamePattern.FindStringSubmatch(name); match != nil {
		if c.Node == KubeletNode {
			return component{}, fmt.Errorf("on a kubelet node the %s runs as pods: scale the Deployment sluice-%[1]s instead", match[1])
		}
		return c.newSluiceComponent(match[1], name), nil
	}
	for _, candidate := range c.listKubernetesComponents() {
		if candidate.name == name {
			return candidate, nil
		}
	}
	return component{}, newUnknownProcessError(name)
}

func newUnknownProcessError(name string) error {
	return fmt.Errorf("the cluster has no process %q: choose from %s, or an additional replica such as manager-2", name,
		strings.Join([]string{etcd, apiServer, controllerManager, scheduler, volumeProvisioner, node, manager, gateway}, ", "))
}

func (c *cluster) listKubernetesComponents() []component {
	return append([]component{c.newEtcdComponent(), c.newAPIServerComponent()}, c.listAPIClientComponents()...)
}

// listAPIClientComponents returns the components that depend only on the API server.
func (c *cluster) listAPIClientComponents() []component {
	return []component{
		c.newControllerManagerComponent(),
		c.newSchedulerComponent(),
		c.newBuiltinComponent(volumeProvisioner, c.newAPIProbe(func(ctx context.Context, client kubernetes.Interface) error {
			return client.StorageV1().RESTClient().Get().Resource("storageclasses").Name("local").Do(ctx).Error()
		})),
		c.newNodeComponent(),
	}
}

func (c *cluster) newNodeComponent() component {
	if c.Node == KubeletNode {
		return c.newKubeletComponent()
	}
	c.ensureAddress(node) // Allocated here, because the node process cannot save the state.
	return c.newBuiltinComponent(node, c.newAPIProbe(checkNodeReady))
}

func (c *cluster) newEtcdComponent() component {
	clients, peers := "http://"+c.ensureAddress(etcd), "http://"+c.ensureAddress(etcd+".peer")
	return component{name: etcd, command: c.wrapInNodeNetwork(
		c.Programs["etcd"],
		"--data-dir="+c.getDataPath("etcd"),
		"--listen-client-urls="+clients,
		"--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers,
		"--initial-advertise-peer-urls="+peers,
		"--initial-cluster=default="+peers,
		"--unsafe-no-fsync",
		"--log-level=error",
	)}
}

func (c *cluster) newAPIServerComponent() component {
	keys, bind := c.getPKIDir(), loopbackIP
	if c.Node == KubeletNode {
		bind = "0.0.0.0" // In the node's network namespace: the node IP and the kubernetes Service IP.
	}
	return component{name: apiServer, command: c.wrapInNodeNetwork(
		c.Programs["kube-apiserver"],
		"--etcd-servers=http://"+c.ensureAddress(etcd),
		"--bind-address="+bind,
		"--advertise-address="+loopbackIP,
		"--secure-port="+c.ensurePort(apiServer),
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range="+serviceRange,
		"--tls-cert-file="+keys.GetCertPath(apiServer),
		"--tls-private-key-file="+keys.GetKeyPath(apiServer),
		"--client-ca-file="+keys.GetCertPath(pki.CA),
		"--authorization-mode=RBAC",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		// Nothing would remove the taint: the node lifecycle controller is disabled, because it evicts pods when a
		// loaded machine misses a heartbeat.
		"--disable-admission-plugins=TaintNodesByCondition",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+keys.GetCertPath(tokenSigningKey),
		"--service-account-signing-key-file="+keys.GetKeyPath(tokenSigningKey),
		"--kubelet-preferred-address-types=InternalIP",
		"--kubelet-certificate-authority="+keys.GetCertPath(pki.CA),
		"--kubelet-client-certificate="+keys.GetCertPath(apiServer),
		"--kubelet-client-key="+keys.GetKeyPath(apiServer),
		"--shutdown-watch-termination-grace-period=1s",
	), readinessProbe: c.newAPIProbe(func(ctx context.Context, client kubernetes.Interface) error {
		return client.CoreV1().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})}
}

func (c *cluster) newControllerManagerComponent() component {
	return component{name: controllerManager, command: append(c.buildControllerCommand(controllerManager),
		"--controllers="+strings.Join(enabledControllers, ","),
		"--use-service-account-credentials",
		"--root-ca-file="+c.getPKIDir().GetCertPath(pki.CA),
	), readinessProbe: c.newAPIProbe(func(ctx context.Context, client kubernetes.Interface) error {
		// The API server admits no pod until the default ServiceAccount exists.
		_, err := client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})}
}

func (c *cluster) newSchedulerComponent() component {
	return component{name: scheduler, command: c.buildControllerCommand(scheduler)}
}

func (c *cluster) buildControllerCommand(name string) []string {
	return []string{
		c.Programs["kube-"+name],
		"--kubeconfig=" + c.getKubeconfigPath(name),
		"--kube-api-qps=" + apiQPS,
		"--kube-api-burst=" + apiQPS,
		"--leader-elect=false",
		"--secure-port=0",
	}
}

// newBuiltinComponent returns a component that this binary implements; see RunBuiltinComponent.
func (c *cluster) newBuiltinComponent(name string, ready func(context.Context) error, args ...string) component {
	return component{name: name, command: append([]string{c.executablePath, "--dir", c.dir, "serve", name}, args...), readinessProbe: ready}
}

func checkNodeReady(ctx context.Context, client kubernetes.Interface) error {
	node, err := client.CoreV1().Nodes().Get(ctx, nodeName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
			return nil
		}
	}
	return fmt.Errorf("node %s is not Ready", nodeName)
}

// newSluiceComponent returns the replica called name of program, which is the manager or the gateway.
func (c *cluster) newSluiceComponent(program, name string) component {
	health := c.ensureAddress(name + ".health")
	command := []string{
		c.getReleasePath("bin", "sluice-"+program),
		"--kubeconfig", c.getKubeconfigPath(program),
		"--namespace", namespace,
		"--health-address", health,
		"--metrics-address", c.ensureAddress(name + ".metrics"),
	}
	if program == manager {
		command = append(command, "--gateway-url", c.getGatewayURL())
	} else {
		command = append(command, "--address", c.ensureAddress(name))
	}
	return component{name: name, command: command, readinessProbe: newHTTPProbe("http://" + health + "/readyz")}
}

func (c *cluster) getGatewayURL() string { return "http://" + c.ensureAddress(gateway) }
