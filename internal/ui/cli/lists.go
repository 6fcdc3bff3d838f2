package cli

import "github.com/spf13/cobra"

// bindLimit adds --limit, and returns a getter for the maximum row count, where 0 is unlimited. With -o and without
// --limit, it is 0.
func bindLimit(cmd *cobra.Command, defaultLimit uint) func() int {
	limit := cmd.Flags().Uint("limit", defaultLimit, "List at most this many runs; 0, or -o without --limit, lists all")
	return func() int {
		if cmd.Flags().Changed("output") && !cmd.Flags().Changed("limit") {
			return 0
		}
		return int(min(*limit, 1<<30))
	}
}

func (p *plugin) printListSummary(shown, total int, emptyMessage string) {
	switch {
	case total == 0 && p.allNamespaces:
		p.errOut.printLine(dim.newSpan(emptyMessage + "."))
	case total == 0:
		p.errOut.printLine(dim.formatSpan("%s in the namespace %s.", emptyMessage, p.cluster.Namespace))
	case shown < total:
		p.errOut.printLine(dim.formatSpan("Showing %d of %d; --limit 0 lists all.", shown, total))
	}
}

// prependNamespace returns cells as a row, preceded by namespace if --all-namespaces is set.
func (p *plugin) prependNamespace(namespace span, cells ...span) row {
	if p.allNamespaces {
		return append(row{namespace}, cells...)
	}
	return cells
}
