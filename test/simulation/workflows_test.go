package simulation

import (
	"fmt"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
)

// workflowNames is in call order: a Workflow normally calls a later one. The last does not exist until a user applies it.
var workflowNames = []string{"w0", "w1", "w2", "late"}

// finallyPrefix is the name prefix of every finally step.
const finallyPrefix = "finally"

// workflowGenerator generates one random Workflow.
type workflowGenerator struct {
	randomSource
	// workflowIndex is the Workflow's index in workflowNames.
	workflowIndex int
}

func newJSON(text string) *api.JSON { return &api.JSON{Raw: []byte(text)} }

func (g workflowGenerator) generateWorkflow() *api.WorkflowSpec {
	spec := &api.WorkflowSpec{
		Timeout: pickRandom[api.Duration](g.randomSource, "2h", "2h", "90s", "20s"), OnDemand: g.drawOneIn(6),
		Inputs: []api.Parameter{{Name: "key", Default: newJSON(`"x"`)}},
	}
	switch g.IntN(6) {
	case 0, 1:
		spec.Concurrency = &api.Concurrency{Mode: api.Serial, Key: pickRandom(g.randomSource, "", "", "${{ inputs.key }}")}
	case 2:
		spec.Concurrency = &api.Concurrency{Mode: api.Parallel, Limit: 1 + g.Int32N(2)}
	}
	if g.drawOneIn(3000) {
		// These outputs exceed the size limit of status.
		for i := range 70 {
			step := api.BasicStep{Name: fmt.Sprint("wide", i), Print: new(strings.Repeat("w", 4000))}
			spec.Steps = append(spec.Steps, api.Step{BasicStep: step})
		}
	}
	for i := range 1 + g.IntN(3) {
		spec.Steps = append(spec.Steps, g.generateStep(i))
	}
	for i := range pickRandom(g.randomSource, 0, 0, 0, 1, 1, 2) {
		step := api.BasicStep{Name: fmt.Sprint(finallyPrefix, i), Print: new("${{ execution.result }}")}
		if !g.drawOneIn(4) {
			step.Print = nil
			g.setJobFields(&step)
		}
		spec.Finally = append(spec.Finally, api.FinallyStep{BasicStep: step})
	}
	if g.drawOneIn(8) {
		spec.Output = newJSON(`"${{ steps.s0.output }}"`)
	}
	return spec
}

func (g workflowGenerator) generateStep(i int) api.Step {
	if !g.drawOneIn(7) {
		return api.Step{BodyStep: g.generateBodyStep("s", i)}
	}
	loop := &api.Loop{MaxFailures: g.Int32N(2), Pause: pickRandom[api.Duration](g.randomSource, "", "", "10s")}
	if g.drawOneIn(4) {
		loop.Until, loop.Max = "index == 1", 1+g.Int32N(3)
	} else {
		loop.ForEach, loop.Parallelism, loop.BatchSize = newJSON(pickRandom(g.randomSource, "[]", "[1,2]", "[1,2,3]")), g.Int32N(3), g.Int32N(3)
	}
	for j := range 1 + g.IntN(2) {
		loop.Steps = append(loop.Steps, g.generateBodyStep("b", j))
	}
	return api.Step{BasicStep: g.generateBasicStep("s", i), Loop: loop}
}

func (g workflowGenerator) generateBasicStep(prefix string, i int) api.BasicStep {
	step := api.BasicStep{Name: fmt.Sprint(prefix, i), ContinueOnError: g.drawOneIn(6)}
	if g.drawOneIn(3) {
		step.Needs = []string{}
		if i > 0 && g.drawOneIn(2) {
			step.Needs = []string{fmt.Sprint(prefix, g.IntN(i))}
		}
	}
	if g.drawOneIn(15) {
		step.If = `inputs.key == "x"`
	}
	if g.drawOneIn(8) {
		step.Mock = newJSON(`{"answer":"ship"}`)
	}
	return step
}

func (g workflowGenerator) generateBodyStep(prefix string, i int) api.BodyStep {
	step := api.BodyStep{BasicStep: g.generateBasicStep(prefix, i)}
	switch kind := g.IntN(20); {
	case kind < 8:
		g.setJobFields(&step.BasicStep)
	case kind < 9:
		step.Print = new("hello")
	case kind < 10:
		step.Set = newJSON(pickRandom(g.randomSource, `{"a":[1,null,"<b>"]}`, `12345678901234567890123`, `"${{ 1 / (size(inputs.key) - 1) }}"`))
	case kind < 11:
		step.Stop = &api.Stop{Result: pickRandom(g.randomSource, api.Succeeded, api.Failed)}
	case kind < 14:
		step.Wait = &api.Wait{Duration: pickRandom(g.randomSource, "5s", "60s", "61s", "3h", "14d")}
	case kind < 17 || g.workflowIndex == len(workflowNames)-1:
		g.setPromptFields(&step)
	default:
		g.setCallFields(&step)
	}
	return step
}

func (g workflowGenerator) setJobFields(step *api.BasicStep) {
	switch g.IntN(4) {
	case 0:
		step.Container = &api.Container{Image: "busybox"}
	case 1:
		step.Python = new("pass")
	case 2:
		step.HTTP = &api.HTTP{URL: "http://service.test"}
	default:
		step.Bash = new("true")
	}
	step.Timeout, step.Retry = pickRandom[api.Duration](g.randomSource, "", "10s"), g.generateRetry()
}

func (g workflowGenerator) generateRetry() *api.Retry {
	if !g.drawOneIn(3) {
		return nil
	}
	return &api.Retry{Attempts: 2 + g.Int32N(2), Backoff: pickRandom[api.Duration](g.randomSource, "0s", "5s", "40s", "5m")}
}

func (g workflowGenerator) setPromptFields(step *api.BodyStep) {
	step.Timeout = pickRandom[api.Duration](g.randomSource, "", "", "30s", "3h")
	switch g.IntN(4) {
	case 0:
		step.Form = &api.Form{Fields: []api.Parameter{{Name: "note"}}}
	case 1:
		step.Ask = &api.Ask{Question: "Why?"}
	default:
		step.Ask, step.ContinueOnError = &api.Ask{Question: "Ship?", Answers: []string{"ship", "hold"}, ContinueOn: []string{"ship"}}, false
	}
	if g.drawOneIn(4) {
		step.Notify = &api.Notify{Bash: new("true"), Retry: g.generateRetry()}
	}
}

func (g workflowGenerator) setCallFields(step *api.BodyStep) {
	callee := g.workflowIndex + 1 + g.IntN(len(workflowNames)-1-g.workflowIndex)
	if callee == len(workflowNames)-1 && !g.drawOneIn(4) || g.drawOneIn(4) {
		// Call the same or an earlier Workflow, which can deadlock on a series. The condition ends the recursion.
		callee, step.If = g.IntN(g.workflowIndex+1), `execution.trigger != "Call"`
	}
	step.Call, step.Retry = &api.Call{Workflow: workflowNames[callee]}, g.generateRetry()
}
