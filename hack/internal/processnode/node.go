// Package processnode is a Kubernetes node that runs each container's command as a local process, with kubelet
// semantics. It ignores images and provides no isolation.
//
// virtual-kubelet maintains the Node object and serves the kubelet API. Its pod controller is not used: it identifies
// pods by name instead of UID, and updates whole pods from stale copies, which reverts changes to finalizers and
// conditions.
package processnode

import (
	"context"
	"crypto/tls"
	"net/netip"
	"runtime"
	"sync"

	vk "github.com/virtual-kubelet/virtual-kubelet/node"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"

	"sluice.dev/sluice/hack/internal/proc"
)

// Config describes a node.
type Config struct {
	Name   string
	Client kubernetes.Interface
	// APIServer is the URL at which containers reach the API server.
	APIServer string
	// Dir holds a private directory for each pod.
	Dir string
	// SharedDir is a host directory whose path is not translated in any pod, even under a mount path.
	SharedDir string
	// Path is the PATH of containers that set none.
	Path string
	// Address and TLS configure the kubelet API server.
	Address netip.AddrPort
	TLS     *tls.Config
}

type node struct {
	Config
	events record.EventRecorder

	mu      sync.Mutex
	workers map[types.UID]*podWorker
}

// RunNode runs the node until ctx is cancelled, and then kills all containers.
func RunNode(ctx context.Context, config Config) error {
	if err := KillContainers(ctx, config.Dir); err != nil {
		return err
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: config.Client.CoreV1().Events("")})
	n := &node{
		Config:  config,
		events:  broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "kubelet", Host: config.Name}),
		workers: map[types.UID]*podWorker{},
	}
	controller, err := vk.NewNodeController(vk.NaiveNodeProvider{}, n.buildNodeObject(), n.Client.CoreV1().Nodes(),
		vk.WithNodeEnableLeaseV1(n.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease), vk.DefaultLeaseDuration))
	if err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return controller.Run(groupCtx) })
	group.Go(func() error { return n.serveLogs(groupCtx) })
	group.Go(func() error { return n.watchPods(groupCtx) })
	group.Go(func() error {
		<-groupCtx.Done()
		return KillContainers(context.WithoutCancel(ctx), n.Dir)
	})
	return group.Wait()
}

// KillContainers kills every running container that is recorded in dir, the node's Config.Dir.
func KillContainers(ctx context.Context, dir string) error {
	return proc.KillRecordedSessions(ctx, dir, "*/containers/*/"+processFileName)
}

func (n *node) buildNodeObject() *corev1.Node {
	// Resources are not actually reserved, so report a capacity high enough that resource requests never block
	// scheduling.
	capacity := corev1.ResourceList{
		corev1.ResourcePods:             resource.MustParse("1000"),
		corev1.ResourceCPU:              resource.MustParse("256"),
		corev1.ResourceMemory:           resource.MustParse("1Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
	}
	return &corev1.Node{
		Name: n.Name, Labels: map[string]string{
			corev1.LabelHostname:   n.Name,
			corev1.LabelOSStable:   "linux", // Regardless of the host OS, because pods select this label.
			corev1.LabelArchStable: runtime.GOARCH,
		},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			Addresses:   []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: n.Address.Addr().String()}},
			Conditions: []corev1.NodeCondition{
				{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastTransitionTime: metav1.Now()},
			},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(n.Address.Port())}},
		},
	}
}

func (n *node) watchPods(ctx context.Context) error {
	informer := coreinformers.NewTypedFilteredPodInformer(n.Client, metav1.NamespaceAll, 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector = "spec.nodeName=" + n.Name
	})
	_, err := informer.AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[*corev1.Pod]{
		AddFunc: func(pod *corev1.Pod) { n.handlePodUpdate(ctx, pod) },
		UpdateFunc: func(old, pod *corev1.Pod) {
			if old.UID != pod.UID {
				n.handlePodDeletion(old)
			}
			n.handlePodUpdate(ctx, pod)
		},
		DeleteFunc: func(deleted cache.DeletedObject[*corev1.Pod]) {
			if deleted.OptionalObj != nil {
				n.handlePodDeletion(deleted.OptionalObj)
			}
		},
	})
	if err == nil {
		informer.RunWithContext(ctx)
	}
	return err
}

func (n *node) handlePodUpdate(ctx context.Context, pod *corev1.Pod) {
	n.mu.Lock()
	defer n.mu.Unlock()
	w, exists := n.workers[pod.UID]
	if !exists {
		w = newPodWorker(n, pod)
		n.workers[pod.UID] = w
		go w.runSyncLoop(ctx)
	}
	w.latestPod.Store(pod)
	w.requestSync()
}

func (n *node) handlePodDeletion(pod *corev1.Pod) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if w, exists := n.workers[pod.UID]; exists {
		delete(n.workers, pod.UID)
		w.removed.Store(true)
		w.requestSync()
	}
}
