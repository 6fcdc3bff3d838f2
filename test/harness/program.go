package harness

import (
	"os"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"
)

// Program is a cluster component that a spec can stop and start: a process, or all the pods of a Deployment. Such a spec
// must be Serial, and should first register the restart with DeferCleanup.
type Program struct {
	cluster    *Cluster
	name       string
	runsAsPods bool
}

// GetManager returns the manager component.
func (c *Cluster) GetManager() Program { return Program{c, "manager", c.Node != ProcessNode} }

// GetGateway returns the gateway component.
func (c *Cluster) GetGateway() Program { return Program{c, "gateway", c.Node != ProcessNode} }

// GetProcess returns the named process of a local cluster, such as "apiserver" or, on the process node, an additional replica
// such as "manager-2". On an external cluster it skips the spec.
func (c *Cluster) GetProcess(name string) Program {
	c.requireLocalCluster("control of its processes")
	return Program{c, name, false}
}

// StartProcess runs the program and waits until it is ready. If it runs with extra flags, it is restarted without.
func (p Program) StartProcess() {
	ginkgo.GinkgoHelper()
	p.StartWithFlags()
}

// StartWithFlags runs the program with extra flags and waits until it is ready. If it runs with others, it is restarted.
func (p Program) StartWithFlags(flags ...string) {
	ginkgo.GinkgoHelper()
	if p.runsAsPods {
		p.getDeployment().rollOutWithFlags(flags)
		return
	}
	runClusterCommand(p.cluster.Dir, append([]string{"start", p.name, "--"}, flags...)...)
}

// StopProcess terminates the program gracefully and waits until it has exited.
func (p Program) StopProcess() {
	ginkgo.GinkgoHelper()
	if p.runsAsPods {
		p.getDeployment().scaleToZero()
		p.getDeployment().waitUntilPodsDeleted()
		return
	}
	runClusterCommand(p.cluster.Dir, "stop", p.name)
}

// KillProcess terminates the program with SIGKILL. It is not restarted automatically.
func (p Program) KillProcess() {
	ginkgo.GinkgoHelper()
	if !p.runsAsPods {
		p.sendSignal("KILL")
		return
	}
	// Send SIGSTOP first, so that it cannot handle the SIGTERM that pod deletion sends.
	p.SuspendProcess()
	p.getDeployment().scaleToZero()
	p.getDeployment().waitUntilPodsTerminating()
	p.sendSignal("KILL")
	p.getDeployment().waitUntilPodsDeleted()
}

// SuspendProcess sends SIGSTOP to the program.
func (p Program) SuspendProcess() {
	ginkgo.GinkgoHelper()
	p.sendSignal("STOP")
}

// ResumeProcess sends SIGCONT to the program.
func (p Program) ResumeProcess() {
	ginkgo.GinkgoHelper()
	p.sendSignal("CONT")
}

func (p Program) sendSignal(name string) {
	ginkgo.GinkgoHelper()
	p.cluster.requireLocalCluster("signals")
	runClusterCommand(p.cluster.Dir, "signal", p.name, name)
}

// ReadLogs returns the program's log, or "" if it cannot be read.
func (p Program) ReadLogs() string {
	if p.runsAsPods {
		logs, _ := p.cluster.RunKubectl("", "logs", "--namespace", SystemNamespace, "--all-pods", "deployment/"+p.getDeployment().name)
		return logs
	}
	logs, _ := os.ReadFile(filepath.Join(p.cluster.Dir, "logs", p.name+".log"))
	return string(logs)
}

func (p Program) getDeployment() deployment { return deployment{p.cluster, "sluice-" + p.name} }
