package cluster

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"sluice.dev/sluice/hack/internal/proc"
)

const (
	probeInterval    = 100 * time.Millisecond
	probeTimeout     = 10 * time.Second
	readyTimeout     = 5 * time.Minute
	stopGracePeriod  = 30 * time.Second
	logTailLineCount = 15
)

// StartProcess starts the process called name with additional flags, unless it is already running with the same
// command, and waits until it is ready.
func StartProcess(ctx context.Context, dir, name string, flags []string) error {
	return updateCluster(dir, func(c *cluster) error {
		component, err := c.findComponent(name)
		if err != nil {
			return err
		}
		component.command = append(component.command, flags...)
		return c.startComponents(ctx, component)
	})
}

// StopProcess stops the process called name gracefully, if it is running.
func StopProcess(ctx context.Context, dir, name string) error {
	return updateCluster(dir, func(c *cluster) error {
		process, err := c.loadProcess(name)
		if err != nil {
			return err
		}
		return process.StopSession(ctx, stopGracePeriod)
	})
}

// SignalProcess sends signal to the process called name or, on a kubelet node, to the containers of its Deployment.
// After SIGKILL it waits until the process has exited.
func SignalProcess(ctx context.Context, dir, name string, signal syscall.Signal) error {
	return updateCluster(dir, func(c *cluster) error {
		if c.Node == KubeletNode && (name == manager || name == gateway) {
			return c.getNodeNamespaces().SignalContainers(ctx, namespace, "sluice-"+name, int(signal))
		}
		process, err := c.loadProcess(name)
		if err != nil {
			return err
		}
		if err := process.SignalGroup(signal); err != nil {
			return fmt.Errorf("signal %s: %w", name, err)
		}
		if signal == syscall.SIGKILL {
			return process.KillSession(ctx)
		}
		return nil
	})
}

func (c *cluster) loadProcess(name string) (proc.Process, error) {
	if _, err := c.findComponent(name); err != nil {
		return proc.Process{}, err
	}
	return proc.LoadProcess(c.getProcessFilePath(name))
}

func (c *cluster) getProcessFilePath(name string) string {
	return c.getDataPath("processes", name+".json")
}

func (c *cluster) getLogPath(name string) string { return c.getPath("logs", name+".log") }

// startComponents starts all components, and then waits until all are ready.
func (c *cluster) startComponents(ctx context.Context, components ...component) error {
	if err := c.saveState(); err != nil {
		return err
	}
	processes := make([]proc.Process, len(components))
	for i, component := range components {
		var err error
		if processes[i], err = c.ensureProcess(ctx, component); err != nil {
			return fmt.Errorf("start %s: %w", component.name, err)
		}
	}
	for i, component := range components {
		if err := waitUntilReady(ctx, component, processes[i]); err != nil {
			return fmt.Errorf("%s is not ready: %w\n%s", component.name, err, formatLogTail(c.getLogPath(component.name)))
		}
	}
	return nil
}

// ensureProcess returns the process of component. It restarts it unless it is running with the same binary and
// arguments.
func (c *cluster) ensureProcess(ctx context.Context, component component) (proc.Process, error) {
	fingerprint, err := c.computeFingerprint(component)
	if err != nil {
		return proc.Process{}, err
	}
	old, err := proc.LoadProcess(c.getProcessFilePath(component.name))
	if err != nil || old.IsRunning() && old.Fingerprint == fingerprint {
		return old, err
	}
	if err := old.StopSession(ctx, stopGracePeriod); err != nil {
		return old, err
	}
	log.Printf("Starting %s", component.name)
	output, err := os.OpenFile(c.getLogPath(component.name), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return old, err
	}
	defer output.Close()
	cmd := exec.CommandContext(context.WithoutCancel(ctx), component.command[0], component.command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, output, output
	return proc.StartSession(cmd, c.getProcessFilePath(component.name), fingerprint)
}

func (c *cluster) computeFingerprint(component component) (string, error) {
	fingerprint := strings.Join(component.command, " ")
	if filepath.Dir(component.command[0]) != c.getCheckoutPath("bin") {
		return fingerprint, nil // Other binaries have their version in their path.
	}
	sum, err := computeChecksum(component.command[0])
	return fingerprint + " " + sum, err
}

// computeChecksum hashes the contents of the files under paths. Modification times are unreliable, because go build
// touches a binary that is up to date.
func computeChecksum(paths ...string) (string, error) {
	sum := crc32.NewIEEE()
	hashFile := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(sum, file)
		return errors.Join(err, file.Close())
	}
	var err error
	for _, path := range paths {
		err = errors.Join(err, filepath.WalkDir(path, hashFile))
	}
	return fmt.Sprintf("%08x", sum.Sum32()), err
}

func waitUntilReady(ctx context.Context, component component, process proc.Process) error {
	var probeErr error
	err := wait.PollUntilContextTimeout(ctx, probeInterval, readyTimeout, true, func(ctx context.Context) (bool, error) {
		if !process.IsRunning() {
			return false, errors.New("the process has exited")
		}
		if component.readinessProbe != nil {
			ctx, cancel := context.WithTimeout(ctx, probeTimeout)
			defer cancel()
			probeErr = component.readinessProbe(ctx)
		}
		return probeErr == nil, nil
	})
	if wait.Interrupted(err) {
		return errors.Join(err, probeErr)
	}
	return err
}

func formatLogTail(file string) string {
	text, _ := os.ReadFile(file) // Best effort: this only adds context to another error.
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return "Last lines of " + file + ":\n" + strings.Join(lines[max(0, len(lines)-logTailLineCount):], "\n")
}

func (c *cluster) newAPIProbe(probe func(context.Context, kubernetes.Interface) error) func(context.Context) error {
	return func(ctx context.Context) error {
		client, err := c.newClient(admin)
		if err != nil {
			return err
		}
		return probe(ctx, client)
	}
}

func newHTTPProbe(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("GET %s returned %s", url, response.Status)
		}
		return nil
	}
}
