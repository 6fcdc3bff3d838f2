package lint

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"unicode/utf8"

	yamlnode "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	// separatorWithBareCR matches a separator that kubectl misses, because it splits lines at LF only.
	separatorWithBareCR = regexp.MustCompile(`(?m)(\r---|^---.*\r)`)
	// invalidSeparator matches a line on which --- is followed by text other than a comment.
	invalidSeparator = regexp.MustCompile(`(?m)^---[ \t]*[^#\s].*$`)
)

// normalizeText returns the content of file as UTF-8 with LF line endings and valid document separators. It reports
// input that kubectl would reject or misparse, and fixes it so that the rest of the file is checked too.
func normalizeText(file File) (text []byte, problems []Problem) {
	// This decodes UTF-16 with a byte order mark, as kubectl does, and leaves other bytes unchanged.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file.Content)
	if err != nil {
		return nil, []Problem{{File: file.Name, Line: 1, Message: err.Error()}}
	}
	report := func(offset int, message string) {
		line := 1 + bytes.Count(text[:offset], []byte("\n")) + bytes.Count(text[:offset], []byte("\r"))
		problems = append(problems, Problem{File: file.Name, Line: line, Message: message})
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if !utf8.Valid(text) {
		report(bytes.IndexRune(text, utf8.RuneError), "the text is not UTF-8, so kubectl would replace characters: save the file as UTF-8")
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	if match := separatorWithBareCR.FindIndex(text); match != nil {
		report(match[0]+1, "lines end with CR only, so kubectl misses this --- and drops the documents after it: save the file with LF or CRLF line ends")
	}
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	for _, match := range invalidSeparator.FindAllIndex(text, -1) {
		report(match[0], "invalid document separator: only a comment may follow --- on its line")
	}
	return invalidSeparator.ReplaceAll(text, []byte("---")), problems
}

// parseTree sets d.root, and reports text after the first YAML document, which kubectl drops.
func (d *document) parseTree() []Problem {
	decoder := yamlnode.NewDecoder(bytes.NewReader(d.text))
	var first, second yamlnode.Node
	// If d.root stays nil, problems are reported at the first line of the document.
	if decoder.Decode(&first) != nil || len(first.Content) == 0 {
		return nil
	}
	d.root = first.Content[0]
	err := decoder.Decode(&second)
	if errors.Is(err, io.EOF) {
		return nil
	}
	problem := Problem{File: d.file, Line: d.lineOffset + second.Line}
	if err != nil {
		problem = d.convertSyntaxError(err)
	}
	problem.Message = "the YAML document ends here and kubectl drops the rest: check the indentation, or separate documents with ---"
	return []Problem{problem}
}
