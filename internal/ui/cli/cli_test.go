package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/yaml"

	uiclient "sluice.dev/sluice/internal/ui/client"
	"sluice.dev/sluice/internal/workflow/expr"
)

func TestNameAcceptsKindPrefixButNotNamespacePrefix(t *testing.T) {
	g := NewWithT(t)
	p := &plugin{cluster: &uiclient.Cluster{}}
	cancel := p.newCancelCommand()
	for _, name := range []string{"a", "exe/a", "Execution/a", "execution.sluice.dev/a", "workflows.sluice.dev/a", "swf/a"} {
		g.Expect(cancel.ValidateArgs([]string{name})).To(Succeed(), name)
		g.Expect(p.buildObjectKey(name).Name).To(Equal("a"), name)
	}
	for _, name := range []string{"prod/a", "exe/prod/a", "job/a", "a/", "exe/"} {
		g.Expect(cancel.ValidateArgs([]string{name})).To(MatchError(ContainSubstring("choose a namespace with -n")), name)
	}
}

func TestSuggestedCommandKeepsClusterFlags(t *testing.T) {
	g := NewWithT(t)
	p := &plugin{config: genericclioptions.NewConfigFlags(false)}
	g.Expect(p.newRootCommand().ParseFlags([]string{"-n", "shop", "--cluster", "eu west", "--server", "https://eu.test", "--token", "secret"})).To(Succeed())
	g.Expect(p.formatPluginCommand("cancel", "a")).To(Equal("kubectl sluice cancel a -n shop --cluster 'eu west' --server https://eu.test"))
}

func captureOutput(format outputFormat, output expr.Value) (string, error) {
	var text strings.Builder
	p := &plugin{format: format, out: newPrinter(&text)}
	if err := p.printOutput(output); err != nil {
		return "", err
	}
	err := p.out.flushBuffer()
	return text.String(), err
}

func TestYAMLKeepsEveryCharacter(t *testing.T) {
	g := NewWithT(t)
	for _, text := range []string{"yes", "1.10", " café\n", "a\x7fb", "a \u0085 b", "\u009b2J\x1b", "\\\u009b", "\u2028\ufeff\uffff😀"} {
		document, err := captureOutput("yaml", expr.NewString(text))
		g.Expect(err).NotTo(HaveOccurred(), "%q", text)
		var decoded string
		g.Expect(yaml.Unmarshal([]byte(document), &decoded)).To(Succeed())
		g.Expect(decoded).To(Equal(text))
	}
}

func TestNoFormatRoundsANumber(t *testing.T) {
	g := NewWithT(t)
	const digits = "12345678901234567890123"
	number, err := expr.ParseJSON([]byte(digits))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(captureOutput("json", number)).To(Equal(digits + "\n"))
	g.Expect(captureOutput("yaml", number)).Error().To(MatchError(ContainSubstring("use -o json")))
}
