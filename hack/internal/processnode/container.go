package processnode

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"sluice.dev/sluice/hack/internal/proc"
)

const (
	processFileName = "process.json"

	// A kubelet's limits on termination messages.
	maxMessageBytes    = 4096
	maxPodMessageBytes = 12 * 1024
	logFallbackBytes   = 2048
	logFallbackLines   = 80

	restartDelay = 10 * time.Second
	// drainTimeout bounds the wait for a process that left the session and still has the log pipe open.
	drainTimeout = 10 * time.Second

	signalExitBase = 128
	startErrorCode = 128
)

// container is one container of a pod. Only the pod's worker accesses it, except for pendingExit and logOpen.
type container struct {
	spec          corev1.Container
	isInit        bool
	restartPolicy corev1.RestartPolicy
	dir           string
	messageLimit  int

	status    corev1.ContainerStatus
	process   proc.Process
	notBefore time.Time
	stopping  bool

	pendingExit atomic.Pointer[corev1.ContainerStateTerminated]
	logOpen     atomic.Bool // True while the process can still write to the log.
}

func newContainer(pod *corev1.Pod, spec corev1.Container, isInit bool, podDir string) *container {
	c := &container{
		spec:          spec,
		isInit:        isInit,
		restartPolicy: corev1.RestartPolicy(ptr.Deref(spec.RestartPolicy, corev1.ContainerRestartPolicy(pod.Spec.RestartPolicy))),
		dir:           filepath.Join(podDir, "containers", spec.Name),
		messageLimit:  min(maxMessageBytes, maxPodMessageBytes/(len(pod.Spec.InitContainers)+len(pod.Spec.Containers))),
		status:        corev1.ContainerStatus{Name: spec.Name, Image: spec.Image},
	}
	c.status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	if len(pod.Spec.InitContainers) > 0 {
		c.status.State.Waiting.Reason = "PodInitializing"
	}
	// Restore the reported status, so that a container does not run again after a node restart.
	for _, reported := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if reported.Name == spec.Name {
			c.status = *reported.DeepCopy()
		}
	}
	if c.status.State.Running != nil {
		c.pendingExit.Store(newUnknownTermination())
	}
	return c
}

func newUnknownTermination() *corev1.ContainerStateTerminated {
	return &corev1.ContainerStateTerminated{
		ExitCode: signalExitBase + int32(syscall.SIGKILL),
		Reason:   "ContainerStatusUnknown",
		Message:  "The container could not be located when the pod was terminated",
	}
}

func (c *container) getLogPath() string { return filepath.Join(c.dir, "log") }

func (c *container) isSidecar() bool {
	return c.isInit && ptr.Deref(c.spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

func (c *container) isBlockingStartup() bool {
	if c.isSidecar() {
		return c.status.ContainerID == ""
	}
	exit := c.status.State.Terminated
	return c.isInit && (exit == nil || exit.ExitCode != 0)
}

// startProcess runs command, and calls onExit when its termination state is available to collectExit.
func (c *container) startProcess(ctx context.Context, command resolvedCommand, onExit func()) {
	if c.status.LastTerminationState.Terminated != nil {
		c.status.RestartCount++
	}
	c.status.ContainerID = "process://" + c.dir
	started := metav1.Now()
	wait, err := c.spawnProcess(ctx, command)
	if err != nil {
		c.recordTermination(&corev1.ContainerStateTerminated{
			ExitCode: startErrorCode, Reason: "StartError", Message: "unable to start container process: " + err.Error(),
			StartedAt: metav1.Unix(0, 0), FinishedAt: started,
		})
		onExit()
		return
	}
	c.status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}
	c.logOpen.Store(true)
	go func() {
		exit := &corev1.ContainerStateTerminated{ExitCode: wait(), Reason: "Completed", StartedAt: started, FinishedAt: metav1.Now()}
		if exit.ExitCode != 0 {
			exit.Reason = "Error"
		}
		exit.Message = c.readTerminationMessage(command.messageFile, exit.ExitCode)
		c.logOpen.Store(false)
		c.pendingExit.Store(exit)
		onExit()
	}()
}

// spawnProcess starts the process. Its output goes through a pipe, because opening /dev/stdout would truncate a file.
func (c *container) spawnProcess(ctx context.Context, command resolvedCommand) (wait func() int32, err error) {
	logFile, err := os.Create(c.getLogPath())
	if err != nil {
		return nil, err
	}
	output, input, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, logFile.Close())
	}
	defer input.Close()
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(logFile, output)
		copied <- errors.Join(err, logFile.Close(), output.Close())
	}()
	path, err := command.findExecutable()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: path, Args: command.args, Env: command.formatEnv(), Dir: command.dir, Stdout: input, Stderr: input}
	record := filepath.Join(c.dir, processFileName)
	process, err := proc.StartSession(cmd, record, "")
	if err != nil {
		return nil, err
	}
	c.process = process
	return func() int32 {
		_ = cmd.Wait() // The exit code is read from cmd.ProcessState.
		// As in a real container, the remaining processes are killed when the main process exits.
		err := process.KillSession(ctx)
		_ = output.SetReadDeadline(time.Now().Add(drainTimeout)) // Fails only if the pipe is already closed.
		if err := errors.Join(err, <-copied, os.Remove(record)); err != nil {
			log.Printf("%s: %v", c.dir, err)
		}
		return getExitCode(cmd.ProcessState)
	}, nil
}

func getExitCode(state *os.ProcessState) int32 {
	code := state.ExitCode()
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		code = signalExitBase + int(status.Signal())
	}
	return int32(code)
}

func (c *container) readTerminationMessage(file string, exitCode int32) string {
	message := readFileTail(file, maxMessageBytes)
	if len(message) == 0 && exitCode != 0 && c.spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		message = getLastLines(readFileTail(c.getLogPath(), logFallbackBytes), logFallbackLines)
	}
	return string(message[:min(len(message), c.messageLimit)])
}

// readFileTail returns the last limit bytes of path, or nil if the container deleted the file.
func readFileTail(path string, limit int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-limit, io.SeekEnd) // A shorter file is read from its start.
	tail, _ := io.ReadAll(file)
	return tail
}

func (c *container) collectExit() {
	if exit := c.pendingExit.Swap(nil); exit != nil {
		c.recordTermination(exit)
	}
}

func (c *container) recordTermination(exit *corev1.ContainerStateTerminated) {
	exit.ContainerID = c.status.ContainerID
	c.status.State = corev1.ContainerState{Terminated: exit}
	shouldRestart := c.restartPolicy != corev1.RestartPolicyNever && exit.ExitCode != 0 ||
		c.restartPolicy == corev1.RestartPolicyAlways && (!c.isInit || c.isSidecar())
	if shouldRestart && !c.stopping {
		c.status.LastTerminationState = c.status.State
		c.status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
		c.notBefore = time.Now().Add(restartDelay)
	}
}

// stopProcess sends SIGTERM, and SIGKILL after gracePeriod. As with a kubelet, a later call with a shorter gracePeriod
// has no effect.
func (c *container) stopProcess(ctx context.Context, gracePeriod time.Duration) {
	if c.stopping {
		return
	}
	c.stopping = true
	switch state := c.status.State; {
	case state.Waiting != nil:
		c.recordTermination(newUnknownTermination())
	case state.Running != nil:
		process := c.process
		_ = process.SendSignal(syscall.SIGTERM) // The process may have just exited.
		time.AfterFunc(gracePeriod, func() {
			if !c.logOpen.Load() {
				return
			}
			if err := process.KillSession(ctx); err != nil {
				log.Printf("%s: %v", c.dir, err)
			}
		})
	}
}
