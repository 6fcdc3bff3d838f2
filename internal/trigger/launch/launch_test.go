package launch

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
)

func TestNamesAreValidAndDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, workflow := range []string{"a", strings.Repeat("a", 253), strings.Repeat("a", 252) + "b", strings.Repeat("a.", 126) + "a", "a" + strings.Repeat("a.", 125) + "a"} {
		actual := buildExecutionName(workflow, "20270102-020000")
		if violations := validation.IsDNS1123Subdomain(actual); len(violations) > 0 || seen[actual] {
			t.Errorf("%s: duplicate = %t, validation errors = %v", actual, seen[actual], violations)
		}
		seen[actual] = true
	}
}
