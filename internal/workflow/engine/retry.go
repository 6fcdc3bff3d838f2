package engine

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// RetrySource is the source run of a retry, which spec.retryOf names.
type RetrySource struct {
	// Execution is nil if the source run does not exist.
	Execution *api.Execution
	// WorkspaceExists is true if the source run's PVC exists.
	WorkspaceExists bool
	// Retries holds the other retries that may share results with the source run: see FindRetries.
	Retries []*api.Execution
}

// FindRetries returns the retries that descend from the same original run as source, and that had not finished when source
// was created. The inherited results of source already account for the others.
func FindRetries(source *api.Execution, executions []api.Execution) (retries []*api.Execution) {
	parents, children := map[string]string{source.Name: source.Spec.RetryOf}, map[string][]*api.Execution{}
	for i := range executions {
		if exe := &executions[i]; exe.Status.Inherited != nil {
			parents[exe.Name], children[exe.Spec.RetryOf] = exe.Spec.RetryOf, append(children[exe.Spec.RetryOf], exe)
		}
	}
	// The names of deleted runs can be used again, so either direction can have a cycle.
	var lineage []string
	for name := source.Name; name != "" && !slices.Contains(lineage, name); name = parents[name] {
		lineage = append(lineage, name)
	}
	for queue := slices.Clone(lineage); len(queue) > 0; queue = queue[1:] {
		for _, exe := range children[queue[0]] {
			queue = append(queue, exe.Name)
			if end := exe.Status.CompletionTime; !slices.Contains(lineage, exe.Name) && (end == nil || !end.Time.Before(source.CreationTimestamp.Time)) {
				retries = append(retries, exe)
			}
		}
		delete(children, queue[0])
	}
	return retries
}

// CheckRetry returns why an Execution with spec.retryOf would be InvalidRetry, or nil. It wraps ErrRetryPolicyRequired if
// only spec.retryPolicy is missing. It reads the current definition, the source run and Records, and no Secret.
func CheckRetry(retry *api.Execution, facts ObservedState) error {
	if facts.Definition.Problems != nil {
		return fmt.Errorf("the Workflow is invalid: %w", facts.Definition.Problems)
	}
	_, err := newRetryPlanner(retry, facts, newRunStore(retry, facts)).findReusableResults()
	return err
}

// retryPlanner validates a retry, and selects the step results that it reuses from the source run.
type retryPlanner struct {
	retry      *api.Execution
	source     RetrySource
	definition *Definition
	records    offload.Source
	store      *runStore
}

func newRetryPlanner(retry *api.Execution, facts ObservedState, store *runStore) *retryPlanner {
	return &retryPlanner{retry: retry, source: facts.RetrySource, definition: facts.Definition, records: facts.Records, store: store}
}

// inheritFromSource copies the inputs, event, workspace and reusable results of the source run into status. It fails if that
// run cannot be retried.
func (p *retryPlanner) inheritFromSource(status *api.ExecutionStatus, ev *evaluator) error {
	source := p.source.Execution
	reusable, err := p.findReusableResults()
	if err != nil {
		return err
	}
	inputs, err := p.store.ReadInputs(source)
	if p.store.trackError(err) != nil {
		return err
	}
	// A restart reads its Secrets again, so it needs the source's sensitive strings only if its inputs contain one.
	if err := p.store.inheritSensitiveStrings(source); err != nil && (!p.isRestart() || offload.HasMaskedInputs(source)) {
		return err
	}
	status.Inherited = &api.InheritedState{Inputs: p.store.PutValue(inputs.ToJSON()), Event: offload.GetEvent(source), ScheduledTime: getScheduledTime(source)}
	if len(reusable.results) > 0 {
		// The caller resolves the inputs again, and reports an error in them.
		if len(reusable.dependentTasks) > 0 && ev.resolveInputs(p.definition.Plan.Inputs) == nil {
			reusable.addInputDigests(ev)
		}
		status.Workspace, status.Inherited.Results = source.Status.Workspace, p.store.PutEncrypted(expr.NewObject(reusable.results).ToJSON())
	}
	return nil
}

func (p *retryPlanner) isRestart() bool { return p.retry.Spec.RetryPolicy == api.RetryRestart }

// findReusableResults returns the results that the retry reuses from the source run.
func (p *retryPlanner) findReusableResults() (*reusableResults, error) {
	source := p.source.Execution
	if err := p.validateSource(source); err != nil || p.isRestart() {
		return &reusableResults{}, err
	}
	reusable, err := p.collectResults(source)
	if p.store.trackError(err) != nil {
		return nil, err
	}
	if err := p.dropRolledBackResults(reusable.results); err != nil {
		return nil, err
	}
	if len(reusable.results) > 0 && p.definition.Plan.Workspace != nil && !p.source.WorkspaceExists {
		return nil, errors.New("the run's workspace was deleted; set spec.retryPolicy to Restart to run every step again, " +
			"and spec.workspace.retain to keep workspaces longer")
	}
	return reusable, nil
}

func getScheduledTime(exe *api.Execution) *metav1.Time {
	if exe.Status.Inherited != nil {
		return exe.Status.Inherited.ScheduledTime
	}
	return exe.Spec.ScheduledTime
}

