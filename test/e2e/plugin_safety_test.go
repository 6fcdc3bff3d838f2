package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/creack/pty"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"k8s.io/client-go/rest"

	"sluice.dev/sluice/test/harness"
)

// runOnTerminal runs cmd on a pseudo-terminal until it exits, and returns everything that it wrote.
func runOnTerminal(cmd *exec.Cmd) string {
	GinkgoHelper()
	cmd.Env = append(removeVariables(cmd.Env, "NO_COLOR"), "TERM=xterm")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	Expect(err).NotTo(HaveOccurred())
	defer terminal.Close()
	// The read ends with an error when cmd exits. Errors are ignored because the caller asserts on the output.
	output, _ := io.ReadAll(terminal)
	_ = cmd.Wait()
	return string(output)
}

func removeVariables(env []string, prefix string) []string {
	return slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, prefix) })
}

var _ = Describe("kubectl sluice", func() {
	var user pluginUser
	BeforeEach(func() { user = pluginUser{cluster.CreateTenant()} })

	It("escapes markup and terminal control sequences, and uses color only on a terminal", func() {
		user.ApplyWorkflow("hostile", `
concurrency: {mode: Serial, key: "${{ inputs.text }}"}
inputs: [{name: text, default: "<b>\e]0;title\a\u009b2J\u202e"}]
steps:
  - {name: say, print: "${{ inputs.text }}"}
  - {name: fail, continueOnError: true, env: [{name: TEXT, value: "${{ inputs.text }}"}], bash: 'echo "$TEXT"; exit 1'}
  - {name: ask, ask: {question: "${{ inputs.text }}"}}
  - {name: stop, stop: {result: Failed, message: "${{ inputs.text }}"}}`)
		run, queued := user.StartRun("hostile"), user.StartRun("hostile")
		Eventually(run.GetState).Should(Equal("Waiting/AwaitingResponse"))
		Eventually(queued.GetState).Should(Equal("Pending/SerialTurn"))
		beEscaped := SatisfyAll(ContainSubstring(`<b>\x1b]0;title\a\u009b2J\u202e`), Not(MatchRegexp("[\x1b\a\u009b\u202e]")))
		colorCodes := regexp.MustCompile("\x1b\\[\\d+m")
		for _, line := range []string{"get " + run.Name, "logs " + run.Name, "queue"} {
			Expect(user.expectOutput("%s", line)).To(beEscaped, line)
			colored := runOnTerminal(user.newCommand("%s", line))
			Expect(colored).To(MatchRegexp(colorCodes.String()), line)
			Expect(colorCodes.ReplaceAllString(colored, "")).To(beEscaped, line)
		}
		Expect(runOnTerminal(user.newCommand("output %s say", run.Name))).To(beEscaped)
		Expect(user.expectOutput("output %s say", run.Name)).To(Equal("<b>\x1b]0;title\a\u009b2J\u202e\n"), "piped output is not escaped")

		page, err := harness.SendRequest(http.MethodGet, user.StartWebUI()+"executions/"+user.Namespace+"/"+run.Name+"?step=fail", "")
		Expect(err).NotTo(HaveOccurred())
		Expect(page.Body).To(SatisfyAll(ContainSubstring(`&lt;b&gt;\x1b]0;title`), Not(MatchRegexp("<b>|[\x1b\u202e]"))))

		Expect(user.expectOutput("get %s -o yaml", run.Name)).To(ContainSubstring(`<b>\e]0;title\a\x9B2J`))

		queued.CancelExecution()
		user.expectOutput("respond %s go", run.Name)
		run.WaitUntilFinished("Failed/Stopped")
		Expect(user.expectOutput("get %s", run.Name)).To(beEscaped)
	})

	It("redraws a run in place on a terminal", func() {
		user.ApplyWorkflow("nap", `steps: [{name: nap, wait: {duration: 3s}}]`)
		frames := regexp.MustCompile("\x1b\\[\\d+A\x1b\\[J").Split(runOnTerminal(user.newCommand("run nap --wait")), -1)
		Expect(frames[len(frames)-1]).To(MatchRegexp(`✔ nap-\w+  Succeeded`))
		for _, frame := range frames[:len(frames)-1] {
			Expect(frame).To(MatchRegexp(`nap-\w+  (Pending|Running)`))
		}
	})

	It("prints a one-line error with the fix for a missing cluster, CRD, permission or name", func() {
		empty := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		Expect(os.WriteFile(empty, nil, 0o600)).To(Succeed())
		abortingServer := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
		DeferCleanup(abortingServer.Close)
		// Rewrite the API group, to get the real API server's response for a group that is not installed.
		server, err := url.Parse(cluster.Config.Host)
		Expect(err).NotTo(HaveOccurred())
		transport, err := rest.TransportFor(cluster.Config)
		Expect(err).NotTo(HaveOccurred())
		serverWithoutCRDs := httptest.NewServer(&httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(server)
			r.Out.URL.Path = strings.Replace(r.Out.URL.Path, "sluice.dev", "absent.sluice.dev", 1)
		}})
		DeferCleanup(serverWithoutCRDs.Close)

		// If the plugin fell back to a default server, it would use KUBERNETES_MASTER.
		unconfigured := user.newCommand("history --kubeconfig %s", empty)
		unconfigured.Env = append(removeVariables(unconfigured.Env, "KUBERNETES_"), "KUBERNETES_MASTER="+abortingServer.URL)
		Expect(runExpectingError(unconfigured)).To(ContainSubstring("no cluster is configured: set KUBECONFIG"))
		Expect(user.expectError("history --context absent")).To(ContainSubstring("check --kubeconfig and --context"))
		Expect(user.expectError("cancel x --kubeconfig %s --server %s", empty, abortingServer.URL)).To(MatchRegexp("cannot reach the cluster at 127.0.0.1:.*check that it is running"))
		for _, line := range []string{"run x", "get x", "history", "logs x -f", "queue", "ui"} {
			Expect(user.expectError("%s --kubeconfig %s --server %s", line, empty, serverWithoutCRDs.URL)).To(ContainSubstring("Sluice is not installed"), line)
			Expect(user.expectError("%s --as nobody", line)).To(HaveSuffix("ask an administrator for the role sluice-viewer\n"), line)
		}

		user.ApplyWorkflow("ask", `steps: [{name: name, ask: {question: "Who?"}}]`)
		run := user.StartRun("ask")
		Eventually(run.GetState).Should(Equal("Waiting/AwaitingResponse"))
		Expect(user.expectError("respond %s name extra words", run.Name)).To(ContainSubstring("the usage is"))
		Expect(harness.StartCommand(user.newCommand("respond %s name", run.Name)).Wait().Err).To(gbytes.Say("no answer was sent"), "a step name is not treated as an answer")
		user.grantRole("sluice-viewer", "victor")
		Expect(user.expectError("run ask --as victor")).To(ContainSubstring("the role sluice-runner"))
		Expect(user.expectError("cancel %s --as victor", run.Name)).To(ContainSubstring("the role sluice-runner"))
		Expect(user.expectError("respond %s me --as victor", run.Name)).To(ContainSubstring("the role sluice-responder"))

		for _, command := range []string{"get", "logs", "output", "respond", "cancel", "retry"} {
			Expect(user.expectError("%s absent", command)).To(MatchRegexp(`no Execution "absent" .*kubectl sluice history lists them`), command)
		}
		Expect(user.expectError("run absent")).To(ContainSubstring(`no Workflow "absent"`))
		Expect(user.expectError("history absent")).To(ContainSubstring(`no Workflow "absent"`))
		Expect(user.expectError("logs %s namme", run.Name)).To(ContainSubstring("did you mean name?"))
		Expect(user.expectError("get")).To(ContainSubstring("the usage is kubectl sluice get EXECUTION"))
	})

	It("lints standard input", func() {
		cmd := user.newCommand("lint -")
		cmd.Stdin = strings.NewReader("kind: ConfigMap\n---\napiVersion: sluice.dev/v1alpha1\nkind: ExecutionQuota\nmetadata: {name: a}\nspec: {maxConcurent: 1}\n")
		session := harness.StartCommand(cmd).Wait()
		Expect(session).To(gexec.Exit(1))
		Expect(session.Out).To(gbytes.Say(`^<stdin>:6: ExecutionQuota/a: spec.maxConcurent: unknown field; did you mean "maxConcurrent"\?\n$`))
	})

	It("serves the web UI only to requests with the token and a matching Host and Origin, using the user's permissions", func() {
		user.ApplyWorkflow("hello", `steps: [{name: a, print: a}]`)
		user.grantRole("sluice-viewer", "victor")
		root := user.StartWebUI("--as", "victor")
		address, err := url.Parse(root)
		Expect(err).NotTo(HaveOccurred())
		Expect(address.Hostname()).To(Equal("127.0.0.1"))
		origin := "http://" + address.Host
		getStatusCode := func(method, target string, mutate func(*http.Request)) int {
			request, err := http.NewRequest(method, target, nil)
			Expect(err).NotTo(HaveOccurred())
			mutate(request)
			response, err := http.DefaultClient.Do(request)
			Expect(err).NotTo(HaveOccurred())
			defer response.Body.Close()
			return response.StatusCode
		}
		setHeader := func(name, value string) func(*http.Request) {
			return func(r *http.Request) { r.Header.Set(name, value) }
		}
		sameOrigin, startURL := setHeader("Origin", origin), root+"workflows/"+user.Namespace+"/hello"

		for _, view := range []string{"", "executions", "queue", "inbox", "static/page.js"} {
			Expect(getStatusCode(http.MethodGet, root+view, sameOrigin)).To(Equal(http.StatusOK), view)
			Expect(getStatusCode(http.MethodGet, origin+"/"+view, sameOrigin)).To(Equal(http.StatusUnauthorized), view)
		}
		Expect(getStatusCode(http.MethodGet, origin+"/"+strings.Repeat("a", len(address.Path)-2)+"/", sameOrigin)).To(Equal(http.StatusUnauthorized))
		Expect(getStatusCode(http.MethodGet, root, func(r *http.Request) { r.Host = "rebound.invalid:" + address.Port() })).To(Equal(http.StatusForbidden))
		Expect(getStatusCode(http.MethodPost, startURL, setHeader("Origin", "http://other.invalid"))).To(Equal(http.StatusForbidden))
		Expect(getStatusCode(http.MethodPost, startURL, setHeader("Sec-Fetch-Site", "cross-site"))).To(Equal(http.StatusForbidden))

		response, err := harness.SendRequest(http.MethodPost, startURL, "")
		Expect(err).NotTo(HaveOccurred())
		Expect(response.Body).To(ContainSubstring("ask an administrator for the role sluice-runner"))
		Expect(user.ListExecutions()).To(BeEmpty())
	})
})
