package admission

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	api "sluice.dev/sluice/api/v1alpha1"
)

// Request holds the fields of an execution that admission depends on.
type Request struct {
	types.NamespacedName
	UID      types.UID
	Workflow string
	Trigger  api.TriggerKind
	// ScheduledTime is the Unix time of a Cron run's tick, and 0 for any other run.
	ScheduledTime int64
	Priority      int32
	// Created orders a series and, with Priority, the queue.
	Created api.QueuePosition
	// Caller is nil unless a call step started the execution.
	Caller *api.Caller
	// Pinned is false while the execution waits for its Workflow.
	Pinned bool
	// Started is true once the execution has left the queue for the first time.
	Started bool

	api.Admission
}

// NewRequest builds the request of exe from its stored or initial admission.
func NewRequest(exe *api.Execution, admission api.Admission, pinned bool) Request {
	var scheduledTime int64
	if exe.Spec.ScheduledTime != nil {
		scheduledTime = exe.Spec.ScheduledTime.Unix()
	}
	return Request{
		NamespacedName: types.NamespacedName{Namespace: exe.Namespace, Name: exe.Name},
		UID:            exe.UID, Workflow: exe.Spec.WorkflowRef.Name, Trigger: exe.Spec.Trigger, Priority: exe.Spec.Priority,
		Created: api.QueuePosition{Second: exe.CreationTimestamp.Unix(), Sequence: admission.Sequence},
		Caller:  exe.Spec.Caller, Pinned: pinned, Started: exe.Status.StartTime != nil,
		ScheduledTime: scheduledTime, Admission: admission,
	}
}

// BuildStoredRequest builds the request of exe from status.admission. It returns false if that is unset or exe has finished.
func BuildStoredRequest(exe *api.Execution) (Request, bool) {
	if exe.Status.Admission == nil || exe.Status.IsFinished() {
		return Request{}, false
	}
	return NewRequest(exe, *exe.Status.Admission, exe.Status.WorkflowRecord != ""), true
}

// CopyWithoutSlot returns a copy in which Holding is replaced by Queued. Use it if the slot may not be counted in the
// ledger, so that it is granted again.
func (t Request) CopyWithoutSlot() Request {
	if t.State == api.AdmissionHolding {
		t.State = api.AdmissionQueued
	}
	return t
}

// hasSameLimits reports whether two requests of one execution are subject to the same limits.
func (t *Request) hasSameLimits(other *Request) bool {
	return t.OnDemand == other.OnDemand && t.Limit == other.Limit && t.SideEffects == other.SideEffects && ptr.Equal(t.Series, other.Series)
}

// GetOriginalPosition returns the initial queue position of the execution. A called execution inherits its caller's.
func (t *Request) GetOriginalPosition() api.QueuePosition {
	if t.Caller != nil {
		return t.Caller.Place
	}
	return t.Created
}

func (t *Request) getPosition() api.QueuePosition {
	if t.Place != nil {
		return *t.Place
	}
	return t.GetOriginalPosition()
}

// Demand specifies whether an execution needs a slot.
type Demand int

// The values of Demand.
const (
	// NoSlot is the demand of a paused or finished execution.
	NoSlot Demand = iota
	// Slot keeps a slot, or waits for one at the original queue position.
	Slot
	// SlotFromBack is Slot, but an execution that was paused joins the back of the queue.
	SlotFromBack
)

// Decision is the admission state of an execution.
type Decision struct {
	// HasSlot is true while the execution holds a slot.
	HasSlot bool
	// NeedsSlot is true while the execution holds or has requested a slot.
	NeedsSlot bool
	// HasTurn is false while the execution waits behind others in its series.
	HasTurn bool
	// Rejected is true if the execution must never run.
	Rejected bool
	// Reason and Message explain why the execution is rejected or queued.
	Reason  api.Reason
	Message string

	// Request is the ledger's current record of the execution. Its Admission is stored in status.admission.
	Request          Request
	MaxParallelSteps int32
	// MaxTimeout is 0 if there is none.
	MaxTimeout time.Duration
}
