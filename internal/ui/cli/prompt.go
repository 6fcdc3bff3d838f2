package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/cli-runtime/pkg/printers"

	api "sluice.dev/sluice/api/v1alpha1"
	answerform "sluice.dev/sluice/internal/approval/form"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// prompter writes prompts to standard error, and reads the answers from standard input.
type prompter struct {
	out   *printer
	lines *bufio.Reader
	// interactive enables prompting again after invalid input. A pipe would supply the line that was meant for the next
	// field.
	interactive bool
}

var errEndOfInput = errors.New("standard input ended, so no answer was sent: give the answer as an argument, or each field as -f NAME=VALUE")

func (p *plugin) newPrompter() prompter {
	return prompter{out: p.errOut, lines: bufio.NewReader(p.streams.In), interactive: printers.IsTerminal(p.streams.In)}
}

// promptForLine prints label, and returns one line of input without its line ending.
func (p prompter) promptForLine(ctx context.Context, label string) (string, error) {
	p.out.printSpans(bold.newSpan(label + ": "))
	if err := p.out.flushBuffer(); err != nil {
		return "", err
	}
	// The read cannot be cancelled, so this goroutine is abandoned on Ctrl-C.
	lineRead := make(chan string, 1)
	go func() {
		line, _ := p.lines.ReadString('\n') // An empty result means EOF.
		lineRead <- line
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case line := <-lineRead:
		if !p.interactive || line == "" {
			p.out.printLine()
		}
		if line == "" {
			return "", errEndOfInput
		}
		return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(line, "\uFEFF"), "\n"), "\r"), nil
	}
}

func (p prompter) promptForAnswer(ctx context.Context, question answerform.Prompt) (string, error) {
	p.out.printLine(plain.newSpan(question.Question))
	if description := question.DescribeApproval(); description != "" {
		p.out.printLine(dim.newSpan(description))
	}
	label := "Answer"
	if choices := question.ListChoices(); len(choices) > 0 {
		label += " (" + strings.Join(choices, ", ") + ")"
	}
	for {
		text, err := p.promptForLine(ctx, label)
		if err != nil {
			return "", err
		}
		if strings.TrimSpace(text) == "" {
			continue
		}
		if err = checkApprovalAnswer(question, text); err == nil || !p.interactive {
			return text, err
		}
		p.out.printLine(red.newSpan(err.Error()))
	}
}

func (p prompter) promptForForm(ctx context.Context, question string, form *parameterValues) error {
	if question != "" {
		p.out.printLine(plain.newSpan(question))
	}
	for i := range form.declared {
		if err := p.promptForField(ctx, form, &form.declared[i]); err != nil {
			return err
		}
	}
	return nil
}

func (p prompter) promptForField(ctx context.Context, form *parameterValues, field *plan.Parameter) error {
	if field.Description != "" {
		p.out.printLine(dim.newSpan(field.Description))
	}
	for {
		text, err := p.promptForLine(ctx, formatFieldLabel(field))
		switch {
		case err != nil:
			return err
		case strings.TrimSpace(text) != "", text != "" && field.Type == api.TypeString:
			err = form.setValue(field, text)
		case field.Required && field.DefaultValue.Kind() == expr.KindNull:
			err = errors.New("is required")
		}
		if err == nil {
			return nil
		}
		if !p.interactive {
			return fmt.Errorf("field %q %w", field.Name, err)
		}
		p.out.printLine(red.formatSpan("%s %v", field.Name, err))
	}
}

func formatFieldLabel(field *plan.Parameter) string {
	hint := string(field.Type)
	if len(field.Choices) > 0 {
		choices := make([]string, len(field.Choices))
		for i, choice := range field.Choices {
			choices[i] = choice.ToText()
		}
		hint = strings.Join(choices, ", ")
	}
	switch {
	case field.DefaultValue.Kind() != expr.KindNull:
		return fmt.Sprintf("%s (%s) [%s]", field.Name, hint, field.DefaultValue.ToText())
	case field.Required:
		return fmt.Sprintf("%s (%s)", field.Name, hint)
	default:
		return fmt.Sprintf("%s (%s; optional)", field.Name, hint)
	}
}
