package engine

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// maxBodyExcerpt bounds the part of a response body that starts a failed step's message, in bytes.
const maxBodyExcerpt = 500

// describeRequestFailure replaces the runner's exit code with the reason why its request failed.
func (st *runStore) describeRequestFailure(s *step, result *attemptResult) {
	response, _ := expr.ParseJSON(result.output) // A request without a response has null.
	status, responded := response.GetField("status")
	switch {
	case !responded:
		result.Reason = api.ReasonRequestFailed
		return
	case strings.HasPrefix(status.ToText(), "2"):
		result.Reason = api.ReasonInvalidOutput
		return
	}
	result.Reason, result.minBackoff = api.ReasonHTTPError, parseRetryAfter(response, result.endTime)
	body, _ := response.GetField("body")
	body, _ = st.MaskValue(body)
	excerpt := strings.Join(strings.Fields(body.ToText()), " ")
	if len(excerpt) > maxBodyExcerpt {
		excerpt = strings.ToValidUTF8(excerpt[:maxBodyExcerpt], "") + "…"
	}
	if excerpt != "" && !s.Sensitive {
		result.Message = fmt.Sprintf("%s (%s)", excerpt, result.Message)
	}
}

// parseRetryAfter returns the delay that a response asks for, or 0.
func parseRetryAfter(response expr.Value, received time.Time) time.Duration {
	headers, _ := response.GetField("headers")
	retryAfter, _ := headers.GetField("retry-after")
	// A repeated header is joined with commas.
	first, _, _ := strings.Cut(retryAfter.ToText(), ",")
	if seconds, err := strconv.ParseFloat(strings.TrimSpace(first), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 2*plan.MaxPause.Seconds()) * float64(time.Second))
	}
	until, err := http.ParseTime(retryAfter.ToText())
	if err != nil {
		return 0
	}
	// The server's clock may differ from ours.
	date, _ := headers.GetField("date")
	sent, _ := http.ParseTime(date.ToText())
	return max(until.Sub(cmp.Or(sent, received)), 0)
}
