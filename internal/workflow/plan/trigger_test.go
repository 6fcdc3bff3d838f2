package plan_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/plan"
)

func TestTriggerProblems(t *testing.T) {
	const (
		daily = `cron: {schedule: "@daily"}, `
		hook  = `webhook: {provider: Token}, `
		given = `inputs: {version: v1}`
	)
	for trigger, expected := range map[string]string{
		daily + `inputs: {version: "${{ execution.scheduledTime }}", count: 2}`:                               "",
		hook + `if: has(event.body.id), inputs: {version: "${{ event.body.id }}"}`:                            "",
		`cron: {schedule: "61 * * * *"}, ` + given:                                                            `spec.triggers[0].cron.schedule: trigger "t": "61 * * * *" is not a schedule`,
		`cron: {schedules: ["@daily", "x"]}, ` + given:                                                        `cron.schedules[1]: trigger "t"`,
		`cron: {schedule: "@daily", timeZone: Paris}, ` + given:                                               `cron.timeZone: trigger "t": "Paris" is not a time zone`,
		`cron: {schedule: "@daily", startingDeadline: 1s}, ` + given:                                          "must be from 10s to 30d",
		`webhook: {deliveryID: event.body.id}, ` + given:                                                      "is the same for every delivery",
		daily + `if: event.body.ok, ` + given:                                                                 `spec.triggers[0].if: trigger "t"`,
		hook + `inputs: {version: "${{ inputs.count }}"}`:                                                     `spec.triggers[0].inputs: trigger "t"`,
		daily + `inputs: {version: "${{ execution.uid }}"}`:                                                   "execution.uid is not available in a trigger",
		daily + `inputs: {version: "${{ execution['createdTime'] }}"}`:                                        "execution.createdTime is not available in a trigger",
		daily + `if: "execution.result == ''", ` + given:                                                      "execution.result is not available in a trigger",
		daily + `if: has(execution.reason), ` + given:                                                         "execution.reason is not available in a trigger",
		daily + `if: "execution.?message.hasValue()", ` + given:                                               "execution.message is not available in a trigger",
		daily + `inputs: {version: "${{ steps.a.output }}"}`:                                                  `"steps" is not available here`,
		hook + `inputs: {version: "${{ execution.name }}"}`:                                                   `"execution" is not available here`,
		hook + `if: "event.headers['X-Gitlab-Token'] != ''", ` + given:                                        `"X-Gitlab-Token" is named like a credential`,
		`webhook: {deliveryID: "${{ event.headers.authorization }}"}, ` + given:                               `"authorization" is named like a credential`,
		hook + `if: "event.body.token == event.query.token && event.body.uid == event.headers.uid", ` + given: "",
		hook + `if: "'${{ event.body.ref }}' == 'main'", ` + given:                                            "inside a string literal is not evaluated",
		hook + `if: "${{ event.body.ref == '${{' }}", ` + given:                                               "",
		hook + `inputs: {version: v1, "${{ event.body.key }}": 1}`:                                            "a key cannot hold an expression",
		`cron: {schedule: "*-${{x}} * * * *"}, ` + given:                                                      "cron.schedule: this field takes no expression",
		`cron: {schedules: ["${{ inputs.version }}"]}, ` + given:                                              "is not a schedule",
		`cron: {schedule: "@daily", timeZone: "${{ 'UTC' }}"}, ` + given:                                      "is not a time zone",
		`cron: {schedule: "@daily", startingDeadline: "${{ '1h' }}"}, ` + given:                               "cron.startingDeadline",
		`webhook: {provider: Alertmanager, includeResolved: true, whileSuspended: Drop}, ` + given:            "",
		`webhook: {provider: Token, includeResolved: true}, ` + given:                                         `webhook.includeResolved: trigger "t": applies only to the provider Alertmanager`,
		hook + `inputs: {}`: "version: is required",
		hook + `inputs: {version: "${{ event.body.v }}", count: x}`:  "count: must be of type Number",
		hook + `inputs: {version: v1, cuont: "${{ event.body.n }}"}`: `cuont: is not declared; did you mean "count"?`,
	} {
		var spec api.WorkflowSpec
		text := "{inputs: [{name: version, required: true}, {name: count, type: Number}], steps: [{name: a, print: a}], triggers: [{name: t, " + trigger + "}]}"
		if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
			t.Fatal(err)
		}
		if _, err := plan.CompileSpec(&spec); (err == nil) != (expected == "") || err != nil && !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: error %v, expected %q", trigger, err, expected)
		}
	}
}

func TestUnavailableTriggerFieldDoesNotStopPinnedRuns(t *testing.T) {
	var spec api.WorkflowSpec
	const text = `{steps: [{name: a, print: a}], triggers: [{name: t, cron: {schedule: "@daily"}, if: "execution.uid != ''"}]}`
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	if compiled, err := plan.CompileSpec(&spec); compiled == nil || err == nil || !strings.HasPrefix(err.Error(), `spec.triggers[0].if: trigger "t": execution.uid`) {
		t.Errorf("plan %v and error %v, expected both to be non-nil", compiled, err)
	}
}
