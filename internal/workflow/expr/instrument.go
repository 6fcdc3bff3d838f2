package expr

import (
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
	"cel.dev/cel-go/parser"
)

// CEL's cost tracking counts a call only after it has allocated, its maps iterate in random order, and its errors omit
// the operand values. So instrumentAST rewrites every access, loop and call to a function of this package. These are the
// internal functions that it inserts.
const (
	opGet         = "@get"
	opGetOptional = "@getOptional"
	opHas         = "@has"
	opIterate     = "@iterate"
	opAppend      = "@append"
	opMutable     = "@mutable"
	opImmutable   = "@immutable"
	opInsert      = "@insert"
	opOr          = "@or"
	opOrValue     = "@orValue"
	opBoolean     = "@boolean"
	opKey         = "@key"
	opOptional    = "@optional"
	opUntyped     = "@untyped"
)

var (
	factory           = ast.NewExprFactory()
	internalOperators = map[string]string{
		operators.Index: opGet, operators.OptIndex: opGetOptional, operators.OptSelect: opGetOptional,
		"cel.@mapInsert": opInsert, "or": opOr, "orValue": opOrValue,
	}
)

// instrumentAST rewrites tree in place, and returns the cost of visiting each node once.
func instrumentAST(tree *ast.AST) int {
	r := rewriter{positions: tree.SourceInfo(), nextID: ast.MaxID(tree)}
	return r.rewriteNode(tree.Expr())
}

type rewriter struct {
	positions *ast.SourceInfo
	nextID    int64
}

func (r *rewriter) rewriteNode(e ast.Expr) int {
	if e.Kind() == ast.ComprehensionKind {
		c := e.AsComprehension()
		iterationCost := r.rewriteNode(c.LoopCondition()) + r.rewriteNode(c.LoopStep())
		setupCost := r.rewriteNode(c.IterRange()) + r.rewriteNode(c.AccuInit()) + r.rewriteNode(c.Result())
		r.wrapInCall(c.IterRange(), opIterate, r.newLiteral(types.Int(iterationCost)))
		// CEL accumulates in place only in a tree that it recognizes, and otherwise copies at each iteration.
		if c.AccuVar() == parser.HiddenAccumulatorName && c.AccuInit().Kind() != ast.LiteralKind {
			r.wrapInCall(c.AccuInit(), opMutable)
			r.wrapInCall(c.Result(), opImmutable)
		}
		return costList + setupCost
	}
	cost := 1
	for _, child := range getOperands(e) {
		cost += r.rewriteNode(child)
	}
	switch e.Kind() {
	case ast.SelectKind:
		r.rewriteSelect(e)
		return cost + costAccess
	case ast.CallKind:
		r.rewriteCall(e)
		return cost + costCall
	case ast.ListKind:
		r.rewriteList(e)
		return cost + costList
	case ast.MapKind:
		r.rewriteMap(e)
		return 2*cost + costMap
	default:
		return cost
	}
}

func (r *rewriter) rewriteSelect(e ast.Expr) {
	s, function := e.AsSelect(), opGet
	if s.IsTestOnly() {
		function = opHas
	}
	e.SetKindCase(factory.NewCall(e.ID(), function, s.Operand(), r.newLiteral(types.String(s.FieldName()))))
}

func (r *rewriter) rewriteCall(e ast.Expr) {
	name, args := e.AsCall().FunctionName(), getOperands(e)
	switch {
	case internalOperators[name] != "":
		e.SetKindCase(factory.NewCall(e.ID(), internalOperators[name], args...))
	case name == operators.Add && args[0].AsIdent() == parser.HiddenAccumulatorName && args[1].Kind() != ast.LiteralKind:
		e.SetKindCase(factory.NewCall(e.ID(), opAppend, args...))
	case name == overloads.TypeConvertType || strings.HasPrefix(name, "optional.of"):
		// Type checking is very slow for nested types.
		r.wrapInCall(e, opUntyped)
	case name == operators.Conditional:
		r.wrapInCall(args[0], opBoolean)
	case name == operators.LogicalAnd || name == operators.LogicalOr:
		for _, arg := range args {
			r.wrapInCall(arg, opBoolean)
		}
	}
}

