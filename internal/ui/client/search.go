package client

import (
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
)

// maxIndexedBytes bounds the indexed text of a run's errors, and that of its inputs, so that the index of 10,000 runs
// fits in memory.
const maxIndexedBytes = 8 << 10

// SearchScope tells the user which text a search covers.
const SearchScope = "A search covers names, phases, reasons and messages, and the first 8 KiB of a run's errors and inputs. It reads no Records."

// searchQuery holds the lower-case words of a search. All of them must occur.
type searchQuery []string

func parseSearchQuery(text string) searchQuery { return strings.Fields(strings.ToLower(text)) }

func (q searchQuery) matchesText(searchText string) bool {
	for _, word := range q {
		if !strings.Contains(searchText, word) {
			return false
		}
	}
	return true
}

// buildSearchText returns the lower-case text that a search looks at. It reads no Record.
func buildSearchText(exe *api.Execution) string {
	var summary, failures, inputs searchTextBuilder
	summary.addText(exe.Name, exe.Spec.WorkflowRef.Name, string(exe.Spec.Trigger), string(GetPhase(exe)), string(exe.Status.Reason), exe.Status.Message)
	if exe.Spec.IsPreview() {
		summary.addText(string(api.TriggerPreview))
	}
	var logs []string
	for _, step := range newRun(exe, exe.Status.Steps).ListRecentSteps() {
		if step.Phase.IsFailure() || step.Phase == api.StepPending {
			failures.addText(step.Path, string(step.Reason), step.Message)
			logs = append(logs, step.Log)
		}
		for _, attempt := range step.Failures {
			failures.addText(string(attempt.Reason), attempt.Message)
		}
	}
	failures.addText(logs...)
	// An Archive without Records fails on inputs that are stored in one, and returns null.
	values, _ := offload.NewArchive(offload.NewMemorySource(), exe.UID).ReadInputs(exe)
	inputs.addValue(values)
	return strings.ToLower(summary.String() + failures.String() + inputs.String())
}

// searchTextBuilder collects up to maxIndexedBytes of text.
type searchTextBuilder struct{ strings.Builder }

func (b *searchTextBuilder) addText(texts ...string) {
	for _, text := range texts {
		if remaining := maxIndexedBytes - b.Len(); remaining > 0 {
			b.WriteString(text[:min(len(text), remaining)] + "\n")
		}
	}
}

// addValue adds the keys and scalars of a value, without JSON escapes.
func (b *searchTextBuilder) addValue(value expr.Value) {
	if b.Len() >= maxIndexedBytes {
		return
	}
	switch value.Kind() {
	case expr.KindArray:
		for index := range value.Len() {
			b.addValue(value.GetItem(index))
		}
	case expr.KindObject:
		for _, key := range value.GetKeys() {
			field, _ := value.GetField(key)
			b.addText(key)
			b.addValue(field)
		}
	default:
		b.addText(value.ToText())
	}
}
