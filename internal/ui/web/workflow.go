package web

import (
	"net/http"

	api "sluice.dev/sluice/api/v1alpha1"
	answerform "sluice.dev/sluice/internal/approval/form"
	uiclient "sluice.dev/sluice/internal/ui/client"
)

// workflowView is the template data of a Workflow's page, with the form that starts a run.
type workflowView struct {
	*api.Workflow
	// Form is nil if the Workflow has no inputs.
	Form         *answerform.Form
	CompileError string
	// DenialReason is set if the user may not start a run.
	DenialReason string
	// IsPreview is true after a Preview was refused. Preview is then the default button, which the Enter key activates.
	IsPreview bool
	Table     runTable
}

func (s *Server) loadWorkflowPage(r *http.Request) (page, error) {
	view, err := s.loadWorkflowView(r)
	if err != nil {
		return page{}, err
	}
	return view.buildPage(), nil
}

func (view *workflowView) buildPage() page {
	return page{template: "workflow", Section: "workflows", Title: view.Name, Content: view, url: buildWorkflowURL(view.Namespace, view.Name)}
}

func (s *Server) loadWorkflowView(r *http.Request) (*workflowView, error) {
	workflow, err := s.cluster.GetWorkflow(r.Context(), getObjectKey(r))
	if err != nil {
		return nil, err
	}
	view := &workflowView{Workflow: workflow, Table: s.buildRunTable(r, s.executions.ListExecutions(), func(exe *api.Execution) bool {
		return exe.Namespace == workflow.Namespace && exe.Spec.WorkflowRef.Name == workflow.Name
	})}
	if inputs, compileErr := uiclient.CompileInputs(workflow); compileErr != nil {
		view.CompileError = uiclient.FormatError(compileErr)
	} else if len(inputs) > 0 {
		view.Form = answerform.NewParameterForm(inputs)
	}
	if err := s.cluster.CheckPermission(r.Context(), uiclient.CreateExecutions, workflow.Namespace); err != nil {
		view.DenialReason = uiclient.FormatError(err)
	}
	return view, nil
}

func (s *Server) startRun(r *http.Request) (actionResult, error) {
	view, err := s.loadWorkflowView(r)
	if err != nil {
		return actionResult{}, err
	}
	spec := api.ExecutionSpec{WorkflowRef: api.WorkflowRef{Name: view.Name}, Trigger: api.TriggerManual}
	if view.IsPreview = r.PostForm.Has("preview"); view.IsPreview {
		spec.Trigger = api.TriggerPreview
	}
	if view.CompileError != "" {
		return actionResult{errorPage: view.buildPage()}, uiclient.NewConflictError("no run was started, because the Workflow %q is invalid", view.Name)
	}
	if view.Form != nil {
		submitted, ok := view.Form.ParseSubmission(r.PostForm)
		if !ok {
			return actionResult{errorPage: view.buildPage()}, errValidationFailed
		}
		spec.Inputs = submitted.Values
	}
	exe, err := s.cluster.StartRun(r.Context(), view.Namespace, spec)
	if err != nil {
		return actionResult{errorPage: view.buildPage()}, err
	}
	return actionResult{redirectURL: buildRunURL(exe.Namespace, exe.Name)}, nil
}
