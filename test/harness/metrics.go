package harness

import (
	"context"
	"net"
	"strconv"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WaitForMetrics returns the program's metrics in Prometheus text format, concatenated over its pods, and retries on error. On an
// external cluster it skips the spec.
func (p Program) WaitForMetrics() string {
	ginkgo.GinkgoHelper()
	p.cluster.requireLocalCluster("a route to pods")
	token := p.cluster.createScraperToken()
	var text string
	gomega.Eventually(func() (err error) {
		text, err = p.ScrapeMetrics(token)
		return err
	}).Should(gomega.Succeed())
	return text
}

// ScrapeMetrics reads the metrics once, with token as the bearer token. An empty token sends no credentials.
func (p Program) ScrapeMetrics(token string) (string, error) {
	ginkgo.GinkgoHelper()
	var text strings.Builder
	for _, address := range p.listMetricsAddresses() {
		// Each replica generates a self-signed certificate at startup, so there is no CA to verify against.
		config := &rest.Config{Host: "https://" + address, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
		body, err := requireValue(kubernetes.NewForConfig(config)).RESTClient().Get().AbsPath("/metrics").DoRaw(context.Background())
		if err != nil {
			return "", err
		}
		text.Write(body)
	}
	return text.String(), nil
}

func (p Program) listMetricsAddresses() []string {
	ginkgo.GinkgoHelper()
	p.cluster.requireLocalCluster("a route to pods")
	if !p.runsAsPods {
		return []string{p.cluster.readState().Addresses[p.name+".metrics"]}
	}
	var addresses []string
	for _, pod := range p.getDeployment().listPods() {
		for _, port := range pod.Spec.Containers[0].Ports {
			if port.Name == "metrics" {
				addresses = append(addresses, net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(int(port.ContainerPort))))
			}
		}
	}
	return addresses
}

// createScraperToken returns the token of a service account that is bound only to sluice-metrics-reader.
func (c *Cluster) createScraperToken() string {
	ginkgo.GinkgoHelper()
	const name = "test-scraper"
	ctx := context.Background()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}}
	for _, object := range []client.Object{account, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "sluice-metrics-reader"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: name}},
	}} {
		gomega.Expect(client.IgnoreAlreadyExists(c.Client.Create(ctx, object))).To(gomega.Succeed())
	}
	request := &authenticationv1.TokenRequest{}
	gomega.Expect(c.Client.SubResource("token").Create(ctx, account, request)).To(gomega.Succeed())
	return request.Status.Token
}
