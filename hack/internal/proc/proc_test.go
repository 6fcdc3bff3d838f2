package proc

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// startScript runs script, which must print the PID of a child, and returns both processes.
func startScript(t *testing.T, script string) (leader, child Process) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "process.json")
	cmd := exec.CommandContext(t.Context(), "bash", "-c", script)
	stdout, err := cmd.StdoutPipe()
	requireNoError(t, err)
	_, err = StartSession(cmd, file, "")
	requireNoError(t, err)
	line, _, err := bufio.NewReader(stdout).ReadLine()
	requireNoError(t, err)
	pid, err := strconv.Atoi(string(line))
	requireNoError(t, err)
	child, err = FindProcess(pid)
	requireNoError(t, err)
	leader, err = LoadProcess(file)
	requireNoError(t, err)
	return leader, child
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStopSessionKillsAllProcesses(t *testing.T) {
	for name, script := range map[string]string{
		"a leader that ignores SIGTERM":       `trap '' TERM; sleep 60 & echo $!; wait`,
		"a child in a separate process group": `set -m; sleep 60 & echo $!; wait`,
		"a child that outlived its leader":    `sleep 60 & echo $!`,
	} {
		t.Run(name, func(t *testing.T) {
			leader, child := startScript(t, script)
			requireNoError(t, leader.StopSession(t.Context(), 50*time.Millisecond))
			if leader.IsRunning() || child.IsRunning() {
				t.Errorf("still running: leader %t, child %t", leader.IsRunning(), child.IsRunning())
			}
		})
	}
}

func TestStopSessionIgnoresReusedPID(t *testing.T) {
	leader, child := startScript(t, `sleep 60 & echo $!; wait`)
	stale := Process{PID: leader.PID, Started: leader.Started.Add(-time.Minute)}
	requireNoError(t, stale.StopSession(t.Context(), 0))
	if stale.IsRunning() || !leader.IsRunning() || !child.IsRunning() {
		t.Errorf("running: stale %t, leader %t, child %t", stale.IsRunning(), leader.IsRunning(), child.IsRunning())
	}
	requireNoError(t, leader.KillSession(t.Context()))
}
