package coordinator

import (
	"context"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
)

func TestSlotIsNotGrantedWhileRevocationWriteMayBeApplied(t *testing.T) {
	g := NewWithT(t)
	newHolder := func(meta metav1.ObjectMeta) (*api.Execution, admission.Request) {
		meta.CreationTimestamp = metav1.Unix(0, 0)
		exe := &api.Execution{ObjectMeta: meta, Status: api.ExecutionStatus{
			WorkflowRecord: "spec", Admission: &api.Admission{State: api.AdmissionHolding, Limit: 1},
		}}
		request, _ := admission.BuildStoredRequest(exe)
		return exe, request
	}
	holder, holderRequest := newHolder(metav1.ObjectMeta{UID: "holder"})
	exe, lateRequest := newHolder(metav1.ObjectMeta{UID: "late", ResourceVersion: "1"})
	c := New(logr.Discard())
	c.updateLedger(func(ledger *admission.Ledger) {
		ledger.SetQuotas(admission.NewQuotas(admission.StandardDefaults, nil, nil, nil))
		ledger.RestoreRequests(holderRequest, lateRequest.CopyWithoutSlot())
	})
	reconcileWithWriteTimeout := func() admission.Decision {
		txn := c.BeginTransaction(exe)
		g.Expect(txn.RequestSlot(admission.Slot)).To(BeFalse())
		g.Expect(txn.CommitStatus(admission.Slot, func() error { return context.DeadlineExceeded })).To(MatchError(context.DeadlineExceeded))
		return txn.Decision
	}

	g.Expect(reconcileWithWriteTimeout().HasSlot).To(BeFalse())
	c.updateLedger(func(ledger *admission.Ledger) { ledger.RemoveExecution(holder.UID) })
	g.Expect(reconcileWithWriteTimeout().HasSlot).To(BeFalse())
	exe.ResourceVersion, exe.Status.Admission.State = "2", api.AdmissionQueued
	g.Expect(reconcileWithWriteTimeout().HasSlot).To(BeTrue())
}
