package gateway

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"

	api "sluice.dev/sluice/api/v1alpha1"
	answerform "sluice.dev/sluice/internal/approval/form"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageCSS      string
	pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{"getCSS": func() template.CSS { return template.CSS(pageCSS) }}).Parse(pageSource))
	styleHash    = sha256.Sum256([]byte(pageCSS))
)

// The page's URL is a credential, so these headers hide it from caches, search engines, frames and other sites.
var pageHeaders = map[string]string{
	"Content-Type": "text/html; charset=utf-8",
	"Content-Security-Policy": "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) +
		"'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cache-Control":          "no-store",
	"Referrer-Policy":        "no-referrer",
	"X-Content-Type-Options": "nosniff",
	"X-Robots-Tag":           "noindex, nofollow",
}

// notice is a status message that the page displays above its form or instead of it.
type notice struct {
	statusCode int
	// Severity is the CSS class: success, info or failure.
	Severity, Title, Text string
}

var (
	noticeInvalid          = notice{http.StatusNotFound, "failure", "This link is not valid", "Check that you copied all of it."}
	noticeExpired          = notice{http.StatusGone, "info", "This link has expired", "The time to answer has passed."}
	noticeAnswered         = notice{http.StatusGone, "info", "This has already been answered", "Only the first answer counts."}
	noticeClosed           = notice{http.StatusGone, "info", "This question is closed", "The run is no longer waiting for this answer."}
	noticeLinkExcluded     = notice{http.StatusForbidden, "info", "This link cannot answer", "Only the step's responders may answer, with kubectl sluice respond or kubectl sluice ui."}
	noticeMalformed        = notice{http.StatusBadRequest, "failure", "Your answer could not be read", "It may be up to 256 KiB in all. Go back, and try again."}
	noticeUnavailable      = notice{http.StatusServiceUnavailable, "failure", "This page is temporarily unavailable", "Reload it in a moment."}
	noticeValidationFailed = notice{http.StatusUnprocessableEntity, "failure", "Not sent yet", "Fix the marked fields below."}
	noticeNotStored        = notice{http.StatusServiceUnavailable, "failure", "Your answer may not have arrived", "Send it again. It will not count twice."}
	noticeAccepted         = notice{http.StatusOK, "success", "Your answer was accepted", "You can close this page."}
	noticePending          = notice{http.StatusAccepted, "info", "Your answer is stored, but not confirmed yet", "The run will use it unless another answer arrived first."}
)

// answerPage is the template data of the answer page. If Step is nil, only the notice is rendered.
type answerPage struct {
	notice
	Workflow, Execution string
	Preview             bool
	Step                *api.StepStatus
	Form                *answerform.Form
	Name, NameError     string
	// Answer is set once it has been accepted.
	Answer string

	// excludesLink is true if the step has responders, and link is not among them.
	excludesLink bool
	// receipt is the cookie to set for the sender of the answer.
	receipt *http.Cookie
}

// setResult replaces the form with the notice for the Response's status.
func (p *answerPage) setResult(answer string, status api.ResponseStatus) {
	p.Form = nil
	switch status.Phase {
	case api.Accepted:
		p.notice, p.Answer = noticeAccepted, answer
	case api.Refused:
		p.notice = notice{http.StatusConflict, "failure", "Your answer was not accepted", status.Message}
	default:
		p.notice = noticePending
	}
}

func (p *answerPage) writeResponse(w http.ResponseWriter) {
	var html bytes.Buffer
	if err := pageTemplate.Execute(&html, p); err != nil {
		http.Error(w, "Cannot render the page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	for name, value := range pageHeaders {
		w.Header().Set(name, value)
	}
	if p.receipt != nil {
		http.SetCookie(w, p.receipt)
	}
	w.WriteHeader(max(p.statusCode, http.StatusOK))
	// A write error means that the client has disconnected.
	_, _ = html.WriteTo(w)
}
