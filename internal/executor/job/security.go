package job

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"sluice.dev/sluice/internal/executor"
)

const (
	// nonRootID is the user and group of default images, and the group that owns a workspace.
	nonRootID int64 = 65532
	// worldReadable is the permission bit that lets any user read a file.
	worldReadable = 0o004
)

// setSecurityContext meets the restricted Pod Security level whenever the user is known not to be root.
func (m *manifest) setSecurityContext(a executor.Job, target podTarget) {
	security := &corev1.PodSecurityContext{SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}}
	m.pod.SecurityContext = security
	user, defaultImage := a.Settings.RunAsUser, a.Evaluated.Image == ""
	switch {
	case user != nil:
		security.RunAsUser = new(*user)
	case defaultImage && !target.assignsIDs:
		security.RunAsUser, security.RunAsGroup = new(nonRootID), new(nonRootID)
	}
	m.setVolumeGroup(a.Settings, target)
	if user == nil && !defaultImage || user != nil && *user == 0 {
		return
	}
	security.RunAsNonRoot = new(true)
	for _, container := range m.listContainers() {
		container.SecurityContext = cmp.Or(container.SecurityContext, &corev1.SecurityContext{})
		container.SecurityContext.AllowPrivilegeEscalation = new(false)
		container.SecurityContext.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
	}
}

// setVolumeGroup gives the pod write access to the workspace. The kubelet applies fsGroup to every writable volume of a
// pod, and recursively changes the group and mode of its files. So fsGroup is set to initialize the empty workspace, and
// later pods get the same group as a supplemental group.
func (m *manifest) setVolumeGroup(settings *executor.Settings, target podTarget) {
	security := m.pod.SecurityContext
	// The policy also covers an fsGroup that an admission plugin adds.
	security.FSGroupChangePolicy = new(corev1.FSGroupChangeOnRootMismatch)
	switch {
	case settings.FSGroup != nil:
		security.FSGroup = new(*settings.FSGroup)
	case settings.Workspace == nil || target.assignsIDs:
	case !hasWritableClaim(settings) && (!target.workspaceInitialized || needsGroupToReadVolume(settings)):
		security.FSGroup = new(nonRootID)
	default:
		security.SupplementalGroups = []int64{nonRootID}
	}
}

// hasWritableClaim reports whether fsGroup would apply to an existing claim. A read-only volumeMount does not prevent that.
func hasWritableClaim(settings *executor.Settings) bool {
	return slices.ContainsFunc(settings.Volumes, func(volume corev1.Volume) bool {
		return volume.PersistentVolumeClaim != nil && !volume.PersistentVolumeClaim.ReadOnly
	})
}

// needsGroupToReadVolume reports whether a user other than root may mount a Secret or ConfigMap file that is not world-readable.
func needsGroupToReadVolume(settings *executor.Settings) bool {
	isPrivate := func(mode *int32) bool { return ptr.Deref(mode, worldReadable)&worldReadable == 0 }
	hasPrivateFile := func(defaultMode *int32, items []corev1.KeyToPath) bool {
		return isPrivate(defaultMode) || slices.ContainsFunc(items, func(item corev1.KeyToPath) bool { return isPrivate(item.Mode) })
	}
	return ptr.Deref(settings.RunAsUser, nonRootID) != 0 && slices.ContainsFunc(settings.Volumes, func(volume corev1.Volume) bool {
		return volume.Secret != nil && hasPrivateFile(volume.Secret.DefaultMode, volume.Secret.Items) ||
			volume.ConfigMap != nil && hasPrivateFile(volume.ConfigMap.DefaultMode, volume.ConfigMap.Items)
	})
}

// listContainers returns the pod's init containers and containers.
func (m *manifest) listContainers() []*corev1.Container {
	var containers []*corev1.Container
	for _, list := range [][]corev1.Container{m.pod.InitContainers, m.pod.Containers} {
		for i := range list {
			containers = append(containers, &list[i])
		}
	}
	return containers
}