// rewriteList and rewriteMap hide the types of literals from the checker. JSON collections are heterogeneous, and the
// type of a map that is built from another can double in size at each step.
func (r *rewriter) rewriteList(e ast.Expr) {
	for _, i := range e.AsList().OptionalIndices() {
		r.wrapInCall(e.AsList().Elements()[i], opOptional)
	}
	r.wrapInCall(e, opUntyped)
}

func (r *rewriter) rewriteMap(e ast.Expr) {
	for _, entry := range e.AsMap().Entries() {
		r.wrapInCall(entry.AsMapEntry().Key(), opKey)
		if entry.AsMapEntry().IsOptional() {
			r.wrapInCall(entry.AsMapEntry().Value(), opOptional)
		}
	}
	r.wrapInCall(e, opUntyped)
}

// wrapInCall replaces e with function(e, extraArgs...), at the same source position.
func (r *rewriter) wrapInCall(e ast.Expr, function string, extraArgs ...ast.Expr) {
	inner := factory.NewUnspecifiedExpr(r.newID())
	inner.SetKindCase(e)
	if position, ok := r.positions.GetOffsetRange(e.ID()); ok {
		r.positions.SetOffsetRange(inner.ID(), position)
	}
	e.SetKindCase(factory.NewCall(e.ID(), function, append([]ast.Expr{inner}, extraArgs...)...))
}

func (r *rewriter) newLiteral(val ref.Val) ast.Expr { return factory.NewLiteral(r.newID(), val) }

func (r *rewriter) newID() int64 {
	r.nextID++
	return r.nextID
}

// getOperands returns the child nodes of e, which must not be a comprehension.
func getOperands(e ast.Expr) []ast.Expr {
	switch e.Kind() {
	case ast.SelectKind:
		return []ast.Expr{e.AsSelect().Operand()}
	case ast.ListKind:
		return e.AsList().Elements()
	case ast.CallKind:
		if call := e.AsCall(); call.IsMemberFunction() {
			return append([]ast.Expr{call.Target()}, call.Args()...)
		}
		return e.AsCall().Args()
	default:
		var operands []ast.Expr
		for _, entry := range e.AsMap().Entries() {
			operands = append(operands, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
		return operands
	}
}

// decorateCall replaces a planned CEL call with a meteredCall, which passes the costMeter to its implementation.
func decorateCall(planned interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := planned.(interpreter.InterpretableCall)
	if !ok {
		return planned, nil
	}
	switch name := call.Function(); name {
	case operators.NotStrictlyFalse:
		return planned, nil
	case opUntyped:
		return call.Args()[0], nil
	default:
		return &meteredCall{id: call.ID(), name: name, args: call.Args(), implementation: resolveFunction(name)}, nil
	}
}

type meteredCall struct {
	id             int64
	name           string
	args           []interpreter.InterpretableV2
	implementation meteredFunction
}

func (c *meteredCall) ID() int64 { return c.id }

func (c *meteredCall) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, c.Exec)
}

func (c *meteredCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	args := make([]ref.Val, len(c.args))
	for i, arg := range c.args {
		if args[i] = arg.Exec(frame); types.IsError(args[i]) {
			return args[i]
		}
		// The second operand of or and orValue is evaluated only if it is needed.
		if i == 0 && (c.name == opOr || c.name == opOrValue) {
			if val, ok := unwrapOptional(args[0]); ok {
				return c.buildShortCircuitResult(val)
			}
		}
	}
	found, _ := frame.ResolveName(varMeter)
	m, _ := found.(*costMeter)
	result := c.implementation(m, args)
	if failed, ok := result.(*types.Err); ok {
		m.addCost(costError)
		// CEL shares some error values between goroutines, so set the node ID on a new error.
		return types.LabelErrNode(c.id, types.WrapErr(callError{c.name, args, failed}))
	}
	return result
}

func (c *meteredCall) buildShortCircuitResult(val ref.Val) ref.Val {
	if c.name == opOr {
		return types.OptionalOf(val)
	}
	return val
}
