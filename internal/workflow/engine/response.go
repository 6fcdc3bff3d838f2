package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/mask"
	"sluice.dev/sluice/internal/workflow/plan"
)

// ValidateResponse returns the status of a Response, given its stored Execution, which is nil if it does not exist. The status is nil
// for a valid Response that the Execution has not consumed yet.
func ValidateResponse(response *api.Response, exe *api.Execution, definition *Definition, records offload.Source) (*api.ResponseStatus, error) {
	if exe == nil {
		return buildRefusedStatus(api.ReasonNoSuchExecution, "There is no Execution %q in this namespace", response.Spec.Execution), nil
	}
	status, path, err := offload.NewArchive(records, exe.UID).FindPause(&exe.Status, response.Spec.PauseID)
	switch {
	case errors.Is(err, offload.ErrLost):
		// An open pause is in status or in the Record of all steps, and the loss of that Record aborts the run.
		return buildRefusedStatus(api.ReasonTooLate, "The run has no open pause with this pauseID, and %v", err), nil
	case err != nil:
		return nil, err
	case status == nil:
		return buildRefusedStatus(api.ReasonNoSuchPause, "No pause of the run matches spec.pauseID: copy pause.pauseID from the status of the waiting step"), nil
	case status.Pause.Response != nil && status.Pause.Response.UID == response.UID:
		return &api.ResponseStatus{Phase: api.Accepted, Message: fmt.Sprintf("Accepted as the answer to step %q", status.Name)}, nil
	case status.Pause.Response != nil:
		return buildRefusedStatus(api.ReasonAlreadyAnswered, "%s has already answered this pause of step %q", status.Pause.Response.By, status.Name), nil
	case status.Phase.IsTerminal() || exe.Status.Phase.IsTerminal() || definition == nil || definition.Plan == nil:
		return buildRefusedStatus(api.ReasonTooLate, "This pause of step %q has ended", status.Name), nil
	}
	_, refusal := parseResponse(definition.Plan.FindStep(string(path)).Pause.Prompt, status.Pause, response)
	return refusal, nil
}

// parseResponse returns the answer or the values of a Response to an open pause, or else a Refused status.
func parseResponse(prompt *plan.Prompt, pause *api.PauseStatus, response *api.Response) (expr.Value, *api.ResponseStatus) {
	spec := &response.Spec
	switch {
	case response.CreationTimestamp.After(pause.Deadline.Time):
		return expr.Value{}, buildRefusedStatus(api.ReasonTooLate, "The pause ended at %s", formatTimestamp(pause.Deadline.Time))
	case !CanAnswer(cmp.Or(pause.Responders, prompt.Responders), spec):
		return expr.Value{}, buildRefusedStatus(api.ReasonNotAResponder,
			"%s is not among the step's responders; to answer as a member of a group, name it in spec.groups", spec.By)
	case prompt.Fields == nil:
		return matchAnswer(prompt, spec.Answer)
	case spec.Answer != "":
		return expr.Value{}, buildRefusedStatus(api.ReasonInvalidAnswer, "The step is a form: give values, not an answer")
	}
	given, err := offload.ParseObject(spec.Values)
	if err != nil {
		return expr.Value{}, buildRefusedStatus(api.ReasonInvalidAnswer, "%v", err)
	}
	values, err := prompt.Fields.ResolveValues(given)
	if err != nil {
		return expr.Value{}, buildRefusedStatus(api.ReasonInvalidAnswer, "%v", labelProblems("field", err))
	}
	return values, nil
}

// CanAnswer reports whether the sender of a Response is among the responders, which may be nil.
func CanAnswer(responders *api.Responders, spec *api.ResponseSpec) bool {
	switch {
	case responders == nil:
		return true
	case spec.Link:
		return responders.Link
	default:
		return containsName(responders.Users, spec.By) ||
			slices.ContainsFunc(spec.Groups, func(group string) bool { return containsName(responders.Groups, group) })
	}
}

// containsName also finds a name that status holds as a digest.
func containsName(names []string, name string) bool {
	return slices.Contains(names, name) || slices.Contains(names, mask.ComputeDigest(name))
}

// matchAnswer returns the declared spelling of answer, ignoring case, surrounding whitespace and Unicode normalization.
func matchAnswer(prompt *plan.Prompt, answer string) (expr.Value, *api.ResponseStatus) {
	known := prompt.Answers
	if len(known) == 0 {
		known = prompt.ContinueOn
	}
	if slices.Contains(known, answer) {
		return expr.NewString(answer), nil
	}
	normalizeText := func(text string) string { return norm.NFC.String(strings.TrimSpace(text)) }
	matches := slices.DeleteFunc(slices.Clone(known), func(choice string) bool { return !strings.EqualFold(normalizeText(choice), normalizeText(answer)) })
	switch {
	case len(matches) == 1:
		return expr.NewString(matches[0]), nil
	case len(prompt.Answers) > 0:
		return expr.Value{}, buildRefusedStatus(api.ReasonInvalidAnswer, "%.100q is not among the answers: give one of %q", answer, prompt.Answers)
	case normalizeText(answer) == "":
		return expr.Value{}, buildRefusedStatus(api.ReasonInvalidAnswer, "The step is an ask: give an answer")
	default:
		return expr.NewString(answer), nil
	}
}

func buildRefusedStatus(reason api.Reason, format string, args ...any) *api.ResponseStatus {
	return &api.ResponseStatus{Phase: api.Refused, Reason: reason, Message: truncateMessage(fmt.Sprintf(format, args...))}
}
