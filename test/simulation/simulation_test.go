// Package simulation runs the real Execution reconciler, admission coordinator, ledger and engine against a simulated
// cluster, with a virtual clock and injected faults, and checks Sluice's invariants. See docs/reliability.md.
package simulation

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sluice.dev/sluice/internal/workflow/requeue"
)

func TestMain(m *testing.M) {
	// The command line overrides these defaults. A failure prints its seed, so no fail file is needed.
	if err := errors.Join(flag.Set("rapid.checks", "2000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	// The live heap is so small that the default GC percent would trigger garbage collection constantly.
	debug.SetGCPercent(800)
	os.Exit(m.Run())
}

func TestHistories(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Draw the seed bit by bit, because rapid favours small integers, which would repeat histories.
		var seed uint64
		for _, bit := range rapid.SliceOfN(rapid.Bool(), 48, 48).Draw(t, "seed") {
			if seed <<= 1; bit {
				seed++
			}
		}
		faults := faultSet{
			staleReads: rapid.Bool().Draw(t, "stale reads"), failedWrites: rapid.Bool().Draw(t, "lost and delayed writes"),
			leaderChanges: rapid.Bool().Draw(t, "leader changes"), dataLoss: rapid.Bool().Draw(t, "lost Records and restores"),
		}
		newSimulator(t, randomSource{rand.New(rand.NewPCG(seed, 0))}, faults).runHistory(4 + rapid.IntRange(0, 10).Draw(t, "user actions"))
	})
}

// faultSet holds the kinds of fault that are enabled in one history.
type faultSet struct{ staleReads, failedWrites, leaderChanges, dataLoss bool }

type randomSource struct{ *rand.Rand }

// drawOneIn returns true with probability 1/n.
func (r randomSource) drawOneIn(n int) bool { return r.IntN(n) == 0 }

func pickRandom[T any](r randomSource, choices ...T) T { return choices[r.IntN(len(choices))] }

// maxEvents is far more than a history needs, unless it contains a livelock.
const maxEvents = 50_000

// runHistory runs actionCount user actions, and continues until no event is pending.
func (s *simulator) runHistory(actionCount int) {
	s.remainingActions, s.nextActionTime = actionCount, s.now
	for range maxEvents {
		if s.leader == nil {
			s.electLeader()
		}
		if s.runNextEvent() {
			continue
		}
		// A reconcile that is in backoff has not yet acted on the ledger's decision.
		if len(s.leader.inBackoff) == 0 {
			s.checkQuiescentState()
		}
		next := s.findNextTimer()
		if next.IsZero() {
			s.checkFinalState()
			return
		}
		s.advanceClock(next)
	}
	s.reportViolation("every run finishes", "events are still pending after %d events", maxEvents)
}

// runNextEvent runs one of the events that are due, chosen at random. It returns false if none is due.
func (s *simulator) runNextEvent() bool {
	var buffer [8]func()
	choices := buffer[:0]
	addChoice := func(isDue bool, event func()) {
		if isDue {
			choices = append(choices, event)
		}
	}
	addChoice(s.remainingActions > 0 && !s.now.Before(s.nextActionTime), s.runUserAction)
	addChoice(len(s.garbage) > 0, s.collectGarbage)
	if l := s.leader; l != nil {
		if !s.faults.staleReads {
			l.deliverExecutionEvents(len(s.executionEvents))
			l.deliverOtherEvents(len(s.otherEvents))
		}
		addChoice(l.executionOffset < len(s.executionEvents), func() {
			l.deliverExecutionEvents(l.executionOffset + 1 + s.IntN(len(s.executionEvents)-l.executionOffset))
		})
		addChoice(l.otherOffset < len(s.otherEvents), func() { l.deliverOtherEvents(l.otherOffset + 1 + s.IntN(len(s.otherEvents)-l.otherOffset)) })
		addChoice(l.hasBatch && !l.processingBatch, l.processBatch)
		addChoice(slices.ContainsFunc(s.runs, l.needsReconcile), l.reconcileRandomRun)
		addChoice(l.ready && slices.ContainsFunc(s.runs, s.needsStatusRestore), s.restoreStatus)
	}
	// A delayed write must be able to arrive after all of the operator's reactions to its timeout.
	addChoice(len(s.delayedWrites) > 0 && (len(choices) == 0 || s.drawOneIn(s.delayedWriteOdds)), s.applyDelayedWrite)
	if len(choices) == 0 {
		return false
	}
	pickRandom(s.randomSource, choices...)()
	if s.remainingLeaderChanges > 0 && s.drawOneIn(25) {
		s.terminateLeader()
	}
	return true
}

// interleaveEvents is called between requests of the operator. It may run other events, which may terminate the leader.
func (s *simulator) interleaveEvents() {
	if s.interleaveDepth > 2 || !s.drawOneIn(6) {
		return
	}
	s.interleaveDepth++
	for range 1 + s.IntN(4) {
		s.runNextEvent()
	}
	s.interleaveDepth--
}

// findNextTimer returns the earliest future time at which an event becomes due, or zero.
func (s *simulator) findNextTimer() (next time.Time) {
	addTime := func(at time.Time) {
		if at.After(s.now) {
			next = requeue.PickEarlierTime(next, at)
		}
	}
	if s.remainingActions > 0 {
		addTime(s.nextActionTime)
	}
	for _, r := range s.runs {
		addTime(s.leader.requeueTimes[r.key])
		addTime(r.statusRestoreTime)
		for _, j := range r.jobs {
			addTime(j.startTime)
			addTime(j.endTime)
		}
	}
	return next
}

func (s *simulator) advanceClock(now time.Time) {
	s.now = now
	for _, r := range s.runs {
		for _, j := range r.jobs {
			s.updateJobState(r, j)
		}
	}
}

// Now implements clock.PassiveClock.
func (s *simulator) Now() time.Time { return s.now }

// Since implements clock.PassiveClock.
func (s *simulator) Since(t time.Time) time.Duration { return s.now.Sub(t) }
