package lint

import (
	"strconv"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"
)

// findNode returns the value and the line of a field such as spec.steps[2].name. If the field is absent, it returns nil
// and the line of its nearest existing ancestor.
func (d *document) findNode(path string) (node *yamlnode.Node, line int) {
	if d.root == nil {
		return nil, 1
	}
	node, line = d.root, d.root.Line
	for {
		if path = strings.TrimLeft(path, ".[]"); path == "" {
			return node, line
		}
		var keyNode *yamlnode.Node
		if keyNode, node, path = findChild(node, path); keyNode == nil {
			return nil, line
		}
		line = keyNode.Line
	}
}

// getMergeSources returns the mappings that the value of a << key merges.
func getMergeSources(value *yamlnode.Node) []*yamlnode.Node {
	if value.Kind == yamlnode.SequenceNode {
		return value.Content
	}
	return []*yamlnode.Node{value}
}

// findChild resolves the first segment of path in node. It returns the key node (the item, for a sequence), the value
// and the rest of path. A key may contain dots.
func findChild(node *yamlnode.Node, path string) (keyNode, value *yamlnode.Node, rest string) {
	if node.Kind == yamlnode.AliasNode {
		node = node.Alias
	}
	if node.Kind == yamlnode.SequenceNode {
		number, rest, _ := strings.Cut(path, "]")
		if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i], rest
		}
		return nil, nil, ""
	}
	var merged []*yamlnode.Node
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if rest, ok := strings.CutPrefix(path, key.Value); ok && (rest == "" || strings.ContainsAny(rest[:1], ".[]")) {
			return key, value, rest
		}
		if key.Tag == "!!merge" {
			merged = getMergeSources(value)
		}
	}
	for _, source := range merged {
		if keyNode, value, rest := findChild(source, path); keyNode != nil {
			return keyNode, value, rest
		}
	}
	return nil, nil, ""
}
