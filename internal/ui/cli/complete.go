package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
)

// completionTimeout keeps an unresponsive API server from blocking shell completion.
const completionTimeout = 5 * time.Second

// completer returns the completion candidates for one argument, given the preceding arguments.
type completer func(ctx context.Context, args []string) ([]string, error)

// completeArguments returns a completion function that uses completers[i] for argument i.
func (p *plugin) completeArguments(completers ...completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= len(completers) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return p.newCompletionFunc(completers[len(args)], cobra.ShellCompDirectiveKeepOrder)(cmd, args, prefix)
	}
}

func (p *plugin) newCompletionFunc(complete completer, directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		var words []string
		if p.connectToCluster() == nil {
			// Shell completion cannot display errors.
			words, _ = complete(ctx, args)
		}
		return filterCompletions(words, prefix), directive | cobra.ShellCompDirectiveNoFileComp
	}
}

// filterCompletions returns the words that start with prefix. It drops words with shell metacharacters, because answers
// are untrusted and bash's compgen expands the words that an older kubectl passes to it.
func filterCompletions(words []string, prefix string) []string {
	return slices.DeleteFunc(words, func(word string) bool {
		return !strings.HasPrefix(word, prefix) || uiclient.TruncateLine(word, 400) != word || strings.ContainsAny(word, "$`<>")
	})
}

func registerFlagCompletion(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
}

func (p *plugin) completeWorkflowNames(ctx context.Context, _ []string) (names []string, err error) {
	workflows, err := p.cluster.ListWorkflows(ctx)
	for i := range workflows {
		names = append(names, workflows[i].Name)
	}
	return names, err
}

func (p *plugin) completeExecutionNames(ctx context.Context, _ []string) (names []string, err error) {
	executions, err := p.cluster.ListExecutionMetadata(ctx, uiclient.Filter{})
	for i := range executions {
		names = append(names, executions[i].Name)
	}
	return names, err
}

func (p *plugin) completeStepPaths(ctx context.Context, args []string) ([]string, error) {
	run, err := p.cluster.GetRun(ctx, p.buildObjectKey(args[0]))
	if err != nil {
		return nil, err
	}
	return uiclient.ListPaths(run.ListRecentSteps()), nil
}

// completeAnswers returns the answers of the question that args select, or otherwise the paths of the open questions.
func (p *plugin) completeAnswers(ctx context.Context, args []string) ([]string, error) {
	run, err := p.cluster.GetRun(ctx, p.buildObjectKey(args[0]))
	if err != nil {
		return nil, err
	}
	if question, err := run.FindOpenQuestion(getOptionalArg(args, 1)); err == nil {
		prompt, err := run.ReadPrompt(question)
		return prompt.ListChoices(), err
	}
	return uiclient.ListPaths(run.ListOpenQuestions()), nil
}

func (p *plugin) completeInputNames(ctx context.Context, args []string) ([]string, error) {
	if len(args) == 0 {
		return nil, nil
	}
	workflow, err := p.cluster.GetWorkflow(ctx, p.buildObjectKey(args[0]))
	return listAssignmentPrefixes(workflow.Spec.Inputs), err
}

func listAssignmentPrefixes(parameters []api.Parameter) (words []string) {
	for _, parameter := range parameters {
		words = append(words, parameter.Name+"=")
	}
	return words
}

// getOptionalArg returns args[i], or "" if it was omitted.
func getOptionalArg(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
