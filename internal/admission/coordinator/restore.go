package coordinator

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
)

// LabelVeleroRestore is on every object that Velero restores.
const LabelVeleroRestore = "velero.io/restore-name"

// IsRecentlyRestored reports whether Velero restored object less than period before now, so that the rest of its backup
// may still be missing.
func IsRecentlyRestored(object metav1.Object, period time.Duration, now time.Time) bool {
	return object.GetLabels()[LabelVeleroRestore] != "" && now.Sub(object.GetCreationTimestamp().Time) < period
}

// NeedsStatusRestore reports whether exe was restored from a backup and has no status yet. The API server drops status on
// create, so exe looks like a new run, and must not be admitted as one.
func NeedsStatusRestore(exe *api.Execution) bool {
	if exe.Status.Phase != "" {
		return false
	}
	if exe.Labels[LabelVeleroRestore] != "" {
		return true
	}
	var applied struct {
		Status struct {
			Phase api.Phase `json:"phase"`
		} `json:"status"`
	}
	manifest := exe.Annotations[corev1.LastAppliedConfigAnnotation]
	return manifest != "" && json.Unmarshal([]byte(manifest), &applied) == nil && applied.Status.Phase != ""
}
