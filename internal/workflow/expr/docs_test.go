package expr

import (
	"os"
	"regexp"
	"testing"
)

func TestExamplesInTheDocs(t *testing.T) {
	page, err := os.ReadFile("../../../docs/expressions.md")
	if err != nil {
		t.Fatal(err)
	}
	var examples [][2]string
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\| `([^`]+)` \\|$").FindAllStringSubmatch(string(page), -1) {
		examples = append(examples, [2]string{row[1], row[2]})
	}
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	expectResults(t, compileCode, examples)
}
