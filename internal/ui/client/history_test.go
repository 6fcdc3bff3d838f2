package client

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/fields"

	api "sluice.dev/sluice/api/v1alpha1"
)

func TestFieldSelectorAgreesWithMatchesExecution(t *testing.T) {
	phases := append([]api.Phase{""}, Phases...)
	for _, filterPhase := range phases {
		for _, phase := range phases {
			for _, workflow := range []string{"", "a", "b"} {
				filter := Filter{Workflow: workflow, Phase: filterPhase}
				exe := &api.Execution{Spec: api.ExecutionSpec{WorkflowRef: api.WorkflowRef{Name: "a"}}, Status: api.ExecutionStatus{Phase: phase}}
				selected := filter.buildListOptions("").FieldSelector.Matches(fields.Set{api.FieldWorkflow: "a", api.FieldPhase: string(phase)})
				NewWithT(t).Expect(selected).To(Equal(filter.MatchesExecution(exe)), "%+v of phase %q", filter, phase)
			}
		}
	}
}
