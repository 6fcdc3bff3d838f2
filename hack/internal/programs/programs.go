// Package programs provides the etcd and Kubernetes binaries, from conda-forge or from source, through a cache.
package programs

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"sluice.dev/sluice/hack/internal/proc"
)

// Source is the origin of the Kubernetes binaries.
type Source string

// The sources of Kubernetes.
const (
	Conda     Source = "conda"
	GoModules Source = "source"
)

const (
	condaVersion     = "1.34.3"
	kubernetesModule = "k8s.io/kubernetes"
	etcdModule       = "go.etcd.io/etcd/server/v3"
	progressInterval = 20 * time.Second
)

var catalog = map[string]struct{ condaPackage, buildTime string }{
	// conda-forge's etcd is older than 3.4.31, which the API server needs for streaming lists and cached reads.
	"etcd":                    {"", "1 minute"},
	"kube-apiserver":          {"kubernetes-server", "5 minutes"},
	"kube-controller-manager": {"kubernetes-server", "1 minute"},
	"kube-scheduler":          {"kubernetes-server", "20 seconds"},
	"kubectl":                 {"kubernetes-client", "1 minute"},
	"kubelet":                 {"kubernetes-node", "1 minute"},
}

// ChooseSource returns the value of SLUICE_KUBERNETES. The default is Conda if micromamba is installed, because it is
// much faster than a build.
func ChooseSource() (Source, error) {
	switch source := Source(os.Getenv("SLUICE_KUBERNETES")); source {
	case Conda, GoModules:
		return source, nil
	case "":
		if _, err := exec.LookPath("micromamba"); err == nil {
			return Conda, nil
		}
		return GoModules, nil
	default:
		return "", fmt.Errorf("SLUICE_KUBERNETES is %q: set it to %s or %s, or unset it", source, Conda, GoModules)
	}
}

// EnsureCached returns the path of name in the cache. On a cache miss it calls create with a temporary path and renames
// the result, so that an interrupted run leaves no partial entry.
func EnsureCached(name string, create func(path string) error) (string, error) {
	home, _ := os.UserHomeDir()
	path, err := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("SLUICE_CACHE"), filepath.Join(home, ".cache", "sluice")), name))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	partial := path + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	if err := create(partial); err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

// EnsureBinary returns the path of program, and downloads or builds it on a cache miss. module is the directory of the
// Go module that pins the source versions.
func EnsureBinary(ctx context.Context, source Source, module, program string) (string, error) {
	pkg := catalog[program].condaPackage
	if source != Conda || pkg == "" {
		return buildBinary(ctx, module, program)
	}
	prefix, err := EnsureCached(pkg+"-"+condaVersion, func(prefix string) error {
		log.Printf("Installing %s %s from conda-forge", pkg, condaVersion)
		_, err := proc.CaptureOutput(exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
			"--override-channels", "--channel", "conda-forge", pkg+"="+condaVersion))
		return err
	})
	return filepath.Join(prefix, "bin", program), err
}

func buildBinary(ctx context.Context, module, program string) (string, error) {
	runGo := func(args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir, cmd.Env = module, append(os.Environ(), "CGO_ENABLED=0")
		return proc.CaptureOutput(cmd)
	}
	modulePath, pkg := kubernetesModule, kubernetesModule+"/cmd/"+program
	if program == "etcd" {
		modulePath, pkg = etcdModule, etcdModule
	}
	version, err := runGo("list", "-m", "-f", "{{.Version}}", modulePath)
	if err != nil {
		return "", err
	}
	return EnsureCached(filepath.Join(program+"-"+version, program), func(binary string) error {
		log.Printf("Building %s %s, once: about %s on two cores", program, version, catalog[program].buildTime)
		defer reportProgress(program)()
		_, err := runGo("build", "-buildvcs=false", "-ldflags", buildLinkerFlags(version), "-o", binary, pkg)
		return err
	})
}

// buildLinkerFlags embeds version in the binary. Without it, Kubernetes reports v0.0.0.
func buildLinkerFlags(version string) string {
	major, rest, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	minor, _, _ := strings.Cut(rest, ".")
	return fmt.Sprintf("-s -w -X %[1]s.gitVersion=%s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s",
		"k8s.io/component-base/version", version, major, minor)
}

func reportProgress(program string) (stop func()) {
	start, ticker, done := time.Now(), time.NewTicker(progressInterval), make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				log.Printf("  still building %s after %s", program, time.Since(start).Round(time.Second))
			}
		}
	}()
	return func() { close(done) }
}
