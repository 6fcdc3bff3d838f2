package simulation

import (
	"slices"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission/coordinator"
	"sluice.dev/sluice/internal/executor"
)

// recordLoss describes the Records that one run cannot read.
type recordLoss struct {
	includesSpec bool
	// lastWriteIndex is the recordWriteIndex up to which all Records other than specs are lost.
	lastWriteIndex int
	// restoreTime is when a backup tool restores the Records, or zero for never.
	restoreTime time.Time
}

func (s *simulator) hasLostRecords(r *run) bool {
	return r.recordLoss != recordLoss{} && (r.recordLoss.restoreTime.IsZero() || s.now.Before(r.recordLoss.restoreTime))
}

// loseRecords deletes the data Records of r and, in most cases, its pinned spec.
func (s *simulator) loseRecords(r *run) {
	s.recordLossCount++
	r.recordLoss = recordLoss{includesSpec: r.recordLoss.includesSpec || !s.drawOneIn(3), lastWriteIndex: s.recordWriteCount}
	s.logEvent("lose Records of %s: %+v", r.key, r.recordLoss)
}

// restoreFromBackup deletes original and creates it again as Velero does: with a new UID and without status. The status
// and the Records are restored immediately, later or never.
func (s *simulator) restoreFromBackup(original *run) {
	backup := original.stored
	if original.deleted || original.caller != nil || backup.Status.Phase == "" {
		return
	}
	s.deleteRun(original)
	s.createRun(api.Execution{Spec: backup.Spec,
		Namespace: backup.Namespace, Name: backup.Name, Labels: map[string]string{coordinator.LabelVeleroRestore: "nightly"}}, nil)
	r := s.findRun(original.key)
	r.original, r.responses, original.responses = original, original.responses, nil
	if !s.drawOneIn(5) {
		r.statusRestoreTime = s.now.Add(pickRandom(s.randomSource, 0, 0, 5*time.Second, 2*time.Minute))
	}
	if s.drawOneIn(3) {
		s.loseRecords(r)
		r.recordLoss.restoreTime = pickRandom(s.randomSource, time.Time{}, s.now.Add(30*time.Second), s.now.Add(50*time.Minute))
	}
}

func (s *simulator) needsStatusRestore(r *run) bool {
	return !r.deleted && !r.statusRestoreTime.IsZero() && !s.now.Before(r.statusRestoreTime)
}

// restoreStatus writes the status from the backup to one restored run.
func (s *simulator) restoreStatus() {
	r := s.runs[slices.IndexFunc(s.runs, s.needsStatusRestore)]
	s.logEvent("restore the status of %s", r.key)
	exe := *r.stored
	exe.Status = r.original.stored.Status
	s.storeExecution(r, exe)
	r.statusRestoreTime, r.statusRestored, r.lastWriteEpoch = time.Time{}, true, s.epoch
	r.runningTime, r.lastDecisionTime, r.aborted = r.original.runningTime, r.original.lastDecisionTime, r.original.aborted
	// The status may show a slot that this leader did not grant, like a delayed write of a former leader.
	s.hasUnreconciledWrite = true
	// Jobs are not backed up. The invariants count those that the status refers to as deleted Jobs of r.
	for _, j := range r.original.jobs {
		inherited := &job{name: j.name, step: j.step, idempotencyKey: j.idempotencyKey, state: executor.Ended, deleted: true, finalReport: j.finalReport}
		if attempt := s.findOpenAttempt(r, j.name); attempt != nil {
			if inherited.finalReport.Reason = api.ReasonJobLost; !attempt.Created {
				continue
			}
		}
		r.jobs = append(r.jobs, inherited)
	}
}
