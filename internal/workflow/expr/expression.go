package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"
)

// maxExpressionLength limits the characters of one expression, because type-checking time is superlinear in its length.
const maxExpressionLength = 8192

// expression is one compiled CEL expression.
type expression struct {
	src       source
	code      span
	positions *ast.SourceInfo
	program   interpreter.InterpretableV2
	// baseCost is the cost of visiting each AST node once.
	baseCost int
}

// diagnostic is an error in an expression, at a byte offset into its code.
type diagnostic struct {
	offset  int
	message string
}

func (c *compiler) compileExpression(src source, code span) (node, error) {
	x := &expression{src: src, code: code}
	p := c.buildProgram(x)
	if hyphen := diagnoseHyphenatedName(x.getCode(), c.scope, p); hyphen != nil {
		p = hyphen
	}
	if p != nil {
		return nil, x.convertToError(p)
	}
	return x, nil
}

// buildProgram parses and type-checks x, and sets x.program.
func (c *compiler) buildProgram(x *expression) *diagnostic {
	if strings.TrimSpace(x.getCode()) == "" {
		return &diagnostic{message: "the expression is empty"}
	}
	if utf8.RuneCountInString(x.getCode()) > maxExpressionLength {
		return x.newDiagnostic(0, fmt.Sprintf("the expression is longer than %d characters; split it over set steps", maxExpressionLength))
	}
	parsed, issues := getLibrary().env.Parse(x.getCode())
	if issues != nil {
		return x.convertSyntaxError(issues.Errors()[0])
	}
	tree := parsed.NativeRep()
	x.positions = tree.SourceInfo()
	names := resolver{compiler: c, expression: x}
	if names.checkExpression(tree.Expr()); names.firstError != nil {
		return names.firstError
	}
	x.baseCost = instrumentAST(tree)
	if p := x.checkTypes(parsed, c.condition); p != nil {
		return p
	}
	var err error
	if x.program, err = getLibrary().planner.NewInterpretable(tree, interpreter.CustomDecoratorV2(decorateCall)); err != nil {
		return x.newDiagnostic(0, err.Error())
	}
	return nil
}

var (
	expectedTokens      = regexp.MustCompile(` expecting \{.*\}$`)
	syntaxErrorReplacer = strings.NewReplacer(
		"Syntax error", "syntax error", "'<EOF>'", "end of expression", "<EOF>", "the end",
		"mismatched input", "unexpected", "extraneous input", "unexpected",
		"token recognition error at:", "cannot read", "no viable alternative at input", "cannot read",
	)
)

func (x *expression) convertSyntaxError(err *cel.Error) *diagnostic {
	offset := 0
	lines := strings.SplitAfter(x.getCode(), "\n")
	if line := err.Location.Line(); line >= 1 && line <= len(lines) {
		offset = len(strings.Join(lines[:line-1], "")) + computeByteOffset(lines[line-1], err.Location.Column())
	}
	return &diagnostic{offset, syntaxErrorReplacer.Replace(expectedTokens.ReplaceAllString(err.Message, ""))}
}

var (
	noOverload     = regexp.MustCompile(`^found no matching overload for '(.*)' applied to '(.*)'$`)
	typeParameters = regexp.MustCompile(`(list|map|optional_type|optional|type)\([^()]*\)`)
	typeWord       = regexp.MustCompile(`\w+`)
)

// checkTypes reports type errors that do not depend on the data. The overloads that CEL's checker selects are not used:
// the program selects them at runtime, when it is known whether a JSON number is an int or a double.
func (x *expression) checkTypes(parsed *cel.Ast, condition bool) *diagnostic {
	checked, issues := getLibrary().env.Check(parsed)
	if issues == nil {
		if t := checked.OutputType(); condition && t.Kind() != types.BoolKind && t.Kind() != types.DynKind {
			return x.newDiagnostic(0, describeNonBoolean(simplifyTypeNames(t.TypeName())))
		}
		return nil
	}
	for _, err := range issues.Errors() {
		match := noOverload.FindStringSubmatch(err.Message)
		if match == nil {
			return x.newDiagnostic(err.ExprID, err.Message)
		}
		if function, args := match[1], parseArgumentTypes(match[2]); !isValidAtRuntime(function, args) {
			return x.newDiagnostic(err.ExprID, describeMismatchWithHint(function, args))
		}
	}
	return nil
}

