package gateway

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"
)

// outcome is the result of a delivery, as reported in the response and in metrics.
type outcome string

const (
	accepted            outcome = "Accepted"
	duplicate           outcome = "Duplicate"
	filtered            outcome = "Filtered"
	handshake           outcome = "Handshake"
	dropped             outcome = "Dropped"
	malformed           outcome = "Malformed"
	unauthorized        outcome = "Unauthorized"
	notFound            outcome = "NotFound"
	methodNotAllowed    outcome = "MethodNotAllowed"
	tooLarge            outcome = "TooLarge"
	unsupportedEncoding outcome = "UnsupportedEncoding"
	expressionError     outcome = "ExpressionError"
	rateLimited         outcome = "RateLimited"
	queueFull           outcome = "QueueFull"
	suspended           outcome = "Suspended"
	misconfigured       outcome = "Misconfigured"
	unavailable         outcome = "Unavailable"
)

// httpStatusByOutcome maps each outcome to its HTTP status code and, if it is retryable, its default Retry-After.
var httpStatusByOutcome = map[outcome]struct {
	code       int
	retryAfter time.Duration
}{
	accepted:            {code: http.StatusAccepted},
	duplicate:           {code: http.StatusOK},
	filtered:            {code: http.StatusOK},
	handshake:           {code: http.StatusOK},
	dropped:             {code: http.StatusOK},
	malformed:           {code: http.StatusBadRequest},
	unauthorized:        {code: http.StatusUnauthorized},
	notFound:            {code: http.StatusNotFound},
	methodNotAllowed:    {code: http.StatusMethodNotAllowed},
	tooLarge:            {code: http.StatusRequestEntityTooLarge},
	unsupportedEncoding: {code: http.StatusUnsupportedMediaType},
	expressionError:     {code: http.StatusUnprocessableEntity},
	rateLimited:         {http.StatusTooManyRequests, time.Second},
	queueFull:           {http.StatusTooManyRequests, 30 * time.Second},
	suspended:           {http.StatusServiceUnavailable, time.Minute},
	misconfigured:       {http.StatusServiceUnavailable, time.Minute},
	unavailable:         {http.StatusServiceUnavailable, 5 * time.Second},
}

// reply is the JSON response to a webhook request.
type reply struct {
	Outcome   outcome `json:"outcome"`
	Execution string  `json:"execution,omitempty"`
	Message   string  `json:"message,omitempty"`
	Challenge string  `json:"challenge,omitempty"`

	retryAfter time.Duration
	// emptyOnSuccess replaces any 2xx response by an empty 200.
	emptyOnSuccess bool
}

func newReplyf(o outcome, format string, args ...any) *reply {
	return &reply{Outcome: o, Message: fmt.Sprintf(format, args...)}
}

func newDuplicateReply(execution string) *reply {
	return &reply{Outcome: duplicate, Execution: execution, Message: "this delivery has already started a run"}
}

func (r *reply) writeResponse(w http.ResponseWriter) {
	status := httpStatusByOutcome[r.Outcome]
	if r.emptyOnSuccess && status.code < http.StatusMultipleChoices {
		w.WriteHeader(http.StatusOK)
		return
	}
	if r.Outcome == methodNotAllowed {
		w.Header().Set("Allow", http.MethodPost)
	}
	if wait := max(r.retryAfter, status.retryAfter); wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status.code)
	// A write error means that the sender disconnected, so there is nowhere to report it.
	_ = json.NewEncoder(w).Encode(r)
}
