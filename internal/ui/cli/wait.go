package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/term"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
)

// progressDisplay displays a run as it changes.
type progressDisplay interface {
	showRun(ctx context.Context, run *uiclient.Run) error
}

// waitForRun displays a run's progress until it finishes. With -o, the progress goes to standard error.
func (p *plugin) waitForRun(ctx context.Context, exe *api.Execution) (*api.Execution, error) {
	out, stream := p.out, p.streams.Out
	if p.format != "" {
		out, stream = p.errOut, p.streams.ErrOut
	}
	var display progressDisplay = &lineProgress{plugin: p, out: out, lastStates: map[string]string{}}
	// A terminal that supports colour also supports cursor movement.
	var tick <-chan time.Time
	if out.useColor {
		display, tick = &terminalProgress{plugin: p, out: out, stream: stream}, time.Tick(time.Second)
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes, ended := make(chan *uiclient.Run), make(chan error, 1)
	go func() {
		ended <- p.cluster.WatchRun(ctx, client.ObjectKeyFromObject(exe), func(run *uiclient.Run) (bool, error) {
			select {
			case changes <- run:
			case <-ctx.Done():
			}
			return run.Status.IsFinished(), nil
		})
	}()
	var run *uiclient.Run
	for run == nil || !run.Status.IsFinished() {
		select {
		case run = <-changes:
		case <-tick:
		case err := <-ended:
			if ctx.Err() != nil {
				p.errOut.printLine(plain.formatSpan("\n%s is still running. To cancel it: %s", exe.Name, p.formatPluginCommand("cancel", exe.Name)))
			}
			return nil, cmp.Or(err, ctx.Err())
		}
		if run == nil {
			continue
		}
		if err := errors.Join(display.showRun(ctx, run), out.flushBuffer()); err != nil {
			return nil, err
		}
	}
	return run.Execution, nil
}

// lineProgress prints one line for each change, for output that is not a terminal.
type lineProgress struct {
	*plugin
	out *printer
	// lastStates holds the last printed state of each step by path, and that of the run under "".
	lastStates map[string]string
}

func (l *lineProgress) updateState(subject string, state ...any) bool {
	before := l.lastStates[subject]
	l.lastStates[subject] = fmt.Sprint(state...)
	return before != l.lastStates[subject]
}

func (l *lineProgress) showRun(_ context.Context, run *uiclient.Run) error {
	finished := run.Status.IsFinished()
	if !finished && l.updateState("", uiclient.GetPhase(run.Execution), run.Status.Reason) {
		l.out.printLine(formatRunStatus(run.Execution)...)
	}
	for _, step := range run.ListRecentSteps() {
		// A loop can have thousands of steps, so print only those that failed or wait for an answer.
		if step.Phase == api.StepNotStarted || step.Path != step.Name && !step.Phase.IsFailure() && !step.IsOpenQuestion() {
			continue
		}
		if !l.updateState(step.Path, step.Phase, step.Reason, step.Attempts, computeProgressDecile(step.Loop)) {
			continue
		}
		if err := l.printStep(run, step); err != nil {
			return err
		}
	}
	if finished {
		l.out.printLine(formatRunStatus(run.Execution)...)
	}
	return nil
}

func (l *lineProgress) printStep(run *uiclient.Run, step uiclient.Step) error {
	label, labelErr := step.Path, error(nil)
	if !step.Finally {
		label, labelErr = formatStepLabel(run, step)
	}
	detailText, detailErr := describeStep(run, step)
	l.out.printTable([]row{{plain.newSpan("step " + label), formatPhase(step.Phase), plain.newSpan(step.Duration), plain.newCell(detailText)}})
	var details []row
	var detailsErr error
	if step.Phase.IsFailure() {
		l.out.printTable(formatLogTail(step, "  "))
		details, detailsErr = formatFailureOutput(run, step, "  ")
	} else if step.IsOpenQuestion() {
		details, detailsErr = l.suggestAnswerCommands(run, step)
	}
	l.out.printTable(details)
	return errors.Join(labelErr, detailErr, detailsErr)
}

// computeProgressDecile returns the completed fraction of a loop, from 0 to 10.
func computeProgressDecile(loop *api.LoopStatus) int32 {
	if loop == nil || loop.Total == 0 {
		return 0
	}
	return 10 * (loop.Succeeded + loop.Failed) / loop.Total
}

// terminalProgress redraws the run's status on a terminal.
type terminalProgress struct {
	*plugin
	out       *printer
	stream    io.Writer
	lineCount int
}

func (t *terminalProgress) showRun(ctx context.Context, run *uiclient.Run) error {
	rows, err := t.describeRun(ctx, run, stepSelection{})
	if err != nil {
		return err
	}
	if t.lineCount > 0 {
		t.out.printRaw(fmt.Sprintf("\r\x1b[%dA\x1b[J", t.lineCount))
	}
	if run.Status.IsFinished() {
		t.out.printTable(rows)
		return nil
	}
	// The cursor can move up only within the visible screen, so the output must neither scroll nor wrap.
	if file, ok := t.stream.(*os.File); ok {
		if _, height, err := term.GetSize(int(file.Fd())); err == nil && height > 4 && len(rows) >= height {
			rows = cropRows(rows, height-1)
		}
	}
	t.out.printRaw("\x1b[?7l")
	t.out.printTable(rows)
	t.out.printRaw("\x1b[?7h")
	t.lineCount = len(rows)
	return nil
}

// cropRows returns size rows: the first, and those around the first active step.
func cropRows(rows []row, size int) []row {
	rest := rows[1:]
	active := slices.IndexFunc(rest, func(r row) bool { return len(r) > 2 && (r[0].style == blue || r[0].style == yellow) })
	from := max(min(active-size/2, len(rest)-size+1), 0)
	return slices.Concat(rows[:1], rest[from:from+size-1])
}
