// Package serviceproxy forwards connections from the host to a Service's ready pods, in a cluster with no kube-proxy.
package serviceproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Proxy is a TCP proxy for the first port of a Service.
type Proxy struct {
	Client             corev1client.CoreV1Interface
	Namespace, Service string
}

// ListenAndServe forwards the connections to address until ctx is cancelled.
func (p Proxy) ListenAndServe(ctx context.Context, address string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		}
		if err != nil {
			return err
		}
		go func() {
			if err := p.forwardConnection(ctx, client); err != nil {
				log.Print(err)
			}
		}()
	}
}

func (p Proxy) forwardConnection(ctx context.Context, client net.Conn) error {
	defer client.Close()
	address, err := p.selectEndpoint(ctx)
	if err != nil {
		return err
	}
	pod, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(pod, client) // Closing pod also ends the copy in the other direction, which reports errors.
		_ = pod.Close()
	}()
	if _, err := io.Copy(client, pod); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

func (p Proxy) selectEndpoint(ctx context.Context) (string, error) {
	service, err := p.Client.Services(p.Namespace).Get(ctx, p.Service, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	pods, err := p.Client.Pods(p.Namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.FormatLabels(service.Spec.Selector)})
	if err != nil {
		return "", err
	}
	candidates := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !isPodReady(pod) })
	if len(candidates) == 0 {
		return "", fmt.Errorf("no pod of %s is ready", p.Service)
	}
	pod := candidates[rand.IntN(len(candidates))]
	return net.JoinHostPort(pod.Status.PodIP, resolveTargetPort(pod, service.Spec.Ports[0].TargetPort)), nil
}

func isPodReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

func resolveTargetPort(pod corev1.Pod, target intstr.IntOrString) string {
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.Name == target.String() {
				return strconv.Itoa(int(port.ContainerPort))
			}
		}
	}
	return target.String()
}