// parseArgumentTypes parses a signature such as "list(int).(string)" into list, string.
func parseArgumentTypes(signature string) []string {
	for typeParameters.MatchString(signature) {
		signature = typeParameters.ReplaceAllString(signature, "$1")
	}
	return typeWord.FindAllString(simplifyTypeNames(signature), -1)
}

// isValidAtRuntime reports whether a call that CEL's checker rejects must be allowed for dynamically typed JSON data.
func isValidAtRuntime(function string, args []string) bool {
	hasOnlyTypes := func(names ...string) bool {
		return !slices.ContainsFunc(args, func(arg string) bool { return arg != "dyn" && !slices.Contains(names, arg) })
	}
	switch function {
	case operators.Conditional:
		return true
	case operators.Equals, operators.NotEquals:
		return hasOnlyTypes("int", "uint", "double") || hasOnlyTypes("list") || slices.Contains(args, "null")
	case operators.Add:
		return hasOnlyTypes("int", "uint", "double") || hasOnlyTypes("list")
	case operators.In:
		return hasOnlyTypes("int", "uint", "double", "list") && args[1] == "list"
	default:
		_, operator := operators.FindReverse(function)
		return numericAdapters[function] != nil && (operator || len(args) == 1) && hasOnlyTypes("int", "uint", "double")
	}
}

func (x *expression) evalNode(state *evaluation) (v Value, err error) {
	failure := recoverPanic(func() error {
		state.addCost(x.baseCost)
		result := interpreter.EvalActivation(state, x.program.Exec)
		if failed, ok := result.(*types.Err); ok {
			return failed
		}
		v, err = convertToValue(&state.costMeter, result)
		return err
	})
	if failure == nil {
		return v, nil
	}
	var id int64
	if failed, ok := failure.(*types.Err); ok { //nolint:errorlint // recoverPanic returns it unwrapped.
		id = failed.NodeID()
	}
	return Value{}, x.convertToError(x.newDiagnostic(id, failure.Error()))
}

func (x *expression) getCode() string { return x.src.text[x.code.start:x.code.end] }

// newDiagnostic returns a diagnostic at the AST node id, or at the start of the expression if there is no such node.
func (x *expression) newDiagnostic(id int64, message string) *diagnostic {
	if position, ok := x.positions.GetOffsetRange(id); ok && id != 0 {
		return &diagnostic{computeByteOffset(x.getCode(), int(position.Start)), message}
	}
	return &diagnostic{len(x.getCode()) - len(strings.TrimLeft(x.getCode(), " \t\r\n")), message}
}

func (x *expression) convertToError(p *diagnostic) error {
	return x.src.newErrorAt(x.code.start+p.offset, p.message)
}

// computeByteOffset converts CEL's character offset into text to a byte offset.
func computeByteOffset(text string, characters int) int {
	for offset := range text {
		if characters <= 0 {
			return offset
		}
		characters--
	}
	return len(text)
}

// evaluation is the state of one template evaluation. It implements interpreter.Activation to resolve variables.
type evaluation struct {
	costMeter
	env Env
}

// Internal variable names, which are not valid CEL identifiers.
const (
	varMeter = "@meter"
	varNow   = "@now"
)

func (e *evaluation) Parent() interpreter.Activation { return nil }

func (e *evaluation) ResolveName(name string) (any, bool) {
	switch name {
	case varMeter:
		return &e.costMeter, true
	case varNow:
		return types.Timestamp{Time: e.env.Now.UTC()}, true
	case varEvent:
		return setRole(e.env.Vars[name].toCEL(), roleEvent), true
	}
	if _, ok := variables[name]; !ok {
		return nil, false
	}
	return e.env.Vars[name].toCEL(), true
}
