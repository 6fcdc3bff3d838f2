package cli

import (
	"errors"
	"fmt"
	"os/signal"

	"github.com/spf13/cobra"

	uiclient "sluice.dev/sluice/internal/ui/client"
	"sluice.dev/sluice/internal/ui/lint"
)

func (p *plugin) newLintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint FILE...",
		Short: "Check manifests offline, as the API server and the operator would",
		Long: `Check manifests offline, as the API server and the operator would.

A directory is searched recursively for .yaml, .yml and .json files, and - is standard input. Other kinds are skipped.`,
		Example: `  kubectl sluice lint workflows/
  kustomize build . | kubectl sluice lint -`,
	}
	p.bindFormat(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("no input to check: specify files or directories, or - for standard input")
		}
		// Restore default signal handling: a read of standard input cannot be cancelled, and lint needs no cleanup.
		signal.Reset()
		report, err := lint.CheckPaths(args, p.streams.In)
		if err != nil {
			return err
		}
		if err := p.printReport(report); err != nil || len(report.Problems) == 0 {
			return err
		}
		return fmt.Errorf("%s in %s", formatCount(len(report.Problems), "problem"), formatCount(len(report.ListFiles()), "file"))
	}
	return cmd
}

func (p *plugin) printReport(report *lint.Report) error {
	if p.format != "" {
		return p.printFormatted(report, report.ListFiles()...)
	}
	for _, problem := range report.Problems {
		p.out.printLine(bold.newCell(fmt.Sprintf("%s:%d:", problem.File, problem.Line)), plain.newSpan(" "+uiclient.TruncateLine(problem.FormatMessage(), 4000)))
	}
	if len(report.Problems) == 0 {
		p.out.printLine(green.newSpan("No problems"), plain.formatSpan(" in %s; %d of other kinds skipped", formatCount(report.Checked, "object"), report.Skipped))
	}
	return nil
}

func formatCount(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
