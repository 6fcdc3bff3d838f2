// Package lint validates manifests without a cluster. It runs the API server's validation code on the embedded CRDs, and
// then the operator's, so its results match theirs. Additional rules detect values that kubectl changes before it sends
// a manifest.
package lint

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Problem is a validation error, or a value that kubectl would change.
type Problem struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Object has the form Workflow/release, and Field the form spec.steps[0].name. Either may be empty.
	Object  string `json:"object,omitempty"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

// FormatMessage formats the problem without its file and line.
func (p Problem) FormatMessage() string {
	return strings.Join(slices.DeleteFunc([]string{p.Object, p.Field, p.Message}, func(part string) bool { return part == "" }), ": ")
}

// Report is the result of linting a set of files.
type Report struct {
	// Problems are in order of file and line.
	Problems []Problem `json:"problems"`
	// Checked counts Sluice's objects, and Skipped the others.
	Checked int `json:"checked"`
	Skipped int `json:"skipped"`
}

// ListFiles returns the names of the files that have a problem.
func (r *Report) ListFiles() (files []string) {
	for _, problem := range r.Problems {
		files = append(files, problem.File)
	}
	return slices.Compact(files)
}

// File is the name and content of an input file.
type File struct {
	Name    string
	Content []byte
}

// CheckPaths checks each path: a file, a directory (recursively), or "-" for stdin.
func CheckPaths(paths []string, stdin io.Reader) (*Report, error) {
	var files []File
	seen := map[string]bool{}
	for _, path := range paths {
		names, err := expandPath(path)
		if err != nil {
			return nil, fmt.Errorf("%w: specify readable files or directories, or - for standard input", err)
		}
		for _, name := range names {
			if seen[filepath.Clean(name)] {
				continue
			}
			seen[filepath.Clean(name)] = true
			file, err := readFile(name, stdin)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return CheckFiles(files...)
}

func readFile(name string, stdin io.Reader) (file File, err error) {
	if file.Name = name; name == "-" {
		file.Name = "<stdin>"
		file.Content, err = io.ReadAll(stdin)
	} else {
		file.Content, err = os.ReadFile(name)
	}
	return file, err
}

func expandPath(path string) (names []string, err error) {
	if path == "-" {
		return []string{path}, nil
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			names = append(names, filepath.Join(path, name))
		}
		return nil
	})
	return names, err
}

// CheckFiles checks files as one set, so that an Execution is validated against a Workflow in any of them.
func CheckFiles(files ...File) (*Report, error) {
	report := &Report{Problems: []Problem{}}
	var sluiceManifests []*manifest
	for _, file := range files {
		manifests, problems := parseFile(file)
		report.Problems = append(report.Problems, problems...)
		for _, m := range manifests {
			if m.isSluiceObject() {
				sluiceManifests = append(sluiceManifests, m)
			} else {
				report.Skipped++
			}
		}
	}
	for _, m := range sluiceManifests {
		if err := m.runServerValidation(); err != nil {
			return nil, err
		}
	}
	runOperatorValidation(sluiceManifests)
	for _, m := range sluiceManifests {
		m.explainRestrictions()
		report.Problems = append(report.Problems, m.problems...)
	}
	slices.SortFunc(report.Problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.FormatMessage(), b.FormatMessage()))
	})
	report.Problems, report.Checked = slices.Compact(report.Problems), len(sluiceManifests)
	return report, nil
}
