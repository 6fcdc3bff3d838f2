package coordinator

import (
	"errors"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/storage/speccache"
	"sluice.dev/sluice/internal/workflow/engine"
)

// ErrDeleted ends the reconcile of an Execution that was deleted during that reconcile.
var ErrDeleted = errors.New("the Execution was deleted")

// Inputs are the objects that were read to admit an Execution. Its first reconcile must use the same ones.
type Inputs struct {
	Pin     *speccache.PinnedSpec
	Earlier engine.RetrySource
}

// revocation is a decision to revoke a slot that only a former leader granted. Its status write may be applied long after
// the request timed out, so the decision holds for as long as resourceVersion is stored, even if a slot becomes free.
type revocation struct {
	resourceVersion string
	decision        admission.Decision
}

// Transaction is one reconcile's access to the ledger. RequestSlot can only acquire a slot, and only CommitStatus
// releases one, after the status write. A Transaction that is never committed needs no cleanup.
type Transaction struct {
	// InLedger is false for a finished Execution, and for a new one until the BatchProcessor adds and enqueues it.
	InLedger bool
	Decision admission.Decision
	Inputs

	coordinator *Coordinator
	exe         *api.Execution
}

// BeginTransaction returns the ledger's current decision for exe. The admission in exe's status overrides the ledger's.
func (c *Coordinator) BeginTransaction(exe *api.Execution) *Transaction {
	t := &Transaction{coordinator: c, exe: exe}
	if exe.Status.IsFinished() {
		return t
	}
	c.updateLedger(func(ledger *admission.Ledger) {
		if stored, isStored := admission.BuildStoredRequest(exe); isStored {
			ledger.ApplyStoredAdmission(stored)
		}
		t.Decision, t.InLedger = ledger.GetDecision(exe.UID)
		if pending, found := c.revocations[exe.UID]; found && pending.resourceVersion == exe.ResourceVersion {
			t.Decision = pending.decision
		}
		t.Inputs = c.inputs[exe.UID]
	})
	return t
}

// RequestSlot requests a slot if demand needs one and the Execution has not requested one yet. It then updates
// t.Decision and returns true.
func (t *Transaction) RequestSlot(demand admission.Demand) (requested bool, err error) {
	if demand == admission.NoSlot || t.Decision.NeedsSlot {
		return false, nil
	}
	t.coordinator.updateLedger(func(ledger *admission.Ledger) {
		ledger.SetDemand(t.exe.UID, demand)
		t.Decision, t.InLedger = ledger.GetDecision(t.exe.UID)
	})
	if !t.InLedger {
		return false, ErrDeleted
	}
	return true, nil
}

// CommitStatus calls writeStatus, which must store the next status and update the Execution that was passed to
// BeginTransaction. If that succeeds, it releases the slot of an Execution that is finished or whose demand is NoSlot.
func (t *Transaction) CommitStatus(demand admission.Demand, writeStatus func() error) error {
	t.recordRevocation()
	if err := writeStatus(); err != nil {
		return err
	}
	c, exe := t.coordinator, t.exe
	if exe.Status.Reason == api.ReasonStatusNotRestored {
		// Such a run has no ledger entry, unless its status has been restored since this write. That entry must stay.
		return nil
	}
	c.updateLedger(func(ledger *admission.Ledger) {
		delete(c.revocations, exe.UID)
		if exe.Status.WorkflowRecord != "" || exe.Status.IsFinished() {
			delete(c.inputs, exe.UID)
		}
		switch {
		case exe.Status.IsFinished():
			ledger.RemoveExecution(exe.UID)
		case demand == admission.NoSlot:
			ledger.SetDemand(exe.UID, demand)
		}
	})
	return nil
}

// recordRevocation records a revocation if the stored status has a slot that t.Decision does not grant.
func (t *Transaction) recordRevocation() {
	c, exe := t.coordinator, t.exe
	if stored := exe.Status.Admission; stored == nil || stored.State != api.AdmissionHolding || t.Decision.HasSlot {
		return
	}
	if c.debugLog.Enabled() {
		c.debugLog.Info("Revoking a stored slot that this leader did not grant", "namespace", exe.Namespace, "name", exe.Name)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, found := c.ledger.GetDecision(exe.UID); found {
		c.revocations[exe.UID] = revocation{exe.ResourceVersion, t.Decision}
	}
}
