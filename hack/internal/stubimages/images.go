// Package stubimages builds substitutes for public images from a Debian host's files, for a node without registry
// access.
package stubimages

import (
	"context"
	"errors"
	"os/exec"
	"path"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"sluice.dev/sluice/hack/internal/proc"
	"sluice.dev/sluice/hack/internal/programs"
)

// SandboxImage is the image of the pod sandbox (pause) container.
const SandboxImage = "sluice.invalid/sandbox:1"

// cacheName must be changed whenever the content of the images changes.
const cacheName = "stand-in-images-2.tar"

// Each image has a subset of the real image's programs at the same paths, so that a script that runs in it also runs in
// the real image.
var images = []struct {
	tag      string
	command  []string
	addFiles func(context.Context, *layerBuilder) error
}{
	{SandboxImage, []string{"sleep", "2147483647"}, addBusybox},
	{"busybox:1", []string{"sh"}, addBusybox},
	{"bash:5", []string{"bash"}, func(ctx context.Context, l *layerBuilder) error {
		return errors.Join(addBusybox(ctx, l), l.copyBinary(ctx, "/bin/bash", "/usr/local/bin/bash"))
	}},
	{"python:3-slim", []string{"python3"}, addPython},
}

// EnsureTarball returns the path of an archive of all the images, which it builds the first time.
func EnsureTarball(ctx context.Context) (string, error) {
	return programs.EnsureCached(cacheName, func(file string) error {
		built := map[name.Reference]v1.Image{}
		for _, image := range images {
			files := newLayerBuilder()
			if err := image.addFiles(ctx, files); err != nil {
				return err
			}
			tag, tagErr := name.NewTag(image.tag)
			var err error
			if built[tag], err = buildImage(files, image.command); err != nil || tagErr != nil {
				return errors.Join(tagErr, err)
			}
		}
		return tarball.MultiRefWriteToFile(file, built)
	})
}

func buildImage(files *layerBuilder, command []string) (v1.Image, error) {
	archive, err := files.closeArchive()
	if err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: runtime.GOARCH,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{Cmd: command, Env: []string{"PATH=/usr/local/bin:/usr/bin:/bin"}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, static.NewLayer(archive, types.DockerUncompressedLayer))
}

func addBusybox(ctx context.Context, l *layerBuilder) error {
	busybox, err := exec.LookPath("busybox")
	if err != nil {
		return err
	}
	applets, err := proc.CaptureOutput(exec.CommandContext(ctx, busybox, "--list"))
	for applet := range strings.FieldsSeq(applets) {
		if applet != "busybox" {
			l.addSymlink("/usr/bin/"+applet, "busybox")
		}
	}
	return errors.Join(err, l.copyBinary(ctx, busybox, "/usr/bin/busybox"))
}

func addPython(ctx context.Context, l *layerBuilder) error {
	const python = "/usr/bin/python3"
	library, libraryErr := proc.CaptureOutput(exec.CommandContext(ctx, python, "-c", "import sysconfig; print(sysconfig.get_path('stdlib'))"))
	tools, toolsErr := proc.CaptureOutput(exec.CommandContext(ctx, "dpkg-query", "--listfiles", "coreutils", "dash", "bash", "grep", "sed"))
	if err := errors.Join(libraryErr, toolsErr); err != nil {
		return err
	}
	err := errors.Join(l.copyBinary(ctx, python, python), l.copyPythonLibrary(ctx, library))
	l.addSymlink("/usr/local/bin/python3", python)
	l.addSymlink("/usr/local/bin/python", python)
	for tool := range strings.SplitSeq(tools, "\n") {
		if dir := path.Dir(tool); dir == "/bin" || dir == "/usr/bin" {
			err = errors.Join(err, l.copyBinary(ctx, tool, "/usr/bin/"+path.Base(tool)))
		}
	}
	return err
}
