package web

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
	"sluice.dev/sluice/internal/workflow/expr"
)

// maxDisplayedLength is the number of characters of a value that a page displays. A link serves the complete value.
const maxDisplayedLength = 20_000

// runView is the template data of a run's page.
type runView struct {
	*uiclient.Run
	URL       string
	Questions []*questionCard
	Graph     *graph
	Timeline  *timeline
	Rows      []stepRow
	// SelectedStep is nil until the run has steps.
	SelectedStep   *stepDetails
	Inputs, Output displayValue
	// Retries holds the runs that retry this one, oldest first. BlockedBy names the run because of which it was Rejected.
	Retries   []*api.Execution
	BlockedBy string
	Repeat    repeatOptions
	// CanCancel and CanReadWorkflow are the user's permissions.
	CanCancel, CanReadWorkflow bool

	request      *http.Request
	selectedPath string
}

type stepDetails struct {
	stepRow
	Value, ItemValue displayValue
	LogURL           string
	CallURL          string
	// ReusedFrom names the retried run if the step was reused, and ReusedURL is the same step in that run.
	ReusedFrom, ReusedURL string
}

type displayValue struct {
	Text string
	// FullURL is set if Text is truncated.
	FullURL string
}

func (s *Server) loadRunPage(r *http.Request) (page, error) {
	view, err := s.loadRunView(r)
	if err != nil {
		return page{}, err
	}
	return view.buildPage(), nil
}

func (view *runView) buildPage() page {
	title := view.Name
	if view.Spec.IsPreview() {
		title += " (Preview)"
	}
	return page{template: "run", Section: "executions", Title: title, Content: view, url: view.URL}
}

func (s *Server) loadRunView(r *http.Request) (*runView, error) {
	run, err := s.cluster.GetRun(r.Context(), getObjectKey(r))
	if err != nil {
		return nil, err
	}
	view := &runView{
		Run: run, URL: buildRunURL(run.Namespace, run.Name), Timeline: newTimeline(run), request: r,
		BlockedBy: uiclient.FindBlockingRun(run.Execution), Repeat: s.findRepeatOptions(r, run),
		CanCancel:       !run.Status.IsFinished() && s.isPermitted(r, uiclient.PatchExecutions, run.Namespace),
		CanReadWorkflow: s.isPermitted(r, uiclient.ListWorkflows, run.Namespace),
	}
	for _, exe := range slices.Backward(s.executions.ListExecutions()) {
		if uiclient.IsRetryOf(exe, run.Execution) {
			view.Retries = append(view.Retries, exe)
		}
	}
	for _, step := range run.ListOpenQuestions() {
		q, err := s.newQuestionCard(r, run, step)
		if err != nil {
			return nil, err
		}
		view.Questions = append(view.Questions, q)
	}
	if err := errors.Join(view.readValues(), view.loadSelectedStep(r.URL.Query().Get("step"))); err != nil {
		return nil, err
	}
	if view.Rows, err = view.buildRows(run.Steps); err != nil {
		return nil, err
	}
	// If the pinned spec is unavailable, only the graph is omitted.
	compiled, err := run.GetPlan()
	view.Graph = newGraph(compiled, view.Rows)
	return view, err
}

func (view *runView) readValues() error {
	inputs, err := view.Run.ReadInputs()
	if len(inputs.GetKeys()) > 0 {
		view.Inputs = newDisplayValue(inputs, "")
	}
	if err != nil || view.Status.Phase != api.Succeeded {
		return err
	}
	output, err := view.Run.ReadOutput("")
	view.Output = newDisplayValue(output, view.URL+"/output")
	return err
}

func newDisplayValue(value expr.Value, fullURL string) displayValue {
	if value.Kind() == expr.KindNull {
		return displayValue{}
	}
	text := []rune(uiclient.FormatValue(value))
	if len(text) <= maxDisplayedLength {
		return displayValue{Text: string(text)}
	}
	return displayValue{Text: string(text[:maxDisplayedLength]) + "…", FullURL: fullURL}
}

// loadSelectedStep loads the details of the step at path, or of the default step if path is empty.
func (view *runView) loadSelectedStep(path string) error {
	if len(view.Steps) == 0 {
		return nil
	}
	step, err := view.selectStep(path)
	if err != nil {
		return err
	}
	view.selectedPath = step.Path
	row, rowErr := view.newRow(step)
	output, outputErr := view.ReadStepOutput(step)
	item, _, itemErr := view.ReadItem(step)
	query := "?" + url.Values{"step": {step.Path}}.Encode()
	view.SelectedStep = &stepDetails{stepRow: row, Value: newDisplayValue(output, view.URL+"/output"+query), ItemValue: newDisplayValue(item, "")}
	if step.HasLog() {
		view.SelectedStep.LogURL = view.URL + "/log" + query
	}
	if step.Execution != "" {
		view.SelectedStep.CallURL = buildRunURL(view.Namespace, step.Execution)
	}
	if step.IsReused() {
		view.SelectedStep.ReusedFrom, view.SelectedStep.ReusedURL = view.Spec.RetryOf, buildRunURL(view.Namespace, view.Spec.RetryOf)+query
	}
	return errors.Join(rowErr, outputErr, itemErr)
}

// selectStep returns the step at path. For an empty path it returns the step that failed the run, or else an active or
// interrupted step, or else a tolerated failure, or else the first step.
func (view *runView) selectStep(path string) (uiclient.Step, error) {
	if path != "" {
		return view.FindStep(path)
	}
	if cause, ok, err := view.FindCause(); ok || err != nil {
		return cause, err
	}
	steps := view.ListRecentSteps()
	for _, matches := range []func(uiclient.Step) bool{
		func(s uiclient.Step) bool { return s.Phase.IsActive() && s.Loop == nil },
		func(s uiclient.Step) bool { return s.Phase.IsActive() || s.Phase == api.StepCancelled },
		func(s uiclient.Step) bool { return s.Phase.IsFailure() },
	} {
		if i := slices.IndexFunc(steps, matches); i >= 0 {
			return steps[i], nil
		}
	}
	return steps[0], nil
}

// buildURLWithQuery returns the page's URL with the given name and value pairs set in its query. An empty value removes
// the parameter.
func (view *runView) buildURLWithQuery(pairs ...string) string {
	query := view.request.URL.Query()
	for pair := range slices.Chunk(pairs, 2) {
		if query.Set(pair[0], pair[1]); pair[1] == "" {
			query.Del(pair[0])
		}
	}
	return view.URL + "?" + query.Encode()
}

// serveOutput serves the complete output of a run or a step as plain text.
func (s *Server) serveOutput(w http.ResponseWriter, r *http.Request) {
	run, err := s.cluster.GetRun(r.Context(), getObjectKey(r))
	if err != nil {
		s.writePage(w, r, newErrorPage(err))
		return
	}
	output, err := run.ReadOutput(r.FormValue("step"))
	if err != nil {
		s.writePage(w, r, newErrorPage(err))
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, uiclient.FormatValue(output))
}
