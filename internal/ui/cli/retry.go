package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
	"sluice.dev/sluice/internal/workflow/engine"
)

// retryPolicies maps the values of --policy to those of spec.retryPolicy.
var retryPolicies = map[string]api.RetryPolicy{"resume": api.RetryResume, "restart": api.RetryRestart}

func (p *plugin) newRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry EXECUTION",
		Short: "Run a finished execution again, reusing the steps that succeeded",
		Long: `Run a finished execution again, reusing the steps that succeeded.

If a finally step may have rolled those steps back, --policy is required. On a terminal, the command prompts for it.`,
		ValidArgsFunction: p.completeArguments(p.completeExecutionNames),
	}
	policyName := cmd.Flags().String("policy", "", "resume reuses the steps that succeeded; restart runs every step again")
	registerFlagCompletion(cmd, "policy", cobra.FixedCompletions([]string{"resume", "restart"}, cobra.ShellCompDirectiveNoFileComp))
	wait := p.bindWait(cmd)
	return p.bindRunAction(cmd, 1, func(ctx context.Context, run *uiclient.Run, _ []string) error {
		policy, ok := retryPolicies[strings.ToLower(*policyName)]
		if !ok && *policyName != "" {
			return fmt.Errorf("--policy is %q, but must be resume or restart", *policyName)
		}
		exe, err := p.cluster.StartRetry(ctx, run, policy)
		if errors.Is(err, engine.ErrRetryPolicyRequired) {
			if policy, err = p.promptForPolicy(ctx, err); err != nil {
				return err
			}
			exe, err = p.cluster.StartRetry(ctx, run, policy)
		}
		if _, isRefused := errors.AsType[*uiclient.ConflictError](err); isRefused && run.Status.IsFinished() {
			if _, rerunErr := p.cluster.BuildRerunSpec(ctx, run); rerunErr == nil {
				return fmt.Errorf("%w. To run again with these inputs: %s", err, p.formatPluginCommand("rerun", run.Name))
			}
		}
		if err != nil {
			return err
		}
		return p.reportNewRun(ctx, exe, *wait)
	})
}

// promptForPolicy asks for a retry policy on a terminal. Without one, it returns cause with the flag to pass.
func (p *plugin) promptForPolicy(ctx context.Context, cause error) (api.RetryPolicy, error) {
	flagRequired := fmt.Errorf("%s: pass --policy resume to reuse the steps that succeeded, or --policy restart to run them again", uiclient.ExplainRollback(cause))
	prompt := p.newPrompter()
	if !prompt.interactive {
		return "", flagRequired
	}
	p.errOut.printLine(plain.newSpan(uiclient.ExplainRollback(cause)))
	p.errOut.printLine(plain.newSpan("  resume   reuses the steps that succeeded\n  restart  runs every step again"))
	for {
		text, err := prompt.promptForLine(ctx, "Policy (resume, restart)")
		if errors.Is(err, errEndOfInput) {
			return "", flagRequired
		}
		if policy, ok := retryPolicies[strings.ToLower(strings.TrimSpace(text))]; ok || err != nil {
			return policy, err
		}
	}
}

func (p *plugin) newRerunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "rerun EXECUTION",
		Short:             "Start a new run of the current workflow with the inputs of an execution",
		ValidArgsFunction: p.completeArguments(p.completeExecutionNames),
	}
	wait := p.bindWait(cmd)
	return p.bindRunAction(cmd, 1, func(ctx context.Context, run *uiclient.Run, _ []string) error {
		exe, err := p.cluster.StartRerun(ctx, run)
		if err != nil {
			return err
		}
		return p.reportNewRun(ctx, exe, *wait)
	})
}
