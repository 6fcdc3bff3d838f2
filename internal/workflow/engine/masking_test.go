package engine_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/engine"
	"sluice.dev/sluice/internal/workflow/mask"
)

// memorySecrets holds a namespace's Secrets and key.
type memorySecrets struct {
	data      map[string]map[string][]byte
	key       []byte
	keyCount  int
	forbidden bool
}

func (m *memorySecrets) GetData(name string) (map[string][]byte, error) {
	if m.forbidden {
		return nil, fmt.Errorf("%w: forbidden", offload.ErrCannotMask)
	}
	return m.data[name], nil
}

func (m *memorySecrets) GetKey(create bool) ([]byte, error) {
	if m.key == nil && create {
		m.keyCount++
		m.key = fmt.Appendf(nil, "%032d", m.keyCount)
	}
	if m.key == nil || m.forbidden {
		return nil, fmt.Errorf("%w: no key", offload.ErrCannotMask)
	}
	return m.key, nil
}

func (*memorySecrets) LoadSet(_ api.EncryptedValue, load func() (*mask.Set, error)) (*mask.Set, error) {
	return load()
}

const (
	password   = "made-up-pass-991"
	secretStep = `{name: a, bash: x, env: [{name: PW, valueFrom: {secretKeyRef: {name: db, key: password}}}]}`
	// consumerStep is given the output of step a.
	consumerStep = `{name: z, bash: x, env: [{name: V, value: "${{ steps.a.output }}"}]}`
)

func setSecret(value string) action {
	return func(r *testRun) {
		r.secrets.data["db"] = map[string][]byte{"password": []byte(value), "other": []byte("unrelated")}
	}
}

func endWithLog(step, log, output string) action {
	report := executor.Report{State: executor.Ended, Log: log}
	if output != "" {
		report.Output = []byte(output)
	}
	return reportJob(step, report)
}

func expectLog(step, expected string) action {
	return func(r *testRun) { r.expectEqual("the log of "+step, r.findStep(step).Log, expected) }
}

func expectNeverStored(text string) action {
	return func(r *testRun) {
		r.expectEqual("whether "+text+" was stored", strings.Contains(r.storedText.String(), text), false)
	}
}

// expectReceived checks the variable of the last Job, which must get it through a Secret.
func expectReceived(expected string) action {
	return func(r *testRun) {
		r.reconcileUntilIdle()
		work := r.jobs[len(r.jobs)-1].Evaluated
		r.expectEqual("the variable", work.Env[0].Value, expected)
		r.expectEqual("Sensitive", work.Sensitive, true)
	}
}

