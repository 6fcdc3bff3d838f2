package job

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "sluice.dev/sluice/api/v1alpha1"
)

// quotaUpdateDelay is the time allowed for a ResourceQuota's usage to reflect deleted claims, before more are deleted.
const quotaUpdateDelay = 3 * time.Second

// retainedWorkspace is a finished Execution's ownership of a PVC that is retained for a retry.
type retainedWorkspace struct {
	workspaceRef
	completed time.Time
	// usage is what the claim counts toward a ResourceQuota.
	usage corev1.ResourceList
}

// workspaceIndex indexes the retained PVCs. After a restart, the reconcile of each finished Execution rebuilds it.
type workspaceIndex struct {
	mu          sync.Mutex
	byNamespace map[string]map[types.UID]retainedWorkspace
	// lastEviction is when claims of a namespace were last deleted for a ResourceQuota.
	lastEviction map[string]time.Time
}

// addWorkspace inserts or replaces an entry, and returns the number of entries in its namespace.
func (k *workspaceIndex) addWorkspace(retained retainedWorkspace) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.byNamespace[retained.namespace] == nil {
		k.byNamespace[retained.namespace] = map[types.UID]retainedWorkspace{}
	}
	k.byNamespace[retained.namespace][retained.owner] = retained
	return len(k.byNamespace[retained.namespace])
}

func (k *workspaceIndex) hasWorkspace(ref workspaceRef) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	_, found := k.byNamespace[ref.namespace][ref.owner]
	return found
}

func (k *workspaceIndex) removeWorkspace(ref workspaceRef) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if delete(k.byNamespace[ref.namespace], ref.owner); len(k.byNamespace[ref.namespace]) == 0 {
		delete(k.byNamespace, ref.namespace)
		delete(k.lastEviction, ref.namespace)
	}
}

// listWorkspacesByClaim groups the entries of a namespace by claim. The claim whose last run completed first comes first.
func (k *workspaceIndex) listWorkspacesByClaim(namespace string) [][]retainedWorkspace {
	k.mu.Lock()
	defer k.mu.Unlock()
	groups := map[string][]retainedWorkspace{}
	newestFirst := func(a, b retainedWorkspace) int {
		return cmp.Or(b.completed.Compare(a.completed), cmp.Compare(b.claim, a.claim))
	}
	for _, retained := range slices.SortedFunc(maps.Values(k.byNamespace[namespace]), newestFirst) {
		groups[retained.claim] = append(groups[retained.claim], retained)
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b []retainedWorkspace) int { return newestFirst(b[0], a[0]) })
}

// tryStartEviction returns false within quotaUpdateDelay of the namespace's last eviction.
func (k *workspaceIndex) tryStartEviction(namespace string, now time.Time) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.byNamespace[namespace] == nil || now.Before(k.lastEviction[namespace].Add(quotaUpdateDelay)) {
		return false
	}
	k.lastEviction[namespace] = now
	return true
}

// KeepWorkspace retains the PVC of a finished run for Retention.Failed, and then releases it. It must be called again at
// requeueAt, if that is set.
func (d *Driver) KeepWorkspace(ctx context.Context, exe *api.Execution) (requeueAt time.Time, err error) {
	ref, completed := getWorkspaceRef(exe), exe.CreationTimestamp.Time
	if exe.Status.CompletionTime != nil {
		completed = exe.Status.CompletionTime.Time
	}
	expires := completed.Add(d.options.Retention.Failed)
	if _, released := d.tracker.releasedWorkspaces.Load(exe.UID); released || !time.Now().Before(expires) {
		return time.Time{}, d.ReleaseWorkspace(ctx, exe)
	}
	if d.workspaces.hasWorkspace(ref) {
		return expires, nil
	}
	claim, err := d.readWorkspace(ctx, ref)
	if client.IgnoreNotFound(err) != nil {
		return time.Time{}, err
	}
	if err != nil || claim.DeletionTimestamp != nil || !slices.ContainsFunc(claim.OwnerReferences, isOwner(exe.UID)) {
		return time.Time{}, d.ReleaseWorkspace(ctx, exe)
	}
	maxCount := max(0, d.options.Retention.PerNamespace)
	if d.workspaces.addWorkspace(retainedWorkspace{workspaceRef: ref, completed: completed, usage: computeQuotaUsage(claim)}) > maxCount {
		claims := d.workspaces.listWorkspacesByClaim(ref.namespace)
		err = d.releaseRetainedWorkspaces(ctx, claims[:max(0, len(claims)-maxCount)])
	}
	return expires, err
}

