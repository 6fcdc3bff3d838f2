package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
)

func (p *plugin) newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run WORKFLOW",
		Short: "Start a run of a workflow",
		Example: `  kubectl sluice run release -i version=1.4.2 -i regions='["eu","us"]' --wait
  kubectl sluice run release -i version=1.4.2 --preview`,
		ValidArgsFunction: p.completeArguments(p.completeWorkflowNames),
	}
	spec := api.ExecutionSpec{Trigger: api.TriggerManual}
	assignments := cmd.Flags().StringArrayP("input", "i", nil, "An input, as NAME=VALUE; an Object or Array is written in JSON")
	preview := cmd.Flags().Bool("preview", false, "Skip side effects, and use mocks")
	cmd.Flags().BoolVar(&spec.AllowSideEffects, "allow-side-effects", false, "With --preview, execute the side-effecting steps that have no mock")
	cmd.Flags().Int32Var(&spec.Priority, "priority", 0, "The run's priority in its namespace's queue; higher values are admitted first")
	wait := p.bindWait(cmd)
	registerFlagCompletion(cmd, "input", p.newCompletionFunc(p.completeInputNames, cobra.ShellCompDirectiveNoSpace))
	return p.bindClusterAction(cmd, 1, 1, func(ctx context.Context, args []string) error {
		if *preview {
			spec.Trigger = api.TriggerPreview
		} else if spec.AllowSideEffects {
			return errors.New("--allow-side-effects requires --preview: other runs always execute their side effects")
		}
		key := p.buildObjectKey(args[0])
		spec.WorkflowRef.Name = key.Name
		var err error
		if spec.Inputs, err = p.parseInputs(ctx, key, *assignments); err != nil {
			return err
		}
		exe, err := p.cluster.StartRun(ctx, key.Namespace, spec)
		if err != nil {
			return err
		}
		return p.reportNewRun(ctx, exe, *wait)
	})
}

func (p *plugin) parseInputs(ctx context.Context, key client.ObjectKey, assignments []string) (map[string]api.JSON, error) {
	workflow, err := p.cluster.GetWorkflow(ctx, key)
	if err != nil {
		return nil, err
	}
	inputs := parameterValues{noun: "input", flag: "-i"}
	if inputs.declared, err = uiclient.CompileInputs(workflow); err != nil {
		return nil, err
	}
	if err := inputs.parseAssignments(assignments); err != nil {
		return nil, err
	}
	return inputs.validateValues()
}

func (p *plugin) newCancelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "cancel EXECUTION",
		Short:             "Stop a run; its finally steps still run",
		ValidArgsFunction: p.completeArguments(p.completeExecutionNames),
	}
	p.bindFormat(cmd)
	wait := cmd.Flags().Bool("wait", false, "Wait until all the run's steps have stopped")
	return p.bindRunAction(cmd, 1, func(ctx context.Context, run *uiclient.Run, _ []string) error {
		err := p.cluster.CancelRun(ctx, run)
		if err == nil && *wait {
			err = p.cluster.WatchRun(ctx, run.GetKey(), func(latest *uiclient.Run) (bool, error) {
				run = latest
				return run.Status.IsFinished(), nil
			})
		}
		switch {
		case err != nil:
			return err
		case p.format != "":
			return p.printExecution(run.Execution)
		case run.Status.IsFinished():
			p.out.printLine(bold.newSpan(run.Name), plain.newSpan(" has finished as "), formatRunPhase(run.Execution))
		default:
			p.out.printLine(bold.newSpan(run.Name), plain.newSpan(" is being cancelled"))
		}
		return nil
	})
}

// bindRunAction makes cmd read the Execution that its first argument names, and call action with the remaining
// arguments.
func (p *plugin) bindRunAction(cmd *cobra.Command, maxArgs int, action func(context.Context, *uiclient.Run, []string) error) *cobra.Command {
	return p.bindClusterAction(cmd, 1, maxArgs, func(ctx context.Context, args []string) error {
		run, err := p.cluster.GetRun(ctx, p.buildObjectKey(args[0]))
		if err != nil {
			return err
		}
		return action(ctx, run, args[1:])
	})
}

func (p *plugin) bindWait(cmd *cobra.Command) *bool {
	p.bindFormat(cmd)
	return cmd.Flags().BoolP("wait", "w", false, "Show progress until the run has finished, and exit with 1 unless it succeeded")
}

// reportNewRun prints the status of a new run, after it finishes if wait is set. It returns an error if the run finished
// unsuccessfully.
func (p *plugin) reportNewRun(ctx context.Context, exe *api.Execution, wait bool) (err error) {
	if wait {
		if exe, err = p.waitForRun(ctx, exe); err != nil {
			return err
		}
	}
	status := &exe.Status
	switch {
	case p.format != "":
		err = p.printExecution(exe)
	case wait:
	case status.Phase == "":
		p.out.printLine(bold.newSpan(exe.Name), plain.newSpan(" is created, but the operator has not reconciled it yet: check that the operator is running"))
	default:
		p.out.printLine(formatRunStatus(exe)...)
		p.out.printLine(dim.newSpan("To see it: " + p.formatPluginCommand("get", exe.Name)))
	}
	if status.Phase.IsTerminal() && status.Phase != api.Succeeded {
		return fmt.Errorf("%s ended as %s/%s: %s", exe.Name, status.Phase, status.Reason, status.Message)
	}
	return err
}
