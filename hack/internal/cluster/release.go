package cluster

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// binLink is a symbolic link to the bin directory of the installed release. The process node has it on PATH, so new
// pods use the runner of a new release without a node restart, which would kill the running pods.
const binLink = "bin"

// selectRelease makes dir, or the checkout if dir is empty, the source of Sluice's manifests and binaries.
func (c *cluster) selectRelease(dir string) error {
	c.Release = ""
	if dir != "" {
		if c.Node != ProcessNode {
			return fmt.Errorf("--release needs a %s node, and this cluster has a %s node", ProcessNode, c.Node)
		}
		var err error
		if c.Release, err = filepath.Abs(dir); err != nil {
			return err
		}
	}
	temporaryLink := c.getDataPath(binLink + ".new")
	if err := os.RemoveAll(temporaryLink); err != nil {
		return err
	}
	if err := os.Symlink(c.getReleasePath("bin"), temporaryLink); err != nil {
		return err
	}
	return os.Rename(temporaryLink, c.getDataPath(binLink))
}

// getReleasePath returns a path inside the installed release.
func (c *cluster) getReleasePath(names ...string) string {
	return filepath.Join(cmp.Or(c.Release, c.getCheckoutPath()), filepath.Join(names...))
}