func TestMasking(t *testing.T) {
	const spec = `steps: [` + secretStep + `, ` + consumerStep + `]`
	quoted, large := `"`+password+`"`, strings.Repeat("x ", 5000)+password
	returnPassword := func(r *testRun) { r.applyActions(setSecret(password), expectPhase("Running"), succeedJob("a", quoted)) }
	deleteKey := func(r *testRun) { r.secrets.key = nil }
	scenarios{
		"logs and outputs are masked, and later steps get the value": {spec, []action{
			setSecret(password), expectPhase("Running"), endWithLog("a", "+ test "+password+" unrelated", quoted), expectReceived(password),
			expectLog("a", "+ test [redacted] unrelated"), expectOutput("a", `"[redacted]"`),
			endWithLog("z", password, ""), expectPhase("Succeeded"), expectLog("z", "[redacted]"), expectNeverStored(password)}},
		"a large output": {spec, []action{setSecret(password), expectPhase("Running"), succeedJob("a", `"`+large+`"`), expectReceived(large), expectNeverStored(password)}},
		"a short value is masked as a token only": {spec, []action{
			setSecret("4711"), expectPhase("Running"), succeedJob("a", `{"4711":4711,"order":9947110}`), expectReceived(`{"4711":4711,"order":9947110}`),
			expectOutput("a", `{"[redacted]":"[redacted]","order":9947110}`)}},
		"a rotated Secret is masked in both versions": {spec, []action{
			setSecret(password), expectPhase("Running"), setSecret("rotated-value"), endWithLog("a", password+" rotated-value", ""), expectPhase("Running"),
			expectLog("a", "[redacted] [redacted]")}},
		"a token in a response": {`steps: [{name: a, http: {url: "http://a.test"}},
  {name: z, bash: x, env: [{name: V, value: "Bearer ${{ steps.a.output.body.data.access_token }}"}]}]`, []action{
			expectPhase("Running"), succeedJob("a", `{"status":200,"body":{"data":{"access_token":`+quoted+`}}}`), expectReceived("Bearer " + password), expectNeverStored(password)}},
		"a sensitive output": {`steps: [{name: a, bash: x, sensitive: true}, ` + consumerStep + `]`, []action{
			expectPhase("Running"), endWithLog("a", password, `[`+quoted+`]`), expectReceived(`[` + quoted + `]`), expectOutput("a", `"[redacted]"`), expectNeverStored(password)}},
		"a sensitive step that fails records no log": {`steps: [{name: a, bash: x, sensitive: true}]`, []action{
			expectPhase("Running"), reportJob("a", executor.Report{State: executor.Ended, Reason: api.ReasonNonZeroExit, Log: password}), expectPhase("Failed/StepFailed"), expectNeverStored(password)}},
		"a header of a sensitive response": {`steps: [{name: a, http: {url: "http://a.test"}, sensitive: true}, {name: b, set: "${{ steps.a.output }}"}]`, []action{
			expectPhase("Running"), succeedJob("a", `{"status":200,"body":"","headers":{"x-session":`+quoted+`}}`), expectPhase("Succeeded"),
			expectOutput("b", `{"body":"","headers":{"x-session":"[redacted]"},"status":200}`)}},
		"a token that an expression decodes": {`steps: [{name: a, set: {access_token: "${{ 'made-up-' + 'pass-991' }}"}}]`, []action{expectPhase("Succeeded"), expectNeverStored(password)}},
		"a token whose name is before the end of the log": {`steps: [{name: a, bash: x}]`, []action{
			expectPhase("Running"), endWithLog("a", `{"access_token":"`+strings.Repeat("t0k", 1500)+`"}`, ""), expectPhase("Succeeded"), expectLog("a", `[redacted]"}`)}},
		"a derived value stays out of the Job's spec": {`steps: [` + secretStep + `, {name: z, bash: x, env: [{name: V, value: "${{ steps.a.output.upperAscii() }}"}]}]`, []action{
			returnPassword, expectReceived(strings.ToUpper(password))}},
		"values, items, questions and messages": {`{output: "${{ steps.a.output }}", steps: [` + secretStep + `,
  {name: l, loop: {forEach: ["${{ steps.a.output }}"], steps: [{name: p, print: "${{ item }}"}]}},
  {name: e, continueOnError: true, set: "${{ int(steps.a.output.substring(2)) }}"},
  {name: q, timeout: 1s, ask: {question: "${{ steps.a.output }}"}, responders: {users: ["${{ steps.a.output }}"]}},
  {name: z, bash: x, env: [{name: V, value: "${{ steps.l.output[0] }}"}]}, {name: s, stop: {message: "${{ steps.a.output }}"}}]}`, []action{
			returnPassword, advanceTime("1s"), expectReceived(password), succeedJob("z", ""), expectPhase("Succeeded/Stopped"), expectNeverStored(password[2:])}},
		"a retry inherits the strings and the values": {spec, []action{
			returnPassword, expectPhase("Running"), failJob("z"), expectPhase("Failed/StepFailed"), setSecret("rotated-value"),
			startRetry, expectReceived(password), endWithLog("z", password, ""), expectPhase("Succeeded"), expectNeverStored(password)}},
		"without the key, later steps do not receive masked text": {`steps: [` + secretStep + `, {name: w, wait: {duration: 5s}}, ` + consumerStep + `]`, []action{
			returnPassword, expectPhase("Running"), deleteKey, advanceTime("5s"), expectPhase("Failed/StepFailed", "z Failed/MaskingFailed"), expectJobCount(1)}},
		"with another key, no log is recorded": {`steps: [` + secretStep + `, {name: b, bash: x}]`, []action{
			returnPassword, expectPhase("Running"), func(r *testRun) { r.secrets.key = make([]byte, 32) }, endWithLog("b", password, ""), expectPhase("Succeeded"), expectLog("b", "")}},
		"without permission to read Secrets, no log is recorded and an output fails": {`steps: [` + secretStep + `, ` + strings.Replace(secretStep, "name: a", "name: b", 1) + `]`, []action{
			func(r *testRun) { r.secrets.forbidden = true }, expectPhase("Running"), endWithLog("a", password, ""), expectPhase("Running", "a Succeeded"),
			succeedJob("b", quoted), expectPhase("Failed/StepFailed", "b Failed/MaskingFailed"), expectMessage("forbidden"), expectNeverStored(password)}},
		"a run without sensitive strings needs no key": {`steps: [{name: a, bash: x}, ` + consumerStep + `]`, []action{
			expectPhase("Running"), endWithLog("a", "log", `"text"`), expectPhase("Running"), func(r *testRun) { r.expectEqual("the keys created", r.secrets.keyCount, 0) }}},
	}.runAll(t)
}

