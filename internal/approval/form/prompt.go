package form

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/plan"
)

// Prompt is the status of an ask or a form, completed with the fields that only the plan holds.
type Prompt struct {
	api.PauseStatus
	// ContinueOn is set for an approval.
	ContinueOn []string
}

// NewPrompt returns the Prompt of a paused step. The step is nil if the run's pinned spec cannot be read.
func NewPrompt(pause *api.PauseStatus, step *plan.Step) Prompt {
	prompt := Prompt{PauseStatus: *pause}
	if step == nil || step.Pause == nil || step.Pause.Prompt == nil {
		return prompt
	}
	prompt.ContinueOn = step.Pause.Prompt.ContinueOn
	if prompt.Responders == nil {
		prompt.Responders = step.Pause.Prompt.Responders
	}
	return prompt
}

// ListChoices returns the answers to offer, or nil if the answer is free text. For an approval without answers, they
// are the values of continueOn and one value that declines.
func (p Prompt) ListChoices() []string {
	if !p.IsFreeTextApproval() {
		return p.Answers
	}
	return append(slices.Clone(p.ContinueOn), p.ChooseDeclineAnswer())
}

// IsFreeTextApproval reports whether the step has continueOn and no answers, so that any unlisted text declines the run.
func (p Prompt) IsFreeTextApproval() bool { return len(p.Answers) == 0 && len(p.ContinueOn) > 0 }

// ChooseDeclineAnswer returns an answer that is not in continueOn.
func (p Prompt) ChooseDeclineAnswer() string {
	candidate := "decline"
	for suffix := 2; len(p.matchContinueOn(candidate)) > 0; suffix++ {
		candidate = fmt.Sprintf("decline-%d", suffix)
	}
	return candidate
}

// IsContinueAnswer reports whether the operator matches answer to a value of continueOn.
func (p Prompt) IsContinueAnswer(answer string) bool {
	return slices.Contains(p.ContinueOn, answer) || len(p.matchContinueOn(answer)) == 1
}

func (p Prompt) matchContinueOn(answer string) []string {
	normalize := func(text string) string { return norm.NFC.String(strings.TrimSpace(text)) }
	return slices.DeleteFunc(slices.Clone(p.ContinueOn), func(value string) bool { return !strings.EqualFold(normalize(value), normalize(answer)) })
}

// DescribeApproval says which answers continue the run. It is empty unless the step is an approval.
func (p Prompt) DescribeApproval() string {
	if len(p.ContinueOn) == 0 {
		return ""
	}
	return "The run continues on “" + strings.Join(p.ContinueOn, "” or “") + "”. Any other answer cancels it."
}
