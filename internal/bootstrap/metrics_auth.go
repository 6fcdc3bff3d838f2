package bootstrap

import (
	"bytes"
	"net/http"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// newMetricsFilter returns controller-runtime's authentication and authorization filter, except that an invalid or
// expired token gets status 401, as from the API server. The filter itself responds to one with 500.
func newMetricsFilter(config *rest.Config, httpClient *http.Client) (metricsserver.Filter, error) {
	filter, err := filters.WithAuthenticationAndAuthorization(config, httpClient)
	return func(log logr.Logger, next http.Handler) (http.Handler, error) {
		filtered, err := filter(log, next)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			filtered.ServeHTTP(&authStatusWriter{ResponseWriter: w}, r)
		}), err
	}, err
}

// authStatusWriter defers status 500 until the body shows whether it reports an authentication failure.
type authStatusWriter struct {
	http.ResponseWriter
	deferredStatus int
}

func (w *authStatusWriter) WriteHeader(status int) {
	if status == http.StatusInternalServerError {
		w.deferredStatus = status
		return
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *authStatusWriter) Write(body []byte) (int, error) {
	if w.deferredStatus != 0 {
		if bytes.HasPrefix(body, []byte("Authentication failed")) {
			w.deferredStatus = http.StatusUnauthorized
		}
		w.ResponseWriter.WriteHeader(w.deferredStatus)
		w.deferredStatus = 0
	}
	return w.ResponseWriter.Write(body)
}
