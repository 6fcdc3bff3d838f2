package client

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	answerform "sluice.dev/sluice/internal/approval/form"
	"sluice.dev/sluice/internal/workflow/engine"
	"sluice.dev/sluice/internal/workflow/mask"
)

// ReadPrompt returns the prompt of a step that asks a question.
func (r *Run) ReadPrompt(question Step) (answerform.Prompt, error) {
	compiled, err := r.GetPlan()
	return answerform.NewPrompt(question.Pause, compiled.FindStep(question.Path)), err
}

// DescribeResponders lists who may answer. It returns "" if responders is nil.
func DescribeResponders(responders *api.Responders) string {
	if responders == nil {
		return ""
	}
	// Status holds the digest of a name that contains a sensitive string.
	formatName := func(name string) string {
		if mask.ComputeDigest(name) == name {
			return mask.Placeholder
		}
		return name
	}
	var names []string
	for _, user := range responders.Users {
		names = append(names, formatName(user))
	}
	for _, group := range responders.Groups {
		names = append(names, "the group "+formatName(group))
	}
	if responders.Link {
		names = append(names, "anyone with the link")
	}
	if len(names) == 0 {
		return "nobody"
	}
	return strings.Join(names, ", ")
}

// selectResponderGroups returns the user's groups that the responders name. A Response carries no others: a user may
// be in thousands of groups, and viewers need not see them.
func selectResponderGroups(user authenticationv1.UserInfo, responders *api.Responders) []string {
	if responders == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(user.Groups), func(group string) bool {
		return !engine.CanAnswer(&api.Responders{Groups: responders.Groups}, &api.ResponseSpec{Groups: []string{group}})
	})
}

// CheckResponder returns a ForbiddenError if RBAC or the step's responders keep the user from answering.
func (c *Cluster) CheckResponder(ctx context.Context, user authenticationv1.UserInfo, namespace string, prompt answerform.Prompt) error {
	if !engine.CanAnswer(prompt.Responders, &api.ResponseSpec{By: user.Username, Groups: user.Groups}) {
		return &ForbiddenError{fmt.Sprintf("%s is not among the step's responders (%s)", user.Username, api.ReasonNotAResponder)}
	}
	return c.CheckPermission(ctx, CreateResponses, namespace)
}

// SubmitResponse creates a Response with the answer or the values in spec, as the current user. It returns an error
// unless the operator accepts the Response. It returns the Response whenever that was created.
func (c *Cluster) SubmitResponse(ctx context.Context, run *Run, question Step, spec api.ResponseSpec) (*api.Response, error) {
	user, err := c.GetUser(ctx)
	if err != nil {
		return nil, err
	}
	prompt, err := run.ReadPrompt(question)
	if err != nil {
		return nil, err
	}
	spec.Execution, spec.PauseID, spec.By, spec.Groups = run.Name, question.Pause.ID, user.Username, selectResponderGroups(user, prompt.Responders)
	response := &api.Response{ObjectMeta: newGeneratedMeta(run.Namespace, run.Name), Spec: spec}
	if err := c.client.Create(ctx, response); err != nil {
		return nil, err
	}
	response = waitForOperator(ctx, c.client, response, &api.ResponseList{}, func(r *api.Response) bool { return r.Status.Phase != "" })
	switch response.Status.Phase {
	case api.Accepted:
		return response, nil
	case api.Refused:
		return response, NewConflictError("the answer was refused (%s): %s", response.Status.Reason, response.Status.Message)
	default:
		return response, fmt.Errorf("the answer is stored, but the operator has not confirmed it: check it later with kubectl get response %s", response.Name)
	}
}
