//go:build unix

package supervisor

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"sluice.dev/sluice/internal/executor/protocol"
)

const (
	// flushTimeout is how long a background process, such as the tee of `exec > >(tee file)`, may outlive the script.
	flushTimeout = 500 * time.Millisecond
	// drainTimeout bounds the wait for a process that left the script's process group and still holds the log open.
	drainTimeout = 5 * time.Second
	// signalExitBase plus a signal's number is the exit code of a process that the signal killed.
	signalExitBase = 128
)

// runScript runs command until it and the processes that it started have exited. It copies their stdout and stderr to
// log and tail, through one pipe so that they stay in order.
func runScript(command []string, env environment, log io.Writer, tail *protocol.TailBuffer) (exitCode int, err error) {
	// An image's STOPSIGNAL may replace SIGTERM.
	stopSignals := make(chan os.Signal, 1)
	signal.Notify(stopSignals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGHUP)
	// With a handler, a write to a closed log returns an error. Ignoring the signal would make the script ignore it too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	pid, err := startProcess(command, env, writer)
	if err := errors.Join(err, writer.Close()); err != nil {
		return 0, err
	}
	logClosed, allReaped, exitCodes := make(chan struct{}), make(chan struct{}), make(chan int, 1)
	go func() {
		defer close(logClosed)
		copyLog(reader, log, tail)
	}()
	go func() {
		defer close(allReaped)
		reapChildren(pid, exitCodes)
	}()

	// For PID 1 the target is every other process of the container; otherwise it is the script's process group.
	target := -pid
	if os.Getpid() == 1 {
		target = -1
	}
	select {
	case exitCode = <-exitCodes:
	case <-stopSignals:
		_ = syscall.Kill(target, syscall.SIGTERM) // It fails only if no process is left.
		exitCode = <-exitCodes
		<-allReaped // The grace period also applies to the script's children.
	}
	select {
	case <-logClosed:
	case <-time.After(flushTimeout):
	}
	_ = syscall.Kill(target, syscall.SIGKILL) // It fails only if no process is left.
	if target != -1 {
		_ = reader.SetReadDeadline(time.Now().Add(drainTimeout)) // A pipe supports deadlines.
	}
	<-logClosed
	return exitCode, nil
}

func startProcess(command []string, env environment, output *os.File) (pid int, err error) {
	if err := os.Setenv("PATH", env["PATH"]); err != nil {
		return 0, err
	}
	path, err := exec.LookPath(command[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return 0, err
	}
	return syscall.ForkExec(path, command, &syscall.ProcAttr{
		Env:   env.listEntries(),
		Files: []uintptr{os.Stdin.Fd(), output.Fd(), output.Fd()},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
}

// reapChildren sends the exit code of the process scriptPID, and returns when no child is left. PID 1 inherits every
// orphan of the container.
func reapChildren(scriptPID int, exitCodes chan<- int) {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid == scriptPID && status.Signaled():
			exitCodes <- signalExitBase + int(status.Signal())
		case pid == scriptPID:
			exitCodes <- status.ExitStatus()
		}
	}
}

// copyLog copies until source ends, even if log fails: the script must not block on it.
func copyLog(source io.Reader, log io.Writer, tail *protocol.TailBuffer) {
	buffer := make([]byte, 32<<10)
	for {
		count, err := source.Read(buffer)
		if err != nil {
			return
		}
		tail.AppendBytes(buffer[:count])
		_, _ = log.Write(buffer[:count])
	}
}