func (p *retryPlanner) validateSource(source *api.Execution) error {
	switch {
	case source == nil:
		return errors.New("the Execution does not exist")
	case source.Spec.WorkflowRef.Name != p.retry.Spec.WorkflowRef.Name:
		return fmt.Errorf("the run belongs to another workflow, %q", source.Spec.WorkflowRef.Name)
	case !source.Status.IsFinished():
		return errors.New("the run has not finished")
	case source.Spec.IsPreview() != p.retry.Spec.IsPreview() || source.Spec.AllowSideEffects != p.retry.Spec.AllowSideEffects:
		return errors.New("only a Preview retries a Preview, with the same allowSideEffects")
	case source.Spec.RetryOf != "" && source.Status.Inherited == nil:
		return fmt.Errorf("the run did not inherit the inputs of %q; retry that run instead", source.Spec.RetryOf)
	case p.isRestart() || source.Status.StartTime == nil && source.Status.Inherited == nil:
		return nil
	}
	sourceSpec, err := plan.ReadPinnedSpec(p.records, source.Status.WorkflowRecord)
	if p.store.trackError(err) != nil {
		return err
	}
	currentSpec := p.definition.Spec
	switch {
	case !equality.Semantic.DeepEqual(sourceSpec.Steps, currentSpec.Steps) || !equality.Semantic.DeepEqual(sourceSpec.Inputs, currentSpec.Inputs):
		return errors.New("the Workflow's steps or inputs have changed since the run, so its results may be invalid; start a new run, or set spec.retryPolicy to Restart")
	case (sourceSpec.Workspace == nil) != (currentSpec.Workspace == nil):
		return errors.New("the Workflow's workspace has changed since the run; start a new run")
	}
	return nil
}

// collectResults collects the reusable outputs, keyed by formatIterationKey and step name. It starts from the results that
// source inherited, so that a retry that ended early loses none.
func (p *retryPlanner) collectResults(source *api.Execution) (*reusableResults, error) {
	reusable := &reusableResults{results: variableMap{}, changing: map[string]bool{}, dependentTasks: map[string]*step{}}
	if inherited := source.Status.Inherited; inherited != nil {
		before, err := p.store.GetValue(inherited.Results)
		if err != nil {
			return nil, err
		}
		for _, key := range before.GetKeys() {
			reusable.results[key], _ = before.GetField(key)
		}
	}
	if source.Status.StartTime == nil {
		return reusable, nil
	}
	steps, err := p.store.ReadSteps(&source.Status)
	if err == nil {
		_, err = p.collectBlock(reusable, &frame{block: &p.definition.Plan.Steps, steps: steps}, "")
	}
	return reusable, err
}

// reusableResults holds the step results that a retry reuses from the source run.
type reusableResults struct {
	results variableMap
	// changing marks, by name, the visited steps whose result may differ in the retry.
	changing map[string]bool
	// dependentTasks holds the tasks that succeeded and read such a step, by the key of their result.
	dependentTasks map[string]*step
}

func (h *reusableResults) canChange(e *plan.Expression) bool {
	return e != nil && slices.ContainsFunc(e.Steps(), func(name string) bool { return h.changing[name] })
}

// canReuse is false for a prompt, a stop, and a print or set that reads a changing step, which would propagate an outdated
// answer.
func (h *reusableResults) canReuse(step *plan.Step) bool {
	return !step.HasPrompt() && (step.Value == nil || step.Value.Stop == "" && !h.canChange(step.Value.Output))
}

// collectBlock adds the reusable results of f, and reports whether the result of any of its steps may differ in the retry.
func (p *retryPlanner) collectBlock(into *reusableResults, f *frame, prefix string) (changing bool, err error) {
	for _, i := range f.block.Order {
		s, mayDiffer := &step{Step: f.block.Steps[i], status: &f.steps[i], frame: f}, false
		switch key := prefix + s.Name; {
		case s.Loop != nil && s.status.Loop != nil:
			mayDiffer, err = p.collectLoop(into, s, prefix)
		case s.status.Phase == api.StepSucceeded && into.canReuse(s.Step):
			into.results[key], err = p.store.ReadStepOutput(s.status)
			delete(into.results, key+inputDigestSuffix)
			if mayDiffer = into.readsChangingStep(s.Task); mayDiffer {
				into.dependentTasks[key] = s
			}
		default:
			if mayDiffer = s.status.Phase != api.StepSkipped; s.status.Attempts > 0 {
				// The attempt may have changed the state that an inherited result describes.
				delete(into.results, key)
				delete(into.results, key+inputDigestSuffix)
			}
		}
		if err != nil {
			return false, err
		}
		into.changing[s.Name] = mayDiffer || into.canChange(s.If)
		changing = changing || into.changing[s.Name]
	}
	return changing, nil
}

func (p *retryPlanner) collectLoop(into *reusableResults, step *step, prefix string) (changing bool, err error) {
	status := step.status
	if step.Loop.Until != nil && status.Phase != api.StepSucceeded {
		// Reusing the results would make the until condition false again.
		return true, nil
	}
	items, err := p.store.GetValue(status.Loop.Items)
	if err != nil {
		return false, err
	}
	iterations, err := p.store.ReadIterations(status.Loop)
	if err != nil {
		return false, err
	}
	changing = status.Phase != api.StepSucceeded || into.canChange(step.Loop.ForEach) || into.canChange(step.Loop.Until)
	for _, iteration := range iterations {
		key := prefix + formatIterationKey(step.Name, iteration.Index, items.GetItem(int(iteration.Index)))
		if iteration.Phase == api.StepSucceeded {
			into.results[key] = expr.Value{}
		}
		mayDiffer, err := p.collectBlock(into, &frame{block: &step.Loop.Body, steps: iteration.Steps, outer: step.frame, loop: step, iteration: &iteration}, key)
		if err != nil {
			return false, err
		}
		changing = changing || mayDiffer
	}
	return changing, nil
}

// readsChangingStep reports whether a field of task reads a step whose result may differ in the retry.
func (h *reusableResults) readsChangingStep(task *plan.Task) bool {
	return task != nil && slices.ContainsFunc(task.ListExpressions(), h.canChange)
}
