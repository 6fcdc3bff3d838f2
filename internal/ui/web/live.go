package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	uiclient "sluice.dev/sluice/internal/ui/client"
)

const (
	eventStream = "text/event-stream"
	// refreshInterval is the time between renders when no Execution changes. Elapsed times, Workflows and quotas change
	// without an event.
	refreshInterval = time.Second
	// minRenderInterval coalesces a burst of changes into one render.
	minRenderInterval = 200 * time.Millisecond
)

// newLiveHandler returns a handler that serves a page as an HTML document, or streams its body to an EventSource
// whenever that changes.
func (s *Server) newLiveHandler(load pageLoader) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept") != eventStream {
			s.writePage(w, r, loadOrErrorPage(load, r))
			return
		}
		w.Header().Set("Content-Type", eventStream)
		var sent []byte
		var current page
		for r.Context().Err() == nil {
			changed, startTime := s.executions.GetChangeSignal(), time.Now()
			// An outage of the API server must not remove a form that is being filled in.
			if latest := loadOrErrorPage(load, r); latest.status == http.StatusBadGateway && current.Content != nil {
				current.Warning = latest.ErrorMessage
			} else {
				current = latest
			}
			body, err := s.renderPage(r, "body", current)
			if err != nil || !bytes.Equal(body, sent) && sendEvent(w, "page", string(body)) != nil {
				return
			}
			sent = body
			// Limit the rendering of an expensive page to 20% of the time.
			waitForSignal(r.Context(), max(minRenderInterval, 4*time.Since(startTime)), nil)
			waitForSignal(r.Context(), refreshInterval, changed)
		}
	}
}

func waitForSignal(ctx context.Context, timeout time.Duration, signal <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-signal:
	case <-time.After(timeout):
	}
}

// sendEvent writes one server-sent event. JSON encoding escapes line breaks, so data cannot inject another event.
func sendEvent[T any](w http.ResponseWriter, event string, data T) error {
	if _, err := fmt.Fprintf(w, "event: %s\ndata: ", event); err != nil {
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(data); err != nil {
		return err
	}
	if _, err := io.WriteString(w, "\n"); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}

// serveLog streams a step's log. The final "end" event keeps the browser's EventSource from reconnecting.
func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", eventStream)
	// Write errors are ignored, because a disconnect cancels the request's context.
	emit := func(line uiclient.LogLine) { _ = sendEvent(w, "line", line) }
	if err := s.cluster.StreamLogs(r.Context(), getObjectKey(r), r.FormValue("step"), true, emit); err != nil {
		emit(uiclient.LogLine{Note: true, Text: uiclient.FormatError(err)})
	}
	_ = sendEvent(w, "end", true)
}
