package admission

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
)

// GetDecision returns the admission decision for uid, or false if the ledger has no entry for it.
func (l *Ledger) GetDecision(uid types.UID) (Decision, bool) {
	e, ok := l.entries[uid]
	if !ok {
		return Decision{}, false
	}
	d := Decision{Request: e.Request, MaxParallelSteps: e.namespace.rules.MaxParallelSteps, MaxTimeout: e.namespace.rules.MaxTimeout}
	if e.rejection != nil {
		d.Rejected, d.Reason, d.Message = true, e.rejection.reason, e.rejection.message
		return d, true
	}
	d.HasSlot, d.NeedsSlot, d.HasTurn, d.Request.State = e.hasSlot, e.needsSlot, e.hasTurn(), e.computeState()
	if d.Request.State == api.AdmissionQueued {
		d.Reason, d.Message = l.describeBlocker(e)
	}
	return d, true
}

// describeBlocker returns the reason and message of a queued execution. The message has no queue position or count, so
// it stays valid as the queue advances.
func (l *Ledger) describeBlocker(e *entry) (api.Reason, string) {
	switch {
	case !e.Pinned:
		return api.ReasonWorkflowNotFound, fmt.Sprintf("Waiting for Workflow %q: apply it in namespace %s, or check the name", e.Workflow, e.Namespace)
	case !e.hasTurn() && *e.Series == "":
		return api.ReasonSerialTurn, fmt.Sprintf("Waiting for earlier runs of the serial workflow %q", e.Workflow)
	case !e.hasTurn():
		return api.ReasonSerialTurn, fmt.Sprintf("Waiting for earlier runs in the series %q of workflow %q", *e.Series, e.Workflow)
	case e.isAtWorkflowLimit():
		return api.ReasonWorkflowLimit, fmt.Sprintf("Waiting for a slot: workflow %q is at its concurrency limit of %d", e.Workflow, e.Limit)
	}
	bound := l.findExhaustedBound(e.getNamespaceQueue())
	switch {
	case bound == nil:
		return api.ReasonNamespaceQuota, "Waiting for a slot"
	case e.OnDemand:
		return api.ReasonOnDemandLimit, "Waiting for an on-demand slot under " + bound.Source
	case bound.Pool.Namespace != "":
		return api.ReasonNamespaceQuota, "Waiting for a slot under " + bound.Source
	default:
		return api.ReasonClusterQuota, "Waiting for a slot under " + bound.Source
	}
}
