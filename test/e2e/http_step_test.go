package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("An http step", func() {
	var tenant harness.Tenant
	BeforeEach(func() { tenant = cluster.CreateTenant(harness.RestrictedLabel) })

	It("sends a method, query, headers and body, and fails on a status that it does not expect", func() {
		server := startRecordingServer(func(w http.ResponseWriter, r *http.Request) {
			code, _ := strconv.Atoi(r.URL.Path[1:])
			w.Header().Set("X-Request-Id", "7")
			w.Header().Set("Set-Cookie", "session=1")
			w.WriteHeader(code)
			fmt.Fprint(w, `{"id": 9007199254740993}`)
		})
		run := applyAndStart(tenant, "requests", `
inputs: [{name: url}]
steps:
  - name: put
    needs: []
    http: {method: PUT, url: "${{ inputs.url }}/201?a=1", query: {b: "x&y"}, headers: [{name: X-Run, value: "${{ execution.name }}"}], body: "plain\n"}
  - {name: missing, needs: [], http: {url: "${{ inputs.url }}/404", expectStatus: [404]}}
  - name: broken
    http: {url: "${{ inputs.url }}/500", json: {id: "${{ steps.put.output.body.id }}"}}
    retry: {attempts: 2, backoff: 0s, if: failure.output.status == 500}`, "inputs: {url: "+server.URL+"}")

		Expect(run.WaitUntilFinished("Failed/StepFailed").Status.Message).To(containSubstrings(`Step "broken" failed`, "500"))
		Expect(server.getRequestsTo("/201")).To(ConsistOf(And(HaveField("Method", "PUT"), HaveField("Body", "plain\n"),
			HaveField("Query", url.Values{"a": {"1"}, "b": {"x&y"}}), HaveField("Header", HaveKeyWithValue("X-Run", ConsistOf(run.Name))))))
		Expect(server.getRequestsTo("/500")).To(HaveLen(2))
		Expect(server.getRequestsTo("/500")).To(HaveEach(And(HaveField("Method", "POST"), HaveField("Body", `{"id":9007199254740993}`),
			HaveField("Header", HaveKeyWithValue("Content-Type", ConsistOf("application/json"))))))
		Expect(readStepOutput(run, "put")).To(And(containSubstrings(`"status":201`, `"x-request-id":"7"`), Not(ContainSubstring("session"))))
		Expect(readStepOutput(run, "missing")).To(ContainSubstring(`"status":404`))
	})

	It("redacts a URL or header from a Secret, and forwards no credential on a redirect to another host", func() {
		const path, token = "/hooks/h1dd3n-path", "t0ps3cret-token"
		otherHost := startRecordingServer(nil)
		server := startRecordingServer(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Has("away") {
				http.Redirect(w, r, otherHost.URL, http.StatusFound)
				return
			}
			code, _ := strconv.Atoi(r.URL.Query().Get("code"))
			w.WriteHeader(code)
			fmt.Fprintf(w, "you sent %s to %s", r.Header.Get("Authorization"), r.URL.Path)
		})
		createSecret(tenant, "api", map[string]string{"url": server.URL + path, "token": token + "\n"})
		const secrets = `urlFrom: {secretKeyRef: {name: api, key: url}}, headers: [{name: Accept, value: text/plain},
      {name: Authorization, prefix: "Bearer ", valueFrom: {secretKeyRef: {name: api, key: token}}},
      {name: X-Other, valueFrom: {secretKeyRef: {name: api, key: token}}}]`
		run := applyAndStart(tenant, "secrets", fmt.Sprintf(`
steps:
  - {name: echoed, needs: [], http: {query: {code: "200"}, %[1]s}}
  - {name: refused, needs: [], continueOnError: true, http: {query: {code: "403"}, %[1]s}}
  - {name: redirected, needs: [], http: {query: {away: "1"}, %[1]s}}`, secrets))

		run.WaitUntilFinished("Succeeded")
		Expect(run.GetStep("refused").Message).To(ContainSubstring("403"))
		Expect(server.getRequestsTo(path)).To(And(HaveLen(3), HaveEach(HaveField("Header", HaveKeyWithValue("Authorization", ConsistOf("Bearer "+token))))))
		Expect(otherHost.getRequests()).To(ConsistOf(HaveField("Header", HaveKey("Accept"))))
		Expect(readObjectsAndLogs(tenant) + marshalJSON(otherHost.getRequests())).NotTo(Or(ContainSubstring(token), ContainSubstring(path)))
	})

	It("encodes query lists, numbers and path escapes, honors Retry-After, and stores a failed response", func() {
		var mu sync.Mutex
		var targets []string
		var times []time.Time
		server := startRecordingServer(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			targets, times = append(targets, r.RequestURI), append(times, time.Now())
			w.Header().Set("Retry-After", "4")
			w.WriteHeader(http.StatusTooManyRequests)
			fmt.Fprint(w, `{"error": "slow down"}`)
		})
		cluster.ApplyManifests(tenant.Namespace, `
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata: {name: throttled}
spec:
  steps:
    - name: get
      continueOnError: true
      retry: {attempts: 2, backoff: 0s}
      http: {url: "`+server.URL+`/a%2Fb/my file", query: {tag: [a, b], limit: 50}}
  output: ${{ steps.get.failure.output.body.error }}`)
		run := tenant.StartRun("throttled")

		Expect(waitForOutput(run)).To(Equal(`"slow down"`))
		Expect(run.GetStep("get")).To(And(haveReasonAndMessage(api.ReasonHTTPError, "429"), HaveField("Message", HavePrefix(`{"error":"slow down"}`))))
		Expect(readStepOutput(run, "get")).To(ContainSubstring(`"body":{"error":"slow down"}`))
		mu.Lock()
		defer mu.Unlock()
		Expect(targets).To(And(HaveLen(2), HaveEach("/a%2Fb/my%20file?limit=50&tag=a&tag=b")))
		Expect(times[1].Sub(times[0])).To(BeNumerically(">=", 4*time.Second))
	})

	It("verifies TLS certificates, and trusts the CA in caFrom", func() {
		server, certificate := cluster.StartTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
		createSecret(tenant, "ca", map[string]string{"ca.crt": string(certificate)})

		run := applyAndStart(tenant, "tls", fmt.Sprintf(`
steps:
  - {name: unknown, needs: [], continueOnError: true, http: {url: %[1]q}}
  - {name: trusted, needs: [], http: {url: %[1]q, caFrom: {secretKeyRef: {name: ca, key: ca.crt}}}}
output: ${{ steps.trusted.output.body }}`, server.URL))
		Expect(waitForOutput(run)).To(Equal(`"hello"`))
		Expect(run.GetStep("unknown")).To(And(HaveField("Phase", api.StepFailed), HaveField("Message", containSubstrings("certificate", "caFrom"))))
	})
})
