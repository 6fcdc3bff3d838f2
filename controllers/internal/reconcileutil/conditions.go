package reconcileutil

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
)

// SetValidityConditions sets the Ready condition, and also Stalled if specErr, which only a spec change fixes, is not nil.
func SetValidityConditions(conditions *[]metav1.Condition, generation int64, reason api.Reason, specErr error) {
	ready := metav1.Condition{Type: api.ConditionReady, Status: metav1.ConditionTrue, Reason: "Valid", ObservedGeneration: generation}
	if specErr == nil {
		meta.RemoveStatusCondition(conditions, api.ConditionStalled)
	} else {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, string(reason), fmt.Sprintf("%.4096s", specErr)
		stalled := ready
		stalled.Type, stalled.Status = api.ConditionStalled, metav1.ConditionTrue
		meta.SetStatusCondition(conditions, stalled)
	}
	meta.SetStatusCondition(conditions, ready)
}
