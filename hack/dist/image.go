package main

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	binaryDir    = "usr/local/bin"
	caBundlePath = "etc/ssl/certs/ca-certificates.crt"
	// Kubernetes can enforce runAsNonRoot only for a numeric user ID.
	imageUser = "65532:65532"
)

// parseImage requires a tag, because Kubernetes pulls an untagged image at every pod start.
func parseImage(image string) (name.Tag, error) {
	tag, err := name.NewTag(image)
	if err != nil || !strings.HasSuffix(image, ":"+tag.TagStr()) {
		return name.Tag{}, fmt.Errorf("IMAGE is %q: set it to a name and a tag, such as registry.example.com/sluice:1.0.0", image)
	}
	return tag, nil
}

// writeImage writes a tarball that docker load, ctr images import and crane push all read.
func writeImage(file, reference, arch string, programs []string) error {
	tag, err := parseImage(reference)
	if err != nil {
		return err
	}
	layer, err := buildLayer(programs)
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{User: imageUser, Env: []string{"PATH=/" + binaryDir}, Cmd: []string{filepath.Base(programs[0])}},
	})
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	return tarball.WriteToFile(file, tag, image)
}

// buildLayer builds a reproducible layer with programs: it contains no timestamps, owners or certificates of the build
// host.
func buildLayer(programs []string) (v1.Layer, error) {
	files := fstest.MapFS{caBundlePath: {Data: encodeRootCertificates(), Mode: 0o644}}
	for _, program := range programs {
		content, err := os.ReadFile(program)
		if err != nil {
			return nil, err
		}
		files[path.Join(binaryDir, filepath.Base(program))] = &fstest.MapFile{Data: content, Mode: 0o755}
	}
	var content bytes.Buffer
	archive := tar.NewWriter(&content)
	if err := errors.Join(archive.AddFS(files), archive.Close()); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}

// encodeRootCertificates returns Mozilla's root CAs as PEM, except those with constraints, which PEM cannot express.
func encodeRootCertificates() []byte {
	var text []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}
