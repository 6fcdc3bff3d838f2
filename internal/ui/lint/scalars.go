package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"sigs.k8s.io/yaml"
)

var (
	// convertibleScalar matches every unquoted scalar that YAML 1.1 may read as a boolean or a number.
	convertibleScalar = regexp.MustCompile(`^[-+.\w]+$`)
	integerLiteral    = regexp.MustCompile(`^-?(0|[1-9]\d*)$`)
	octalLiteral      = regexp.MustCompile(`^[-+]?0[0-7_]+$`)
	// unambiguousLiteral matches the boolean and decimal literals that are unlikely to be intended as strings. It excludes
	// the version 1.10 and the commit 1234e56.
	unambiguousLiteral = regexp.MustCompile(`^((?i:true|false)|-?(0|[1-9]\d*)?\.(0+|\d*[1-9])|-?(\d|\d+\.\d+)[eE][-+]?\d+)$`)
	// parameterValue matches the free-form fields whose type a parameter declares, and the compiler checks.
	parameterValue = regexp.MustCompile(`(^spec\.inputs|\.form\.fields)\[\d+\]\.(default|enum\[\d+\])$`)
)

// checkScalars reports the keys and values that kubectl changes or drops, without an error, when it converts YAML to JSON.
func (m *manifest) checkScalars(schema *structural.Structural) {
	if root, _ := m.findNode(m.prefix); root != nil {
		m.checkNode(root, "", schema, false)
	}
}

// checkNode checks the subtree at path. schema is nil where the CRD has none; freeForm is true within a field of any type.
func (m *manifest) checkNode(node *yamlnode.Node, path string, schema *structural.Structural, freeForm bool) {
	if schema == nil {
		schema = &structural.Structural{}
	}
	freeForm = freeForm || schema.XPreserveUnknownFields
	switch node.Kind {
	case yamlnode.AliasNode:
		m.checkNode(node.Alias, path, schema, freeForm)
	case yamlnode.SequenceNode:
		for i, item := range node.Content {
			m.checkNode(item, fmt.Sprintf("%s[%d]", path, i), schema.Items, freeForm)
		}
	case yamlnode.MappingNode:
		m.checkMapping(node, path, schema, freeForm)
	default:
		m.checkValue(node, path, freeForm && !m.isJSON && !parameterValue.MatchString(path))
	}
}

func (m *manifest) checkMapping(node *yamlnode.Node, path string, schema *structural.Structural, freeForm bool) {
	keyLines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if key.Tag == "!!merge" {
			for _, source := range getMergeSources(value) {
				m.checkNode(source, path, schema, freeForm)
			}
			continue
		}
		field := strings.TrimPrefix(path+"."+key.Value, ".")
		if converted, ok := convertScalar(key); ok && converted != key.Value {
			m.reportProblemAtLine(key.Line, field, fmt.Sprintf("kubectl reads the key %s as %q: write %q", key.Value, converted, key.Value))
		}
		if line, duplicate := keyLines[key.Value]; duplicate {
			m.reportProblemAtLine(key.Line, field, fmt.Sprintf("duplicate key: kubectl drops the value on line %d; remove one, or separate documents with ---", m.lineOffset+line))
		}
		keyLines[key.Value] = key.Line
		if freeForm && value.Tag == "!!null" && m.GetKind() == "Workflow" {
			m.reportProblemAtLine(key.Line, field, `kubectl apply drops a key whose value is null: write "${{ null }}", or remove the key`)
		}
		if field != "status" {
			m.checkNode(value, field, getFieldSchema(schema, key.Value), freeForm)
		}
	}
}

func getFieldSchema(object *structural.Structural, name string) *structural.Structural {
	if object.AdditionalProperties != nil {
		return object.AdditionalProperties.Structural
	}
	return new(object.Properties[name])
}

// checkValue checks one scalar. Unless mayBeText, the field has a type, so only a change of the number is a problem.
func (m *manifest) checkValue(node *yamlnode.Node, path string, mayBeText bool) {
	text := node.Value
	converted, ok := convertScalar(node)
	if !ok || slices.ContainsFunc(m.problems, func(known Problem) bool { return known.Field == path }) {
		return
	}
	switch {
	case integerLiteral.MatchString(text):
		if _, err := strconv.ParseInt(text, 10, 64); err != nil {
			m.reportProblemAtLine(node.Line, path, fmt.Sprintf("the API server rounds %s, which does not fit in 64 bits: write %[1]q", text))
		}
	case mayBeText && (!unambiguousLiteral.MatchString(text) || converted != text && strings.Contains(path, ".http.query.")):
		m.reportProblemAtLine(node.Line, path, fmt.Sprintf("kubectl reads %s as %s: write %[1]q for the text, or %[2]s", text, converted))
	case octalLiteral.MatchString(text) && converted != strings.TrimLeft(text, "0") && converted != "0" && !strings.HasSuffix(strings.ToLower(path), "mode"):
		m.reportProblemAtLine(node.Line, path, fmt.Sprintf("kubectl reads %s as the octal number %s: remove the leading zero", text, converted))
	}
}

// convertScalar returns the JSON that kubectl makes of node, if node is unquoted and becomes a boolean or a number.
func convertScalar(node *yamlnode.Node) (string, bool) {
	if node.Kind != yamlnode.ScalarNode || node.Style != 0 || !convertibleScalar.MatchString(node.Value) {
		return "", false
	}
	data, err := yaml.YAMLToJSON([]byte(node.Value))
	converted := string(data)
	return converted, err == nil && converted != "null" && convertibleScalar.MatchString(converted)
}
