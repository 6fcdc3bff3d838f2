package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	answerform "sluice.dev/sluice/internal/approval/form"
	uiclient "sluice.dev/sluice/internal/ui/client"
	"sluice.dev/sluice/internal/workflow/expr"
)

func (p *plugin) newOutputCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "output EXECUTION [STEP]",
		Short:             "Print the whole output of a run or a step",
		Long:              "Print the whole output of a run or a step: text as it is, and any other value as JSON.",
		ValidArgsFunction: p.completeArguments(p.completeExecutionNames, p.completeStepPaths),
	}
	p.bindFormat(cmd)
	return p.bindRunAction(cmd, 2, func(_ context.Context, run *uiclient.Run, args []string) error {
		output, err := run.ReadOutput(getOptionalArg(args, 0))
		if err != nil {
			return err
		}
		return p.printOutput(output)
	})
}

func (p *plugin) printOutput(output expr.Value) error {
	switch {
	case p.format == "name":
		return errors.New("an output has no name: use -o json or -o yaml")
	// The YAML library holds numbers in 64 bits, as the API server does.
	case p.format == "yaml" && !answerform.CanStoreLosslessly(output):
		return errors.New("the output contains a number that -o yaml may round: use -o json")
	case p.format != "":
		return p.printFormatted(output)
	}
	p.out.printData(uiclient.FormatValue(output) + "\n")
	return nil
}
