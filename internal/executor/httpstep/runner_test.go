package httpstep_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"sluice.dev/sluice/internal/executor/httpstep"
	"sluice.dev/sluice/internal/executor/httpstep/request"
	"sluice.dev/sluice/internal/executor/protocol"
)

type environment = map[string]string

type stepResult struct {
	Status  int
	Headers map[string]string
	Body    json.RawMessage

	// failureMessage is the step's error. logAndOutput is everything that the pod emitted.
	failureMessage, logAndOutput string
	// log is everything that the pod emitted except the output, which the operator masks.
	log       string
	outputErr error
}

func runStep(t *testing.T, r request.Request, env environment) stepResult {
	t.Helper()
	g := NewWithT(t)
	encoded, err := json.Marshal(r)
	g.Expect(err).NotTo(HaveOccurred())
	runnerEnv := environment{request.Env: string(encoded), protocol.EnvMessageFile: filepath.Join(t.TempDir(), "message")}
	var stdout strings.Builder
	failure := httpstep.RunStep(t.Context(), func(name string) (string, bool) {
		if value, found := runnerEnv[name]; found {
			return value, true
		}
		value, found := env[name]
		return value, found
	}, &stdout)

	message, err := os.ReadFile(runnerEnv[protocol.EnvMessageFile])
	g.Expect(err).NotTo(HaveOccurred())
	header, err := protocol.ParseHeader(string(message))
	g.Expect(err).NotTo(HaveOccurred())
	scanned, err := header.ScanLog(strings.NewReader(stdout.String()), 2048)
	g.Expect(err).NotTo(HaveOccurred())
	output, problem, err := header.ReadResult(scanned, protocol.Key{})
	if (problem == "") != (failure == nil) {
		t.Fatalf("the returned error %v is inconsistent with the reported failure message %q", failure, problem)
	}
	s := stepResult{failureMessage: problem, outputErr: err, logAndOutput: fmt.Sprint(failure, problem, scanned.Tail, string(output))}
	s.log = fmt.Sprint(failure, problem, scanned.Tail)
	if output != nil {
		g.Expect(json.Unmarshal(output, &s)).To(Succeed())
	}
	return s
}

func startServer(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func newStaticHandler(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// startRecordingServer returns the URL of a test server, and a channel of the requests that it receives. Each request
// has its body in the header Test-Body.
func startRecordingServer(t *testing.T, next http.HandlerFunc) (string, <-chan *http.Request) {
	requests := make(chan *http.Request, 10)
	return startServer(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Header.Set("Test-Body", string(body))
		requests <- r
		next(w, r)
	}), requests
}

func newGetRequest(address string) request.Request {
	return request.Request{URL: request.Value{Text: address}}
}

func writeTempFile(t *testing.T, content string) string {
	name := filepath.Join(t.TempDir(), "file")
	NewWithT(t).Expect(os.WriteFile(name, []byte(content), 0o600)).To(Succeed())
	return name
}

func TestResponses(t *testing.T) {
	for name, test := range map[string]struct {
		status                                                 int
		contentType, responseBody, expectedBody, expectedError string
		expectStatus                                           []int32
	}{
		"exact integers":     {status: 200, contentType: "application/json", responseBody: `{"id": 12345678901234567891}`, expectedBody: `{"id":12345678901234567891}`},
		"a JSON scalar":      {status: 200, contentType: "application/problem+json", responseBody: "42\n", expectedBody: `42`},
		"undeclared JSON":    {status: 200, contentType: "text/plain", responseBody: "\uFEFF[1]", expectedBody: `[1]`},
		"a number as text":   {status: 200, contentType: "text/plain", responseBody: "1.10", expectedBody: `"1.10"`},
		"broken JSON":        {status: 200, contentType: "application/json", responseBody: `{"a":`, expectedBody: `"{\"a\":"`},
		"no content":         {status: 204, expectedBody: `""`},
		"Latin-1":            {status: 200, contentType: "text/html; charset=ISO-8859-1", responseBody: "<b>caf\xe9", expectedBody: `"<b>café"`},
		"Shift JIS":          {status: 200, contentType: "text/plain; charset=shift_jis", responseBody: "\x93\xfa", expectedBody: `"日"`},
		"Latin-1 in XML":     {status: 200, contentType: "application/xml", responseBody: "<?xml version='1.0' encoding='ISO-8859-1'?><a>\xe9</a>", expectedBody: `"<?xml version='1.0' encoding='ISO-8859-1'?><a>é</a>"`},
		"Latin-1 in HTML":    {status: 200, contentType: "text/html", responseBody: "<meta charset=latin1>\xe9", expectedBody: `"<meta charset=latin1>é"`},
		"UTF-16":             {status: 200, contentType: "application/json", responseBody: "\xff\xfe[\x001\x00]\x00", expectedBody: `[1]`},
		"binary":             {status: 200, contentType: "image/png", responseBody: "\x89PNG", expectedBody: "null", expectedError: "HTTP 200 OK: the response is not UTF-8"},
		"an unknown charset": {status: 200, contentType: "text/plain; charset=runic", responseBody: "a", expectedBody: "null", expectedError: `HTTP 200 OK: the response is in the unknown charset "runic"`},
		"an error":           {status: 500, contentType: "text/plain", responseBody: "oops", expectedBody: `"oops"`, expectedError: "HTTP 500"},
		"an expected error":  {status: 404, contentType: "text/plain", responseBody: "none", expectedBody: `"none"`, expectStatus: []int32{404}},
		"a huge error":       {status: 502, contentType: "text/plain", responseBody: strings.Repeat("a", 2<<20), expectedBody: "null", expectedError: "HTTP 502 Bad Gateway: the response is over 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			r := newGetRequest(startServer(t, newStaticHandler(test.status, test.contentType, test.responseBody)))
			r.ExpectStatus = test.expectStatus
			s := runStep(t, r, nil)
			g.Expect(s.Status).To(Equal(test.status))
			g.Expect(string(s.Body)).To(Equal(test.expectedBody))
			if test.expectedError == "" {
				g.Expect(s.failureMessage).To(BeEmpty())
			} else {
				g.Expect(s.failureMessage).To(HavePrefix(test.expectedError))
			}
		})
	}
}

