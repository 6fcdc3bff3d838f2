package coordinator

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	api "sluice.dev/sluice/api/v1alpha1"
)

// VersionTracker detects cached Executions that are older than a version that this process has written or read live.
// The zero value is ready to use. It is safe for concurrent use.
type VersionTracker struct {
	// minVersions maps a UID to a resource version that the cache may not have reached yet.
	minVersions sync.Map
}

// RecordResourceVersion records the resource version of exe, which comes from the API server.
func (v *VersionTracker) RecordResourceVersion(exe *api.Execution) {
	v.minVersions.Store(exe.UID, exe.ResourceVersion)
}

// IsStale reports whether cached is older than the recorded version. Reconciling it could undo a decision, and a watch
// event for the newer version will follow.
func (v *VersionTracker) IsStale(cached *api.Execution) bool {
	minVersion, found := v.minVersions.Load(cached.UID)
	if !found {
		return false
	}
	if order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, minVersion.(string)); err == nil && order < 0 {
		return true
	}
	v.minVersions.CompareAndDelete(cached.UID, minVersion)
	return false
}

func (v *VersionTracker) deleteVersion(uid types.UID) { v.minVersions.Delete(uid) }
