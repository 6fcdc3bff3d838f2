package e2e

import (
	"context"
	"net/http"
	"path"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/approval/link"
	"sluice.dev/sluice/test/harness"
)

func postForm(address, form string) (harness.HTTPResponse, error) {
	return harness.SendRequest(http.MethodPost, address, form, "Content-Type", "application/x-www-form-urlencoded")
}

func bePage(code int, text string) OmegaMatcher {
	return And(HaveField("Code", code), HaveField("Body", ContainSubstring(text)))
}

func (t workflowFixture) listResponses() []api.Response {
	GinkgoHelper()
	var list api.ResponseList
	Expect(cluster.Client.List(context.Background(), &list, client.InNamespace(t.Namespace))).To(Succeed())
	return list.Items
}

var _ = Describe("A link", func() {
	const approval = `ask: {question: "Ship <b>it</b>?", answers: [approve, reject], continueOn: [approve]}`
	var t workflowFixture
	BeforeEach(func() { t = workflowFixture{cluster.CreateTenant()} })

	It("accepts one answer, only by POST, and appears in no object or log", func() {
		address := cluster.StartPauseWithLink(t.Namespace, approval)
		Eventually(t.countPhases).Should(HaveKey(api.Waiting))
		for _, method := range []string{http.MethodGet, http.MethodHead} {
			Expect(harness.SendRequest(method, address+"?answer=approve", "")).To(HaveField("Code", http.StatusOK))
		}
		page, err := harness.SendRequest(http.MethodGet, address, "")
		Expect(page, err).To(bePage(http.StatusOK, "Ship &lt;b&gt;it&lt;/b&gt;?"))
		Expect(page.Header).To(And(
			HaveKeyWithValue("Cache-Control", ConsistOf("no-store")), HaveKeyWithValue("Referrer-Policy", ConsistOf("no-referrer")),
			HaveKeyWithValue("Content-Security-Policy", ConsistOf(HavePrefix("default-src 'none'")))))
		Expect(postForm(address+"?answer=approve", "")).To(bePage(http.StatusUnprocessableEntity, "Your answer is required."))
		Expect(postForm(address, "answer=maybe")).To(bePage(http.StatusUnprocessableEntity, "one of the choices"))
		Expect(t.listResponses()).To(BeEmpty())

		Expect(postForm(address, "answer=approve&name=+Zo%C3%AB%0D%0A%1BB")).To(bePage(http.StatusOK, "Your answer was accepted"))
		Expect(t.waitForSingleOutput()).To(MatchJSON(`{"answer": "approve", "by": "link:Zoë B", "timedOut": false}`))
		Expect(postForm(address, "answer=reject")).To(bePage(http.StatusGone, "already been answered"))
		Expect(harness.SendRequest(http.MethodGet, address, "")).To(bePage(http.StatusGone, "already been answered"))
		Expect(t.listResponses()).To(HaveLen(1))

		objects, err := cluster.RunKubectl("", "get", "--namespace", t.Namespace, "--output", "yaml", "executions,responses,jobs,pods,configmaps,events")
		Expect(err).NotTo(HaveOccurred())
		Expect([]string{objects, cluster.GetManager().ReadLogs(), cluster.GetGateway().ReadLogs()}).NotTo(ContainElement(ContainSubstring(path.Base(address))))
	})

	It("stores one Response, however often a step with responders rejects the link", func(ctx SpecContext) {
		// Only a run of an earlier release sends such a link, so the spec signs one.
		t.ApplyWorkflow("release", "steps: [{name: question, responders: {users: [alice]}, "+approval+"}]")
		run := t.StartRun("release")
		Eventually(run.GetState).Should(Equal("Waiting/AwaitingResponse"))
		key, err := link.ReadKey(ctx, cluster.Client, harness.SystemNamespace)
		Expect(err).NotTo(HaveOccurred())
		pause := run.GetStep("question").Pause
		address := link.BuildURL(key, cluster.GetGatewayURL(), link.Claims{
			Namespace: run.Namespace, Execution: run.Name, UID: run.GetExecution().UID, PauseID: pause.ID, Expires: pause.Deadline.Time,
		})
		Expect(harness.SendRequest(http.MethodGet, address, "")).To(bePage(http.StatusForbidden, "This link cannot answer"))
		for _, form := range []string{"answer=approve", "answer=approve", "answer=reject&name=Bo"} {
			Eventually(postForm).WithArguments(address, form).Should(bePage(http.StatusConflict, "not among the step"))
		}
		Expect(t.listResponses()).To(HaveLen(1))
	})

	It("stores one Response while the manager is down, and deduplicates a resent answer", Serial, func() {
		address := cluster.StartPauseWithLink(t.Namespace, `form: {fields: [{name: note}]}`)
		Eventually(t.countPhases).Should(HaveKey(api.Waiting))
		DeferCleanup(cluster.GetManager().StartProcess)
		cluster.GetManager().StopProcess()
		Expect(harness.RunInParallel(3, 3, func(int) int {
			page, _ := postForm(address, "field.note=%3C%C3%A9%3E")
			return page.Code
		})).To(HaveEach(http.StatusAccepted))
		Expect(postForm(address, "field.note=other")).To(bePage(http.StatusGone, "already been answered"))
		Expect(t.listResponses()).To(HaveLen(1))
		cluster.GetManager().StartProcess()
		Expect(t.waitForSingleOutput()).To(MatchJSON(`{"values": {"note": "<é>"}, "by": "link", "timedOut": false}`))
	})

	It("tells the sender of a repeated submission that the answer was accepted", func() {
		address := cluster.StartPauseWithLink(t.Namespace, approval)
		Expect(postForm(address, "answer=approve&name=Ada")).To(bePage(http.StatusOK, "Your answer was accepted"))
		t.GetRun("run").WaitUntilFinished("Succeeded")
		Expect(postForm(address, "answer=approve&name=Ada")).To(bePage(http.StatusOK, "Your answer was accepted"))
		Expect(postForm(address, "answer=approve&name=Bo")).To(bePage(http.StatusGone, "already been answered"))
		Expect(t.listResponses()).To(HaveLen(1))
	})

	It("opens with trailing punctuation appended", func() {
		address := cluster.StartPauseWithLink(t.Namespace, approval)
		for _, punctuation := range []string{".", ").", "/", "%3E", "%E3%80%82"} {
			Expect(harness.SendRequest(http.MethodGet, address+punctuation, "")).To(bePage(http.StatusOK, "Send answer"), punctuation)
		}
	})

	It("is rejected when modified, expired or signed for another run", func(ctx SpecContext) {
		address := cluster.StartPauseWithLink(t.Namespace, approval)
		key, err := link.ReadKey(ctx, cluster.Client, harness.SystemNamespace)
		Expect(err).NotTo(HaveOccurred())
		claims, err := link.VerifyToken(key, path.Base(address), time.Now())
		Expect(err).NotTo(HaveOccurred())
		Expect(claims.Expires).To(BeTemporally("~", t.ListExecutions()[0].Status.Steps[0].Pause.Deadline.Time, time.Second))
		signModifiedLink := func(mutate func(*link.Claims)) string {
			changed := claims
			mutate(&changed)
			return link.BuildURL(key, cluster.GetGatewayURL(), changed)
		}
		for other, expected := range map[string]OmegaMatcher{
			address[:len(address)-8]: bePage(http.StatusNotFound, "not valid"),
			link.BuildURL([]byte("another key"), cluster.GetGatewayURL(), claims):               bePage(http.StatusNotFound, "not valid"),
			signModifiedLink(func(c *link.Claims) { c.Expires = time.Now().Add(-time.Minute) }): bePage(http.StatusGone, "expired"),
			signModifiedLink(func(c *link.Claims) { c.UID = "earlier" }):                        bePage(http.StatusGone, "closed"),
			signModifiedLink(func(c *link.Claims) { c.PauseID = "earlier" }):                    bePage(http.StatusGone, "closed"),
		} {
			Expect(postForm(other, "answer=approve")).To(expected)
		}
		t.GetRun("run").CancelExecution()
		Expect(postForm(address, "answer=approve")).To(bePage(http.StatusGone, "closed"))
		Expect(t.listResponses()).To(BeEmpty())
	})

	It("works once the signing key exists, which several managers may create concurrently", func(ctx SpecContext) {
		replica := cluster.StartGatewayReplica("--namespace", t.Namespace)
		Expect(harness.SendRequest(http.MethodGet, replica.URL+link.Path+"x", "")).To(bePage(http.StatusServiceUnavailable, "temporarily unavailable"))
		keys := harness.RunInParallel(5, 5, func(int) []byte {
			key, _ := link.EnsureKey(ctx, cluster.Client, t.Namespace)
			return key
		})
		Expect(keys).To(HaveEach(And(HaveLen(32), Equal(keys[0]))))
		Eventually(harness.SendRequest).WithArguments(http.MethodGet, link.BuildURL(keys[0], replica.URL, link.Claims{}), "").Should(bePage(http.StatusGone, "expired"))
	})

	It("reports success to only one of several concurrent responders", func() {
		address := cluster.StartPauseWithLink(t.Namespace, `ask: {question: "Who?"}`)
		names := []string{"a", "b", "c", "d", "e", "f"}
		codes := harness.RunInParallel(len(names), len(names), func(i int) int {
			page, _ := postForm(address, "answer="+names[i])
			return page.Code
		})
		output := t.waitForSingleOutput()
		for i, name := range names {
			if output == `{"answer":"`+name+`","by":"link","timedOut":false}` {
				Expect(codes[i]).To(BeElementOf(http.StatusOK, http.StatusAccepted))
			} else {
				Expect(codes[i]).To(BeElementOf(http.StatusConflict, http.StatusGone, http.StatusAccepted))
			}
		}
		Expect(output).To(MatchRegexp(`^{"answer":"[a-f]","by":"link","timedOut":false}$`))
	})
})
