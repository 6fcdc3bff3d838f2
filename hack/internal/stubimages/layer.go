package stubimages

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// layerBuilder writes the file system of an image as a tar archive. It accumulates write errors, which closeArchive
// returns.
type layerBuilder struct {
	archive    bytes.Buffer
	writer     *tar.Writer
	addedPaths map[string]bool
	err        error
}

func newLayerBuilder() *layerBuilder {
	l := &layerBuilder{addedPaths: map[string]bool{"/": true}}
	l.writer = tar.NewWriter(&l.archive)
	l.addEntry("/tmp", tar.Header{Typeflag: tar.TypeDir, Mode: 0o1777}, nil)
	l.addEntry("/root", tar.Header{Typeflag: tar.TypeDir, Mode: 0o700}, nil)
	l.addEntry("/etc/passwd", tar.Header{Mode: 0o644}, []byte("root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n"))
	l.addEntry("/etc/group", tar.Header{Mode: 0o644}, []byte("root:x:0:\nnobody:x:65534:\n"))
	l.addSymlink("/bin", "usr/bin")
	return l
}

func (l *layerBuilder) addEntry(path string, header tar.Header, content []byte) {
	if l.addedPaths[path] {
		return
	}
	l.addedPaths[path] = true
	l.addEntry(filepath.Dir(path), tar.Header{Typeflag: tar.TypeDir, Mode: 0o755}, nil)
	header.Name, header.Size = strings.TrimPrefix(path, "/"), int64(len(content))
	headerErr := l.writer.WriteHeader(&header)
	_, contentErr := l.writer.Write(content)
	l.err = errors.Join(l.err, headerErr, contentErr)
}

func (l *layerBuilder) addSymlink(path, target string) {
	l.addEntry(path, tar.Header{Typeflag: tar.TypeSymlink, Linkname: target, Mode: 0o777}, nil)
}

// copyFile copies a host file and preserves its modification time, which Python uses to validate .pyc files.
func (l *layerBuilder) copyFile(source, destination string) error {
	info, err := os.Stat(source)
	if err != nil || l.addedPaths[destination] {
		return err
	}
	content, err := os.ReadFile(source)
	l.addEntry(destination, tar.Header{Mode: 0o755, ModTime: info.ModTime().Truncate(time.Second)}, content)
	return err
}

var libraryPathPattern = regexp.MustCompile(`(/\S+) \(0x`)

// copyBinary copies a host executable or shared library, and the shared libraries that it links to.
func (l *layerBuilder) copyBinary(ctx context.Context, source, destination string) error {
	lddOutput, _ := exec.CommandContext(ctx, "ldd", source).Output() // ldd fails on a statically linked binary.
	err := l.copyFile(source, destination)
	for _, match := range libraryPathPattern.FindAllStringSubmatch(string(lddOutput), -1) {
		err = errors.Join(err, l.copyFile(match[1], match[1]))
	}
	return err
}

// copyPythonLibrary copies Python's standard library from dir, except the config-* directories for building extensions.
func (l *layerBuilder) copyPythonLibrary(ctx context.Context, dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "config-"):
			return filepath.SkipDir
		case entry.IsDir():
			return nil
		case filepath.Ext(path) == ".so":
			return l.copyBinary(ctx, path, path)
		default:
			return l.copyFile(path, path)
		}
	})
}

func (l *layerBuilder) closeArchive() ([]byte, error) {
	err := l.writer.Close()
	return l.archive.Bytes(), errors.Join(l.err, err)
}
