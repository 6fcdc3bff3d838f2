package engine

import (
	"cmp"
	"fmt"
	"maps"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// inputDigestSuffix is appended to the key of a reusable result to form the key of its input digest.
const inputDigestSuffix = "#inputs"

// resultCache looks up the step results that a retry inherited in status.inherited.results.
type resultCache struct {
	status    *api.ExecutionStatus
	store     *runStore
	evaluator *evaluator
}

// findOutput returns the output that a step had in the source run, if it succeeded there with the same inputs.
func (c *resultCache) findOutput(s *step) (output expr.Value, found bool, err error) {
	if c.status.Inherited == nil || s.frame.finally {
		return expr.Value{}, false, nil
	}
	prefix, err := c.buildKeyPrefix(s.frame)
	if err != nil {
		return expr.Value{}, false, err
	}
	if inputDigest, found, _ := c.getResult(prefix + s.Name + inputDigestSuffix); found && inputDigest.ToText() != c.evaluator.computeInputDigest(s) {
		return expr.Value{}, false, nil
	}
	return c.getResult(prefix + s.Name)
}

// isLastBatchReused reports whether the batch that just ended had succeeded in the source run. No pause follows such a batch.
func (c *resultCache) isLastBatchReused(loop *step) bool {
	if c.status.Inherited == nil {
		return false
	}
	for offset := range loop.Loop.BatchSize {
		key, err := c.buildIterationKey(loop, loop.status.Loop.Started-1-offset)
		if _, found, _ := c.getResult(key); err != nil || !found {
			return false
		}
	}
	return true
}

func (c *resultCache) getResult(key string) (expr.Value, bool, error) {
	results, err := c.store.getCachedValue(c.status.Inherited.Results)
	output, found := results.GetField(key)
	return output, found, err
}

// buildKeyPrefix returns the prefix of the result keys of the steps in f. It is empty outside a loop.
func (c *resultCache) buildKeyPrefix(f *frame) (string, error) {
	if f.loop == nil {
		return "", nil
	}
	return c.buildIterationKey(f.loop, f.iteration.Index)
}

func (c *resultCache) buildIterationKey(loop *step, index int32) (string, error) {
	prefix, prefixErr := c.buildKeyPrefix(loop.frame)
	item, err := c.store.getLoopItem(loop, index)
	return prefix + formatIterationKey(loop.Name, index, item), cmp.Or(prefixErr, err)
}

// formatIterationKey includes a digest of the item as well as its index, because the forEach list may differ in the retry.
func formatIterationKey(loop string, index int32, item expr.Value) string {
	return fmt.Sprintf("%s[%d:%s].", loop, index, computeDigest(string(item.ToJSON()))[:16])
}

// addInputDigests stores the input digest of each task that reads a changing step, so that its result is reused only for
// equal inputs. ev must have the inputs and the event of the retry.
func (h *reusableResults) addInputDigests(ev *evaluator) {
	for key, s := range h.dependentTasks {
		if _, kept := h.results[key]; kept {
			h.results[key+inputDigestSuffix] = expr.NewString(ev.computeInputDigest(s))
		}
	}
}

// computeInputDigest returns a digest of the task's fields that read other steps.
func (ev *evaluator) computeInputDigest(s *step) string {
	var parts []string
	for _, e := range s.Task.ListExpressions() {
		if len(e.Steps()) > 0 {
			parts = append(parts, string(ev.evalWithoutRunIdentity(s.frame, e).ToJSON()))
		}
	}
	return computeDigest(parts...)
}

// evalWithoutRunIdentity evaluates e with constants for the values that differ between any two runs: the time, the
// Execution's name, the responder, and whether a step was reused. It returns null on an error.
func (ev *evaluator) evalWithoutRunIdentity(f *frame, e *plan.Expression) expr.Value {
	env := expr.Env{Vars: variableMap{"inputs": ev.inputs}}
	if ev.bindVariables(env.Vars, f, e) != nil {
		return expr.Value{}
	}
	blank := expr.NewString("")
	env.Vars["execution"] = replaceFields(env.Vars["execution"], variableMap{"name": blank, "uid": blank, "trigger": blank, "createdTime": expr.NewString(formatTimestamp(env.Now))})
	steps := variableMap{}
	for _, name := range e.Steps() {
		value, _ := env.Vars["steps"].GetField(name)
		constants := variableMap{"reason": blank, "message": blank, "attempts": expr.NewInt(0), "exitCode": expr.NewInt(0)}
		if output, _ := value.GetField("output"); f.findStatus(name).Pause != nil {
			constants["output"] = replaceFields(output, variableMap{"by": blank})
		}
		steps[name] = replaceFields(value, constants)
	}
	env.Vars["steps"] = expr.NewObject(steps)
	value, _ := e.EvalValue(env)
	return value
}

func replaceFields(object expr.Value, replacements variableMap) expr.Value {
	fields := variableMap{}
	for _, key := range object.GetKeys() {
		fields[key], _ = object.GetField(key)
	}
	maps.Copy(fields, replacements)
	return expr.NewObject(fields)
}
