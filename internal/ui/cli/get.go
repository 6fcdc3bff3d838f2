package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
	"sluice.dev/sluice/internal/workflow/expr"
)

const (
	tailLines = 10
	// outputLines is how many lines of a failed step's output are shown.
	outputLines = 15
	// excerptWidth is the maximum length of a value that shares a line with other text.
	excerptWidth = 100
)

func (p *plugin) newGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "get EXECUTION",
		Short:             "Show a run's steps, and why it waits or failed",
		ValidArgsFunction: p.completeArguments(p.completeExecutionNames),
	}
	p.bindFormat(cmd)
	all := cmd.Flags().Bool("all", false, "Show every iteration of a loop, and the log tail of every step")
	failed := cmd.Flags().Bool("failed", false, "Show every iteration of a loop in which a step failed, and no others")
	cmd.MarkFlagsMutuallyExclusive("all", "failed")
	return p.bindRunAction(cmd, 1, func(ctx context.Context, run *uiclient.Run, _ []string) error {
		if p.format != "" {
			return p.printExecution(run.Execution)
		}
		rows, err := p.describeRun(ctx, run, stepSelection{all: *all, failed: *failed})
		p.out.printTable(rows)
		return err
	})
}

// stepSelection holds the flags of get that choose the iterations to show.
type stepSelection struct{ all, failed bool }

// formatRunPhase returns a run's phase. That of a Preview is marked, and is never green.
func formatRunPhase(exe *api.Execution) span {
	phase := formatPhase(uiclient.GetPhase(exe))
	if exe.Spec.IsPreview() {
		phase.content += " (Preview)"
		if phase.style == green {
			phase.style = plain
		}
	}
	return phase
}

// formatRunStatus returns the name, phase, reason, duration and message of a run as one line.
func formatRunStatus(exe *api.Execution) []span {
	spans := []span{bold.newSpan(exe.Name), plain.newSpan("  "), formatRunPhase(exe)}
	if exe.Status.Reason != "" {
		spans = append(spans, plain.formatSpan(" (%s)", exe.Status.Reason))
	}
	if exe.Status.Duration != "" {
		spans = append(spans, plain.newSpan(" after "+exe.Status.Duration))
	}
	if exe.Status.Message != "" && exe.Status.Phase != api.Running {
		spans = append(spans, plain.newSpan(": "), plain.newCell(exe.Status.Message))
	}
	return spans
}

// describeRun returns the output of kubectl sluice get, one row per line.
func (p *plugin) describeRun(ctx context.Context, run *uiclient.Run, selection stepSelection) ([]row, error) {
	rows, err := p.formatRunHeader(ctx, run)
	if err != nil {
		return nil, err
	}
	if len(run.Steps) > 0 {
		rows = append(rows, nil, newHeaderRow("STEP", "PHASE", "DURATION", "ATTEMPTS", "DETAIL"))
	}
	for _, step := range run.Steps {
		stepRows, err := formatStepRows(run, step, "", selection.all)
		if err != nil {
			return nil, err
		}
		iterations, err := formatIterationRows(run, step, selection)
		if err != nil {
			return nil, err
		}
		rows = slices.Concat(rows, stepRows, iterations)
	}
	suggestions, err := p.suggestCommands(ctx, run)
	if len(suggestions) > 0 {
		rows = slices.Concat(rows, []row{nil}, suggestions)
	}
	return rows, err
}

func (p *plugin) formatRunHeader(ctx context.Context, run *uiclient.Run) ([]row, error) {
	status := &run.Status
	_, symbol := getPhaseStyle(uiclient.GetPhase(run.Execution))
	phase := formatRunPhase(run.Execution)
	title := fmt.Sprintf("%s %s  %s", symbol, run.Name, phase.content)
	if status.Reason != "" {
		title += fmt.Sprintf(" (%s)", status.Reason)
	}
	rows := []row{{phase.style.newSpan(title)}}
	addField := func(label, text string) {
		if text != "" {
			rows = append(rows, row{plain.formatSpan("%-10s %s", label+":", uiclient.TruncateLine(text, 2000))})
		}
	}
	addField("Message", status.Message)
	addField("Workflow", run.Spec.WorkflowRef.Name)
	addField("Trigger", string(run.Spec.Trigger))
	addField("Retry of", run.Spec.RetryOf)
	if run.HasFailures() {
		retries, err := p.cluster.ListRetries(ctx, run)
		if err != nil {
			return nil, err
		}
		addField("Retries", strings.Join(retries, ", "))
	}
	if run.Spec.Caller != nil {
		addField("Called by", run.Spec.Caller.Name)
	}
	addField("Created", fmt.Sprintf("%s (%s ago)", run.CreationTimestamp.Local().Format("2006-01-02 15:04:05 MST"), formatAge(run.CreationTimestamp.Time)))
	if status.StartTime != nil {
		addField("Duration", fmt.Sprintf("%s, running for %s of its %s timeout", uiclient.FormatElapsed(run.Execution), uiclient.FormatDuration(uiclient.ComputeRunningTime(run.Execution)), status.Timeout))
	}
	inputs, err := run.ReadInputs()
	if len(inputs.GetKeys()) > 0 {
		addField("Inputs", uiclient.TruncateLine(inputs.ToText(), 2*excerptWidth))
	}
	addField("Output", formatOutputExcerpt(status.Output, status.OutputRecord))
	return rows, err
}

