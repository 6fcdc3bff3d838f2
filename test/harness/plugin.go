package harness

import (
	"os/exec"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

// NewPluginCommand returns the command kubectl sluice, in the tenant's namespace.
func (t Tenant) NewPluginCommand(args ...string) *exec.Cmd {
	return t.cluster.NewCommand(ResolvePath("bin/kubectl-sluice"), append([]string{"--namespace", t.Namespace}, args...)...)
}

// StartCommand starts cmd, and kills it when the spec ends.
func StartCommand(cmd *exec.Cmd) *gexec.Session {
	ginkgo.GinkgoHelper()
	session := requireValue(gexec.Start(cmd, nil, ginkgo.GinkgoWriter))
	ginkgo.DeferCleanup(func() { session.Kill().Wait() })
	return session
}

// StartWebUI starts kubectl sluice ui for the spec, and returns its URL.
func (t Tenant) StartWebUI(flags ...string) string {
	ginkgo.GinkgoHelper()
	session := StartCommand(t.NewPluginCommand(append([]string{"ui"}, flags...)...))
	gomega.Eventually(session).Should(gbytes.Say("\n"))
	return strings.TrimSpace(string(session.Out.Contents()))
}
