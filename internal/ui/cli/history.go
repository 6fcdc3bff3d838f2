package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
)

func (p *plugin) newHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "history [WORKFLOW]", Short: "List runs, newest first", ValidArgsFunction: p.completeArguments(p.completeWorkflowNames)}
	p.bindFormat(cmd)
	p.bindAllNamespaces(cmd)
	var phases []string
	for _, phase := range uiclient.Phases {
		phases = append(phases, string(phase))
	}
	phase := cmd.Flags().String("phase", "", "Only the runs in this phase")
	registerFlagCompletion(cmd, "phase", cobra.FixedCompletions(phases, cobra.ShellCompDirectiveNoFileComp))
	search := cmd.Flags().String("search", "", "Only the runs that have all these words in their name, reason, message, errors or inputs")
	limit := bindLimit(cmd, 20)
	return p.bindClusterAction(cmd, 0, 1, func(ctx context.Context, args []string) error {
		filter := uiclient.Filter{Workflow: p.buildObjectKey(getOptionalArg(args, 0)).Name}
		if i := slices.IndexFunc(phases, func(known string) bool { return strings.EqualFold(known, *phase) }); i >= 0 {
			filter.Phase = uiclient.Phases[i]
		} else if *phase != "" {
			return fmt.Errorf("there is no phase %q: give one of %s", *phase, strings.Join(phases, ", "))
		}
		runs, total, err := p.listRuns(ctx, filter, *search, limit())
		if err == nil && total == 0 && filter.Workflow != "" && !p.allNamespaces {
			_, err = p.cluster.GetWorkflow(ctx, p.buildObjectKey(filter.Workflow))
		}
		if err != nil {
			return err
		}
		emptyMessage := "No runs"
		if *search != "" || filter.Phase != "" {
			emptyMessage = "Nothing matches"
		}
		if *search != "" && total == 0 {
			defer p.errOut.printLine(dim.newSpan(uiclient.SearchScope))
		}
		defer p.printListSummary(len(runs), total, emptyMessage)
		return p.printHistory(runs)
	})
}

func (p *plugin) listRuns(ctx context.Context, filter uiclient.Filter, search string, limit int) (runs []*api.Execution, total int, err error) {
	if search != "" {
		return p.cluster.SearchHistory(ctx, filter, search, limit)
	}
	return p.cluster.ListHistory(ctx, filter, limit)
}

func (p *plugin) printHistory(runs []*api.Execution) error {
	if p.format != "" {
		list, names := api.ExecutionList{Items: []api.Execution{}}, []string{}
		list.APIVersion, list.Kind = "v1", "List"
		for _, exe := range runs {
			prepareForPrinting(exe, "Execution")
			list.Items, names = append(list.Items, *exe), append(names, qualifyExecutionName(exe.Name))
		}
		return p.printFormatted(list, names...)
	}
	rows := []row{p.prependNamespace(dim.newSpan("NAMESPACE"), newHeaderRow("NAME", "WORKFLOW", "TRIGGER", "PHASE", "REASON", "STEPS", "DURATION", "AGE")...)}
	for _, exe := range runs {
		rows = append(rows, p.prependNamespace(plain.newSpan(exe.Namespace), plain.newSpan(exe.Name), plain.newSpan(exe.Spec.WorkflowRef.Name),
			plain.newSpan(string(exe.Spec.Trigger)), formatRunPhase(exe), plain.newCell(cmp.Or(string(exe.Status.Reason), "-")),
			plain.newCell(cmp.Or(exe.Status.Progress, "-")), plain.newCell(cmp.Or(uiclient.FormatElapsed(exe), "-")), plain.newSpan(formatAge(exe.CreationTimestamp.Time))))
	}
	if len(runs) > 0 {
		p.out.printTable(rows)
	}
	return nil
}
