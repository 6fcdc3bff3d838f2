// Package web implements kubectl sluice ui. Pages are rendered on the server from templates, and updated through
// server-sent events at their own URLs. All cluster access goes through package client, with the user's credentials.
package web

import (
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"net/http"
	"net/url"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	uiclient "sluice.dev/sluice/internal/ui/client"
)

const maxFormBody = 1 << 20

//go:embed static
var static embed.FS

var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'self'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Cross-Origin-Resource-Policy": "same-origin",
}

// Server is the HTTP handler of the web UI.
type Server struct {
	// Root is the path prefix of every URL. It contains the access token, because a cookie would also be sent to every
	// other port on localhost.
	Root string

	cluster    *uiclient.Cluster
	executions *uiclient.ExecutionCache
	user       authenticationv1.UserInfo
	routes     http.Handler
}

// NewServer returns a Server with a new token. user is who the cluster authenticates the plugin as.
func NewServer(cluster *uiclient.Cluster, executions *uiclient.ExecutionCache, user authenticationv1.UserInfo) *Server {
	s := &Server{Root: "/" + strings.ToLower(rand.Text()) + "/", cluster: cluster, executions: executions, user: user}
	mux := http.NewServeMux()
	mux.Handle("GET /static/{file}", http.FileServerFS(static))
	mux.HandleFunc("GET /{$}", s.serveStartPage)
	mux.Handle("GET /workflows/{namespace}/{name}", s.newLiveHandler(s.loadWorkflowPage))
	mux.Handle("POST /workflows/{namespace}/{name}", s.newActionHandler(s.startRun))
	mux.Handle("GET /executions", s.newLiveHandler(s.loadHistoryPage))
	mux.Handle("GET /executions/{namespace}/{name}", s.newLiveHandler(s.loadRunPage))
	mux.HandleFunc("GET /executions/{namespace}/{name}/log", s.serveLog)
	mux.HandleFunc("GET /executions/{namespace}/{name}/output", s.serveOutput)
	for name, handler := range map[string]http.HandlerFunc{
		"answer": s.serveAnswer, "cancel": s.newActionHandler(s.cancelRun), "retry": s.newActionHandler(s.startRetry), "rerun": s.newActionHandler(s.startRerun),
	} {
		mux.Handle("POST /executions/{namespace}/{name}/"+name, handler)
		// A browser loads the URL of a posted form with GET when it restores a tab.
		mux.HandleFunc("GET /executions/{namespace}/{name}/"+name, s.redirectToRun)
	}
	mux.Handle("GET /queue", s.newLiveHandler(s.loadQueuePage))
	mux.Handle("GET /inbox", s.newLiveHandler(s.loadInboxPage))
	s.routes = http.NewCrossOriginProtection().Handler(http.StripPrefix(strings.TrimSuffix(s.Root, "/"), mux))
	return s
}

// ServeHTTP rejects cross-origin requests, DNS rebinding, and requests of other local users, who lack the token.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range securityHeaders {
		w.Header().Set(name, value)
	}
	host, origin := (&url.URL{Host: r.Host}).Hostname(), r.Header.Get("Origin")
	root := r.URL.Path[:min(len(r.URL.Path), len(s.Root))]
	switch {
	case host != "127.0.0.1" && host != "localhost", origin != "" && origin != "http://"+r.Host:
		http.Error(w, "The Host or Origin header does not match the URL that kubectl sluice ui printed.", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(root), []byte(s.Root)) != 1:
		http.Error(w, "Invalid access token: open the full URL that kubectl sluice ui printed. It changes at each launch.", http.StatusUnauthorized)
	default:
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBody)
		s.routes.ServeHTTP(w, r)
	}
}

// serveStartPage serves the list of Workflows, or redirects to the inbox if the user may not read that list.
func (s *Server) serveStartPage(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Accept") != eventStream && !s.isPermitted(r, uiclient.ListWorkflows, s.cluster.Namespace) {
		http.Redirect(w, r, s.Root+"inbox", http.StatusSeeOther)
		return
	}
	s.newLiveHandler(s.loadWorkflowListPage)(w, r)
}

func (s *Server) redirectToRun(w http.ResponseWriter, r *http.Request) {
	key := getObjectKey(r)
	http.Redirect(w, r, s.Root+buildRunURL(key.Namespace, key.Name), http.StatusSeeOther)
}

func (s *Server) isPermitted(r *http.Request, permission uiclient.Permission, namespace string) bool {
	return s.cluster.CheckPermission(r.Context(), permission, namespace) == nil
}

func getObjectKey(r *http.Request) client.ObjectKey {
	return client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
}
