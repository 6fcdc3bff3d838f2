package harness

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

var listenAddressPattern = regexp.MustCompile(`"name":"gateway","addr":"([^"]+)"`)

// StartGatewayReplica is an additional gateway replica owned by one spec, which can stop it without being Serial. It connects to
// the API server through a proxy that records requests and can simulate an outage.
type GatewayReplica struct {
	// URL changes each time the replica starts.
	URL string

	kubeconfig       string
	flags            []string
	process          *gexec.Session
	proxy            *httptest.Server
	disconnected     atomic.Bool
	dropNextResponse atomic.Bool

	mu       sync.Mutex
	requests []string
}

// StartGatewayReplica starts a replica with extra flags, and kills it when the spec ends.
func (c *Cluster) StartGatewayReplica(flags ...string) *GatewayReplica {
	ginkgo.GinkgoHelper()
	c.requireLocalCluster("the gateway's program")
	g := &GatewayReplica{flags: flags, kubeconfig: filepath.Join(ginkgo.GinkgoT().TempDir(), "kubeconfig")}
	reverseProxy := httputil.NewSingleHostReverseProxy(requireValue(url.Parse(c.Config.Host)))
	reverseProxy.Transport = requireValue(rest.TransportFor(c.newImpersonatingConfig("system:serviceaccount:" + SystemNamespace + ":sluice-gateway")))
	reverseProxy.ErrorLog = log.New(io.Discard, "", 0)
	g.proxy = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if g.disconnected.Load() {
			panic(http.ErrAbortHandler)
		}
		if !r.URL.Query().Has("watch") {
			g.mu.Lock()
			g.requests = append(g.requests, r.Method+" "+r.URL.Path)
			g.mu.Unlock()
		}
		if r.Method == http.MethodPost && path.Base(r.URL.Path) == "executions" && g.dropNextResponse.CompareAndSwap(true, false) {
			reverseProxy.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		reverseProxy.ServeHTTP(w, r)
	}))
	ginkgo.DeferCleanup(g.proxy.Close)
	gomega.Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: g.proxy.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		CurrentContext: "proxy",
	}, g.kubeconfig)).To(gomega.Succeed())
	g.StartProcess()
	return g
}

// StartProcess runs the replica and waits until it listens.
func (g *GatewayReplica) StartProcess() {
	ginkgo.GinkgoHelper()
	// The replica binds port 0, because another process could take a preallocated port before it listens.
	g.process = StartCommand(newCommand(ResolvePath("bin/sluice-gateway"), slices.Concat([]string{
		"--kubeconfig", g.kubeconfig, "--namespace", SystemNamespace, "--address", "127.0.0.1:0", "--health-address", "0", "--metrics-address", "0",
	}, g.flags)...))
	gomega.Eventually(g.process.Err).Should(gbytes.Say(listenAddressPattern.String()))
	g.URL = "http://" + string(listenAddressPattern.FindSubmatch(g.process.Err.Contents())[1])
}

// StopWithSignal sends signal to the replica and waits until it has exited.
func (g *GatewayReplica) StopWithSignal(signal os.Signal) {
	ginkgo.GinkgoHelper()
	g.process.Signal(signal).Wait()
}

// SetAPIServerDown closes the replica's connections to the API server. While down is true, new requests are aborted.
func (g *GatewayReplica) SetAPIServerDown(down bool) {
	g.disconnected.Store(down)
	g.proxy.CloseClientConnections()
}

// DropNextCreateResponse closes the connection after the API server has stored the replica's next Execution, before
// the response reaches the replica.
func (g *GatewayReplica) DropNextCreateResponse() { g.dropNextResponse.Store(true) }

// TakeRequests returns the method and path of each API request since the last call, excluding watches.
func (g *GatewayReplica) TakeRequests() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	requests := g.requests
	g.requests = nil
	return requests
}