func (d *Driver) releaseRetainedWorkspaces(ctx context.Context, claims [][]retainedWorkspace) (err error) {
	for _, retained := range slices.Concat(claims...) {
		err = errors.Join(err, d.releaseWorkspaceOnce(ctx, retained.workspaceRef))
	}
	return err
}

// evictWorkspacesForQuota releases the oldest retained PVCs if errorMessage shows that a ResourceQuota has no capacity for a new one.
func (d *Driver) evictWorkspacesForQuota(ctx context.Context, namespace, errorMessage string) {
	excess := parseQuotaExcess(errorMessage)
	if len(excess) == 0 {
		return
	}
	users, err := d.listWorkspaceUsers(ctx, namespace)
	claims := slices.DeleteFunc(d.workspaces.listWorkspacesByClaim(namespace), func(owners []retainedWorkspace) bool { return len(users[owners[0].claim]) > 0 })
	if claims = selectClaimsToEvict(claims, excess); err == nil && len(claims) > 0 && d.workspaces.tryStartEviction(namespace, time.Now()) {
		err = d.releaseRetainedWorkspaces(ctx, claims)
	}
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot release retained workspaces for a ResourceQuota", "namespace", namespace)
	}
}

// selectClaimsToEvict returns the first claims that together free excess. It returns none if all of them do not suffice.
func selectClaimsToEvict(claims [][]retainedWorkspace, excess map[corev1.ResourceName]int64) (selected [][]retainedWorkspace) {
	excess = maps.Clone(excess)
	for _, owners := range claims {
		reducesExcess := false
		for name, amount := range owners[0].usage {
			if excess[name] > 0 {
				excess[name], reducesExcess = excess[name]-amount.Value(), true
			}
		}
		if reducesExcess {
			selected = append(selected, owners)
		}
	}
	for _, remaining := range excess {
		if remaining > 0 {
			return nil
		}
	}
	return selected
}

func computeQuotaUsage(claim *corev1.PersistentVolumeClaim) corev1.ResourceList {
	usage := corev1.ResourceList{"count/persistentvolumeclaims": resource.MustParse("1")}
	for _, prefix := range []string{"", ptr.Deref(claim.Spec.StorageClassName, "") + ".storageclass.storage.k8s.io/"} {
		usage[corev1.ResourceName(prefix)+corev1.ResourcePersistentVolumeClaims] = resource.MustParse("1")
		usage[corev1.ResourceName(prefix)+corev1.ResourceRequestsStorage] = claim.Spec.Resources.Requests[corev1.ResourceStorage]
	}
	return usage
}

var quotaExceededPattern = regexp.MustCompile(`exceeded quota: \S+, requested: (\S+), used: (\S+), limited: (\S+)`)

// parseQuotaExcess returns requested + used - limited for each resource in a ResourceQuota error message.
func parseQuotaExcess(errorMessage string) map[corev1.ResourceName]int64 {
	match := quotaExceededPattern.FindStringSubmatch(errorMessage)
	if match == nil {
		return nil
	}
	excess := map[corev1.ResourceName]int64{}
	for i, sign := range []int64{1, 1, -1} {
		for pair := range strings.SplitSeq(match[i+1], ",") {
			name, text, _ := strings.Cut(pair, "=")
			amount, err := resource.ParseQuantity(text)
			if err != nil {
				return nil
			}
			excess[corev1.ResourceName(name)] += sign * amount.Value()
		}
	}
	return excess
}
