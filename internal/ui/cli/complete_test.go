package cli

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestFilterCompletionsDropsShellMetacharacters(t *testing.T) {
	words := []string{"go", "go on", "halt", "go$(date)", "go`date`", "go <(date)", "go\x1b[2J", "go\nhalt"}
	NewWithT(t).Expect(filterCompletions(words, "go")).To(Equal([]string{"go", "go on"}))
}