func TestOutputLimit(t *testing.T) {
	g := NewWithT(t)
	fetch := func(size int) stepResult {
		return runStep(t, newGetRequest(startServer(t, newStaticHandler(200, "text/plain", strings.Repeat("a", size)))), nil)
	}
	g.Expect(fetch(protocol.MaxSize - 200).Body).To(HaveLen(protocol.MaxSize - 200 + len(`""`)))
	g.Expect(fetch(protocol.MaxSize).outputErr).To(MatchError(protocol.ErrTooLarge))
	g.Expect(fetch(8 * protocol.MaxSize).outputErr).To(MatchError(protocol.ErrTooLarge))
}

func TestRequest(t *testing.T) {
	g := NewWithT(t)
	address, requests := startRecordingServer(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", "session=1")
		w.Header().Set("X-Auth-Token", "new")
		w.Header().Set("X-Next-Page-Token", "2")
	})
	r := newGetRequest(address + "/a b?z=1&y=é ü")
	r.Query, r.JSON = url.Values{"q": {"a&b=c"}}, true
	r.Headers = []request.Header{
		{Name: "authorization", Prefix: "Bearer ", Value: request.Value{Env: "TOKEN"}},
		{Name: "X-Optional", Value: request.Value{Env: "MISSING"}},
		{Name: "Host", Value: request.Value{Text: "service.test"}},
	}
	s := runStep(t, r, environment{"TOKEN": "s3cret\r\n", request.EnvBodyFile: writeTempFile(t, `{"a":"$(B)"}`)})
	g.Expect(s.failureMessage).To(BeEmpty())
	g.Expect(s.Headers).To(And(HaveKeyWithValue("x-next-page-token", "2"), Not(HaveKey("set-cookie")), Not(HaveKey("x-auth-token"))))
	sent := <-requests
	g.Expect(sent.Method + " " + sent.Host + sent.RequestURI).To(Equal("POST service.test/a%20b?z=1&y=%C3%A9%20%C3%BC&q=a%26b%3Dc"))
	g.Expect(sent.Header).To(And(
		HaveKeyWithValue("Authorization", []string{"Bearer s3cret"}),
		HaveKeyWithValue("Content-Type", []string{"application/json"}),
		HaveKeyWithValue("Test-Body", []string{`{"a":"$(B)"}`}),
		Not(HaveKey("X-Optional")),
	))
}

