package expr

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNumbersAsText(t *testing.T) {
	expectResults(t, compileCode, [][2]string{
		{`[1234567.5, 1e6, 1e21, -1e-7, 0.00001, -0.0, math.round(-0.2)].map(x, string(x))`,
			`["1234567.5","1000000","1000000000000000000000","-0.0000001","0.00001","0","0"]`},
		{`"%s %d %x %.1f %%d %d".format([-0.0, 1e6, 255.0, 2.0, 1])`, `"0 1000000 ff 2.0 %d 1"`},
		{`"%.0f %.2f %f".format([9007199254740993, 18446744073709551615u, -1])`, `"9007199254740993 18446744073709551615.00 -1.000000"`},
		{`"%d %.1f %.2e".format([inputs.long, inputs.long, inputs.long])`,
			`"123456789012345678901234567890 123456789012345678901234567890.0 1.23e+29"`},
		{`[1234567.5, 2.0].map(x, string(x)).join(",")`, `"1234567.5,2"`},
	})
}

func TestNumberToStringConversionsAreConsistent(t *testing.T) {
	template, err := CompileText(`${{ item }} ${{ string(item) }} ${{ string(double(item)) }} ${{ "%s %d".format([item, double(item)]) }}`, testScope)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.Float64().Draw(t, "number")
		text, err := template.EvalText(Env{Vars: map[string]Value{"item": newFloat(number)}})
		expected, _, _ := strings.Cut(text, " ")
		parsed, _ := strconv.ParseFloat(expected, 64)
		if err != nil || parsed != number || strings.Contains(text, "e") || text+" " != strings.Repeat(expected+" ", 5) {
			t.Fatalf("%v gave %q, %v", number, text, err)
		}
	})
}
