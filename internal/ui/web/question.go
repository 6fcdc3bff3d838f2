package web

import (
	"encoding/json/v2"
	"fmt"
	"html/template"
	"net/http"
	"slices"

	answerform "sluice.dev/sluice/internal/approval/form"
	uiclient "sluice.dev/sluice/internal/ui/client"
)

// questionCard is the template data of an open question and its form.
type questionCard struct {
	uiclient.Question
	Form    *answerform.Form
	InInbox bool
	// Item is the item of the step's iteration, if it has one.
	Item string
	// Responders lists who may answer, if the step restricts that. DenialReason is set if the current user may not.
	Responders, DenialReason string
}

func (s *Server) newQuestionCard(r *http.Request, run *uiclient.Run, step uiclient.Step) (*questionCard, error) {
	prompt, err := run.ReadPrompt(step)
	if err != nil {
		return nil, err
	}
	q := &questionCard{Run: run, Step: step, Responders: uiclient.DescribeResponders(prompt.Responders)}
	if q.Form, err = answerform.NewForm(prompt); err != nil {
		return nil, err
	}
	// Prefix the control IDs, because labels refer to them and a page may contain several forms.
	for _, field := range q.Form.Fields {
		field.Control = step.Pause.ID + "." + field.Control
	}
	if err := s.cluster.CheckResponder(r.Context(), s.user, run.Namespace, prompt); err != nil {
		q.DenialReason = uiclient.FormatError(err)
	}
	q.Item, err = run.DescribeItem(step)
	return q, err
}

// answerResult is the JSON response to a submitted answer. The page displays it in the question's card.
type answerResult struct {
	// State is accepted, closed, or open if the user can send the answer again.
	State   string `json:"state"`
	Message string `json:"message"`
	// Fields holds the form's controls with their validation errors, if there are any.
	Fields template.HTML `json:"fields,omitempty"`
}

// serveAnswer handles the form of a question. The page's script submits it, so that the other cards keep their state.
func (s *Server) serveAnswer(w http.ResponseWriter, r *http.Request) {
	result, err := s.submitAnswer(r)
	status := http.StatusOK
	if err != nil {
		result.Message, status = uiclient.FormatError(err), classifyError(err)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// An error means that the browser has closed the connection.
	_ = json.MarshalWrite(w, result)
}

// submitAnswer selects the question by its pause ID, so that a stale page cannot answer a later question of the same step.
func (s *Server) submitAnswer(r *http.Request) (answerResult, error) {
	result := answerResult{State: "open"}
	if err := parseForm(r); err != nil {
		return result, err
	}
	run, err := s.cluster.GetRun(r.Context(), getObjectKey(r))
	if err != nil {
		return result, err
	}
	steps := run.ListOpenQuestions()
	index := slices.IndexFunc(steps, func(step uiclient.Step) bool { return step.Pause.ID == r.PostForm.Get("pause") })
	if index < 0 {
		return answerResult{State: "closed"}, uiclient.NewConflictError("this question of %s is no longer open, so this answer was not sent", run.Name)
	}
	q, err := s.newQuestionCard(r, run, steps[index])
	if err != nil {
		return result, err
	}
	spec, ok := q.Form.ParseSubmission(r.PostForm)
	if result.Fields, err = q.Form.RenderHTML(); err != nil {
		return result, err
	}
	if !ok {
		return result, errValidationFailed
	}
	if _, err := s.cluster.SubmitResponse(r.Context(), run, q.Step, spec); err != nil {
		return result, err
	}
	subject := "Your form"
	if spec.Answer != "" {
		subject = fmt.Sprintf("“%s”", uiclient.TruncateLine(spec.Answer, 80))
	}
	return answerResult{State: "accepted", Message: fmt.Sprintf("%s was accepted for %s/%s.", subject, run.Namespace, run.Name)}, nil
}
