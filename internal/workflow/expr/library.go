package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"
)

// celLibrary is the CEL environment that all expressions share.
type celLibrary struct {
	env *cel.Env
	// planner replaces env.Program, which would copy the dispatcher for each program.
	planner    interpreter.Interpreter
	dispatcher interpreter.Dispatcher
	// publicFunctions lists the functions and macros that users can call; namespaces holds their prefixes, such as math.
	publicFunctions []string
	namespaces      map[string]bool
}

var getLibrary = sync.OnceValue(func() *celLibrary {
	lib, err := newLibrary()
	if err != nil {
		panic(fmt.Errorf("invalid built-in CEL declarations: %w", err))
	}
	return lib
})

func newLibrary() (*celLibrary, error) {
	env, err := cel.NewEnv(slices.Concat(listExtensions(), buildDeclarations(), declareTextFunctions(), declareTimeFunctions())...)
	if err != nil {
		return nil, err
	}
	lib := &celLibrary{env: env, dispatcher: interpreter.NewDispatcher(), namespaces: map[string]bool{}}
	for _, declaration := range env.Functions() {
		bindings, err := declaration.Bindings()
		if err != nil {
			return nil, err
		}
		if err := lib.dispatcher.Add(bindings...); err != nil {
			return nil, err
		}
	}
	attributes := interpreter.NewAttributeFactory(env.Container, valueAdapter{}, env.CELTypeProvider())
	lib.planner = interpreter.NewInterpreter(lib.dispatcher, env.Container, env.CELTypeProvider(), valueAdapter{}, attributes)

	names := slices.AppendSeq([]string{"math.least", "math.greatest", "cel.bind"}, maps.Keys(env.Functions()))
	for _, macro := range env.Macros() {
		names = append(names, macro.Function())
	}
	lib.publicFunctions = slices.DeleteFunc(names, isInternal)
	slices.Sort(lib.publicFunctions)
	for _, name := range lib.publicFunctions {
		if namespace, _, ok := strings.Cut(name, "."); ok {
			lib.namespaces[namespace] = true
		}
	}
	return lib, nil
}

// listExtensions pins each extension to a version, so that a CEL upgrade adds no function without a cost estimate.
func listExtensions() []cel.EnvOption {
	return []cel.EnvOption{
		cel.CrossTypeNumericComparisons(true),
		cel.OptionalTypes(cel.OptionalTypesVersion(2)),
		ext.Strings(ext.StringsVersion(5)),
		ext.Lists(ext.ListsVersion(2)),
		ext.Math(ext.MathVersion(2)),
		ext.Encoders(ext.EncodersVersion(1)),
		ext.Sets(ext.SetsVersion(0)),
		ext.Bindings(ext.BindingsVersion(0)),
		ext.TwoVarComprehensions(ext.TwoVarComprehensionsVersion(0)),
	}
}

// buildDeclarations declares to the type checker the variables, and the functions that resolveFunction implements.
func buildDeclarations() []cel.EnvOption {
	dyn, integer := cel.DynType, cel.IntType
	options := []cel.EnvOption{
		cel.Variable(varNow, cel.TimestampType),
		declareMacros(),
		declareFunction("toJSON", nil, cel.StringType, dyn),
		declareFunction("range", nil, cel.ListType(integer), integer),
		declareFunction("range", nil, cel.ListType(integer), integer, integer),
		declareFunction("range", nil, cel.ListType(integer), integer, integer, integer),
		declareFunction(opHas, nil, cel.BoolType, dyn, dyn),
		declareFunction(opIterate, nil, dyn, dyn, integer),
		declareFunction(opInsert, nil, dyn, dyn, dyn, dyn),
		declareFunction(opBoolean, nil, cel.BoolType, cel.BoolType),
		declareFunction(opMutable, nil, dyn, dyn),
		declareFunction(opImmutable, nil, dyn, dyn),
		declareFunction(opKey, nil, dyn, dyn),
		declareFunction(opUntyped, nil, dyn, dyn),
		declareFunction(opOptional, nil, dyn, dyn),
	}
	for _, name := range []string{opGet, opGetOptional, opAppend, opInsert, opOr, opOrValue} {
		options = append(options, declareFunction(name, nil, dyn, dyn, dyn))
	}
	for name, t := range variables {
		options = append(options, cel.Variable(name, t))
	}
	return options
}

