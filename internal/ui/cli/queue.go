package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	uiclient "sluice.dev/sluice/internal/ui/client"
)

func (p *plugin) newQueueCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "queue", Short: "Show each quota's usage, and the queued runs in admission order", ValidArgsFunction: cobra.NoFileCompletions}
	p.bindFormat(cmd)
	p.bindAllNamespaces(cmd)
	limit := bindLimit(cmd, 50)
	return p.bindClusterAction(cmd, 0, 0, func(ctx context.Context, _ []string) error {
		queue, err := p.cluster.GetQueue(ctx)
		if err != nil {
			return err
		}
		total := len(queue.Runs)
		queue.Runs = queue.Runs[:min(total, cmp.Or(limit(), total))]
		p.printListSummary(len(queue.Runs), total, "Nothing is queued")
		for _, note := range queue.Warnings {
			p.errOut.printLine(dim.newSpan(note))
		}
		if p.format != "" {
			var names []string
			for _, run := range queue.Runs {
				names = append(names, qualifyExecutionName(run.Name))
			}
			return p.printFormatted(queue, names...)
		}
		p.printQuotas(queue.Quotas)
		p.printQueue(queue.Runs)
		return nil
	})
}

func (p *plugin) printQuotas(usages []uiclient.QuotaUsage) {
	const width = 10
	rows := []row{newHeaderRow("QUOTA", "SCOPE", "SLOTS", "", "QUEUED", "PAUSED")}
	for _, usage := range usages {
		style, filled := yellow, width
		if usage.Used < usage.Limit {
			style, filled = green, int(width*int64(usage.Used)/int64(usage.Limit))
		}
		rows = append(rows, row{
			plain.newSpan(usage.FormatTitle()), plain.newSpan(cmp.Or(usage.Namespace, "shared")), plain.newSpan(usage.FormatSlots()),
			style.newSpan(strings.Repeat("█", filled) + strings.Repeat("░", width-filled)), plain.formatSpan("%d", usage.Queued), plain.formatSpan("%d", usage.Waiting),
		})
	}
	if len(usages) > 0 {
		p.out.printTable(rows)
	}
}

func (p *plugin) printQueue(runs []uiclient.QueuedRun) {
	rows := []row{nil, p.prependNamespace(dim.newSpan("NAMESPACE"), newHeaderRow("#", "NAME", "WORKFLOW", "PRIORITY", "AGE", "BLOCKED BY", "DETAIL")...)}
	for _, run := range runs {
		reason := string(run.Reason)
		workflow := run.Workflow
		if run.Preview {
			workflow += " (Preview)"
		}
		if run.Held {
			reason += " (held)"
		}
		rows = append(rows, p.prependNamespace(plain.newSpan(run.Namespace), plain.formatSpan("%d", run.Position), plain.newSpan(run.Name), plain.newSpan(workflow),
			plain.formatSpan("%d", run.Priority), plain.newSpan(formatAge(run.Created.Time)), yellow.newCell(reason), plain.newCell(run.Message)))
	}
	if len(runs) > 0 {
		p.out.printTable(rows)
	}
}
