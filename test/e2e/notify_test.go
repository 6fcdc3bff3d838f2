package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A notify", func() {
	It("gives a script the link, and records nothing that the script prints or returns", func() {
		file := filepath.Join(cluster.CreateSharedDir(), "link")
		run := applyAndStart(cluster.CreateTenant(), "mail", fmt.Sprintf(`
steps: [{name: ask, ask: {question: "Go?"}, notify: {bash: 'printf %%s "$SLUICE_LINK" | tee %q "$OUTPUT"'}}]`, file))
		waitForPause(run, "ask")
		link, err := os.ReadFile(file)
		Expect(string(link), err).To(HavePrefix("http"))
		Expect(marshalJSON(run.GetExecution())).NotTo(ContainSubstring(filepath.Base(string(link))))
		Expect(run.GetState()).To(Equal("Waiting/AwaitingResponse"))
	})

	It("fails its step after the last attempt, without exposing the link", func() {
		tenant := cluster.CreateTenant()
		chatServer := startRecordingServer(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.URL.Query().Get("link"), http.StatusBadGateway)
		})
		run := applyAndStart(tenant, "unheard", fmt.Sprintf(`
steps:
  - name: ask
    ask: {question: "Go?"}
    notify: {retry: {attempts: 2, backoff: 0s}, http: {url: %q, query: {link: "${{ link }}"}}}`, chatServer.URL))
		Expect(run.WaitUntilFinished("Failed/StepFailed").Status.Message).To(containSubstrings("notify", "502"))
		Expect(chatServer.getRequests()).To(HaveLen(2))
		Expect(readObjectsAndLogs(tenant)).NotTo(ContainSubstring(filepath.Base(chatServer.getRequests()[0].Query.Get("link"))))
	})
})
