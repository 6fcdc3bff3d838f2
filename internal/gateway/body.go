package gateway

import (
	"errors"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"
)

const (
	maxBodyBytes = 5 << 20
	// maxBufferedBytes bounds the total size of the request bodies in memory, authenticated or not.
	maxBufferedBytes = 128 << 20
)

var errBufferBudgetExceeded = errors.New("too many bytes are buffered")

// budgetedReader acquires each byte from a shared budget as it is read. A large Content-Length alone acquires nothing.
type budgetedReader struct {
	reader        io.Reader
	budget        *semaphore.Weighted
	acquiredBytes int64
}

func (r *budgetedReader) Read(p []byte) (int, error) {
	n, err := r.reader.Read(p)
	if !r.budget.TryAcquire(int64(n)) {
		return 0, errBufferBudgetExceeded
	}
	r.acquiredBytes += int64(n)
	return n, err
}

func (r *budgetedReader) releaseBudget() { r.budget.Release(r.acquiredBytes) }

func (r *budgetedReader) readBody(contentLength int64) ([]byte, *reply) {
	tooLargeReply := newReplyf(tooLarge, "the body is over %d MiB: send a reference to the data instead", maxBodyBytes>>20)
	if contentLength > maxBodyBytes {
		return nil, tooLargeReply
	}
	body, err := io.ReadAll(r)
	if _, exceedsLimit := errors.AsType[*http.MaxBytesError](err); exceedsLimit {
		return nil, tooLargeReply
	}
	switch {
	case errors.Is(err, errBufferBudgetExceeded):
		return nil, newOverloadedReply()
	case err != nil:
		return nil, newReplyf(malformed, "the body is truncated, or reading it exceeded the timeout of 30s")
	}
	return body, nil
}

func newOverloadedReply() *reply {
	return newReplyf(unavailable, "the gateway is overloaded: retry the delivery")
}
