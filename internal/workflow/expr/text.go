package expr

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"net/url"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

func declareTextFunctions() []cel.EnvOption {
	text := cel.StringType
	options := []cel.EnvOption{
		declareFunction("fromJSON", decodeJSON, cel.DynType, text),
		declareFunction("urlEncode", encodeURL, text, text),
		declareFunction("urlDecode", decodeURL, text, text),
		declareFunction("base64.encode", encodeBase64, text, text),
	}
	hashes := map[string]func() hash.Hash{"sha256": sha256.New, "sha512": sha512.New, "sha1": sha1.New, "md5": md5.New}
	for name, newHash := range hashes {
		options = append(options, declareFunction(name, newHashFunction(newHash), text, text), declareFunction(name, newHashFunction(newHash), text, cel.BytesType))
	}
	return options
}

func encodeJSON(m *costMeter, args []ref.Val) ref.Val {
	v, err := convertToValue(m, args[0])
	if err != nil {
		return types.WrapErr(err)
	}
	m.addCost(costMember + v.Size()/2)
	return types.String(v.ToJSON())
}

func decodeJSON(args ...ref.Val) ref.Val {
	v, err := ParseJSON([]byte(getStringOrEmpty(args[0])))
	if err != nil {
		return types.WrapErr(err)
	}
	return v.toCEL()
}

// encodeURL encodes a space as %20, which is valid in both a path and a query.
func encodeURL(args ...ref.Val) ref.Val {
	return types.String(strings.ReplaceAll(url.QueryEscape(getStringOrEmpty(args[0])), "+", "%20"))
}

func decodeURL(args ...ref.Val) ref.Val {
	decoded, err := url.QueryUnescape(getStringOrEmpty(args[0]))
	if err != nil {
		return types.WrapErr(err)
	}
	if !utf8.ValidString(decoded) {
		return types.NewErr("urlDecode() returned bytes that are not UTF-8 text")
	}
	return types.String(decoded)
}

func encodeBase64(args ...ref.Val) ref.Val {
	return types.String(base64.StdEncoding.EncodeToString([]byte(getStringOrEmpty(args[0]))))
}

func newHashFunction(newHash func() hash.Hash) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val {
		data, _ := args[0].ConvertToType(types.BytesType).(types.Bytes)
		h := newHash()
		h.Write(data)
		return types.String(hex.EncodeToString(h.Sum(nil)))
	}
}

// adaptJoin adds the cost of the separators and of every item, even if the list repeats one shared string.
func adaptJoin(builtin meteredFunction) meteredFunction {
	return func(m *costMeter, args []ref.Val) ref.Val {
		items, _ := copyListItems(m, args[0])
		for _, item := range items {
			if item.Type() != types.StringType {
				return types.NewErr("join() takes strings, got %s; use .map(x, string(x)) first", getTypeName(item))
			}
			// The output buffer is copied several times as it grows.
			m.addCost(computeTextCost(item) + 2*getTextSize(args[len(args)-1])/bytesPerUnit)
		}
		return builtin(m, args)
	}
}

// pattern is a compiled regular expression. The worst-case matching time is size times the length of the text.
type pattern struct {
	*regexp.Regexp
	size int
}

func matchPattern(m *costMeter, args []ref.Val) ref.Val {
	if args[0].Type() != types.StringType || args[1].Type() != types.StringType {
		return types.NoSuchOverloadErr()
	}
	p, err := compilePattern(m, getStringOrEmpty(args[1]))
	if err != nil {
		return types.WrapErr(err)
	}
	m.addCost((1 + getTextSize(args[0])) * p.size / 3)
	return types.Bool(p.MatchString(getStringOrEmpty(args[0])))
}

// wideClass matches a character class that may expand to much of Unicode: a named class, or a range that ends beyond
// ASCII.
var wideClass = regexp.MustCompile(`\\[pP]|-(\\x|[^[:ascii:]])`)

// compilePattern compiles text, and caches the result in m for the rest of the evaluation.
func compilePattern(m *costMeter, text string) (*pattern, error) {
	const costPart, costWideClass = 64, 200_000
	m.addCost(len(text) / bytesPerUnit)
	if p, ok := m.patterns[text]; ok {
		return p, nil
	}
	m.addCost(costPart * (costList + len(text)))
	m.addCost(costWideClass * len(wideClass.FindAllStringIndex(text, -1)))
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err
	}
	p := &pattern{size: computePatternSize(tree)}
	m.addCost(costPart * p.size)
	if p.Regexp, err = regexp.Compile(text); err != nil {
		return nil, err
	}
	if m.patterns == nil {
		m.patterns = map[string]*pattern{}
	}
	m.patterns[text] = p
	return p, nil
}

func computePatternSize(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += computePatternSize(sub)
	}
	return size * max(tree.Min, tree.Max, 1)
}