func TestSecretsAreMaskedInLog(t *testing.T) {
	const token, pathSecret, key, password = `t0ken/"<&>+value`, "XXhook1234", "plainkey", "hunter2"
	startEchoServer := func(contentType string, status int) string {
		return startServer(t, func(w http.ResponseWriter, r *http.Request) {
			headerValue := r.Header.Get("X-Custom")
			_, basic, _ := r.BasicAuth()
			w.Header().Set("X-Echo", headerValue+r.RequestURI)
			body, _ := json.Marshal(environment{
				headerValue: basic, "query": url.QueryEscape(headerValue), "encoded": base64.StdEncoding.EncodeToString([]byte(headerValue)),
				"hook": filepath.Base(r.URL.Path), "key": r.URL.Query().Get("key"), "auth": r.Header.Get("Authorization"), "kept": "services",
			})
			newStaticHandler(status, "", contentType+string(body))(w, r)
		})
	}
	closed := httptest.NewServer(nil)
	closed.Close()
	malformedServer := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprintf(conn, "%s%s\r\n\r\n", r.Header.Get("X-Custom"), r.RequestURI)
		conn.Close()
	})
	for name, test := range map[string]struct{ address, expectedText string }{
		"as JSON":                 {startEchoServer("", 200), "services"},
		"as text":                 {startEchoServer("text: ", 500), "services"},
		"in a malformed response": {malformedServer, "malformed"},
		"with no server":          {closed.URL, "connection refused"},
		"in an invalid URL":       {"http://bad host", "urlFrom must be a valid address"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			r := request.Request{URL: request.Value{Env: "URL"}, Headers: []request.Header{{Name: "X-Custom", Value: request.Value{Env: "TOKEN"}}}}
			address := strings.Replace(test.address, "//", "//me:"+password+"@", 1) + "/services/" + pathSecret + "?key=" + key + "\n"
			s := runStep(t, r, environment{"URL": address, "TOKEN": token + "\n"})
			g.Expect(s.logAndOutput).To(ContainSubstring(test.expectedText))
			for _, secret := range []string{"t0ken", "dDBrZW4", pathSecret, key, password, "bWU6aHVudGVy", "127.0.0.1"} {
				g.Expect(s.log).NotTo(ContainSubstring(secret))
			}
		})
	}
}

func TestRedirects(t *testing.T) {
	g := NewWithT(t)
	otherURL, otherRequests := startRecordingServer(t, newStaticHandler(200, "", ""))
	originURL, originRequests := startRecordingServer(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, environment{"/first": "/second", "/second": otherURL}[r.URL.Path], http.StatusTemporaryRedirect)
	})
	r := newGetRequest(originURL + "/first")
	r.Headers = []request.Header{
		{Name: "x-custom", Value: request.Value{Env: "TOKEN"}},
		{Name: "Authorization", Value: request.Value{Text: "literal"}},
		{Name: "X-Api-Key", Value: request.Value{Text: "literal"}},
		{Name: "Accept", Value: request.Value{Text: "text/csv"}},
	}
	env := environment{"TOKEN": "s3cret"}
	g.Expect(runStep(t, r, env).Status).To(Equal(200))
	<-originRequests
	g.Expect((<-originRequests).Header).To(And(HaveKey("X-Custom"), HaveKey("Authorization"), Not(HaveKey("Referer"))))
	g.Expect((<-otherRequests).Header).To(And(HaveKey("Accept"), Not(Or(HaveKey("X-Custom"), HaveKey("Authorization"), HaveKey("X-Api-Key"), HaveKey("Referer")))))

	r.ExpectStatus = []int32{http.StatusTemporaryRedirect}
	g.Expect(runStep(t, r, env).Headers).To(HaveKeyWithValue("location", "/second"))

	loop := startServer(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) })
	g.Expect(runStep(t, newGetRequest(loop), nil).failureMessage).To(ContainSubstring("10 redirects"))
}

