package cli

import (
	"context"

	"github.com/spf13/cobra"

	uiclient "sluice.dev/sluice/internal/ui/client"
)

func (p *plugin) newLogsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs EXECUTION [STEP]",
		Short: "Print the logs of a run or a step; the recorded tail after the pod is deleted",
		Example: `  kubectl sluice logs release-x7k2p -f
  kubectl sluice logs release-x7k2p 'rollout[3].deploy'`,
		ValidArgsFunction: p.completeArguments(p.completeExecutionNames, p.completeStepPaths),
	}
	follow := cmd.Flags().BoolP("follow", "f", false, "Stream the logs until the steps finish")
	return p.bindClusterAction(cmd, 1, 2, func(ctx context.Context, args []string) error {
		path := getOptionalArg(args, 1)
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		return p.cluster.StreamLogs(ctx, p.buildObjectKey(args[0]), path, *follow, func(line uiclient.LogLine) {
			out, style := p.out, plain
			if line.Note {
				out, style = p.errOut, dim
			}
			if line.Step != path {
				out.printSpans(blue.formatSpan("[%s] ", line.Step))
			}
			out.printLine(style.newSpan(line.Text))
			if err := out.flushBuffer(); err != nil {
				stop(err)
			}
		})
	})
}