// declareFunction adds an overload of a global function. CEL checks the types of the arguments before it calls the binding.
func declareFunction(name string, binding functions.FunctionOp, result *cel.Type, args ...*cel.Type) cel.EnvOption {
	var options []cel.OverloadOpt
	if binding != nil {
		options = append(options, cel.FunctionBinding(binding))
	}
	return cel.Function(name, cel.Overload(fmt.Sprint(name, args), args, result, options...))
}

// meteredFunction implements a CEL function. It adds its cost to m before it performs the operation.
type meteredFunction func(m *costMeter, args []ref.Val) ref.Val

// resolveFunction returns the custom implementation of the function name if there is one, and otherwise CEL's.
func resolveFunction(name string) meteredFunction {
	if custom, ok := customFunctions[name]; ok {
		return custom
	}
	builtin := buildMeteredFunction(name)
	if adapt, ok := numericAdapters[name]; ok {
		builtin = adapt(builtin)
	}
	if adapt, ok := functionAdapters[name]; ok {
		builtin = adapt(builtin)
	}
	return builtin
}

var customFunctions = map[string]meteredFunction{
	opGet: getMember, opGetOptional: getOptionalMember, opHas: hasMember, opIterate: prepareIteration, opAppend: appendItems, opInsert: insertEntries,
	opMutable: newAccumulator, opImmutable: freezeAccumulator,
	opOr: getLastArgument, opOrValue: getLastArgument, opBoolean: requireBoolean, opKey: requireKey, opOptional: wrapOptional,

	operators.Equals: evalEquals, operators.NotEquals: evalNotEquals, operators.In: evalInOperator,
	overloads.Matches: matchPattern, "toJSON": encodeJSON, "json.encode": encodeJSON,
	"formatTime": formatTime, "parseTime": parseTime,

	"range": buildIntRange, "lists.range": buildIntRange, "flatten": flattenList, "distinct": removeDuplicates,
	"sort": sortByKeys, "@sortByAssociatedKeys": sortByKeys,
	"sets.contains": evalSetsContains, "sets.intersects": evalSetsIntersects, "sets.equivalent": evalSetsEquivalent,
}

// functionAdapters wraps the built-in CEL functions whose arguments or results need extra handling.
var functionAdapters = map[string]func(builtin meteredFunction) meteredFunction{
	operators.Add: adaptConcatenation, "join": adaptJoin, "format": adaptFormat,
	overloads.TypeConvertString: adaptStringConversion, overloads.TypeConvertDouble: adaptDoubleConversion,
	overloads.TypeConvertDuration: adaptDurationConversion, overloads.TypeConvertTimestamp: adaptTimestampConversion,

	"getFullYear": adaptTimeAccessor, "getMonth": adaptTimeAccessor, "getDayOfYear": adaptTimeAccessor, "getDayOfMonth": adaptTimeAccessor, "getDate": adaptTimeAccessor,
	"getDayOfWeek": adaptTimeAccessor, "getHours": adaptTimeAccessor, "getMinutes": adaptTimeAccessor, "getSeconds": adaptTimeAccessor, "getMilliseconds": adaptTimeAccessor,
}

// buildMeteredFunction wraps the binding of name in the CEL environment, so that each call first adds its cost.
func buildMeteredFunction(name string) meteredFunction {
	overload, _ := getLibrary().dispatcher.FindOverload(name)
	estimateCost := costEstimators[name]
	return func(m *costMeter, args []ref.Val) ref.Val {
		if estimateCost != nil {
			m.addCost(estimateCost(args))
		} else {
			for _, arg := range args {
				m.addTraversalCost(arg)
			}
		}
		switch {
		case overload == nil || (overload.OperandTrait != 0 && !args[0].Type().HasTrait(overload.OperandTrait)):
			return types.NoSuchOverloadErr()
		case len(args) == 1 && overload.Unary != nil:
			return overload.Unary(args[0])
		case len(args) == 2 && overload.Binary != nil:
			return overload.Binary(args[0], args[1])
		default:
			return overload.Function(args...)
		}
	}
}

// callError is the error of a failed call. Its message is built lazily, because || and exists() may discard it.
type callError struct {
	function string
	args     []ref.Val
	cause    error
}

func (e callError) Error() string {
	message := e.cause.Error()
	if !strings.HasPrefix(message, "no such overload") {
		return simplifyTypeNames(message)
	}
	argTypes := make([]string, len(e.args))
	for i, arg := range e.args {
		argTypes[i] = getTypeName(arg)
	}
	for _, arg := range e.args {
		if cause := ExplainUnparsedJSON(getStringOrEmpty(arg)); cause != "" {
			return describeMismatch(e.function, argTypes) + cause
		}
	}
	return describeMismatchWithHint(e.function, argTypes)
}
