package offload_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
)

func TestValueIsStoredInlineOrInRecord(t *testing.T) {
	buildString := func(size int) string { return `"` + strings.Repeat("x", size-2) + `"` }
	for value, inRecord := range map[string]bool{
		"null": false, buildString(offload.MaxInline): false, buildString(offload.MaxInline + 1): true,
		"[123456789012345678]": false, `{"a":-12345678901234567890}`: true,
	} {
		a, records := offload.NewArchive(nil, "uid"), offload.NewMemorySource()
		stored := a.PutValue([]byte(value))
		if _, err := offload.NewArchive(records, "uid").GetValue(stored); errors.Is(err, offload.ErrLost) != inRecord {
			t.Errorf("%.40s: reading without its Record returned %v", value, err)
		}
		records.StoreDocuments(a.ListAddedRecords()...)
		if actual, err := offload.NewArchive(records, "uid").GetValue(stored); err != nil || string(actual.ToJSON()) != value {
			t.Errorf("%.40s: read back %.40s, %v", value, actual.ToJSON(), err)
		}
	}
}

// drawText returns up to maxBytes characters, which JSON may escape to six bytes each.
func drawText(t *rapid.T, maxBytes int) string {
	return strings.Repeat(rapid.SampledFrom([]string{"<", "x"}).Draw(t, "letter"), rapid.SampledFrom([]int{maxBytes, 0, 40}).Draw(t, "size"))
}

func drawValue(t *rapid.T) *api.JSON {
	return &api.JSON{Raw: expr.NewString(drawText(t, offload.MaxInline-2)).ToJSON()}
}

func drawStored(t *rapid.T) api.StoredValue { return api.StoredValue{JSON: string(drawValue(t).Raw)} }

func drawStatus(t *rapid.T) *api.ExecutionStatus {
	message := drawText(t, 1024)
	status := &api.ExecutionStatus{
		Message: message, Result: &api.Result{Message: message}, Conditions: []metav1.Condition{{Message: message}, {Message: message}}, Output: drawValue(t),
		Inherited: &api.InheritedState{Inputs: drawStored(t), Results: drawStored(t), Event: new(drawStored(t))},
	}
	step := api.StepStatus{Job: strings.Repeat("j", 57), Output: drawValue(t), Log: drawText(t, 2048), Outcome: api.Outcome{Message: drawText(t, 1024)}}
	for i := range rapid.SampledFrom([]int{1, 5, 9, 50, 220}).Draw(t, "steps") {
		if i == 12 {
			// The status already exceeds the size limit. The remaining steps only increase the step count.
			step.Output, step.Log, step.Message = nil, "", ""
		}
		step.Name = fmt.Sprintf("%063d", i)
		status.Steps = append(status.Steps, step)
	}
	return status
}

func TestFitBoundsStatusSizeWithoutDataLoss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expectNoError := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		encodeJSON := func(part any) []byte {
			data, err := json.Marshal(part)
			expectNoError(err)
			return data
		}
		status, records := drawStatus(t), offload.NewMemorySource()
		expected, loop := encodeJSON(status.Steps[1:]), &api.LoopStatus{}
		status.Steps[0].Loop = loop
		var finished []api.Iteration
		for range rapid.IntRange(1, 2).Draw(t, "reconciles") {
			for range rapid.IntRange(1, 8).Draw(t, "iterations") {
				finished = append(finished, api.Iteration{Index: int32(len(finished)), Steps: []api.StepStatus{{Output: drawValue(t)}}})
				loop.Finished = append(loop.Finished, finished[len(finished)-1])
			}
			a := offload.NewArchive(records, "uid")
			a.FitStatus(status)
			records.StoreDocuments(a.ListAddedRecords()...)
			if size := len(encodeJSON(status)); size >= 256<<10 {
				t.Fatalf("status has %d bytes", size)
			}
			steps, err := offload.NewArchive(records, "uid").ReadSteps(status)
			expectNoError(err)
			status.Steps, loop = slices.Clone(steps), steps[0].Loop
		}
		iterations, err := offload.NewArchive(records, "uid").ReadIterations(loop)
		expectNoError(err)
		if !bytes.Equal(encodeJSON(status.Steps[1:]), expected) || !bytes.Equal(encodeJSON(iterations), encodeJSON(finished)) {
			t.Fatal("the steps or the iterations have changed")
		}
	})
}
