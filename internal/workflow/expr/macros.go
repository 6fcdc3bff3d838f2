package expr

import (
	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

func declareMacros() cel.EnvOption {
	return cel.Macros(
		cel.GlobalMacro("now", 0, expandNow),
		cel.ReceiverMacro("optMap", 2, expandOptMap),
		cel.ReceiverMacro("optFlatMap", 2, expandOptFlatMap),
	)
}

// expandNow expands now() to a variable, because each evaluation supplies its own Env.Now.
func expandNow(f cel.MacroExprFactory, _ ast.Expr, _ []ast.Expr) (ast.Expr, *cel.Error) {
	return f.NewIdent(varNow), nil
}

func expandOptMap(f cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
	return expandOptFlatMap(f, target, []ast.Expr{args[0], f.NewCall("optional.of", args[1])})
}

// expandOptFlatMap binds target to a variable. CEL's macro copies target, which doubles the AST at each chained call.
func expandOptFlatMap(f cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
	const targetVariable = "@target"
	if args[0].Kind() != ast.IdentKind {
		return nil, f.NewError(args[0].ID(), "the first argument must be a simple name")
	}
	bind := func(name string, value, body ast.Expr) ast.Expr {
		return f.NewComprehension(f.NewList(), "#unused", name, value, f.NewLiteral(types.False), f.NewIdent(name), body)
	}
	return bind(targetVariable, target, f.NewCall(operators.Conditional,
		f.NewMemberCall("hasValue", f.NewIdent(targetVariable)),
		bind(args[0].AsIdent(), f.NewMemberCall("value", f.NewIdent(targetVariable)), args[1]),
		f.NewCall("optional.none"),
	)), nil
}
