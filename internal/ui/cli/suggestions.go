package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
	"sluice.dev/sluice/internal/workflow/engine"
)

// maxSuggestions limits the questions, and the answers per question, for which commands are suggested.
const maxSuggestions = 5

// suggestCommands returns the commands that the user is likely to need next for run.
func (p *plugin) suggestCommands(ctx context.Context, run *uiclient.Run) (rows []row, err error) {
	suggest := func(description string, words ...string) {
		rows = append(rows, row{bold.newSpan(description)}, newCommandRow(p.formatPluginCommand(words...)))
	}
	questions := run.ListOpenQuestions()
	for _, question := range questions[:min(len(questions), maxSuggestions)] {
		rows = append(rows, row{bold.formatSpan("To answer %s, by %s:", question.Path, question.Pause.Deadline.Local().Format("2006-01-02 15:04 MST"))})
		commands, err := p.suggestAnswerCommands(run, question)
		if err != nil {
			return nil, err
		}
		rows = append(rows, commands...)
	}
	steps := run.ListRecentSteps()
	cause, hasCause, err := run.FindCause()
	if hasCause {
		steps = append([]uiclient.Step{cause}, steps...)
	}
	if i := slices.IndexFunc(steps, func(s uiclient.Step) bool { return s.Execution != "" && s.Phase != api.StepSucceeded }); i >= 0 {
		suggest("To see the run that "+steps[i].Path+" called:", "get", steps[i].Execution)
	}
	switch status := &run.Status; {
	case status.Reason == api.ReasonWorkflowNotFound:
		rows = append(rows, row{bold.newSpan("It starts once its Workflow is applied:")}, newCommandRow(p.formatKubectlCommand("apply", "-f", "FILE")))
	case status.Phase == api.Pending:
		suggest("It starts automatically when it is admitted. To see its queue position and the quotas:", "queue")
	case status.Reason == api.ReasonSleeping, status.Reason == api.ReasonBetweenBatches:
		suggest("It resumes automatically. To cancel it:", "cancel", run.Name)
	case status.Phase == api.Running:
		suggest("To follow its logs:", "logs", run.Name, "-f")
	case uiclient.FindBlockingRun(run.Execution) != "":
		suggest("To see the run that blocked it:", "get", uiclient.FindBlockingRun(run.Execution))
	case run.HasFailures() && (status.StartTime != nil || status.Reason == api.ReasonInvalidRetry):
		rows = append(rows, p.suggestRetryCommands(ctx, run)...)
	}
	return rows, err
}

// suggestRetryCommands returns the commands that repeat a run, and omits those that would be refused.
func (p *plugin) suggestRetryCommands(ctx context.Context, run *uiclient.Run) []row {
	err := p.cluster.CheckRetry(ctx, run, "")
	_, isRefused := errors.AsType[*uiclient.ConflictError](err)
	switch {
	case errors.Is(err, engine.ErrRetryPolicyRequired):
		return []row{
			{bold.newSpan("A finally step may have rolled back its steps. To reuse them anyway, or to run them again:")},
			newCommandRow(p.formatPluginCommand("retry", run.Name, "--policy", "resume")), newCommandRow(p.formatPluginCommand("retry", run.Name, "--policy", "restart")),
		}
	case !isRefused && run.Status.Phase == api.Succeeded:
		return []row{{bold.newSpan("To run the steps that failed again:")}, newCommandRow(p.formatPluginCommand("retry", run.Name))}
	case !isRefused:
		return []row{{bold.newSpan("To run it again from where it stopped:")}, newCommandRow(p.formatPluginCommand("retry", run.Name))}
	}
	var rows []row
	// The message of an invalid retry already has the cause.
	if run.Status.Reason != api.ReasonInvalidRetry {
		rows = append(rows, row{plain.newSpan(uiclient.FormatError(err))})
	}
	if _, err := p.cluster.BuildRerunSpec(ctx, run); err != nil {
		return append(rows, row{plain.newSpan(uiclient.FormatError(err))})
	}
	return append(rows, row{bold.newSpan("To run again with these inputs:")}, newCommandRow(p.formatPluginCommand("rerun", run.Name)))
}

func newCommandRow(command string) row { return row{plain.newSpan("  " + command)} }

// suggestAnswerCommands returns the commands that answer a question.
func (p *plugin) suggestAnswerCommands(run *uiclient.Run, question uiclient.Step) (rows []row, err error) {
	prompt, err := run.ReadPrompt(question)
	if responders := uiclient.DescribeResponders(prompt.Responders); responders != "" {
		rows = append(rows, row{dim.newSpan("  Who may answer: " + uiclient.TruncateLine(responders, 400))})
	}
	if prompt.IsFreeTextApproval() {
		rows = append(rows, row{dim.newSpan("  " + uiclient.TruncateLine(prompt.DescribeApproval(), 400))})
	}
	answers := prompt.ListChoices()
	needsPlaceholder := func(answer string) bool {
		return strings.HasPrefix(answer, "-") || uiclient.TruncateLine(answer, 400) != answer
	}
	switch {
	case len(question.Pause.Fields) > 0:
		return append(rows, newCommandRow(p.formatPluginCommand("respond", run.Name, question.Path))), err
	case len(answers) == 0 || len(answers) > maxSuggestions || slices.ContainsFunc(answers, needsPlaceholder):
		answers = []string{"ANSWER"}
	}
	for _, answer := range answers {
		rows = append(rows, newCommandRow(p.formatPluginCommand("respond", run.Name, question.Path, answer)))
	}
	return rows, err
}

// formatPluginCommand formats a kubectl sluice command line.
func (p *plugin) formatPluginCommand(words ...string) string {
	return p.formatKubectlCommand(append([]string{"sluice"}, words...)...)
}

// formatKubectlCommand formats a kubectl command line, with the flags that select the current cluster and namespace.
func (p *plugin) formatKubectlCommand(words ...string) string {
	line := []string{"kubectl"}
	for _, word := range words {
		line = append(line, quoteShellWord(word))
	}
	c := p.config
	for _, flag := range [][2]string{
		{"-n", *c.Namespace}, {"--context", *c.Context}, {"--kubeconfig", *c.KubeConfig},
		{"--cluster", *c.ClusterName}, {"--server", *c.APIServer}, {"--user", *c.AuthInfoName},
	} {
		if flag[1] != "" {
			line = append(line, flag[0], quoteShellWord(flag[1]))
		}
	}
	return strings.Join(line, " ")
}

// quoteShellWord quotes word, so that a shell does not expand it when the command is pasted.
func quoteShellWord(word string) string {
	if strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
