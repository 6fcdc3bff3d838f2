package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

func writeArchive(file string, files fs.FS) error {
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	if filepath.Ext(file) == ".zip" {
		archive := zip.NewWriter(out)
		return errors.Join(archive.AddFS(files), archive.Close(), out.Close())
	}
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close(), out.Close())
}
