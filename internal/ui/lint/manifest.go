package lint

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
)

// manifest is one object in a file.
type manifest struct {
	unstructured.Unstructured
	*document
	// prefix is the field path of the object within its document, if it is an item of a List.
	prefix   string
	problems []Problem
}

// document is one YAML document or JSON value of a file.
type document struct {
	file string
	// lineOffset is the number of lines in the file before the document.
	lineOffset int
	text       []byte
	isJSON     bool
	// root has the positions and the literals as written. It is nil if the text does not parse as YAML.
	root *yamlnode.Node
}

// isSluiceObject also matches a Sluice kind whose API group is missing or misspelt, because no other linter would check
// it.
func (m *manifest) isSluiceObject() bool {
	group, _, hasGroup := strings.Cut(strings.ToLower(m.GetAPIVersion()), "/")
	return group == api.GroupVersion.Group || schemaLoaders[m.GetKind()] != nil && (!hasGroup || strings.HasPrefix(group, "sluice"))
}

func (m *manifest) reportProblem(field, message string) {
	_, line := m.findNode(m.prefix + field)
	m.reportProblemAtLine(line, field, message)
}

// reportProblemAtLine adds a problem at a line of the manifest's document.
func (m *manifest) reportProblemAtLine(line int, field, message string) {
	object := strings.Trim(m.GetKind()+"/"+cmp.Or(m.GetName(), m.GetGenerateName()), "/")
	m.problems = append(m.problems, Problem{File: m.file, Line: m.lineOffset + line, Object: object, Field: field, Message: message})
}

// parseFile parses file into manifests the way kubectl does.
func parseFile(file File) (manifests []*manifest, problems []Problem) {
	text, problems := normalizeText(file)
	documents, err := splitDocuments(file.Name, text)
	if err != nil {
		problems = append(problems, Problem{File: file.Name, Line: 1, Message: err.Error()})
	}
	for _, doc := range documents {
		var value any
		data, err := doc.convertToJSON()
		if err == nil {
			err = utiljson.Unmarshal(data, &value)
		}
		if err != nil {
			problems = append(problems, doc.convertSyntaxError(err))
			continue
		}
		problems = append(problems, doc.parseTree()...)
		manifests = append(manifests, doc.extractManifests("", value)...)
	}
	return manifests, problems
}

func (d *document) convertToJSON() ([]byte, error) {
	if d.isJSON {
		return d.text, nil
	}
	return yaml.YAMLToJSON(d.text)
}

func (d *document) extractManifests(prefix string, value any) (found []*manifest) {
	fields, ok := value.(map[string]any)
	if !ok {
		return nil
	}
	m := &manifest{Object: fields, document: d, prefix: prefix}
	items, isList := fields["items"].([]any)
	if !isList || !strings.HasSuffix(m.GetKind(), "List") {
		return []*manifest{m}
	}
	for i, item := range items {
		found = append(found, d.extractManifests(prefix+"items["+strconv.Itoa(i)+"].", item)...)
	}
	return found
}

// splitDocuments splits text into JSON values if it is a JSON stream, and otherwise into YAML documents.
func splitDocuments(file string, text []byte) (documents []*document, err error) {
	chunks, isJSON := splitJSONValues(text)
	if !isJSON {
		chunks, err = splitYAMLDocuments(text)
	}
	offset := 0
	for _, chunk := range chunks {
		// The YAML reader may have appended a trailing newline.
		before, _, _ := bytes.Cut(text, bytes.TrimSuffix(chunk, []byte("\n")))
		offset += bytes.Count(before, []byte("\n"))
		documents = append(documents, &document{file: file, lineOffset: offset, text: chunk, isJSON: json.Valid(chunk)})
		offset += bytes.Count(chunk, []byte("\n"))
		text = text[min(len(before)+len(chunk), len(text)):]
	}
	return documents, err
}

func splitJSONValues(text []byte) (values [][]byte, ok bool) {
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		values = append(values, value)
	}
}

func splitYAMLDocuments(text []byte) (documents [][]byte, err error) {
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); ; {
		next, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return documents, err
		}
		documents = append(documents, next)
	}
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: line (\d+): (.*)`)

// commonSyntaxErrors maps the text of a line to a cause that the YAML parser's message omits.
var commonSyntaxErrors = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`^ *\t`), "the line is indented with a tab; use spaces"},
	{regexp.MustCompile("^```"), "the line is a Markdown code fence; remove it"},
	{regexp.MustCompile(`(^ *-?|:)\x{A0}`), "the line has a no-break space (U+00A0); replace it with a space"},
}

func (d *document) convertSyntaxError(err error) Problem {
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if parts := syntaxError.FindStringSubmatch(err.Error()); parts != nil {
		line, _ = strconv.Atoi(parts[1]) // The pattern leaves only digits.
		message = parts[2]
	}
	// The parser may report an error one line late.
	lines := strings.Split(string(d.text), "\n")
	for _, commonError := range commonSyntaxErrors {
		for _, candidate := range []int{line, line - 1} {
			if candidate >= 1 && candidate <= len(lines) && commonError.pattern.MatchString(lines[candidate-1]) {
				return Problem{File: d.file, Line: d.lineOffset + candidate, Message: "this is not valid YAML: " + commonError.cause}
			}
		}
	}
	return Problem{File: d.file, Line: d.lineOffset + line, Message: "this is not valid YAML: " + message}
}
