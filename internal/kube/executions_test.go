package kube

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
)

// startAPIServer starts a mock API server whose handler receives the 1-based number of each request.
func startAPIServer(t *testing.T, handle func(number int32, w http.ResponseWriter, r *http.Request)) (*rest.Config, client.Options) {
	var requestCount atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		// net/http would itself resend a GET that is aborted on a reused connection.
		w.Header().Set("Connection", "close")
		handle(requestCount.Add(1), w, r)
	}))
	t.Cleanup(server.Close)
	scheme, mapper := runtime.NewScheme(), meta.NewDefaultRESTMapper(nil)
	gomega.NewWithT(t).Expect(api.AddToScheme(scheme)).To(gomega.Succeed())
	mapper.Add(api.GroupVersion.WithKind("Execution"), meta.RESTScopeNamespace)
	return &rest.Config{Host: server.URL}, client.Options{Scheme: scheme, Mapper: mapper}
}

func TestCreateIgnoresAlreadyExistsOnlyAfterResend(t *testing.T) {
	for abortCount, expected := range []gomega.OmegaMatcher{gomega.MatchError("exists"), gomega.Succeed(), gomega.MatchError(io.EOF)} {
		g := gomega.NewWithT(t)
		c, err := client.New(startAPIServer(t, func(number int32, w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if int(number) <= abortCount {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(http.StatusConflict)
			_, _ = io.WriteString(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"AlreadyExists","message":"exists"}`)
		}))
		g.Expect(err).NotTo(gomega.HaveOccurred())
		exe := &api.Execution{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "run"}}
		g.Expect(NewExecutions(c).CreateExecution(t.Context(), exe)).To(expected, "after %d aborted requests", abortCount)
	}
}

// A relist would read every Execution of the cluster again.
func TestInterruptedWatchResumesWithoutRelist(t *testing.T) {
	const bookmark = `{"type":"BOOKMARK","object":{"apiVersion":"sluice.dev/v1alpha1","kind":"Execution",` +
		`"metadata":{"resourceVersion":"7","annotations":{"k8s.io/initial-events-end":"true"}}}}`
	g := gomega.NewWithT(t)
	resumed := make(chan url.Values, 1)
	config, options := startAPIServer(t, func(number int32, w http.ResponseWriter, r *http.Request) {
		switch number {
		case 1:
			_, _ = io.WriteString(w, bookmark+bookmark+bookmark[:len(bookmark)/2])
		case 2:
			panic(http.ErrAbortHandler)
		case 3:
			resumed <- r.URL.Query()
			<-r.Context().Done()
		}
	})
	informers, err := cache.New(config, cache.Options{Scheme: options.Scheme, Mapper: options.Mapper})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(informers.GetInformer(t.Context(), &api.Execution{})).Error().NotTo(gomega.HaveOccurred())
	go func() { _ = informers.Start(t.Context()) }()
	g.Expect(<-resumed).To(gomega.And(gomega.HaveKeyWithValue("resourceVersion", []string{"7"}), gomega.Not(gomega.HaveKey("sendInitialEvents"))))
}
