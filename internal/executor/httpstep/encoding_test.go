package httpstep_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"sluice.dev/sluice/internal/executor/httpstep/request"
	"sluice.dev/sluice/internal/executor/protocol"
)

func TestRequestTarget(t *testing.T) {
	for _, test := range []struct {
		target   string
		query    url.Values
		expected string
	}{
		{target: "/a%2Fb/my file", expected: "/a%2Fb/my%20file"},
		{target: "/a%2fb/café", expected: "/a%2fb/caf%C3%A9"},
		{target: "/a%3Fb%23c%25/{d}|[e]", expected: "/a%3Fb%23c%25/%7Bd%7D%7C[e]"},
		{target: "/a//b/../c;d=1", expected: "/a//b/../c;d=1"},
		{target: "/?&sig=a%2Bb&", expected: "/?&sig=a%2Bb&"},
		{target: "/?a=1", query: url.Values{"tag": {"a", "b c"}, "limit": {"50"}}, expected: "/?a=1&limit=50&tag=a&tag=b+c"},
	} {
		g := NewWithT(t)
		address, requests := startRecordingServer(t, newStaticHandler(200, "", ""))
		direct := newGetRequest(address + test.target)
		direct.Query = test.query
		g.Expect(runStep(t, direct, nil).failureMessage).To(BeEmpty())
		g.Expect((<-requests).RequestURI).To(Equal(test.expected))
	}
}

func TestRedirectKeepsEscapes(t *testing.T) {
	g := NewWithT(t)
	address, requests := startRecordingServer(t, newStaticHandler(200, "", ""))
	redirect := startServer(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", address+"/a%2Fb/my file?q=a b")
		w.WriteHeader(http.StatusFound)
	})
	g.Expect(runStep(t, newGetRequest(redirect), nil).failureMessage).To(BeEmpty())
	g.Expect((<-requests).RequestURI).To(Equal("/a%2Fb/my%20file?q=a%20b"))
}

func compressText[W io.WriteCloser](text string, newWriter func(io.Writer) W) string {
	var compressed bytes.Buffer
	writer := newWriter(&compressed)
	_, _ = io.WriteString(writer, text) // Writes to a bytes.Buffer cannot fail.
	_ = writer.Close()
	return compressed.String()
}

func fetchEncodedBody(t *testing.T, encoding, body string) stepResult {
	r := newGetRequest(startServer(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", encoding)
		w.Header().Set("X-Accepted", r.Header.Get("Accept-Encoding"))
		newStaticHandler(200, "application/json", body)(w, r)
	}))
	r.Headers = []request.Header{{Name: "Accept-Encoding", Text: encoding}}
	return runStep(t, r, nil)
}

func TestContentEncoding(t *testing.T) {
	const body = `{"ok":true}`
	g := NewWithT(t)
	newRawDeflateWriter := func(w io.Writer) *flate.Writer { writer, _ := flate.NewWriter(w, flate.BestSpeed); return writer }
	for encoding, sent := range map[string]string{
		"identity": body, "gzip": compressText(body, gzip.NewWriter), "deflate": compressText(body, zlib.NewWriter),
		"Deflate": compressText(body, newRawDeflateWriter), "deflate, gzip": compressText(compressText(body, zlib.NewWriter), gzip.NewWriter),
	} {
		result := fetchEncodedBody(t, encoding, sent)
		g.Expect(result.Body).To(MatchJSON(body), encoding)
		g.Expect(result.Headers).To(HaveKeyWithValue("x-accepted", encoding))
	}
	g.Expect(fetchEncodedBody(t, "br", "\x0b\x05\x80").failureMessage).To(ContainSubstring(`Content-Encoding "br"`))
	g.Expect(fetchEncodedBody(t, "gzip", body).failureMessage).To(ContainSubstring(`Content-Encoding "gzip"`))
	g.Expect(fetchEncodedBody(t, "deflate", compressText(strings.Repeat("a", 16<<20), zlib.NewWriter)).outputErr).To(MatchError(protocol.ErrTooLarge))
}

func TestResponseIsUnchangedBySecrets(t *testing.T) {
	const body = `{"order":9947110,"4711":"account 4711"}`
	r := newGetRequest(startServer(t, newStaticHandler(200, "application/json", body)))
	r.Headers = []request.Header{{Name: "X-Account", Env: "ACCOUNT"}}
	NewWithT(t).Expect(runStep(t, r, environment{"ACCOUNT": "4711"}).Body).To(MatchJSON(body))
}
