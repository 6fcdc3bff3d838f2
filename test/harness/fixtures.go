package harness

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// RestrictedLabel is the namespace label that enforces the restricted Pod Security level.
	RestrictedLabel = "pod-security.kubernetes.io/enforce=restricted"

	maxReportLines = 200
)

// CreateNamespace creates a namespace with labelPairs ("key=value"), and deletes it when the spec ends. If the spec fails, the
// report includes the namespace's objects and the log lines that mention it.
func (c *Cluster) CreateNamespace(labelPairs ...string) string {
	ginkgo.GinkgoHelper()
	ctx := context.Background()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "test-",
		Labels:       requireValue(labels.ConvertSelectorToLabelsMap(strings.Join(labelPairs, ","))),
	}}
	gomega.Expect(c.Client.Create(ctx, namespace)).To(gomega.Succeed())
	ginkgo.DeferCleanup(func() {
		if ginkgo.CurrentSpecReport().Failed() {
			c.printDiagnostics(namespace.Name)
		}
		gomega.Expect(client.IgnoreNotFound(c.Client.Delete(ctx, namespace))).To(gomega.Succeed())
	})
	account := client.ObjectKey{Namespace: namespace.Name, Name: "default"}
	gomega.Eventually(func() error { return c.Client.Get(ctx, account, &corev1.ServiceAccount{}) }).Should(gomega.Succeed())
	return namespace.Name
}

func (c *Cluster) printDiagnostics(namespace string) {
	printSection := func(title string, lines []string) {
		ginkgo.GinkgoWriter.Printf("--- %s of %s\n%s\n", title, namespace, strings.Join(lines[max(0, len(lines)-maxReportLines):], "\n"))
	}
	for _, query := range []string{"executions --output=yaml", "executions", "jobs,pods", "events --sort-by=.lastTimestamp"} {
		if out, err := c.RunKubectl("", strings.Fields("get --namespace "+namespace+" "+query)...); err == nil {
			printSection(query, strings.Split(out, "\n"))
		}
	}
	for _, program := range []Program{c.GetManager(), c.GetGateway()} {
		printSection("log of the "+program.name, slices.DeleteFunc(strings.Split(program.ReadLogs(), "\n"), func(line string) bool {
			return !strings.Contains(line, namespace) && !strings.Contains(line, "forbidden") && !strings.Contains(line, "panic")
		}))
	}
}

// CreateSharedDir creates a directory that the spec and every container see at the same path, with no volume declared.
// On an external cluster it skips the spec.
func (c *Cluster) CreateSharedDir() string {
	ginkgo.GinkgoHelper()
	c.requireLocalCluster("a directory shared with pods")
	dir := requireValue(os.MkdirTemp(c.readState().SharedDir, ""))
	gomega.Expect(os.Chmod(dir, 0o777)).To(gomega.Succeed())
	return dir
}

// getHostAddress returns the IP address to listen on for a server that pods must reach.
func (c *Cluster) getHostAddress() string {
	ginkgo.GinkgoHelper()
	if c.Node == ExternalNode {
		return getEnvOrSkip("SLUICE_TEST_HOST")
	}
	return c.readState().Host
}

// StartServer starts an HTTP server that pods can reach, and closes it when the spec ends.
func (c *Cluster) StartServer(handler http.Handler) *httptest.Server {
	ginkgo.GinkgoHelper()
	server := c.newUnstartedServer(handler)
	server.Start()
	return server
}

// StartTLSServer starts an HTTPS server that pods can reach, and also returns its certificate as PEM.
func (c *Cluster) StartTLSServer(handler http.Handler) (*httptest.Server, []byte) {
	ginkgo.GinkgoHelper()
	certificate, key, err := cert.GenerateSelfSignedCertKey(c.getHostAddress(), nil, nil)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	server := c.newUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{requireValue(tls.X509KeyPair(certificate, key))}}
	server.StartTLS()
	return server, certificate
}

func (c *Cluster) newUnstartedServer(handler http.Handler) *httptest.Server {
	ginkgo.GinkgoHelper()
	listener := requireValue(new(net.ListenConfig).Listen(context.Background(), "tcp", net.JoinHostPort(c.getHostAddress(), "0")))
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ReadHeaderTimeout: DefaultTimeout}}
	ginkgo.DeferCleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

// GetGatewayURL returns the address at which the spec and pods reach the gateway.
func (c *Cluster) GetGatewayURL() string {
	ginkgo.GinkgoHelper()
	if c.Node == ExternalNode {
		return getEnvOrSkip("SLUICE_TEST_GATEWAY")
	}
	return "http://" + c.readState().Addresses["gateway"]
}

func getEnvOrSkip(variable string) string {
	value := os.Getenv(variable)
	if value == "" {
		ginkgo.Skip("on an external cluster this spec needs " + variable)
	}
	return value
}

func (c *Cluster) requireLocalCluster(capability string) {
	if c.Node == ExternalNode {
		ginkgo.Skip("an external cluster does not provide " + capability)
	}
}
