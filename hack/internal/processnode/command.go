package processnode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// resolvedCommand is a container's command line, environment and working directory, with paths translated to the host.
type resolvedCommand struct {
	args        []string
	env         map[string]string
	dir         string
	messageFile string
}

func (w *podWorker) resolveCommand(ctx context.Context, c *container) (resolvedCommand, error) {
	if len(c.spec.Command) == 0 {
		return resolvedCommand{}, errors.New("the process node ignores images and their entry points: give the container a command")
	}
	home := filepath.Join(c.dir, "home")
	paths := mountTable{w.node.SharedDir: w.node.SharedDir}
	for _, mount := range c.spec.VolumeMounts {
		paths[path.Clean(mount.MountPath)] = filepath.Join(w.volumes[mount.Name], mount.SubPath)
	}
	messageFile := filepath.Join(c.dir, "termination-log")
	paths[c.spec.TerminationMessagePath] = messageFile

	env, err := w.newResolver().resolveEnv(ctx, c.spec, paths)
	if err != nil {
		return resolvedCommand{}, err
	}
	result := resolvedCommand{
		env:         map[string]string{"PATH": w.node.Path, "HOME": home, "TMPDIR": home, "HOSTNAME": w.pod.Name},
		dir:         cmp.Or(paths.translatePath(c.spec.WorkingDir), home),
		messageFile: messageFile,
	}
	result.env["HOME"] = cmp.Or(env["HOME"], home)
	if err := w.configureAPIAccess(paths, c.dir, result.env); err != nil {
		return resolvedCommand{}, err
	}
	maps.Copy(result.env, env)
	for _, arg := range slices.Concat(c.spec.Command, c.spec.Args) {
		result.args = append(result.args, expandVariables(paths.translatePath(arg), env))
	}
	return result, errors.Join(os.MkdirAll(home, 0o700), os.WriteFile(messageFile, nil, 0o600), paths.createDirectories(c.spec))
}

func (c resolvedCommand) formatEnv() []string {
	environ := make([]string, 0, len(c.env))
	for _, name := range slices.Sorted(maps.Keys(c.env)) {
		environ = append(environ, name+"="+c.env[name])
	}
	return environ
}

// findExecutable searches the container's PATH for the command. exec.LookPath alone would search the node's PATH.
func (c resolvedCommand) findExecutable() (string, error) {
	name := c.args[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, dir := range filepath.SplitList(c.env["PATH"]) {
		if found, err := exec.LookPath(dir + "/" + name); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("exec: %q: %w", name, exec.ErrNotFound)
}

// mountTable maps container paths to host paths. It replaces real mounts, which require root.
type mountTable map[string]string

// translatePath returns the host path of value if it is at or under a mount path. The longest mount path matches.
func (m mountTable) translatePath(value string) string {
	longestMatch := ""
	for mount := range m {
		if rest, ok := strings.CutPrefix(value, mount); ok && (rest == "" || rest[0] == '/') && len(mount) > len(longestMatch) {
			longestMatch = mount
		}
	}
	return m[longestMatch] + value[len(longestMatch):]
}

// createDirectories creates missing subPaths and a working directory under a mount, as a kubelet does.
func (m mountTable) createDirectories(spec corev1.Container) error {
	var dirs []string
	for _, mount := range spec.VolumeMounts {
		dirs = append(dirs, m[path.Clean(mount.MountPath)])
	}
	if dir := m.translatePath(spec.WorkingDir); dir != spec.WorkingDir {
		dirs = append(dirs, dir)
	}
	for _, dir := range dirs {
		if _, err := os.Stat(dir); err != nil {
			if err := os.MkdirAll(dir, 0o700); err != nil {
				return err
			}
		}
	}
	return nil
}

var variableReferencePattern = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expandVariables replaces $(NAME) with env[NAME] if it is defined, and $$ with $.
func expandVariables(text string, env map[string]string) string {
	return variableReferencePattern.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := env[match[len("$("):len(match)-len(")")]]; ok {
			return value
		}
		return match
	})
}
