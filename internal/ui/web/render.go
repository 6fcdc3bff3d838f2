package web

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
)

//go:embed templates
var templateFiles embed.FS

var templateFuncs = template.FuncMap{
	"sanitizeText": uiclient.SanitizeText, "truncateLine": uiclient.TruncateLine, "getPhase": uiclient.GetPhase, "formatElapsed": uiclient.FormatElapsed,
	"formatDuration":     uiclient.FormatDuration,
	"computeRunningTime": uiclient.ComputeRunningTime, "formatRelativeTime": formatRelativeTime, "buildRunURL": buildRunURL,
	"buildWorkflowURL": buildWorkflowURL, "getStalledMessage": getStalledMessage,
	"formatTimestamp": func(t time.Time) string { return t.Local().Format("Mon 2 Jan 2006, 15:04:05 MST") },
}

// getTemplates parses the templates on first use, so that the plugin's other commands start faster.
var getTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(templateFuncs).ParseFS(templateFiles, "templates/*.html"))
})

// page is a loaded page that is ready to be rendered.
type page struct {
	// template is the name of the template that renders Content. Section is the active navigation entry.
	template, Section, Title string
	Content                  any
	// ErrorMessage is displayed above the content.
	ErrorMessage string
	// Warning says why the content may be out of date. It overlays the page, so that no control moves.
	Warning string
	// url is the page's URL for GET requests. It is set if the page may be the response to a POST request.
	url    string
	status int
}

// layout is the template data of the document that surrounds a page.
type layout struct {
	page
	Root, CurrentURL, User, Cluster, Namespace string
	Live, CanListWorkflows                     bool
	QueuedCount, QuestionCount                 int
	Main                                       template.HTML
}

// pageLoader loads the data of a page.
type pageLoader func(*http.Request) (page, error)

func newErrorPage(err error) page {
	return page{template: "error", Title: "Cannot load this page", ErrorMessage: uiclient.FormatError(err), status: classifyError(err)}
}

func loadOrErrorPage(load pageLoader, r *http.Request) page {
	p, err := load(r)
	if err != nil {
		return newErrorPage(err)
	}
	return p
}

// renderPage renders p inside layoutTemplate, which is "document" or "body".
func (s *Server) renderPage(r *http.Request, layoutTemplate string, p page) ([]byte, error) {
	var html bytes.Buffer
	if err := getTemplates().ExecuteTemplate(&html, p.template, p.Content); err != nil {
		return nil, err
	}
	f := layout{
		page: p, Root: s.Root, CurrentURL: strings.TrimPrefix(r.URL.RequestURI(), "/"), User: s.user.Username, Cluster: s.cluster.Host,
		Namespace: s.cluster.Namespace, Live: r.Method == http.MethodGet, Main: template.HTML(html.String()),
		QuestionCount: len(s.executions.ListOpenQuestions(r.Context())), CanListWorkflows: s.isPermitted(r, uiclient.ListWorkflows, s.cluster.Namespace),
	}
	if !f.Live {
		f.CurrentURL = cmp.Or(p.url, f.CurrentURL)
	}
	for _, exe := range s.executions.ListExecutions() {
		if admission := exe.Status.Admission; admission != nil && admission.State == api.AdmissionQueued {
			f.QueuedCount++
		}
	}
	if err := s.executions.GetWatchError(); err != nil && f.ErrorMessage == "" {
		f.Warning = uiclient.FormatError(err)
	}
	html.Reset()
	err := getTemplates().ExecuteTemplate(&html, layoutTemplate, f)
	return html.Bytes(), err
}

func (s *Server) writePage(w http.ResponseWriter, r *http.Request, p page) {
	html, err := s.renderPage(r, "document", p)
	if err != nil {
		http.Error(w, "Cannot render the page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(p.status, http.StatusOK))
	// A write error means that the client has disconnected.
	_, _ = w.Write(html)
}

// formatRelativeTime formats the distance of t from now in one coarse unit, so that an idle page rarely needs an update.
func formatRelativeTime(t time.Time) string {
	distance, format := time.Since(t), "%d%s ago"
	if distance < 0 {
		distance, format = -distance, "in %d%s"
	}
	switch {
	case distance < time.Minute:
		return fmt.Sprintf(format, distance/time.Second, "s")
	case distance < 2*time.Hour:
		return fmt.Sprintf(format, distance/time.Minute, "m")
	case distance < 2*api.Day:
		return fmt.Sprintf(format, distance.Round(time.Hour)/time.Hour, "h")
	default:
		return fmt.Sprintf(format, distance.Round(api.Day)/api.Day, "d")
	}
}

// buildRunURL returns a URL relative to Server.Root, which is the document's base URL.

func buildRunURL(namespace, name string) string {
	return "executions/" + url.PathEscape(namespace) + "/" + url.PathEscape(name)
}

func buildWorkflowURL(namespace, name string) string {
	return "workflows/" + url.PathEscape(namespace) + "/" + url.PathEscape(name)
}

// getStalledMessage returns the message of a Workflow's Stalled condition, or "" unless that is true.
func getStalledMessage(status api.WorkflowStatus) string {
	if !meta.IsStatusConditionTrue(status.Conditions, api.ConditionStalled) {
		return ""
	}
	return meta.FindStatusCondition(status.Conditions, api.ConditionStalled).Message
}
