package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
)

// Pause is a step that waits for a time or for a Response. Exactly one of Wait and Prompt is set.
type Pause struct {
	Wait   *Wait
	Prompt *Prompt
	// needsSlot is true if the pause is known to need a slot to begin.
	needsSlot bool
}

// Wait is a pause that ends after a duration or at a timestamp.
type Wait struct {
	Time *Expression
	// isAbsolute is true if Time is a timestamp, and false if it is a duration.
	isAbsolute bool
}

// Prompt is a pause that waits for a Response: an ask, or a form if it has Fields.
type Prompt struct {
	Question   *Expression
	Timeout    time.Duration
	Answers    []string
	ContinueOn []string
	Default    string
	Fields     Parameters
	// Responders is the unevaluated spec field: see EvaluateResponders.
	Responders *api.Responders
	// Notify is nil if the step has no notify.
	Notify *Task

	users, groups []*Expression
}

// ComputeEndTime returns the end time of a wait that starts at now. value is the evaluated Time.
func (w *Wait) ComputeEndTime(value expr.Value, now time.Time) (time.Time, error) {
	end, err := w.parseEndTime(strings.TrimSpace(value.ToText()), now)
	if err == nil && end.Sub(now) > MaxPause {
		err = errors.New("the wait exceeds the maximum of 14d")
	}
	return end, err
}

func (w *Wait) parseEndTime(text string, now time.Time) (time.Time, error) {
	if !w.isAbsolute {
		length, err := api.Duration(text).Parse()
		return now.Add(length), err
	}
	end, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(text), " ", "T", 1))
	if err != nil {
		return end, fmt.Errorf("%.40q is not a time with a zone: write one such as 2030-01-31T09:00:00Z or 2030-01-31T09:00:00+01:00", text)
	}
	return end, nil
}

func (s fieldContext) compileWait(spec *api.Wait) *Pause {
	field, text := s.enterField("duration"), spec.Duration
	if spec.Until != "" {
		field, text = s.enterField("until"), spec.Until
	}
	pause := &Pause{Wait: &Wait{Time: field.compileTemplate(text), isAbsolute: spec.Until != ""}}
	if value, ok := getConstant(pause.Wait.Time); ok {
		var start time.Time
		end, err := pause.Wait.parseEndTime(strings.TrimSpace(value.ToText()), start)
		if err != nil {
			field.reportProblem("%v", err)
		}
		pause.needsSlot = !pause.Wait.isAbsolute && end.Sub(start) <= MaxShortWait
	}
	return pause
}

func (s fieldContext) compilePrompt(spec *api.BodyStep, question *Expression) *Pause {
	prompt := &Prompt{
		Question:   question,
		Timeout:    s.enterField("timeout").parseDuration(spec.Timeout, MaxPause, time.Second, MaxPause),
		Responders: spec.Responders,
		Notify:     s.enterField("notify").compileNotify(spec.Notify),
	}
	s.compileResponders(prompt, spec)
	return &Pause{Prompt: prompt, needsSlot: prompt.Notify != nil}
}

func (s fieldContext) compileForm(spec *api.BodyStep) *Pause {
	pause := s.compilePrompt(spec, s.enterField("form").enterField("question").compileTemplate(spec.Form.Question))
	pause.Prompt.Fields = s.enterField("form").enterField("fields").compileParameters(spec.Form.Fields)
	return pause
}

func (s fieldContext) compileAsk(step *Step, spec *api.BodyStep) *Pause {
	ask, field := spec.Ask, s.enterField("ask")
	pause := s.compilePrompt(spec, field.enterField("question").compileTemplate(ask.Question))
	pause.Prompt.Answers, pause.Prompt.ContinueOn, pause.Prompt.Default = ask.Answers, ask.ContinueOn, ask.Default

	checkUniqueNames(field.enterField("answers"), ask.Answers, func(answer string) string { return answer })
	checkIsOffered := func(field fieldContext, answer string) {
		if len(ask.Answers) > 0 && !slices.Contains(ask.Answers, answer) {
			field.reportProblem("%q is not among the answers%s", answer, formatSuggestion(answer, ask.Answers))
		}
	}
	for i, answer := range ask.ContinueOn {
		checkIsOffered(field.enterField("continueOn").enterItem(i), answer)
	}
	if ask.Default != "" {
		checkIsOffered(field.enterField("default"), ask.Default)
	}
	if slices.Contains(ask.ContinueOn, ask.Default) {
		field.enterField("default").reportProblem("an approval is never given by a timeout: remove default, or drop continueOn and test the answer with if")
	}
	if len(ask.Answers) > 0 && len(ask.ContinueOn) == 0 {
		s.ungatedAsks = append(s.ungatedAsks, ungatedAsk{field: field, outputSteps: []*Step{step}})
	}
	return pause
}

// ungatedAsk is an ask that has answers and no continueOn.
type ungatedAsk struct {
	field fieldContext
	// outputSteps holds the steps whose output contains the answer: the ask, and its loop if the ask is the last step of the
	// body.
	outputSteps []*Step
}

// checkAnswersAreRead reports each ungated ask whose output no expression reads. It looks like an approval, but accepts
// every answer.
func (c *compiler) checkAnswersAreRead() {
	for _, q := range c.ungatedAsks {
		if !slices.ContainsFunc(q.outputSteps, func(step *Step) bool { return c.referencedSteps[step] }) {
			q.field.reportProblem("nothing depends on the answer, so the run would continue after any answer: add continueOn, or read the step's output.answer in a later step")
		}
	}
}
