// Package expr compiles and evaluates the CEL expressions of a workflow, and defines their JSON value type.
//
// It is pure: an evaluation depends only on its Env, and its time and memory are bounded by CostLimit.
package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
)

// Scope defines the names that an expression may reference.
type Scope struct {
	// Inputs are the declared input names.
	Inputs []string
	// Steps are the steps that are guaranteed to have finished.
	Steps []string
	// OtherSteps are declared, but not guaranteed to have finished.
	OtherSteps []string
	// Loops maps the name of each step inside a loop to the name of that loop.
	Loops map[string]string
	// Variables are the top-level variables, out of: inputs, steps, execution, event, item, index, failure, link.
	Variables []string
	// VisitField, if not nil, is called at compile time for each field that an expression reads by a constant name.
	// The object is a path such as execution or event.headers, or "" if it is unknown.
	VisitField func(object, name string)
}

// Env is the input of one evaluation.
type Env struct {
	// Vars holds the top-level variables by name. An absent variable is null.
	Vars map[string]Value
	// Now is the result of now().
	Now time.Time
	// TotalCost, if not nil, is incremented by the cost of each evaluation, including failed ones. See CostLimit.
	TotalCost *uint64
}

// Template is compiled text or JSON. It is immutable and safe for concurrent use.
type Template struct {
	root  node
	steps []string
	names []string
}

// CompileText compiles text that contains ${{ }} expressions. If text is exactly one expression, ignoring a trailing
// newline, the result keeps its type; otherwise the parts are converted to strings and concatenated.
func CompileText(text string, s Scope) (*Template, error) {
	c := compiler{scope: s}
	return c.buildTemplate(c.compileText(source{text: text}))
}

// CompileCondition compiles one boolean expression, bare or wrapped in ${{ }}.
func CompileCondition(text string, s Scope) (*Template, error) {
	c := compiler{scope: s, condition: true}
	src := source{text: text}
	code, err := src.findCondition()
	if err != nil {
		return nil, err
	}
	return c.buildTemplate(c.compileExpression(src, code))
}

// CompileJSON compiles a JSON value whose strings, at any depth, are templates.
func CompileJSON(raw []byte, s Scope) (*Template, error) {
	v, err := ParseJSON(raw)
	if err != nil {
		return nil, err
	}
	c := compiler{scope: s}
	return c.buildTemplate(c.compileValue(v, nil))
}

// EvalValue evaluates the template. All of its expressions share one CostLimit.
func (t *Template) EvalValue(env Env) (Value, error) {
	if v, ok := t.GetConstant(); ok {
		return v, nil
	}
	state := &evaluation{env: env}
	v, err := t.root.evalNode(state)
	if env.TotalCost != nil {
		*env.TotalCost += uint64(max(state.totalCost, 0))
	}
	switch {
	case err != nil:
		return Value{}, err
	case v.Size() > maxResultSize:
		return Value{}, errResultTooLarge
	case v.getDepth() > maxResultDepth:
		return Value{}, fmt.Errorf("the result nests more than %d levels deep", maxResultDepth)
	}
	return v, nil
}

// EvalText evaluates the template and converts the result to a string.
func (t *Template) EvalText(env Env) (string, error) {
	v, err := t.EvalValue(env)
	return v.ToText(), err
}

// EvalBool evaluates the template, whose result must be a boolean.
func (t *Template) EvalBool(env Env) (bool, error) {
	v, err := t.EvalValue(env)
	if err == nil && v.Kind() != KindBoolean {
		err = errors.New(describeNonBoolean(getTypeName(v.toCEL())))
	}
	return v.scalar == types.True, err
}

// GetConstant returns the value of a template that holds no expression.
func (t *Template) GetConstant() (Value, bool) {
	c, ok := t.root.(constantNode)
	return Value(c), ok
}

// Steps returns the referenced steps, sorted, or all of Scope.Steps if a step is selected at runtime. The caller must
// not modify the slice.
func (t *Template) Steps() []string { return t.steps }

// ReadsVariable reports whether the template reads the top-level variable.
func (t *Template) ReadsVariable(name string) bool { return slices.Contains(t.names, name) }

// compiler builds the nodes of one template, and records the variables and steps that they reference.
type compiler struct {
	scope         Scope
	condition     bool
	steps         []string
	readsAllSteps bool
	names         []string
	// costMeter limits the cost of validating literal arguments, such as patterns.
	meter costMeter
}

