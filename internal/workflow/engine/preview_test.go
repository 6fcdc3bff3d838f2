package engine_test

import "testing"

func TestPreviews(t *testing.T) {
	const (
		mixed    = `steps: [{name: a, bash: x, mock: 1}, {name: b, bash: x}, {name: c, http: {url: "http://h", method: POST}}, {name: d, http: {url: "http://h"}}]`
		approval = `steps: [{name: a, ask: {question: q, continueOn: [go]}, mock: {answer: go}}, {name: b, bash: x}]`
		call     = `steps: [{name: a, call: {workflow: w}, mock: 1}, {name: b, bash: x}]`
	)
	preview, withSideEffects := patchSpec(`trigger: Preview`), patchSpec(`{trigger: Preview, allowSideEffects: true}`)
	scenarios{
		"mocks replace steps, side effects are skipped, and read-only steps run": {mixed, []action{
			preview, expectPhase("Running", "a Succeeded/Mocked", "b Skipped/Preview", "c Skipped/Preview", "d Running"), expectOutput("a", "1"), expectJobCount(1)}},
		"allowSideEffects runs the steps without a mock": {mixed, []action{withSideEffects, expectPhase("Running", "a Succeeded/Mocked", "b Running")}},
		"other runs ignore mocks":                        {mixed, []action{expectPhase("Running", "a Running")}},
		"a mock answers an ask without allowSideEffects": {approval, []action{preview, expectPhase("Succeeded"), expectJobCount(0)}},
		"a mock is never an approval":                    {approval, []action{withSideEffects, expectPhase("Waiting/AwaitingResponse"), expectJobCount(0)}},
		"a mock may decline": {`steps: [{name: a, ask: {question: q, continueOn: [go]}, mock: {answer: stop}}, {name: b, print: x}]`, []action{
			preview, expectPhase("Cancelled/Declined", "b NotStarted")}},
		"a mock replaces a call":                    {call, []action{preview, expectPhase("Succeeded", "a Succeeded/Mocked")}},
		"a mocked call fails with allowSideEffects": {call, []action{withSideEffects, expectPhase("Failed/StepFailed", "a Failed/Preview"), expectJobCount(0)}},
		"a mocked loop of calls fails with allowSideEffects": {`steps: [{name: a, mock: [], loop: {forEach: [1], steps: [{name: b, call: {workflow: w}}]}}]`, []action{
			withSideEffects, expectPhase("Failed/StepFailed", "a Failed/Preview")}},
		"notify does not run": {`steps: [{name: a, ask: {question: q}, notify: {bash: x}}]`, []action{preview, expectPhase("Waiting/AwaitingResponse"), expectJobCount(0)}},
	}.runAll(t)
}