func TestManyTokensStayWithinStatus(t *testing.T) {
	r := newTestRun(t, `steps: [{name: l, loop: {forEach: "${{ range(300) }}", steps: [{name: a, http: {url: "http://a.test"}}]}}, {name: z, bash: x}]`)
	for i := range 300 {
		r.applyActions(expectPhase("Running"), succeedJob("a", fmt.Sprintf(`{"body":{"access_token":"made-up-token-%03d"}}`, i)))
	}
	r.applyActions(expectPhase("Running"), endWithLog("z", "made-up-token-000 made-up-token-299", ""), expectPhase("Succeeded"),
		expectLog("z", "[redacted] [redacted]"), expectNeverStored("made-up-token"))
}

func TestCalledRunInheritsSensitiveStrings(t *testing.T) {
	caller := newTestRun(t, `steps: [`+secretStep+`, {name: c, call: {workflow: w, inputs: {v: "${{ steps.a.output }}"}}},
  {name: z, bash: x, env: [{name: V, value: "${{ steps.c.output }}"}]}]`)
	caller.applyActions(setSecret(password), expectPhase("Running"), succeedJob("a", `"`+password+`"`), expectPhase("Waiting/AwaitingCall"))

	runChild := newTestRun(t, `{inputs: [{name: v}], concurrency: {mode: Serial, key: "${{ inputs.v }}"}, output: "${{ steps.a.output }}",
  steps: [{name: a, bash: x, sensitive: true, env: [{name: V, value: "${{ inputs.v }}"}]}]}`)
	runChild.exe, runChild.facts.Secrets = caller.result.Calls[0].Create, caller.secrets
	runChild.exe.CreationTimestamp = caller.exe.CreationTimestamp
	admission, err := engine.ClassifyAdmission(runChild.exe, runChild.facts)
	runChild.expectNoError(err)
	runChild.expectEqual("the series", *admission.Series, mask.ComputeDigest(password))
	runChild.expectNoError(json.NewEncoder(&runChild.storedText).Encode(runChild.exe))
	runChild.applyActions(expectReceived(password), endWithLog("a", password, `"child-token-123"`), expectPhase("Succeeded"),
		expectNeverStored(password), expectNeverStored("child-token"))

	caller.facts.Calls[runChild.exe.Name] = runChild.exe
	caller.applyActions(expectReceived("child-token-123"), expectNeverStored("child-token"))
}