func formatAge(since time.Time) string {
	return uiclient.FormatDuration(time.Since(since).Truncate(time.Second))
}

func formatOutputExcerpt(inline *api.JSON, record string) string {
	if record != "" {
		return "(large: kubectl sluice output prints it)"
	}
	if inline == nil {
		return ""
	}
	value, _ := expr.ParseJSON(inline.Raw) // Raw is valid JSON, because the client decoded it.
	return uiclient.TruncateLine(value.ToText(), excerptWidth)
}

// formatStepLabel returns a step's path, followed by the item of its iteration if it has one.
func formatStepLabel(run *uiclient.Run, step uiclient.Step) (string, error) {
	item, err := run.DescribeItem(step)
	switch {
	case item != "":
		return fmt.Sprintf("%s (%s)", step.Path, item), err
	case step.Finally:
		return step.Path + " (finally)", err
	default:
		return step.Path, err
	}
}

// describeStep returns a step's detail text, with the failure count of a loop or a note that its failure was tolerated.
func describeStep(run *uiclient.Run, step uiclient.Step) (string, error) {
	detailText := step.FormatDetail()
	failureCount, err := run.CountFailures(step)
	if err != nil {
		return "", err
	}
	if failureCount > 0 && failureCount > int(step.Loop.Failed) {
		detailText += fmt.Sprintf("; %d failed under continueOnError", failureCount-int(step.Loop.Failed))
	}
	tolerated, err := run.IsTolerated(step)
	if tolerated {
		detailText = "(tolerated) " + detailText
	}
	return detailText, err
}

func formatStepRows(run *uiclient.Run, step uiclient.Step, indent string, all bool) ([]row, error) {
	style, symbol := getPhaseStyle(step.Phase)
	label, labelErr := formatStepLabel(run, step)
	detailText, detailErr := describeStep(run, step)
	failureOutput, outputErr := formatFailureOutput(run, step, indent+"    ")
	detail := plain.newCell(detailText)
	if output := formatOutputExcerpt(step.Output, step.OutputRecord); detail.content == "" && output != "" {
		detail = dim.newSpan("→ " + output)
	}
	attempts := ""
	if step.Attempts > 0 {
		attempts = fmt.Sprint(step.Attempts)
	}
	rows := []row{{style.newSpan(indent + symbol + " " + label), formatPhase(step.Phase), plain.newSpan(step.FormatElapsed()), plain.newSpan(attempts), detail}}
	for _, failure := range step.Failures {
		rows = append(rows, row{dim.formatSpan("%s    attempt %d %s: %s", indent, failure.Attempt, failure.Phase, uiclient.TruncateLine(failure.Message, 2*excerptWidth))})
	}
	if all || step.Phase != api.StepSucceeded {
		rows = append(rows, formatLogTail(step, indent+"    ")...)
	}
	return append(rows, failureOutput...), errors.Join(labelErr, detailErr, outputErr)
}

// formatFailureOutput returns the first lines of a failed step's output. For a failed request, that is the response body.
func formatFailureOutput(run *uiclient.Run, step uiclient.Step, indent string) (rows []row, err error) {
	if !step.Phase.IsFailure() || !step.HasOutput() {
		return nil, nil
	}
	output, err := run.ReadStepOutput(step)
	if body, ok := output.GetField("body"); ok && step.Reason == api.ReasonHTTPError {
		output = body
	}
	for line := range strings.Lines(uiclient.SanitizeText(uiclient.FormatValue(output))) {
		if len(rows) == outputLines {
			return append(rows, row{dim.formatSpan("%s→ … kubectl sluice output prints the full output", indent)}), err
		}
		text := strings.TrimLeft(line, " ")
		rows = append(rows, row{dim.newSpan(indent + "→ " + line[:min(len(line)-len(text), excerptWidth)] + uiclient.TruncateLine(text, 4*excerptWidth))})
	}
	return rows, err
}

// formatLogTail returns the last tailLines lines of the step's recorded log.
func formatLogTail(step uiclient.Step, indent string) (rows []row) {
	lines := slices.Collect(strings.Lines(uiclient.SanitizeText(step.Log)))
	for _, line := range lines[max(len(lines)-tailLines, 0):] {
		rows = append(rows, row{dim.newSpan(indent + "│ " + strings.TrimSuffix(line, "\n"))})
	}
	return rows
}

func formatIterationRows(run *uiclient.Run, loop uiclient.Step, selection stepSelection) (rows []row, err error) {
	listIterations := run.SampleIterations
	if selection.all {
		listIterations = run.ListIterations
	} else if selection.failed {
		listIterations = run.ListFailedIterations
	}
	iterations, err := listIterations(loop)
	if err != nil {
		return nil, err
	}
	for _, iteration := range iterations {
		for _, step := range iteration.Steps {
			stepRows, err := formatStepRows(run, step, "  ", selection.all)
			if err != nil {
				return nil, err
			}
			rows = append(rows, stepRows...)
		}
	}
	if loop.Loop == nil || int(loop.Loop.Started) <= len(iterations) {
		return rows, nil
	}
	note := fmt.Sprintf("  … and %d more iterations, which --all shows", int(loop.Loop.Started)-len(iterations))
	failureCount, err := run.CountFailures(loop)
	if failureCount > 0 && !selection.failed {
		note += "; --failed lists every failure"
	}
	return append(rows, row{dim.newSpan(note)}), err
}
