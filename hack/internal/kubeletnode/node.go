// Package kubeletnode isolates a real kubelet and containerd from the host. It provides their network, mount and PID
// namespaces, a cgroup, and their configuration files.
package kubeletnode

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/hack/internal/proc"
)

const (
	// Each node has one of the /22 blocks of 10.213.0.0/16.
	slotCount  = 64
	prefixBits = 22
	cgroupRoot = "/sys/fs/cgroup"
)

// Slot is the 1-based index that selects a node's subnet and host resource names, so that several nodes can run on one
// host.
type Slot int

// GetName returns the name of the slot's network interface and cgroup.
func (s Slot) GetName() string { return "sluice-" + strconv.Itoa(int(s)) }

// GetSharedDir returns the directory that is mounted into every container at the same path. It is not under /tmp, where
// many pods mount a volume.
func (s Slot) GetSharedDir() string { return "/var/lib/" + s.GetName() }

// GetSubnet returns the subnet of the node, the host and the pods.
func (s Slot) GetSubnet() netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 213, byte(s * (256 / slotCount)), 0}), prefixBits)
}

// GetNodeIP returns the node's IP address.
func (s Slot) GetNodeIP() netip.Addr { return s.GetSubnet().Addr().Next() }

// GetHostIP returns the host's IP address, the only one outside the node that pods can reach.
func (s Slot) GetHostIP() netip.Addr { return s.GetNodeIP().Next() }

// AllocateSlot reserves a free slot by creating its shared directory.
func AllocateSlot() (Slot, error) {
	if err := checkHostRequirements(); err != nil {
		return 0, err
	}
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return 0, err
	}
	for slot := Slot(1); slot < slotCount; slot++ {
		inUse := slices.ContainsFunc(addresses, func(address net.Addr) bool {
			network, err := netip.ParsePrefix(address.String())
			return err == nil && network.Overlaps(slot.GetSubnet())
		})
		if inUse {
			continue
		}
		if err := os.Mkdir(slot.GetSharedDir(), 0o700); !errors.Is(err, fs.ErrExist) {
			return slot, err
		}
	}
	return 0, errors.New("no block of 10.213.0.0/16 is free: run make down for other clusters, and remove any /var/lib/sluice-* that remains")
}

func checkHostRequirements() error {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return errors.New("a kubelet node needs Linux and root; the process node needs neither")
	}
	for _, program := range []string{"containerd", "ctr", "runc", "ip", "nsenter", "unshare", "busybox", "/usr/bin/python3", cniDir + "/bridge"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("a kubelet node needs %s: apt-get install containerd runc containernetworking-plugins "+
				"iproute2 iptables util-linux busybox-static python3", program)
		}
	}
	return nil
}

// ReleaseResources deletes the slot's network interface, cgroups and shared directory. It fails while a process of the
// node is still running.
func (s Slot) ReleaseResources(ctx context.Context) error {
	if _, err := net.InterfaceByName(s.GetName()); err == nil {
		// The kernel deletes the interface with the network namespace, possibly concurrently, so errors are ignored.
		_ = exec.CommandContext(ctx, "ip", "link", "delete", s.GetName()).Run()
	}
	cgroups, _ := filepath.Glob(filepath.Join(cgroupRoot, "*", s.GetName()))
	for _, cgroup := range append(cgroups, filepath.Join(cgroupRoot, s.GetName())) {
		if err := removeCgroup(cgroup); err != nil {
			return err
		}
	}
	return os.RemoveAll(s.GetSharedDir())
}

// removeCgroup removes only directories: the kernel deletes a cgroup's files with its directory.
func removeCgroup(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, removeCgroup(filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(err, os.Remove(dir))
}

// Namespaces identifies a node's Linux namespaces by the PID of the process that runs Config.BuildInitCommand.
type Namespaces int

func (n Namespaces) formatNsenterFlag(kind, file string) string {
	return fmt.Sprintf("--%s=/proc/%d/ns/%s", kind, n, file)
}

// WrapInNetwork wraps command to run in the node's network namespace and the host's other namespaces.
func (n Namespaces) WrapInNetwork(command ...string) []string {
	return append([]string{"nsenter", n.formatNsenterFlag("net", "net")}, command...)
}

// WrapInAllNamespaces wraps command to run in the node's network, mount and PID namespaces.
func (n Namespaces) WrapInAllNamespaces(command ...string) []string {
	return n.WrapInNetwork(append([]string{n.formatNsenterFlag("mount", "mnt"), n.formatNsenterFlag("pid", "pid_for_children")}, command...)...)
}

// ConnectHost attaches the host to the node's bridge with a veth pair. It fails until init.sh has created the bridge,
// which is its last step.
func (n Namespaces) ConnectHost(ctx context.Context, slot Slot) error {
	if _, err := runCommand(ctx, n.WrapInNetwork("ip", "link", "show", slot.GetName()+"-pods")); err != nil {
		return err
	}
	if _, err := runCommand(ctx, n.WrapInNetwork("ip", "link", "show", "host", "up")); err == nil {
		return nil
	}
	for _, command := range [][]string{
		{"ip", "link", "add", slot.GetName(), "type", "veth", "peer", "name", "host", "netns", strconv.Itoa(int(n))},
		{"ip", "address", "add", netip.PrefixFrom(slot.GetHostIP(), prefixBits).String(), "dev", slot.GetName()},
		{"ip", "link", "set", slot.GetName(), "up"},
		n.WrapInNetwork("ip", "link", "set", "host", "master", slot.GetName()+"-pods", "up"),
	} {
		if _, err := runCommand(ctx, command); err != nil {
			return err
		}
	}
	return nil
}

// RunCtr runs containerd's CLI with args in the kubelet's containerd namespace, k8s.io.
func (n Namespaces) RunCtr(ctx context.Context, args ...string) (string, error) {
	return runCommand(ctx, n.WrapInAllNamespaces(append([]string{"ctr", "--namespace", "k8s.io"}, args...)...))
}

// SignalContainers sends a signal to the running containers of a Deployment's pods.
func (n Namespaces) SignalContainers(ctx context.Context, namespace, deployment string, signal int) error {
	containers, containersErr := n.RunCtr(ctx, "containers", "list", "--quiet", fmt.Sprintf(
		`labels."io.cri-containerd.kind"==container,labels."io.kubernetes.pod.namespace"==%s,labels."io.kubernetes.pod.name"~="^%s-"`,
		namespace, deployment))
	tasks, tasksErr := n.RunCtr(ctx, "tasks", "list", "--quiet")
	running := slices.DeleteFunc(strings.Fields(containers), func(id string) bool { return !strings.Contains(tasks, id) })
	err := errors.Join(containersErr, tasksErr)
	if err == nil && len(running) == 0 {
		return fmt.Errorf("no container of %s is running", deployment)
	}
	for _, id := range running {
		_, killErr := n.RunCtr(ctx, "tasks", "kill", "--signal", strconv.Itoa(signal), id)
		err = errors.Join(err, killErr)
	}
	return err
}

func runCommand(ctx context.Context, command []string) (string, error) {
	return proc.CaptureOutput(exec.CommandContext(ctx, command[0], command[1:]...))
}
