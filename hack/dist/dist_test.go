package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/x509"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"
)

const privateImage = "registry.example.com:5000/tools/sluice:1.10"

func mustSucceed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func extractTar(stream io.Reader) fstest.MapFS {
	files, archive := fstest.MapFS{}, tar.NewReader(stream)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		files[header.Name] = &fstest.MapFile{Data: mustSucceed(io.ReadAll(archive)), Mode: header.FileInfo().Mode()}
	}
	return files
}

func TestImage(t *testing.T) {
	g := NewWithT(t)
	buildImage := func() string {
		dir := t.TempDir()
		program, file := filepath.Join(dir, "sluice-manager"), filepath.Join(dir, "image.tar")
		g.Expect(os.WriteFile(program, []byte("program"), 0o600)).To(Succeed())
		g.Expect(writeImage(file, privateImage, "arm64", []string{program})).To(Succeed())
		return file
	}
	file, tag := buildImage(), mustSucceed(name.NewTag(privateImage))
	g.Expect(os.ReadFile(buildImage())).To(Equal(mustSucceed(os.ReadFile(file))), "the image build must be reproducible")

	image := mustSucceed(tarball.ImageFromPath(file, &tag))
	config := mustSucceed(image.ConfigFile())
	g.Expect(config.Platform().String()).To(Equal("linux/arm64"))
	g.Expect(config.Config.User).To(MatchRegexp(`^[1-9]\d*:\d+$`))
	g.Expect(config.Config.Env).To(ConsistOf("PATH=/usr/local/bin"))

	files := extractTar(mutate.Extract(image))
	g.Expect(files).To(HaveKeyWithValue("usr/local/bin/sluice-manager", &fstest.MapFile{Data: []byte("program"), Mode: 0o755}))
	g.Expect(x509.NewCertPool().AppendCertsFromPEM(mustSucceed(files.ReadFile("etc/ssl/certs/ca-certificates.crt")))).To(BeTrue())
}

func TestParseImageRequiresTag(t *testing.T) {
	for _, image := range []string{"", "sluice", "registry.example.com:5000/sluice", "Sluice:1", "sluice:1.0+build"} {
		NewWithT(t).Expect(parseImage(image)).Error().To(MatchError(ContainSubstring("set it to a name and a tag")), image)
	}
}

func TestOverlaySetsRunnerImage(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(filepath.Join("..", ".."))
	file := filepath.Join(t.TempDir(), "install.yaml")
	g.Expect(writeManifests(t.Context(), file, privateImage)).To(Succeed())
	imageReferences := regexp.MustCompile(`(?m)(image|value): \S*sluice\S*$`).FindAllString(string(mustSucceed(os.ReadFile(file))), -1)
	g.Expect(imageReferences).To(ConsistOf("image: "+privateImage, "image: "+privateImage, "value: "+privateImage))
}

// OpenShift's restricted-v2 rejects any ID outside the namespace's range.
func TestManifestsSetNoUserOrGroupID(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(filepath.Join("..", ".."))
	file := filepath.Join(t.TempDir(), "install.yaml")
	g.Expect(writeManifests(t.Context(), file, privateImage)).To(Succeed())
	idField := regexp.MustCompile(`(runAsUser|runAsGroup|fsGroup): \d+`)
	g.Expect(idField.FindAllString(string(mustSucceed(os.ReadFile(file))), -1)).To(BeEmpty())
}

func TestArchives(t *testing.T) {
	g := NewWithT(t)
	files := fstest.MapFS{"kubectl-sluice": {Data: []byte("plugin"), Mode: 0o755}}
	tarFile, zipFile := filepath.Join(t.TempDir(), "plugin.tar.gz"), filepath.Join(t.TempDir(), "plugin.zip")

	g.Expect(writeArchive(tarFile, files)).To(Succeed())
	compressed := mustSucceed(os.Open(tarFile))
	defer compressed.Close()
	g.Expect(extractTar(mustSucceed(gzip.NewReader(compressed)))).To(Equal(files))

	g.Expect(writeArchive(zipFile, files)).To(Succeed())
	zipped := mustSucceed(zip.OpenReader(zipFile))
	defer zipped.Close()
	g.Expect(fs.ReadFile(zipped, "kubectl-sluice")).To(BeEquivalentTo("plugin"))
}
