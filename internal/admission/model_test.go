package admission_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"sluice.dev/sluice/internal/admission"
)

// referenceModel is a naive implementation of admission, which scans every run for each decision.
type referenceModel struct {
	runs                         []*modelRun
	namespaceLimit, clusterLimit int32
	clock                        int
	lastGrant                    map[string]int
}

type modelRun struct {
	admission.Request
	needsSlot, hasSlot bool
	position           int
}

func (m *referenceModel) countRuns(matches func(*modelRun) bool) (n int32) {
	for _, r := range m.runs {
		if matches(r) {
			n++
		}
	}
	return n
}

func (m *referenceModel) canRun(r *modelRun) bool {
	isSameWorkflow := func(o *modelRun) bool { return o.Namespace == r.Namespace && o.Workflow == r.Workflow }
	return r.needsSlot && !r.hasSlot &&
		m.countRuns(func(o *modelRun) bool { return o.hasSlot }) < m.clusterLimit &&
		m.countRuns(func(o *modelRun) bool { return o.hasSlot && o.Namespace == r.Namespace }) < m.namespaceLimit &&
		(r.Limit == 0 || m.countRuns(func(o *modelRun) bool { return o.hasSlot && isSameWorkflow(o) }) < r.Limit) &&
		(r.Series == nil || m.runs[slices.IndexFunc(m.runs, isSameWorkflow)] == r)
}

func (m *referenceModel) grantSlots() {
	for {
		ready := slices.DeleteFunc(slices.Clone(m.runs), func(r *modelRun) bool { return !m.canRun(r) })
		if len(ready) == 0 {
			return
		}
		next := slices.MinFunc(ready, func(a, b *modelRun) int {
			return cmp.Or(cmp.Compare(m.lastGrant[a.Namespace], m.lastGrant[b.Namespace]), cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.position, b.position))
		})
		next.hasSlot, m.lastGrant[next.Namespace] = true, m.advanceClock()
	}
}

func (m *referenceModel) advanceClock() int {
	// A large increment leaves gaps for the positions of runs that move to the back of the queue.
	m.clock += 1000
	return m.clock
}

func TestLedgerMatchesReferenceModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, l := &referenceModel{namespaceLimit: 2, clusterLimit: 3, lastGrant: map[string]int{}}, admission.NewLedger(newTestQuotas(2, 3, 1000))
		// Grant once per namespace, so that the test does not depend on the initial round-robin order.
		for _, first := range []string{"a0", "b0", "c0"} {
			l.SubmitRequests(parseRequest(first))
			l.RemoveExecution(parseRequest(first).UID)
			m.lastGrant[first[:1]] = m.advanceClock()
		}
		drawRun := func(t *rapid.T) *modelRun {
			if len(m.runs) == 0 {
				t.Skip()
			}
			return m.runs[rapid.IntRange(0, len(m.runs)-1).Draw(t, "run")]
		}
		submitRun := func(t *rapid.T) {
			position := m.advanceClock()
			request := parseRequest(fmt.Sprint(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "namespace"), position,
				rapid.SampledFrom([]string{" workflow=limited", " workflow=plain", " workflow=serial serial"}).Draw(t, "workflow")))
			if request.Priority = rapid.Int32Range(0, 1).Draw(t, "priority"); request.Workflow == "limited" {
				request.Limit = rapid.Int32Range(1, 2).Draw(t, "limit")
			}
			m.runs = append(m.runs, &modelRun{Request: request, needsSlot: true, position: position})
			l.SubmitRequests(request)
		}
		t.Repeat(map[string]func(*rapid.T){
			"submit": submitRun, "submit again": submitRun,
			"end": func(t *rapid.T) {
				r := drawRun(t)
				m.runs = slices.DeleteFunc(m.runs, func(o *modelRun) bool { return o == r })
				l.RemoveExecution(r.UID)
			},
			"pause or resume": func(t *rapid.T) {
				r, demand := drawRun(t), admission.NoSlot
				if r.needsSlot, r.hasSlot, r.position = !r.needsSlot, false, int(r.Created.Sequence); r.needsSlot {
					demand = rapid.SampledFrom([]admission.Demand{admission.Slot, admission.SlotFromBack}).Draw(t, "demand")
				}
				if demand == admission.SlotFromBack {
					r.position = m.advanceClock()
				}
				l.SetDemand(r.UID, demand)
			},
			"change quotas": func(t *rapid.T) {
				m.namespaceLimit, m.clusterLimit = rapid.Int32Range(0, 3).Draw(t, "namespace"), rapid.Int32Range(0, 5).Draw(t, "cluster")
				l.SetQuotas(newTestQuotas(m.namespaceLimit, m.clusterLimit, 1000))
				l.GrantSlots()
			},
			"": func(t *rapid.T) {
				m.grantSlots()
				for _, r := range m.runs {
					if d, _ := l.GetDecision(r.UID); d.HasSlot != r.hasSlot {
						t.Fatalf("%s has a slot: %t in the ledger, %t in the model", r.UID, d.HasSlot, r.hasSlot)
					}
				}
			},
		})
	})
}
