package admission_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
)

func TestForecast(t *testing.T) {
	type option func(*admission.Request)
	var (
		holding option = func(t *admission.Request) {
			t.State, t.Started, t.GrantSequence = api.AdmissionHolding, true, t.Created.Second
		}
		paused   option = func(t *admission.Request) { t.State, t.Started = api.AdmissionIdle, true }
		serial   option = func(t *admission.Request) { t.Series = new("") }
		urgent   option = func(t *admission.Request) { t.Priority = 1 }
		limited  option = func(t *admission.Request) { t.Workflow, t.Limit = "limited", 1 }
		unpinned option = func(t *admission.Request) { t.Pinned = false }
	)
	// The first letter of a name is its namespace. Runs are created in source order.
	var created int64
	newRun := func(name string, options ...option) admission.Request {
		created++
		request := admission.Request{
			NamespacedName: types.NamespacedName{Namespace: name[:1], Name: name}, UID: types.UID(name), Workflow: "w",
			Created: api.QueuePosition{Second: created}, Pinned: true, Admission: api.Admission{State: api.AdmissionQueued},
		}
		for _, apply := range options {
			apply(&request)
		}
		return request
	}
	for name, test := range map[string]struct {
		slots    int32
		requests []admission.Request
		expected []string
	}{
		"grants round-robin, starting with the least recently granted namespace": {
			1, []admission.Request{newRun("a0", holding), newRun("a1"), newRun("a2", urgent), newRun("b1"), newRun("b2")},
			[]string{"b1 ClusterQuota", "a2 ClusterQuota", "b2 ClusterQuota", "a1 ClusterQuota"},
		},
		"priority never reorders a series, and a paused head delays only its series": {
			1, []admission.Request{newRun("a0", serial, paused), newRun("a1", serial), newRun("a2", serial, urgent), newRun("a3", holding), newRun("a4")},
			[]string{"a4 ClusterQuota", "a1 SerialTurn", "a2 SerialTurn"},
		},
		"a workflow limit does not block other workflows": {
			2, []admission.Request{newRun("a0", holding), newRun("a1", holding, limited), newRun("a2", limited), newRun("a3")},
			[]string{"a3 ClusterQuota", "a2 WorkflowLimit"},
		},
		"blocked runs come last, in priority order": {
			1, []admission.Request{newRun("a0", unpinned), newRun("z1"), newRun("z2", urgent), newRun("a1", holding), newRun("a2")},
			[]string{"a2 ClusterQuota", "z2 NamespaceQuota blocked", "z1 NamespaceQuota blocked", "a0  blocked"},
		},
		"the reason is empty if the blocker is unknown": {5, []admission.Request{newRun("a1")}, []string{"a1 "}},
	} {
		t.Run(name, func(t *testing.T) {
			defaults := admission.StandardDefaults
			defaults.ClusterConcurrent = test.slots
			zeroQuota := api.ExecutionQuota{ObjectMeta: metav1.ObjectMeta{Namespace: "z"}, Spec: api.Limits{MaxConcurrent: new(int32(0))}}
			var actual []string
			for _, prediction := range admission.NewForecast(admission.NewQuotas(defaults, []api.ExecutionQuota{zeroQuota}, nil, nil), test.requests, nil).Queue {
				actual = append(actual, fmt.Sprintf("%s %s%s", prediction.UID, prediction.Reason, map[bool]string{true: " blocked"}[prediction.Blocked]))
			}
			NewWithT(t).Expect(actual).To(Equal(test.expected))
		})
	}
}

func TestForecastMatchesGrantOrderAfterAnyHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		defaults := admission.StandardDefaults
		defaults.ClusterConcurrent = rapid.Int32Range(1, 3).Draw(t, "slots")
		quotas := admission.NewQuotas(defaults, nil, nil, nil)
		ledger := admission.NewLedger(quotas)
		var running, queued []types.UID
		var finished []admission.Request
		getRequest := func(uid types.UID) admission.Request {
			decision, _ := ledger.GetDecision(uid)
			return decision.Request
		}
		collectGrants := func() (granted []types.UID) {
			for _, change := range ledger.DrainChanges() {
				if index := slices.Index(queued, types.UID(change.Name)); change.HasSlot && index >= 0 {
					granted, queued = append(granted, queued[index]), slices.Delete(queued, index, index+1)
				}
			}
			running = append(running, granted...)
			return granted
		}
		finishOldest := func() {
			finished = append(finished, getRequest(running[0]))
			ledger.RemoveExecution(running[0])
			running = running[1:]
		}
		for index, event := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d", "finish", "finish"}), 5, 40).Draw(t, "events") {
			if name := fmt.Sprint(event, index); event != "finish" {
				queued = append(queued, types.UID(name))
				ledger.SubmitRequests(admission.Request{
					NamespacedName: types.NamespacedName{Namespace: event, Name: name}, UID: types.UID(name), Workflow: "w",
					Created: api.QueuePosition{Second: int64(index)}, Pinned: true, Admission: api.Admission{State: api.AdmissionQueued},
				})
			} else if len(running) > 0 {
				finishOldest()
			}
			collectGrants()
		}

		var requests []admission.Request
		for _, uid := range slices.Concat(running, queued) {
			requests = append(requests, getRequest(uid))
		}
		var forecastOrder, grantOrder []types.UID
		for _, prediction := range admission.NewForecast(quotas, requests, finished).Queue {
			forecastOrder = append(forecastOrder, prediction.UID)
		}
		for len(running) > 0 {
			finishOldest()
			grantOrder = append(grantOrder, collectGrants()...)
		}
		NewWithT(t).Expect(forecastOrder).To(Equal(grantOrder))
	})
}
