package simulation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/workflow/engine"
)

// job is a Job and its container, whose outcome is drawn at creation.
type job struct {
	name, step string
	// idempotencyKey is the same for all attempts of one step.
	idempotencyKey string
	admission      api.Admission

	// startTime is zero if the container never starts, and endTime is zero if its end is never reported.
	startTime, endTime time.Time
	blockedReport      executor.Report
	finalReport        executor.Report
	// nodeLost is true if the node fails when the container starts.
	nodeLost, stopped, deleted bool

	// state is the actual state, and cachedReport is what the leader's cache shows.
	state        executor.State
	cachedReport executor.Report
}

func (l *leader) ObserveAttempts(_ context.Context, exe *api.Execution, attempts []executor.OpenAttempt) (map[string]executor.Report, error) {
	r, reports := l.getRunByUID(exe.UID), make(map[string]executor.Report, len(attempts))
	for _, attempt := range attempts {
		switch j := r.findJob(attempt.Name); {
		case j != nil && !j.deleted:
			l.knownJobs[j], reports[attempt.Name] = true, j.cachedReport
		case attempt.Created || l.knownJobs[j]:
			reports[attempt.Name] = executor.Report{State: executor.Ended, Reason: api.ReasonJobLost}
		default:
			reports[attempt.Name] = executor.Report{}
		}
	}
	return reports, nil
}

func (l *leader) ConvergeAttempts(
	ctx context.Context, exe *api.Execution, jobs []executor.Job, canCreate func(context.Context) (bool, error),
) (requeueAt time.Time, err error) {
	r := l.getRunByUID(exe.UID)
	for _, desired := range jobs {
		if j := r.findJob(desired.Name); j != nil && desired.Stop {
			err = errors.Join(err, l.sendWrite(func() error { l.stopJob(r, j); return nil }))
		} else if desired.Evaluated != nil && !desired.Stop && !l.knownJobs[j] {
			allowed, readErr := canCreate(ctx)
			if l.expectNoError(readErr); allowed {
				err = errors.Join(err, l.sendJobCreate(r, *exe.Status.Admission, desired))
			}
		}
	}
	return time.Time{}, err
}

// sendJobCreate drops a delayed create whose attempt is no longer open, since the scheduling gate of that Job's pod
// would never be removed.
func (l *leader) sendJobCreate(r *run, admission api.Admission, desired executor.Job) error {
	isDelayed := false
	defer func() { isDelayed = true }()
	return l.sendWrite(func() error {
		if !isDelayed && l.leader == l || !r.deleted && !r.aborted && !r.stored.Spec.Cancel && l.findOpenAttempt(r, desired.Name) != nil {
			l.createJob(r, admission, desired)
			l.knownJobs[r.findJob(desired.Name)] = true
		}
		return nil
	})
}

func (l *leader) StopAttempts(_ context.Context, _ string, uid types.UID) (stopped bool, requeueAt time.Time, err error) {
	r := l.getRunByUID(uid)
	err = l.sendWrite(func() error {
		if !r.deleted {
			l.checkAbort(r)
			r.aborted = true
		}
		for _, j := range r.jobs {
			l.stopJob(r, j)
		}
		return nil
	})
	return err == nil && !r.hasContainer(), time.Time{}, err
}

// ReleaseWorkspace and KeepWorkspace do nothing, because the generated Workflows have no workspace.
func (*leader) ReleaseWorkspace(context.Context, *api.Execution) error { return nil }

func (*leader) KeepWorkspace(context.Context, *api.Execution) (time.Time, error) {
	return time.Time{}, nil
}

var sampleOutputs = [][]byte{nil, nil, []byte(`"text"`), []byte(`{"a":1}`), []byte(`"` + strings.Repeat("x", 4200) + `"`)}

