package harness

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

var keepAliveClient = &http.Client{Timeout: DefaultTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: 128}}

// HTTPResponse is an HTTP response whose body has been read.
type HTTPResponse struct {
	Code   int
	Header http.Header
	Body   string
}

// SendRequest sends an HTTP request. headers alternates names and values.
func SendRequest(method, url, body string, headers ...string) (HTTPResponse, error) {
	request, err := http.NewRequestWithContext(context.Background(), method, url, strings.NewReader(body))
	if err != nil {
		return HTTPResponse{}, err
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := keepAliveClient.Do(request)
	if err != nil {
		return HTTPResponse{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return HTTPResponse{response.StatusCode, response.Header, string(text)}, err
}

// StartPauseWithLink starts an Execution named run with one pause step named question, and returns the link that the step sends. step
// is an ask or a form in YAML flow style, such as "ask: {question: Go?}". The step's output is the run's output.
func (c *Cluster) StartPauseWithLink(namespace, step string) string {
	ginkgo.GinkgoHelper()
	links := make(chan string, 1)
	chatServer := c.StartServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { links <- r.Header.Get("X-Link") }))
	c.ApplyManifests(namespace, fmt.Sprintf(`
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata: {name: release}
spec:
  steps:
    - {name: question, %s, notify: {http: {url: %q, method: POST, headers: [{name: X-Link, value: "${{ link }}"}]}}}
  output: ${{ steps.question.output }}
---
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata: {name: run}
spec: {workflowRef: {name: release}}
`, step, chatServer.URL))
	var link string
	gomega.Eventually(links).Should(gomega.Receive(&link))
	return link
}
