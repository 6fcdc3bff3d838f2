package simulation

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/engine"
	"sluice.dev/sluice/internal/workflow/plan"
)

// runUserAction performs one random action. The last action gives every quota at least one slot, so that all runs can finish.
func (s *simulator) runUserAction() {
	s.remainingActions--
	s.nextActionTime = s.now.Add(pickRandom(s.randomSource, 0, 0, 0, 0, time.Second, time.Second, 5*time.Second, 8*time.Second, 61*time.Second, time.Hour))
	choiceCount := 20
	if s.faults.dataLoss {
		choiceCount = 24
	}
	switch choice := s.IntN(choiceCount); {
	case s.remainingActions == 0:
		for i := range len(namespaces) + 1 {
			s.setQuota(i, 1)
		}
	case choice < 9 || len(s.runs) < 2:
		s.submitRun()
	case choice < 13:
		s.submitResponses()
	case choice < 15:
		s.cancelRun(pickRandom(s.randomSource, s.runs...))
	case choice < 17:
		s.deleteRun(pickRandom(s.randomSource, s.runs...))
	case choice < 18:
		s.setQuota(s.IntN(len(namespaces)+1), 0)
	case choice < 19:
		s.applyWorkflow(s.IntN(len(workflowNames)))
	case choice < 20:
		s.deleteJob(pickRandom(s.randomSource, s.runs...))
	case choice < 22:
		s.loseRecords(pickRandom(s.randomSource, s.runs...))
	default:
		s.restoreFromBackup(pickRandom(s.randomSource, s.runs...))
	}
}

func (s *simulator) submitRun() {
	exe := api.Execution{
		ObjectMeta: metav1.ObjectMeta{Namespace: pickRandom(s.randomSource, "a", "a", "a", "a", "a", "b", "b", "standalone"), Name: fmt.Sprint("run", len(s.runs))},
		Spec: api.ExecutionSpec{
			WorkflowRef: api.WorkflowRef{Name: workflowNames[pickRandom(s.randomSource, 0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 3)]}, Priority: pickRandom[int32](s.randomSource, 0, 0, 1),
			Trigger: pickRandom(s.randomSource, api.TriggerAPI, api.TriggerAPI, api.TriggerAPI, api.TriggerAPI, api.TriggerWebhook, api.TriggerManual, api.TriggerPreview, api.TriggerCron),
		},
	}
	exe.Spec.AllowSideEffects = exe.Spec.Trigger == api.TriggerPreview && s.drawOneIn(2)
	if s.drawOneIn(5) {
		exe.Spec.Inputs = map[string]api.JSON{"key": *newJSON(pickRandom(s.randomSource, `"yy"`, `"yy"`, `"yy"`, `7`))}
	}
	if len(s.runs) > 0 {
		switch earlier := pickRandom(s.randomSource, s.runs...); {
		case earlier.deleted && earlier.caller == nil:
			exe.Namespace, exe.Name = earlier.key.Namespace, earlier.key.Name
		case earlier.stored.Status.IsFinished() && s.drawOneIn(2):
			exe.Namespace = earlier.key.Namespace
			exe.Spec = api.ExecutionSpec{WorkflowRef: earlier.stored.Spec.WorkflowRef, Trigger: api.TriggerAPI, RetryOf: earlier.key.Name}
		}
	}
	s.createRun(exe, nil)
}

// submitResponses creates up to two valid or invalid Responses for each pause of each run, whether open or closed.
func (s *simulator) submitResponses() {
	for _, r := range s.runs {
		for step := range engine.WalkLiveSteps(s.getSteps(r.stored)) {
			if r.deleted || step.Pause == nil || step.Pause.ID == "" {
				continue
			}
			for range pickRandom(s.randomSource, 0, 1, 1, 1, 2) {
				version := s.allocateResourceVersion()
				response := &api.Response{
					ObjectMeta: metav1.ObjectMeta{Name: version, UID: types.UID(version), ResourceVersion: version, CreationTimestamp: metav1.NewTime(s.now.Truncate(time.Second))},
					Spec:       api.ResponseSpec{Execution: r.key.Name, PauseID: step.Pause.ID, By: "user", Answer: pickRandom(s.randomSource, "ship", "ship", "ship", "hold", "")},
				}
				s.logEvent("answer %s of %s with %q", step.Name, r.key, response.Spec.Answer)
				r.responses, s.responses[response.UID] = append(r.responses, response), response
				s.publishEvent(func(l *leader) { l.cachedResponses[response], l.enqueued[r.key] = true, true })
			}
		}
	}
}

// generateLimits returns random limits with at least minSlots slots of each kind.
func (s *simulator) generateLimits(minSlots int32) api.Limits {
	return api.Limits{
		MaxConcurrent: new(minSlots + pickRandom[int32](s.randomSource, 0, 0, 1, 2)), MaxOnDemand: new(minSlots + s.Int32N(2)),
		MaxQueued: new(pickRandom[int32](s.randomSource, 1, 100, 100, 100, 100, 100)), MaxParallelSteps: new(pickRandom[int32](s.randomSource, 1, 100, 100)),
		MaxTimeout: pickRandom[api.Duration](s.randomSource, "", "", "", "", "30s"),
	}
}

// setQuota regenerates the quota of namespaces[i], or the cluster quota if i equals len(namespaces).
func (s *simulator) setQuota(i int, minSlots int32) {
	limits, namespace := s.generateLimits(minSlots), namespaces[i%len(namespaces)]
	if i < len(namespaces) {
		s.quotas[i].Spec = limits
		s.quotas[i].Generation++
	} else {
		s.clusterQuota.Spec.Limits = limits
		s.clusterQuota.Generation++
	}
	s.logEvent("quota %d has %d and %d slots", i, *limits.MaxConcurrent, *limits.MaxOnDemand)
	s.updateMaxLimits()
	s.publishEvent(func(l *leader) {
		l.batch.Namespaces.Insert(namespace)
		l.hasBatch = true
	})
}

// applyWorkflow generates a new spec for workflowNames[workflowIndex], in every namespace.
func (s *simulator) applyWorkflow(workflowIndex int) {
	name, spec := workflowNames[workflowIndex], workflowGenerator{s.randomSource, workflowIndex}.generateWorkflow()
	pinned, err := plan.BuildPinnedRecord(spec)
	s.expectNoError(err)
	s.logEvent("apply %s: %s", name, pinned.Data)
	s.records.StoreDocuments(pinned)
	if s.definitions[pinned.Name] == nil { // Identical specs share one compiled definition.
		s.definitions[pinned.Name] = &engine.Definition{Record: pinned.Name, Spec: spec}
	}
	s.hasWorkflowEdit = s.hasWorkflowEdit || s.workflows[name] != nil
	s.workflows[name] = &api.Workflow{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(pinned.Name)}, Spec: *spec}
	s.publishEvent(func(l *leader) {
		for _, namespace := range namespaces {
			l.batch.Workflows.Insert(types.NamespacedName{Namespace: namespace, Name: name})
		}
		l.hasBatch = true
	})
}

// deleteJob deletes a Job of r whose creation is recorded in status.
func (s *simulator) deleteJob(r *run) {
	if i := slices.IndexFunc(r.jobs, (*job).isAlive); i >= 0 {
		if attempt := s.findOpenAttempt(r, r.jobs[i].name); attempt != nil && attempt.Created {
			s.stopJob(r, r.jobs[i])
		}
	}
}
