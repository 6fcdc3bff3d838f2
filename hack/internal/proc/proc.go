// Package proc starts detached processes, and records them in files so that a later command can find and stop them.
package proc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	pollInterval = 20 * time.Millisecond
	killTimeout  = time.Minute
	// The OS reports start times relative to the boot time, whose rounding differs between reads.
	startTimeTolerance = 3 * time.Second
)

// Process identifies an OS process. Started distinguishes it from a later process with the same PID.
type Process struct {
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	// Fingerprint is an opaque value with which the caller detects that the binary or arguments have changed.
	Fingerprint string `json:"version,omitempty"`
}

// FindProcess returns the process that currently has pid.
func FindProcess(pid int) (Process, error) {
	started, err := newProcessHandle(pid).CreateTime()
	if err != nil {
		return Process{}, fmt.Errorf("find process %d: %w", pid, err)
	}
	return Process{PID: pid, Started: time.UnixMilli(started)}, nil
}

func newProcessHandle(pid int) *process.Process {
	return &process.Process{Pid: int32(pid)}
}

// StartSession runs cmd as the leader of a new session, and records it in file.
func StartSession(cmd *exec.Cmd, file, fingerprint string) (Process, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return Process{}, err
	}
	p := Process{PID: cmd.Process.Pid, Started: time.Now(), Fingerprint: fingerprint}
	if found, err := FindProcess(p.PID); err == nil { // The process may have exited already.
		p.Started = found.Started
	}
	record, err := json.Marshal(p)
	if err == nil {
		err = os.WriteFile(file, record, 0o600)
	}
	if err != nil {
		return Process{}, errors.Join(err, cmd.Process.Kill())
	}
	return p, nil
}

// LoadProcess reads the file that StartSession wrote. If file does not exist, it returns a Process that is not running.
func LoadProcess(file string) (Process, error) {
	var p Process
	record, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	if err != nil {
		return p, err
	}
	if err := json.Unmarshal(record, &p); err != nil {
		return p, fmt.Errorf("read %s: %w", file, err)
	}
	return p, nil
}

// IsRunning reports whether the process has not exited.
func (p Process) IsRunning() bool {
	return p.PID != 0 && isAlive(p.PID) && !p.isPIDReused()
}

// isPIDReused reports whether p.PID may now identify another process or session.
func (p Process) isPIDReused() bool {
	if initProcess, err := FindProcess(1); err == nil && initProcess.Started.Sub(p.Started) > startTimeTolerance {
		return true // The machine has rebooted.
	}
	current, err := FindProcess(p.PID)
	return err == nil && current.Started.Sub(p.Started).Abs() > startTimeTolerance
}

func isAlive(pid int) bool {
	status, err := newProcessHandle(pid).Status()
	if err != nil || !slices.Contains(status, process.Zombie) {
		return err == nil
	}
	// A process is reported as a zombie when its main thread exits, but its ports stay bound until its last thread
	// exits.
	threads, err := newProcessHandle(pid).NumThreads()
	return err == nil && threads > 1
}

// SendSignal sends signal to the process, but not to its process group.
func (p Process) SendSignal(signal syscall.Signal) error { return p.signalIfRunning(p.PID, signal) }

// SignalGroup sends signal to the process group, which is required when the leader is only a wrapper for another
// program.
func (p Process) SignalGroup(signal syscall.Signal) error { return p.signalIfRunning(-p.PID, signal) }

func (p Process) signalIfRunning(target int, signal syscall.Signal) error {
	if !p.IsRunning() {
		return os.ErrProcessDone
	}
	return syscall.Kill(target, signal)
}

// StopSession sends SIGTERM to the process group, and kills the remaining processes of the session after gracePeriod.
func (p Process) StopSession(ctx context.Context, gracePeriod time.Duration) error {
	if p.SignalGroup(syscall.SIGTERM) == nil {
		_ = p.SignalGroup(syscall.SIGCONT) // A stopped process cannot handle SIGTERM.
		_ = wait.PollUntilContextTimeout(ctx, pollInterval, gracePeriod, true, func(context.Context) (bool, error) {
			return !p.IsRunning(), nil
		})
	}
	return p.KillSession(ctx)
}

// KillSession sends SIGKILL to every process of the session, even if its leader has exited, and waits until all have
// exited.
func (p Process) KillSession(ctx context.Context) error {
	if p.PID == 0 || p.isPIDReused() {
		return nil
	}
	return wait.PollUntilContextTimeout(ctx, pollInterval, killTimeout, true, func(ctx context.Context) (bool, error) {
		pids, err := process.PidsWithContext(ctx)
		allExited := true
		for _, id := range pids {
			pid := int(id)
			if session, _ := unix.Getsid(pid); session == p.PID && pid != os.Getpid() && isAlive(pid) {
				_ = syscall.Kill(pid, syscall.SIGKILL) // The next poll verifies the result.
				allExited = false
			}
		}
		return allExited, err
	})
}

// KillRecordedSessions kills the session recorded in each file in dir that matches pattern.
func KillRecordedSessions(ctx context.Context, dir, pattern string) error {
	files, err := fs.Glob(os.DirFS(dir), pattern)
	for _, file := range files {
		p, loadErr := LoadProcess(dir + "/" + file)
		err = errors.Join(err, loadErr, p.KillSession(ctx))
	}
	return err
}
