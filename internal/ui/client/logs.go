package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor/protocol"
)

const (
	// maxLineBytes is the length at which a log line is split, to bound memory use.
	maxLineBytes = 1 << 20
)

// LogLine is a sanitized line of a step's log or, if Note is set, a message about that log.
type LogLine struct {
	Step, Text string
	Note       bool
}

// StreamLogs emits the logs of the steps under path: the pod's log while the pod exists, and otherwise the recorded
// tail. If follow is set, it continues through later attempts until those steps are terminal. Calls of emit are
// serialized.
func (c *Cluster) StreamLogs(ctx context.Context, key client.ObjectKey, path string, follow bool, emit func(LogLine)) error {
	ctx, cancel := context.WithCancel(ctx)
	l := &logReader{cluster: c, key: key, path: path, follow: follow, emit: emit, streams: map[string]chan error{}}
	defer l.running.Wait()
	defer cancel()
	return c.WatchRun(ctx, key, func(run *Run) (bool, error) { return l.processRun(ctx, run) })
}

type logReader struct {
	cluster *Cluster
	key     client.ObjectKey
	path    string
	follow  bool
	started bool
	// streams has an entry for each Job seen so far: a channel for the result while its log is streamed, and nil
	// afterwards.
	streams map[string]chan error
	running sync.WaitGroup

	mu   sync.Mutex
	emit func(LogLine)
}

func (l *logReader) processRun(ctx context.Context, run *Run) (done bool, err error) {
	done = !l.follow || run.Status.IsFinished() || l.isPathTerminal(run)
	steps := slices.DeleteFunc(run.ListRecentSteps(), func(s Step) bool { return !s.matchesPath(l.path) })
	// Only the first and last updates read Records: in between, each attempt appears in status before it is offloaded.
	if !l.started || done {
		if steps, err = run.SelectSteps(l.path); err != nil {
			return false, err
		}
	}
	l.started = true
	mayAppearLater := len(run.Steps) == 0 || slices.ContainsFunc(run.Steps, func(s Step) bool { return s.Loop != nil || s.Phase == api.StepNotStarted })
	if len(steps) == 0 && l.path != "" && (done || !mayAppearLater) {
		return false, run.newStepNotFoundError(l.path)
	}
	for _, step := range slices.DeleteFunc(steps, func(s Step) bool { return !s.HasLog() }) {
		if err := l.readAttempts(ctx, run, step); err != nil {
			return false, err
		}
	}
	if done && len(l.streams) == 0 {
		l.emitLine(LogLine{Step: l.path, Note: true, Text: "no container has run, so there is no log"})
	}
	return done, nil
}

// isPathTerminal reports whether l.path is a terminal step, or is inside a terminal loop.
func (l *logReader) isPathTerminal(run *Run) bool {
	return slices.ContainsFunc(run.ListRecentSteps(), func(s Step) bool {
		return s.Phase.IsTerminal() && isWithin(l.path, s.Path)
	})
}

// readAttempts emits the logs of the step's attempts that have not been emitted yet.
func (l *logReader) readAttempts(ctx context.Context, run *Run, step Step) error {
	for _, failure := range step.Failures {
		if failure.Job != step.Job && failure.Job != "" {
			l.announceAttempt(step, failure.Job, failure.Attempt)
			if err := l.finishAttempt(ctx, run, step.Path, failure.Job, ""); err != nil {
				return err
			}
		}
	}
	if step.Attempt == nil {
		l.announceAttempt(step, step.Job, step.Attempts)
		return l.finishAttempt(ctx, run, step.Path, step.Job, step.Log)
	}
	if _, seen := l.streams[step.Job]; seen || step.Attempt.ContainerStartTime == nil {
		return nil
	}
	l.announceAttempt(step, step.Job, step.Attempts)
	result := make(chan error, 1)
	l.streams[step.Job] = result
	streamLog := func() error {
		err := l.copyPodLog(ctx, run, step.Path, step.Job, l.follow)
		if isLogAccessDenied(err) {
			l.emitLine(LogLine{Step: step.Path, Note: true, Text: "only the log tail will be shown, after the step finishes: " + FormatError(err)})
		}
		return err
	}
	if l.follow {
		l.running.Go(func() { result <- streamLog() })
	} else if err := streamLog(); !isLogAccessDenied(err) {
		return err
	}
	return nil
}

