package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

const (
	varInputs = "inputs"
	varSteps  = "steps"
	varEvent  = "event"
	// schemaStep is the schema of each member of steps.
	schemaStep    = "step"
	schemaHeaders = "event.headers"
)

// variables holds the types of all top-level variables that a Scope may define.
var variables = map[string]*types.Type{
	varInputs: types.DynType, varSteps: types.DynType, varEvent: types.DynType, "execution": types.DynType,
	"item": types.DynType, "index": types.IntType, "failure": types.DynType, "link": types.StringType,
}

// schemaFields lists the fields of the built-in objects.
var schemaFields = map[string][]string{
	schemaStep:  {"output", "phase", "reason", "message", "exitCode", "attempts", "failure"},
	varEvent:    {"body", "headers", "query"},
	"failure":   {"attempt", "reason", "message", "exitCode", "output"},
	"execution": listExecutionFieldNames(),
}

// resolver checks the identifiers in an expression against the Scope, and records the referenced variables and steps.
type resolver struct {
	*compiler
	expression *expression
	locals     []string
	firstError *diagnostic
}

func (r *resolver) reportError(e ast.Expr, message string) {
	if r.firstError == nil {
		r.firstError = r.expression.newDiagnostic(e.ID(), message)
	}
}

// checkExpression checks e when its entire value is used, not just one field.
func (r *resolver) checkExpression(e ast.Expr) {
	if r.resolveSchema(e) == varSteps {
		r.readsAllSteps = true
	}
}

// resolveSchema checks e, and returns the name of the variable or schema that it refers to, or "" if unknown.
func (r *resolver) resolveSchema(e ast.Expr) string {
	if operand, name, ok := matchConstantAccess(e); ok {
		return r.resolveField(e, r.resolveSchema(operand), name)
	}
	switch e.Kind() {
	case ast.IdentKind:
		return r.resolveVariable(e)
	case ast.CallKind:
		r.checkCall(e)
	case ast.ComprehensionKind:
		r.checkComprehension(e.AsComprehension())
	case ast.StructKind:
		r.reportError(e, "protobuf message types are not supported; write a map, as in {\"key\": 1}")
	default:
		for _, child := range getOperands(e) {
			r.checkExpression(child)
		}
	}
	return ""
}

// matchConstantAccess matches a.b, has(a.b), a.?b, a["b"] and a[?"b"].
func matchConstantAccess(e ast.Expr) (operand ast.Expr, name string, ok bool) {
	if e.Kind() == ast.SelectKind {
		return e.AsSelect().Operand(), e.AsSelect().FieldName(), true
	}
	switch call := e.AsCall(); call.FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		key, ok := call.Args()[1].AsLiteral().(types.String)
		return call.Args()[0], string(key), ok
	default:
		return nil, "", false
	}
}

func (r *resolver) resolveVariable(e ast.Expr) string {
	name := e.AsIdent()
	if name == varNow || slices.Contains(r.locals, name) {
		return ""
	}
	if slices.Contains(r.scope.Variables, name) {
		if !slices.Contains(r.names, name) {
			r.names = append(r.names, name)
		}
		return name
	}
	if _, isKnown := variables[name]; isKnown {
		r.reportError(e, fmt.Sprintf("%s is not available here (available: %s)", quoteName(name), strings.Join(r.scope.Variables, ", ")))
	} else if name == "secrets" {
		r.reportError(e, "an expression cannot read a Secret; use valueFrom in env or in a header, or urlFrom")
	} else if !slices.Contains(typeNames, name) {
		visible := slices.DeleteFunc(slices.Concat(r.locals, r.scope.Variables), isInternal)
		r.reportError(e, describeUnknownName("variable", name, visible))
	}
	return ""
}

var typeNames = []string{"bool", "bytes", "double", "int", "list", "map", "null_type", "optional_type", "string", "type", "uint"}

func (r *resolver) resolveField(e ast.Expr, schema, name string) string {
	if r.scope.VisitField != nil {
		r.scope.VisitField(schema, name)
	}
	if schema == varEvent && name == "headers" {
		return schemaHeaders
	}
	switch schema {
	case varSteps:
		r.checkStepReference(e, name)
		return schemaStep
	case varInputs:
		if !slices.Contains(r.scope.Inputs, name) {
			r.reportError(e, describeUnknownName("input", name, r.scope.Inputs))
		}
	default:
		if fields, known := schemaFields[schema]; known && !slices.Contains(fields, name) {
			r.reportError(e, describeUnknownName(schema+" field", name, fields))
		}
	}
	return ""
}

