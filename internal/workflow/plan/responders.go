package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
)

// The schema's bounds on responders.users and responders.groups, which also apply to evaluated names.
const (
	maxResponders          = 100
	maxResponderNameLength = 256
)

// compileResponders compiles the user and group names, and checks that a link that notify sends is allowed to answer.
func (s fieldContext) compileResponders(prompt *Prompt, spec *api.BodyStep) {
	if spec.Responders == nil {
		return
	}
	responders := s.enterField("responders")
	prompt.users, prompt.groups = responders.enterField("users").compileTemplates(spec.Responders.Users), responders.enterField("groups").compileTemplates(spec.Responders.Groups)
	if !spec.Responders.Link && prompt.Notify != nil && prompt.Notify.usesLink() {
		responders.rejectNewRuns("notify sends a link that could never answer: set responders.link to true, or remove the link from the message")
	}
}

func (t *Task) usesLink() bool {
	return strings.Contains(t.Job.Settings.Script, "SLUICE_LINK") ||
		slices.ContainsFunc(t.ListExpressions(), func(e *Expression) bool { return e.ReadsVariable("link") })
}

// EvaluateResponders evaluates responders.users and responders.groups. It returns nil if they contain no expression.
func (p *Prompt) EvaluateResponders(eval Evaluator) (*api.Responders, error) {
	if p.Responders == nil || !slices.ContainsFunc(slices.Concat(p.Responders.Users, p.Responders.Groups), func(name string) bool {
		return strings.Contains(name, expressionStart)
	}) {
		return nil, nil
	}
	users, usersErr := evaluateNames(p.users, eval)
	groups, groupsErr := evaluateNames(p.groups, eval)
	if err := errors.Join(usersErr, groupsErr); err != nil {
		return nil, err
	}
	if len(users)+len(groups) == 0 && !p.Responders.Link {
		return nil, errors.New("responders: the expressions evaluate to no user or group, so nobody could answer")
	}
	return &api.Responders{Users: users, Groups: groups, Link: p.Responders.Link}, nil
}

func evaluateNames(fields []*Expression, eval Evaluator) (names []string, err error) {
	for _, field := range fields {
		value, err := eval(field)
		if err != nil {
			return nil, err
		}
		for _, item := range listItems(value) {
			name := strings.TrimSpace(item.ToText())
			switch {
			case name == "":
			case item.Kind() != expr.KindString:
				return nil, fmt.Errorf("%s: must evaluate to a name or a list of names, but is of type %s", field.Field, item.Kind())
			case len(names) == maxResponders || len(name) > maxResponderNameLength:
				return nil, fmt.Errorf("%s: %w: the limit is %d names of %d bytes", field.Field, ErrTooLarge, maxResponders, maxResponderNameLength)
			default:
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// listItems returns the items of a list, or any other value as the only item.
func listItems(value expr.Value) []expr.Value {
	if value.Kind() != expr.KindArray {
		return []expr.Value{value}
	}
	items := make([]expr.Value, value.Len())
	for i := range items {
		items[i] = value.GetItem(i)
	}
	return items
}