func TestOnly303RedirectChangesPOSTToGET(t *testing.T) {
	for status, expected := range map[int]string{301: "", 302: "", 303: "GET ", 307: "POST data", 308: "POST data"} {
		g := NewWithT(t)
		target, requests := startRecordingServer(t, newStaticHandler(200, "", ""))
		r := newGetRequest(startServer(t, http.RedirectHandler(target, status).ServeHTTP))
		r.Body = new("data")
		if problem := runStep(t, r, nil).failureMessage; expected == "" {
			g.Expect(problem).To(ContainSubstring("add %d to expectStatus", status))
			g.Expect(requests).To(BeEmpty())
		} else {
			g.Expect(problem).To(BeEmpty())
			sent := <-requests
			g.Expect(sent.Method + " " + sent.Header.Get("Test-Body")).To(Equal(expected))
		}
	}
}

func TestConfigMapValuesAreNotMaskedInResponse(t *testing.T) {
	g := NewWithT(t)
	address, requests := startRecordingServer(t, newStaticHandler(200, "application/json", `{"next":"/api/v2/orders","tenant":"eu","version":2}`))
	r := request.Request{URL: request.Value{Env: "URL", Public: true}, Headers: []request.Header{
		{Name: "X-Tenant", Value: request.Value{Env: "TENANT", Public: true}},
		{Name: "X-Version", Value: request.Value{Env: "VERSION", Public: true}},
	}}
	actual := runStep(t, r, environment{"URL": address + "/api/v2/orders\n", "TENANT": "eu\n", "VERSION": "2"})
	g.Expect(actual.Body).To(MatchJSON(`{"next":"/api/v2/orders","tenant":"eu","version":2}`))
	g.Expect((<-requests).Header.Get("X-Tenant")).To(Equal("eu"))
}

func TestTLS(t *testing.T) {
	g := NewWithT(t)
	plainURL, plainRequests := startRecordingServer(t, newStaticHandler(200, "", ""))
	server := httptest.NewUnstartedServer(http.RedirectHandler(plainURL, http.StatusFound))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	r := newGetRequest(server.URL)
	r.Headers = []request.Header{{Name: "Authorization", Value: request.Value{Text: "literal"}}}
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))

	g.Expect(runStep(t, r, nil).failureMessage).To(ContainSubstring("give its certificate in caFrom"))
	g.Expect(runStep(t, r, environment{request.EnvCAFile: writeTempFile(t, "junk")}).failureMessage).To(ContainSubstring("caFrom holds no certificate"))
	g.Expect(runStep(t, r, environment{request.EnvCAFile: writeTempFile(t, strings.ReplaceAll(ca, "\n", "\r\n"))}).Status).To(Equal(200))
	g.Expect((<-plainRequests).Header).NotTo(HaveKey("Authorization"))
}

func TestNotify(t *testing.T) {
	const link = "https://gateway.test/answer?a=1&signature=abc"
	g := NewWithT(t)
	env := environment{request.EnvLink: link}
	newNotifyRequest := func(address string) request.Request {
		r := newGetRequest(address + "?in=LINK")
		r.Query, r.Body, r.JSON, r.LinkPlaceholder = url.Values{"q": {"LINK"}}, new(`{"text":"go to LINK"}`), true, "LINK"
		return r
	}
	address, requests := startRecordingServer(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Echo", fmt.Sprintf("%x", link))
		newStaticHandler(500, "", fmt.Sprintf("%x", link))(w, r)
	})
	s := runStep(t, newNotifyRequest(address), env)
	g.Expect(s.failureMessage).To(HavePrefix("HTTP 500"))
	g.Expect(s.logAndOutput).To(HaveSuffix(`{"status":500,"headers":{},"body":null}`))
	sent := <-requests
	g.Expect(sent.URL.Query()).To(Equal(url.Values{"in": {link}, "q": {link}}))
	g.Expect(sent.Header.Get("Test-Body")).To(MatchJSON(`{"text":"go to ` + link + `"}`))

	redirectURL := startServer(t, http.RedirectHandler(address, http.StatusTemporaryRedirect).ServeHTTP)
	g.Expect(runStep(t, newNotifyRequest(redirectURL), env).failureMessage).To(ContainSubstring("redirects to another host"))
	g.Expect(requests).To(BeEmpty())

	invalidRedirectURL := startServer(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", fmt.Sprintf("%%zz%x", link))
		w.WriteHeader(http.StatusFound)
	})
	g.Expect(runStep(t, newNotifyRequest(invalidRedirectURL), env).failureMessage).To(Equal("the request was sent and got no valid response"))
}