func (c *compiler) buildTemplate(root node, err error) (*Template, error) {
	if err != nil {
		return nil, err
	}
	if c.readsAllSteps {
		c.steps = slices.Clone(c.scope.Steps)
	}
	slices.Sort(c.steps)
	return &Template{root: root, steps: slices.Compact(c.steps), names: c.names}, nil
}

func (c *compiler) compileText(src source) (node, error) {
	codes, err := src.findExpressions()
	if err != nil {
		return nil, err
	}
	if len(codes) == 0 {
		return constantNode(NewString(src.text)), nil
	}
	if before, after := src.getSurroundingText(codes[0]); before == "" && (after == "" || after == "\n" || after == "\r\n") {
		return c.compileExpression(src, codes[0])
	}
	var parts concatNode
	offset := 0
	for _, code := range codes {
		part, err := c.compileExpression(src, code)
		if err != nil {
			return nil, err
		}
		parts = append(parts, constantNode(NewString(src.text[offset:code.start-len(openDelimiter)])), part)
		offset = code.end + len(closeDelimiter)
	}
	return append(parts, constantNode(NewString(src.text[offset:]))), nil
}

func (c *compiler) compileValue(v Value, parentPath *jsonPath) (node, error) {
	switch v.Kind() {
	case KindString:
		return c.compileText(source{text: v.ToText(), path: parentPath})
	case KindArray, KindObject:
		return c.compileCollection(v, parentPath)
	default:
		return constantNode(v), nil
	}
}

func (c *compiler) compileCollection(v Value, parentPath *jsonPath) (node, error) {
	g := collectionNode{base: v}
	for i := range v.Len() {
		member, memberPath := v.GetItem(i), &jsonPath{parent: parentPath, index: i}
		if v.Kind() == KindObject {
			memberPath.key = &v.collection.keys[i]
			member, _ = v.GetField(*memberPath.key)
			if offset := strings.Index(*memberPath.key, openDelimiter); offset >= 0 {
				return nil, source{text: *memberPath.key, path: memberPath}.newErrorAt(offset,
					"a key cannot hold an expression; build the whole object in one, as in ${{ {inputs.key: 1} }}")
			}
		}
		compiled, err := c.compileValue(member, memberPath)
		if err != nil {
			return nil, err
		}
		if _, isConstant := compiled.(constantNode); !isConstant {
			g.dynamicMembers = append(g.dynamicMembers, dynamicMember{path: memberPath, node: compiled})
		}
	}
	if len(g.dynamicMembers) == 0 {
		return constantNode(v), nil
	}
	return g, nil
}

// node is a part of a template.
type node interface {
	evalNode(state *evaluation) (Value, error)
}

type constantNode Value

func (c constantNode) evalNode(*evaluation) (Value, error) { return Value(c), nil }

// concatNode concatenates literal text and expression results.
type concatNode []node

func (j concatNode) evalNode(state *evaluation) (Value, error) {
	var text strings.Builder
	for _, part := range j {
		v, err := part.evalNode(state)
		if err != nil {
			return Value{}, err
		}
		if text.Len()+v.Size() > maxResultSize+len(`""`) {
			return Value{}, errResultTooLarge
		}
		if !state.tryAddCost(v.Size() / bytesPerUnit) {
			return Value{}, errCostLimitExceeded
		}
		text.WriteString(v.ToText())
	}
	return NewString(text.String()), nil
}

// collectionNode is an array or object in which some members contain expressions.
type collectionNode struct {
	base           Value
	dynamicMembers []dynamicMember
}

type dynamicMember struct {
	path *jsonPath
	node node
}

func (c collectionNode) evalNode(state *evaluation) (Value, error) {
	items, fields := slices.Clone(c.base.collection.items), maps.Clone(c.base.collection.fields)
	for _, h := range c.dynamicMembers {
		v, err := h.node.evalNode(state)
		switch {
		case err != nil:
			return Value{}, err
		case h.path.key != nil:
			fields[*h.path.key] = v
		default:
			items[h.path.index] = v
		}
	}
	if c.base.Kind() == KindObject {
		return NewObject(fields), nil
	}
	return NewArray(items), nil
}
