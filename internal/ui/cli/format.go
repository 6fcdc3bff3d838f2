package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
)

// outputFormat is the value of -o. It is empty for human-readable output.
type outputFormat string

var outputFormats = []string{"json", "yaml", "name"}

func (f *outputFormat) String() string { return string(*f) }
func (*outputFormat) Type() string     { return "format" }

func (f *outputFormat) Set(value string) error {
	if !slices.Contains(outputFormats, value) {
		return errors.New("must be json, yaml or name")
	}
	*f = outputFormat(value)
	return nil
}

func (p *plugin) bindFormat(cmd *cobra.Command) {
	cmd.Flags().VarP(&p.format, "output", "o", "Print json, yaml or name")
	registerFlagCompletion(cmd, "output", cobra.FixedCompletions(outputFormats, cobra.ShellCompDirectiveNoFileComp))
}

// printFormatted prints value as JSON or YAML, or prints names for -o name.
func (p *plugin) printFormatted(value any, names ...string) error {
	if p.format == "name" {
		for _, name := range names {
			p.out.printLine(plain.newSpan(name))
		}
		return nil
	}
	data, err := json.MarshalIndent(value, "", "    ")
	data = append(data, '\n')
	if err == nil && p.format == "yaml" {
		data, err = convertToYAML(data)
	}
	p.out.printData(string(data))
	return err
}

// yamlUnsafeCharacters matches characters that JSON leaves unescaped, and that a YAML parser rejects or treats as line
// breaks.
var yamlUnsafeCharacters = regexp.MustCompile(`[\x7f-\x{9f}\x{fffe}\x{ffff}]`)

func convertToYAML(data []byte) ([]byte, error) {
	return yaml.JSONToYAML(yamlUnsafeCharacters.ReplaceAllFunc(data, func(character []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, []rune(string(character))[0])
	}))
}

// prepareForPrinting sets the apiVersion and kind that decoding cleared, and removes managedFields, as kubectl does.
func prepareForPrinting(object client.Object, kind string) {
	object.GetObjectKind().SetGroupVersionKind(api.GroupVersion.WithKind(kind))
	object.SetManagedFields(nil)
}

func qualifyExecutionName(name string) string { return "execution.sluice.dev/" + name }

func (p *plugin) printExecution(exe *api.Execution) error {
	prepareForPrinting(exe, "Execution")
	return p.printFormatted(exe, qualifyExecutionName(exe.Name))
}