func (r *resolver) checkStepReference(e ast.Expr, name string) {
	switch {
	case slices.Contains(r.scope.Steps, name):
		r.steps = append(r.steps, name)
	case slices.Contains(r.scope.OtherSteps, name):
		r.reportError(e, fmt.Sprintf("step %s is not guaranteed to have finished at this point; add it to `needs`", quoteName(name)))
	case r.scope.Loops[name] != "":
		r.reportError(e, fmt.Sprintf("step %s is inside the loop %s; read that loop's output, which lists the result of each iteration",
			quoteName(name), quoteName(r.scope.Loops[name])))
	default:
		r.reportError(e, describeUnknownName("step", name, slices.Concat(r.scope.Steps, r.scope.OtherSteps)))
	}
}

func (r *resolver) checkComprehension(c ast.ComprehensionExpr) {
	r.checkExpression(c.IterRange())
	r.checkExpression(c.AccuInit())
	outer := len(r.locals)
	r.locals = append(r.locals, c.AccuVar())
	r.checkExpression(c.Result())
	r.locals = append(r.locals, c.IterVar(), c.IterVar2())
	r.checkExpression(c.LoopCondition())
	r.checkExpression(c.LoopStep())
	r.locals = r.locals[:outer]
}

func (r *resolver) checkCall(e ast.Expr) {
	call := e.AsCall()
	name, operands := call.FunctionName(), getOperands(e)
	if namespace := call.Target().AsIdent(); call.IsMemberFunction() {
		qualified := namespace + "." + name
		if getLibrary().env.HasFunction(qualified) || (getLibrary().namespaces[namespace] && !slices.Contains(r.locals, namespace)) {
			name, operands = qualified, call.Args()
		}
	}
	switch known := getLibrary().publicFunctions; {
	case getLibrary().env.HasFunction(name):
	case slices.Contains(known, name):
		r.reportError(e, fmt.Sprintf("%s() does not take these arguments", name))
	default:
		r.reportError(e, "no function "+quoteName(name)+suggestName(name, known))
	}
	for _, operand := range operands {
		r.checkExpression(operand)
	}
	if len(operands) > 0 && r.firstError == nil {
		r.validateLiteralArgument(name, operands[len(operands)-1])
	}
}

// validateLiteralArgument rejects an invalid duration, timestamp or pattern literal at compile time.
func (r *resolver) validateLiteralArgument(function string, last ast.Expr) {
	text, ok := last.AsLiteral().(types.String)
	args := []ref.Val{text}
	if function == overloads.Matches {
		args = []ref.Val{types.String(""), text}
	} else if function != overloads.TypeConvertDuration && function != overloads.TypeConvertTimestamp {
		return
	}
	if !ok {
		return
	}
	err := recoverPanic(func() error {
		failed, _ := resolveFunction(function)(&r.meter, args).(error)
		return failed
	})
	if err != nil {
		r.reportError(last, err.Error())
	}
}

// isInternal reports whether a name is one that only macros use.
func isInternal(name string) bool { return name == "" || strings.ContainsAny(name, "@#") }

var hyphenated = regexp.MustCompile(`(\w*)\.(\??)(\w+(?:-\w+)+)`)

// diagnoseHyphenatedName returns a diagnostic for a.b-c, which CEL parses as a subtraction, if b-c is a declared name or
// the diagnostic other points into it.
func diagnoseHyphenatedName(code string, s Scope, other *diagnostic) *diagnostic {
	if !strings.Contains(code, "-") {
		return nil
	}
	for _, match := range hyphenated.FindAllStringSubmatchIndex(maskStringsAndComments(code), -1) {
		receiver, optional, name := code[match[2]:match[3]], code[match[4]:match[5]], code[match[6]:match[7]]
		var declared []string
		switch nested := strings.HasSuffix(code[:match[0]], "."); {
		case receiver == varInputs && !nested:
			declared = s.Inputs
		case receiver == varSteps && !nested:
			declared = slices.Concat(s.Steps, s.OtherSteps)
		}
		hint := fmt.Sprintf("a name with a hyphen goes in brackets: %s[%s%q]", receiver, optional, name)
		if slices.Contains(declared, name) {
			return &diagnostic{match[0], hint}
		}
		if other != nil && match[3] <= other.offset && other.offset <= match[1] &&
			strings.Trim(receiver, "0123456789") != "" {
			return &diagnostic{other.offset, strings.TrimSuffix(other.message, "?") + "; " + hint + suggestName(name, declared)}
		}
	}
	return nil
}
