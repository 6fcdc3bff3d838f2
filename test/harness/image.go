package harness

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing/fstest"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// LoadBusyboxAs imports an image that contains only /busybox into the kubelet node, tagged as image.
func (c *Cluster) LoadBusyboxAs(image string) {
	ginkgo.GinkgoHelper()
	c.requireLocalCluster("image import")
	layer := buildTarArchive(fstest.MapFS{"busybox": {Data: requireValue(os.ReadFile(requireValue(exec.LookPath("busybox")))), Mode: 0o755}})
	const config = `{"os": "linux", "architecture": %q, "rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]}}`
	saved := buildTarArchive(fstest.MapFS{
		"layer.tar":     {Data: layer},
		"config.json":   {Data: fmt.Appendf(nil, config, runtime.GOARCH, sha256.Sum256(layer))},
		"manifest.json": {Data: fmt.Appendf(nil, `[{"Config": "config.json", "RepoTags": [%q], "Layers": ["layer.tar"]}]`, image)},
	})
	file := filepath.Join(ginkgo.GinkgoT().TempDir(), "image.tar")
	gomega.Expect(os.WriteFile(file, saved, 0o600)).To(gomega.Succeed())
	runClusterCommand(c.Dir, "import", file)
}

func buildTarArchive(files fstest.MapFS) []byte {
	ginkgo.GinkgoHelper()
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	gomega.Expect(errors.Join(writer.AddFS(files), writer.Close())).To(gomega.Succeed())
	return archive.Bytes()
}
