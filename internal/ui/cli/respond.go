package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	api "sluice.dev/sluice/api/v1alpha1"
	answerform "sluice.dev/sluice/internal/approval/form"
	uiclient "sluice.dev/sluice/internal/ui/client"
	"sluice.dev/sluice/internal/workflow/plan"
)

func (p *plugin) newRespondCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "respond EXECUTION [STEP] [ANSWER]",
		Short: "Answer a question, or fill in a form",
		Long: `Answer a question, or fill in a form, as the current user.

STEP is needed only when several questions are open. Without ANSWER or --field, it prompts.`,
		Example: `  kubectl sluice respond release-x7k2p approve
  kubectl sluice respond release-x7k2p details -f ticket=OPS-7 -f replicas=3`,
		ValidArgsFunction: p.completeArguments(p.completeExecutionNames, p.completeAnswers, p.completeAnswers),
	}
	p.bindFormat(cmd)
	fields := cmd.Flags().StringArrayP("field", "f", nil, "A field of a form, as NAME=VALUE; omitted fields take their defaults")
	decline := cmd.Flags().Bool("decline", false, "Decline an approval that has no list of answers; ANSWER is then optional, and may be any text")
	cmd.MarkFlagsMutuallyExclusive("decline", "field")
	return p.bindRunAction(cmd, 3, func(ctx context.Context, run *uiclient.Run, args []string) error {
		path, text := parseStepAndAnswer(run, args)
		question, err := run.FindOpenQuestion(path)
		if err != nil {
			return err
		}
		prompt, err := p.readPermittedPrompt(ctx, run, question)
		if err != nil {
			return err
		}
		var spec api.ResponseSpec
		if *decline {
			spec.Answer, err = buildDeclineAnswer(prompt, text)
		} else {
			spec, err = p.buildResponseSpec(ctx, question, prompt, text, *fields)
		}
		if err != nil {
			return err
		}
		response, err := p.cluster.SubmitResponse(ctx, run, question, spec)
		if response != nil && p.format != "" {
			prepareForPrinting(response, "Response")
			return errors.Join(err, p.printFormatted(response, "response.sluice.dev/"+response.Name))
		}
		if err == nil {
			p.out.printSpans(green.newSpan("Accepted"), plain.formatSpan(": %s answered step %s of %s", response.Spec.By, question.Path, run.Name))
			if spec.Answer != "" {
				p.out.printSpans(plain.formatSpan(" with %q", uiclient.TruncateLine(spec.Answer, excerptWidth)))
			}
			p.out.printLine()
		}
		return err
	})
}

// readPermittedPrompt returns the prompt of a question, or an error if the user may not answer it.
func (p *plugin) readPermittedPrompt(ctx context.Context, run *uiclient.Run, question uiclient.Step) (answerform.Prompt, error) {
	prompt, err := run.ReadPrompt(question)
	if err != nil {
		return prompt, err
	}
	user, err := p.cluster.GetUser(ctx)
	if err != nil {
		return prompt, err
	}
	err = p.cluster.CheckResponder(ctx, user, run.Namespace, prompt)
	if err != nil && prompt.Responders != nil {
		err = fmt.Errorf("%w. Who may answer: %s", err, uiclient.DescribeResponders(prompt.Responders))
	}
	return prompt, err
}

// negativeAnswers decline an approval without --decline, since nobody means them as consent.
var negativeAnswers = []string{"n", "no", "reject", "deny", "cancel", "abort", "stop"}

// checkApprovalAnswer refuses text that would decline an approval although it may be meant as consent, such as "yes"
// for continueOn: [proceed].
func checkApprovalAnswer(prompt answerform.Prompt, text string) error {
	word := strings.ToLower(strings.TrimSpace(text))
	if !prompt.IsFreeTextApproval() || prompt.IsContinueAnswer(text) || word == prompt.ChooseDeclineAnswer() || slices.Contains(negativeAnswers, word) {
		return nil
	}
	return fmt.Errorf("%.100q would cancel the run, so it was not sent: answer one of %q to continue, or %q to cancel it",
		text, prompt.ContinueOn, prompt.ChooseDeclineAnswer())
}

// buildDeclineAnswer returns the answer to send for --decline: text, or a default if text is empty.
func buildDeclineAnswer(prompt answerform.Prompt, text string) (string, error) {
	switch {
	case !prompt.IsFreeTextApproval():
		return "", errors.New("--decline is for an ask with continueOn and no answers: give the answer as the last argument instead")
	case prompt.IsContinueAnswer(text):
		return "", fmt.Errorf("%.100q continues the run, so it cannot be combined with --decline", text)
	}
	return cmp.Or(text, prompt.ChooseDeclineAnswer()), nil
}

// parseStepAndAnswer splits args into a step path and an answer. A single argument is the answer if the only open
// question is an ask, and otherwise the step. The step's own name counts as an answer only if it is one of the choices.
func parseStepAndAnswer(run *uiclient.Run, args []string) (path, text string) {
	if len(args) != 1 {
		return getOptionalArg(args, 0), getOptionalArg(args, 1)
	}
	question, err := run.FindOpenQuestion("")
	if err != nil || len(question.Pause.Fields) > 0 {
		return args[0], ""
	}
	// The caller reads the prompt again, and reports the error.
	prompt, _ := run.ReadPrompt(question)
	if args[0] != question.Name && args[0] != question.Path || slices.Contains(prompt.ListChoices(), args[0]) {
		return "", args[0]
	}
	return args[0], ""
}

func (p *plugin) buildResponseSpec(ctx context.Context, question uiclient.Step, questionPrompt answerform.Prompt, text string, fields []string) (spec api.ResponseSpec, err error) {
	prompt := p.newPrompter()
	switch isForm := len(question.Pause.Fields) > 0; {
	case isForm && text != "":
		return spec, fmt.Errorf("step %s is a form: give each field as -f NAME=VALUE, or none to be prompted", question.Path)
	case !isForm && len(fields) > 0:
		return spec, fmt.Errorf("step %s is not a form: give its answer as the last argument", question.Path)
	case !isForm && text == "":
		spec.Answer, err = prompt.promptForAnswer(ctx, questionPrompt)
		return spec, err
	case !isForm:
		return api.ResponseSpec{Answer: text}, checkApprovalAnswer(questionPrompt, text)
	}
	form := parameterValues{noun: "field", flag: "-f"}
	if form.declared, err = plan.NewParameters(question.Pause.Fields); err != nil {
		return spec, err
	}
	if err = form.parseAssignments(fields); err == nil && len(fields) == 0 {
		err = prompt.promptForForm(ctx, question.Pause.Question, &form)
	}
	if err == nil {
		spec.Values, err = form.validateValues()
	}
	return spec, err
}
