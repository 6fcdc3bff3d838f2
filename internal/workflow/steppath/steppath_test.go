package steppath

import (
	"slices"
	"testing"

	api "sluice.dev/sluice/api/v1alpha1"
)

func TestPathParentAndNames(t *testing.T) {
	for _, test := range []struct {
		path, expectedParent Path
		expectedNames        []string
	}{
		{"build", "", []string{"build"}},
		{"rollout[3]", "rollout", []string{"rollout", ""}},
		{"rollout[3].deploy", "rollout[3]", []string{"rollout", "deploy"}},
		{"regions[10].hosts[2].deploy", "regions[10].hosts[2]", []string{"regions", "hosts", "deploy"}},
	} {
		if parent, names := test.path.GetParent(), test.path.ParseNames(); parent != test.expectedParent || !slices.Equal(names, test.expectedNames) {
			t.Errorf("%s: parent %q and names %q, expected %q and %q", test.path, parent, names, test.expectedParent, test.expectedNames)
		}
	}
}

func buildNestedSteps() []api.StepStatus {
	hosts := api.StepStatus{Name: "hosts", Loop: &api.LoopStatus{
		Finished: []api.Iteration{{Index: 0, Steps: []api.StepStatus{{Name: "approve", Pause: &api.PauseStatus{ID: "closed"}}}}},
		Active:   []api.Iteration{{Index: 1, Steps: []api.StepStatus{{Name: "approve", Pause: &api.PauseStatus{ID: "open"}}}}},
	}}
	return []api.StepStatus{
		{Name: "regions", Loop: &api.LoopStatus{Active: []api.Iteration{{Index: 7, Steps: []api.StepStatus{hosts}}}}},
		{Name: "wait", Pause: &api.PauseStatus{}},
	}
}

func TestWalkStepsDescendsIntoNestedLoops(t *testing.T) {
	var actual []Path
	for path := range WalkSteps(buildNestedSteps(), SelectActive) {
		actual = append(actual, path)
	}
	if expected := []Path{"regions", "regions[7].hosts", "regions[7].hosts[1].approve", "wait"}; !slices.Equal(actual, expected) {
		t.Errorf("paths %q, expected %q", actual, expected)
	}
}

func TestFindPause(t *testing.T) {
	for pauseID, expected := range map[string]Path{"closed": "regions[7].hosts[0].approve", "open": "regions[7].hosts[1].approve", "unknown": "", "": ""} {
		if step, actual := FindPause(buildNestedSteps(), SelectInline, pauseID); actual != expected || (step == nil) != (expected == "") {
			t.Errorf("pauseID %q: step %v at %q, expected path %q", pauseID, step, actual, expected)
		}
	}
}
