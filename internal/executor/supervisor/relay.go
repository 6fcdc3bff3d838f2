//go:build unix

package supervisor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"sluice.dev/sluice/internal/executor/supervisor/bootstrap"
)

// exitRelayFailed is the relay's exit code for a failure after the supervisor was installed.
const exitRelayFailed = 3

// RunRelay installs the supervisor in sharedDirectory, and copies the supervisor's frame to log. It returns when the
// supervisor exits or is killed. This container prints nothing else, so its log is too short to be rotated.
func RunRelay(sharedDirectory string, log io.Writer) (exitCode int, err error) {
	fifoPath := filepath.Join(sharedDirectory, bootstrap.FIFOFile)
	// The step container may run as another user.
	if err := errors.Join(syscall.Mkfifo(fifoPath, 0), os.Chmod(fifoPath, 0o666)); err != nil {
		return bootstrap.ExitSetupFailed, fmt.Errorf("creating the FIFO %s: %w", fifoPath, err)
	}
	if err := installExecutable(filepath.Join(sharedDirectory, bootstrap.ExecutableFile)); err != nil {
		return bootstrap.ExitSetupFailed, fmt.Errorf("copying %s to %s: %w", bootstrap.ExecutableFile, sharedDirectory, err)
	}
	// This blocks until the supervisor starts. Until then SIGTERM ends the relay, since the step may never start.
	fifo, err := os.Open(fifoPath)
	if err != nil {
		return exitRelayFailed, err
	}
	defer fifo.Close()
	signal.Ignore(syscall.SIGTERM)
	if _, err := io.Copy(log, fifo); err != nil {
		return exitRelayFailed, fmt.Errorf("copying the step's result to the log: %w", err)
	}
	return 0, nil
}

// installExecutable copies the running executable to path, atomically.
func installExecutable(path string) error {
	sourcePath, err := os.Executable()
	if err != nil {
		return err
	}
	source, err := os.Open(sourcePath)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(path + ".tmp")
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err := errors.Join(err, target.Chmod(0o755), target.Close()); err != nil {
		return err
	}
	return os.Rename(target.Name(), path)
}