// announceAttempt emits a note before the first line of a Job's log, if the step has more than one attempt.
func (l *logReader) announceAttempt(step Step, job string, attempt int32) {
	if _, seen := l.streams[job]; !seen && step.Attempts > 1 {
		l.emitLine(LogLine{Step: step.Path, Note: true, Text: fmt.Sprintf("attempt %d", attempt)})
	}
}

// finishAttempt emits the remaining log of a finished attempt, or tail if the pod's log is unavailable.
func (l *logReader) finishAttempt(ctx context.Context, run *Run, path, job, tail string) (err error) {
	switch result, seen := l.streams[job]; {
	case !seen:
		err = l.copyPodLog(ctx, run, path, job, false)
	case result != nil:
		err = <-result
	}
	l.streams[job] = nil
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	cause := errNoPod.Error()
	if !errors.Is(err, errNoPod) && !apierrors.IsNotFound(err) {
		cause = "cannot read its pod's log (" + FormatError(err) + ")"
	}
	if tail == "" {
		l.emitLine(LogLine{Step: path, Note: true, Text: cause + ", and no log of this attempt was recorded"})
		return nil
	}
	l.emitLine(LogLine{Step: path, Note: true, Text: cause + ", so this is the recorded log tail"})
	for line := range strings.Lines(tail) {
		l.emitText(path, line)
	}
	return nil
}

func isLogAccessDenied(err error) bool {
	return apierrors.IsForbidden(err) || errors.Is(err, errCannotMaskLog)
}

var errNoPod = errors.New("its pod was deleted")

func (l *logReader) copyPodLog(ctx context.Context, run *Run, path, job string, follow bool) error {
	pods := l.cluster.core.Pods(l.key.Namespace)
	found, err := pods.List(ctx, metav1.ListOptions{LabelSelector: labels.Set{api.LabelExecutionUID: string(run.UID), batchv1.JobNameLabel: job}.String()})
	if err != nil {
		return err
	}
	// The operator removes the scheduling gate of one pod for each Job. A replacement pod stays gated and has no log.
	podIndex := slices.IndexFunc(found.Items, func(pod corev1.Pod) bool { return len(pod.Spec.SchedulingGates) == 0 })
	if podIndex < 0 {
		return errNoPod
	}
	masker, err := l.cluster.newLogMasker(ctx, run, path)
	if err != nil {
		return err
	}
	log, err := pods.GetLogs(found.Items[podIndex].Name, &corev1.PodLogOptions{Container: api.StepContainer, Follow: follow}).Stream(ctx)
	if err != nil {
		return err
	}
	defer log.Close()
	lines := &lineWriter{emit: func(line string) { l.emitText(path, masker.maskLine(line)) }}
	defer lines.flushLine()
	return protocol.CopyLogWithoutFrames(lines, log)
}

func (l *logReader) emitText(path, line string) {
	l.emitLine(LogLine{Step: path, Text: strings.TrimSuffix(SanitizeText(line), "\n")})
}

func (l *logReader) emitLine(line LogLine) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.emit(line)
}

// lineWriter reassembles lines that are written in chunks. A chunk never spans more than one line.
type lineWriter struct {
	emit    func(string)
	pending []byte
}

func (w *lineWriter) Write(chunk []byte) (int, error) {
	if len(w.pending) > maxLineBytes && len(chunk) > 0 && utf8.RuneStart(chunk[0]) || len(w.pending) > 2*maxLineBytes {
		w.flushLine()
	}
	if w.pending = append(w.pending, chunk...); bytes.HasSuffix(chunk, []byte("\n")) {
		w.flushLine()
	}
	return len(chunk), nil
}

func (w *lineWriter) flushLine() {
	if len(w.pending) > 0 {
		w.emit(string(w.pending))
		w.pending = w.pending[:0]
	}
}
