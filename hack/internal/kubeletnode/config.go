package kubeletnode

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"text/template"

	"github.com/opencontainers/runtime-spec/specs-go"
)

const cniDir = "/usr/lib/cni"

//go:embed templates
var templates embed.FS

// Config describes a node.
type Config struct {
	Slot Slot
	// Dir holds the node's configuration, images, containers and logs.
	Dir string
	// ServiceIP is the IP of the kubernetes Service. There is no kube-proxy, so the API server listens on it directly.
	ServiceIP     string
	SandboxImage  string
	CA, Cert, Key string
}

// WriteFiles writes the node's configuration files.
func (c Config) WriteFiles(ctx context.Context) error {
	files := template.Must(template.New("").Funcs(template.FuncMap{
		"path":   c.getPath,
		"cniDir": func() string { return cniDir },
	}).ParseFS(templates, "templates/*"))
	err := os.MkdirAll(c.Dir, 0o700)
	for _, name := range []string{"init.sh", "containerd.toml", "kubelet.yaml", "network.conflist"} {
		var text bytes.Buffer
		err = errors.Join(err, files.ExecuteTemplate(&text, name, c), os.WriteFile(c.getPath(name), text.Bytes(), 0o600))
	}
	return errors.Join(err, c.writeBaseSpec(ctx))
}

// writeBaseSpec writes the base OCI spec of every container, with a bind mount of the shared directory.
func (c Config) writeBaseSpec(ctx context.Context) error {
	defaults, err := runCommand(ctx, []string{"ctr", "oci", "spec"})
	if err != nil {
		return err
	}
	var spec specs.Spec
	if err := json.Unmarshal([]byte(defaults), &spec); err != nil {
		return err
	}
	spec.Process.Rlimits = nil // Kubernetes sets no rlimits on containers.
	shared := c.Slot.GetSharedDir()
	spec.Mounts = append(spec.Mounts, specs.Mount{Source: shared, Destination: shared, Type: "bind", Options: []string{"rbind"}})
	text, err := json.Marshal(spec)
	return errors.Join(err, os.WriteFile(c.getPath("base.spec"), text, 0o600))
}

func (c Config) getPath(name string) string { return filepath.Join(c.Dir, name) }

// BuildInitCommand returns the command that creates the node's namespaces and runs as PID 1 in them. When it exits, the
// kernel removes the node's containers and mounts.
func (c Config) BuildInitCommand() []string {
	return []string{"unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", c.getPath("init.sh")}
}

// BuildContainerdCommand returns the containerd command, which must run in the node before the kubelet starts.
func (c Config) BuildContainerdCommand() []string {
	return []string{"containerd", "--config", c.getPath("containerd.toml"), "--log-level", "warn"}
}

// BuildKubeletFlags returns the node-specific kubelet flags.
func (c Config) BuildKubeletFlags() []string {
	return []string{"--config=" + c.getPath("kubelet.yaml"), "--node-ip=" + c.Slot.GetNodeIP().String()}
}