func (s *simulator) createJob(r *run, admission api.Admission, desired executor.Job) {
	if existing := r.findJob(desired.Name); existing != nil {
		if existing.deleted {
			s.reportViolation("one Job for each attempt", "%s is created again", desired.Name)
		}
		return
	}
	j := &job{
		name: desired.Name, step: desired.Step, idempotencyKey: desired.Evaluated.IdempotencyKey, admission: admission,
		startTime: s.now.Add(pickRandom(s.randomSource, 0, 0, 0, 5*time.Second)), state: executor.Starting,
	}
	j.finalReport = executor.Report{State: executor.Ended, ExitCode: new(int32(0)), Output: pickRandom(s.randomSource, sampleOutputs...)}
	duration := pickRandom(s.randomSource, time.Second, 2*time.Second, 8*time.Second, 8*time.Second, 45*time.Second)
	if duration > desired.Timeout {
		duration, j.finalReport.Reason = desired.Timeout+time.Second, api.ReasonTimedOut
	}
	j.endTime = j.startTime.Add(duration)
	switch outcome := s.IntN(40); {
	case outcome < 6:
		j.finalReport.Reason, j.finalReport.ExitCode = api.ReasonNonZeroExit, new(int32(1))
	case outcome < 8:
		j.startTime, j.blockedReport = time.Time{}, executor.Report{Reason: "ImagePullBackOff", Permanent: s.drawOneIn(2)}
		// The Job ends at its activeDeadlineSeconds.
		j.endTime, j.finalReport = s.now.Add(desired.Settings.StartTimeout+desired.Timeout+desired.Settings.GracePeriod), executor.Report{Reason: api.ReasonTimedOut}
	case outcome < 9:
		j.nodeLost, j.endTime = true, time.Time{}
	}
	j.cachedReport = j.buildReport()
	s.logEvent("create Job %s", j.name)
	s.checkJobCreation(r, j)
	r.jobs = append(r.jobs, j)
	s.updateSlotUse(r, true)
	s.publishJobEvent(r, j)
	s.updateJobState(r, j)
}

func (r *run) findJob(name string) *job {
	if i := slices.IndexFunc(r.jobs, func(j *job) bool { return j.name == name }); i >= 0 {
		return r.jobs[i]
	}
	return nil
}

// isAlive reports whether the container is running or may still start.
func (j *job) isAlive() bool {
	return j.state != executor.Ended && (!j.nodeLost || j.state != executor.Running)
}

func (r *run) hasContainer() bool { return slices.ContainsFunc(r.jobs, (*job).isAlive) }

// updateJobState sets j.state according to the virtual clock.
func (s *simulator) updateJobState(r *run, j *job) {
	before := j.state
	switch {
	case !j.endTime.IsZero() && !s.now.Before(j.endTime):
		j.state = executor.Ended
	case !j.startTime.IsZero() && !s.now.Before(j.startTime):
		j.state = executor.Running
	}
	if j.state != before {
		s.publishJobEvent(r, j)
	}
}

// publishJobEvent publishes a watch event with the current state of j.
func (s *simulator) publishJobEvent(r *run, j *job) {
	report := j.buildReport()
	s.publishEvent(func(l *leader) {
		if report.State >= j.cachedReport.State {
			j.cachedReport = report
		}
		l.enqueued[r.key] = true
	})
}

func (j *job) buildReport() executor.Report {
	report := j.blockedReport
	if j.state == executor.Ended {
		report = j.finalReport
		report.Finished = j.endTime.Truncate(time.Second)
	}
	report.HasPod = true
	if report.State = j.state; j.state != executor.Starting {
		report.Started = j.startTime.Truncate(time.Second)
	}
	return report
}

// stopJob ends a running container within its grace period, and a container that has not started immediately.
func (s *simulator) stopJob(r *run, j *job) {
	if j.stopped || !j.isAlive() {
		return
	}
	j.stopped, j.finalReport = true, executor.Report{Reason: api.ReasonJobLost}
	if j.state == executor.Starting {
		j.startTime, j.endTime = time.Time{}, s.now
	} else if endTime := s.now.Add(pickRandom(s.randomSource, time.Second, 10*time.Second)); endTime.Before(j.endTime) {
		j.endTime = endTime
	}
	s.updateJobState(r, j)
}

// findOpenAttempt returns the open attempt in the status of r whose Job or called run has this name, or nil.
func (s *simulator) findOpenAttempt(r *run, name string) *api.Attempt {
	for step := range engine.WalkOpenAttempts(s.getSteps(r.stored)) {
		if cmp.Or(step.Job, step.Execution) == name {
			return step.Attempt
		}
	}
	return nil
}

func (l *leader) ListActivePodOwners(context.Context) (owners []executor.ActivePodOwner, _ error) {
	if err := (apiServer{l.simulator}).tryInterleaveEvents(); err != nil {
		return nil, err
	}
	for _, r := range l.runs {
		if i := slices.IndexFunc(r.jobs, (*job).isAlive); i >= 0 {
			owners = append(owners, executor.ActivePodOwner{
				Namespace: r.key.Namespace, Name: r.key.Name, UID: r.stored.UID, Workflow: r.stored.Spec.WorkflowRef.Name, Admission: r.jobs[i].admission,
			})
		}
	}
	return owners, nil
}
