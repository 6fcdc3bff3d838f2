// Package templatetest type-checks HTML templates. They refer to fields and methods by name, so the compiler does not
// detect a reference that a rename has broken.
package templatetest

import (
	"html/template"
	"maps"
	"reflect"
	"testing"
	"text/template/parse"
)

// CheckReferences fails t for each field or method that a template refers to, in any branch, and that its data type
// lacks. entryPoints maps the name of each template that Go code executes to a value of its data type. Every other
// template must be reachable from those. templates must not have been executed, because escaping rewrites them.
func CheckReferences(t testing.TB, templates *template.Template, funcs template.FuncMap, entryPoints map[string]any) {
	t.Helper()
	c := &checker{t: t, templates: templates, funcs: funcs, visited: map[string]bool{}}
	for name, data := range entryPoints {
		c.checkTemplate(name, reflect.TypeOf(data))
	}
	for _, defined := range templates.Templates() {
		if defined.Tree != nil && !parse.IsEmptyTree(defined.Tree.Root) && !c.visited[defined.Name()] {
			t.Errorf("template %q is not reachable from entryPoints", defined.Name())
		}
	}
}

type checker struct {
	t         testing.TB
	templates *template.Template
	funcs     template.FuncMap
	visited   map[string]bool
}

// scope maps "." and each variable to its type. A nil type is unknown, and has no members.
type scope map[string]reflect.Type

func (c *checker) checkTemplate(name string, data reflect.Type) {
	found := c.templates.Lookup(name)
	if found == nil {
		c.t.Errorf("template %q is not defined", name)
		return
	}
	c.visited[name] = true
	c.checkList(found.Tree.Root, scope{".": data, "$": data})
}

func (c *checker) checkList(list *parse.ListNode, variables scope) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			declareVariables(node.Pipe, c.inferType(node.Pipe, variables), variables)
		case *parse.TemplateNode:
			c.checkTemplate(node.Name, c.inferType(node.Pipe, variables))
		case *parse.IfNode:
			c.checkBranch(&node.BranchNode, variables)
		case *parse.WithNode:
			c.checkBranch(&node.BranchNode, variables)
		case *parse.RangeNode:
			c.checkBranch(&node.BranchNode, variables)
		}
	}
}

func (c *checker) checkBranch(branch *parse.BranchNode, variables scope) {
	inner, value := maps.Clone(variables), c.inferType(branch.Pipe, variables)
	if branch.NodeType == parse.NodeRange && value != nil {
		value = value.Elem()
	}
	if branch.NodeType != parse.NodeIf {
		inner["."] = value
	}
	declareVariables(branch.Pipe, value, inner)
	c.checkList(branch.List, inner)
	c.checkList(branch.ElseList, variables)
}

// declareVariables binds the last variable that pipe declares. In a range, that is the element and not the index.
func declareVariables(pipe *parse.PipeNode, value reflect.Type, variables scope) {
	if count := len(pipe.Decl); count > 0 {
		variables[pipe.Decl[count-1].Ident[0]] = value
	}
}

func (c *checker) inferType(node parse.Node, variables scope) (result reflect.Type) {
	switch node := node.(type) {
	case *parse.PipeNode:
		if node == nil {
			return nil
		}
		for _, command := range node.Cmds {
			for _, argument := range command.Args[1:] {
				c.inferType(argument, variables)
			}
			result = c.inferType(command.Args[0], variables)
		}
	case *parse.DotNode:
		return variables["."]
	case *parse.FieldNode:
		return c.resolveMembers(node, variables["."], node.Ident)
	case *parse.VariableNode:
		return c.resolveMembers(node, variables[node.Ident[0]], node.Ident[1:])
	case *parse.ChainNode:
		return c.resolveMembers(node, c.inferType(node.Node, variables), node.Field)
	case *parse.IdentifierNode:
		if function, ok := c.funcs[node.Ident]; ok {
			return reflect.TypeOf(function).Out(0)
		}
	}
	return result
}

func (c *checker) resolveMembers(node parse.Node, owner reflect.Type, names []string) reflect.Type {
	for _, name := range names {
		member := findMemberType(owner, name)
		if member == nil {
			c.t.Errorf("{{%s}}: type %v has no exported field or method %s", node, owner, name)
			return nil
		}
		owner = member
	}
	return owner
}

// findMemberType returns the type of a field or the first result type of a method, or nil.
func findMemberType(owner reflect.Type, name string) reflect.Type {
	if owner == nil {
		return nil
	}
	if owner.Kind() == reflect.Pointer {
		owner = owner.Elem()
	}
	if method, ok := reflect.PointerTo(owner).MethodByName(name); ok {
		return method.Type.Out(0)
	}
	if owner.Kind() == reflect.Struct {
		if field, ok := owner.FieldByName(name); ok && field.IsExported() {
			return field.Type
		}
	}
	return nil
}
