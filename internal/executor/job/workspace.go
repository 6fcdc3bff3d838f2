package job

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/workflow/steppath"
)

// workspaceRef identifies a claim and one of the Executions that own it.
type workspaceRef struct {
	namespace, claim string
	owner            types.UID
}

func getWorkspaceRef(exe *api.Execution) workspaceRef {
	return workspaceRef{namespace: exe.Namespace, claim: exe.Status.Workspace, owner: exe.UID}
}

// prepareTarget reads the namespace's policy, and prepares the workspace if the Job mounts one.
func (c *jobCreator) prepareTarget(ctx context.Context, job executor.Job) (podTarget, error) {
	policy, err := c.readNamespacePolicy(ctx, c.exe.Namespace)
	target := podTarget{namespacePolicy: policy, images: c.options.Images}
	if err != nil || job.Settings.Workspace == nil {
		return target, err
	}
	c.workspaceOnce.Do(func() { c.workspaceInitialized, c.workspaceErr = c.ensureWorkspace(ctx, c.exe, job.Settings.Workspace) })
	if target.workspaceInitialized = c.workspaceInitialized; c.workspaceErr != nil || !needsInitJob(job.Settings, target) {
		return target, c.workspaceErr
	}
	c.initJobOnce.Do(func() { c.initJobErr = c.runInitJob(ctx, c.exe, job, target) })
	return target, c.initJobErr
}

// ensureWorkspace creates the run's claim, or adds the Execution to its owners.
func (d *Driver) ensureWorkspace(ctx context.Context, exe *api.Execution, spec *corev1.PersistentVolumeClaimSpec) (initialized bool, err error) {
	errWorkspaceLost := permanentError{ReasonWorkspaceLost,
		fmt.Errorf("the workspace, claim %s, was deleted with the files of earlier steps: start a new run", exe.Status.Workspace)}
	claim, err := d.readWorkspace(ctx, getWorkspaceRef(exe))
	switch {
	case apierrors.IsNotFound(err):
		var jobs batchv1.JobList
		if err := d.client.List(ctx, &jobs, client.InNamespace(exe.Namespace), client.MatchingFields{indexByExecution: string(exe.UID)}); err != nil {
			return false, err
		}
		// A retry that reuses results begins only if the claim of the earlier run exists.
		reusesResults := exe.Status.Inherited != nil && exe.Status.Inherited.Results != api.StoredValue{}
		if reusesResults || len(jobs.Items) > 0 || hasUsedWorkspace(exe.Status.Steps) {
			return false, errWorkspaceLost
		}
		claim = &corev1.PersistentVolumeClaim{ObjectMeta: buildChildMeta(exe, exe.Status.Workspace), Spec: *spec.DeepCopy()}
		if err = d.client.Create(ctx, claim); apierrors.IsForbidden(err) {
			d.evictWorkspacesForQuota(ctx, exe.Namespace, err.Error())
		}
		return false, client.IgnoreAlreadyExists(err)
	case err != nil:
		return false, err
	case claim.DeletionTimestamp != nil:
		return false, errWorkspaceLost
	case slices.ContainsFunc(claim.OwnerReferences, isOwner(exe.UID)):
	case getOwnerUID(claim) == "":
		return false, permanentError{ReasonFailedCreate, fmt.Errorf("claim %s exists and is not the workspace of a run", claim.Name)}
	default:
		if err := d.setOwners(ctx, claim, append(claim.OwnerReferences, buildRetryOwner(exe))); err != nil {
			return false, err
		}
	}
	return d.checkWorkspaceInitialized(ctx, exe, claim)
}

// buildRetryOwner is not a controller reference: a retry shares the claim of an earlier run, and an object has one controller at most.
func buildRetryOwner(exe *api.Execution) metav1.OwnerReference {
	owner := exe.BuildOwnerReference()
	owner.Controller = nil
	return owner
}

// hasUsedWorkspace reports whether any of steps has had a Job.
func hasUsedWorkspace(steps []api.StepStatus) bool {
	ran := func(failure api.Failure) bool {
		return failure.Job != "" && (failure.Reason == api.ReasonNonZeroExit || failure.Phase == api.StepTimedOut)
	}
	for step := range steppath.WalkStatuses(steps, steppath.SelectInline) {
		created := step.Phase == api.StepSucceeded || step.Attempt != nil && step.Attempt.Created
		if step.ExitCode != nil || step.Job != "" && created || slices.ContainsFunc(step.Failures, ran) {
			return true
		}
	}
	return false
}

// ReleaseWorkspace deletes the PVC of a finished run. If other runs also own it, it only removes the owner reference.
func (d *Driver) ReleaseWorkspace(ctx context.Context, exe *api.Execution) error {
	return d.releaseWorkspaceOnce(ctx, getWorkspaceRef(exe))
}

func (d *Driver) releaseWorkspaceOnce(ctx context.Context, ref workspaceRef) error {
	if _, released := d.tracker.releasedWorkspaces.Load(ref.owner); !released && ref.claim != "" {
		if err := d.releaseWorkspace(ctx, ref); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("releasing workspace %s: %w", ref.claim, err)
		}
		d.tracker.releasedWorkspaces.Store(ref.owner, true)
	}
	d.workspaces.removeWorkspace(ref)
	return nil
}

// listWorkspaceUsers returns the unfinished retries of a namespace, by the name of the claim that they inherited.
func (d *Driver) listWorkspaceUsers(ctx context.Context, namespace string) (map[string][]metav1.OwnerReference, error) {
	var executions api.ExecutionList
	err := d.client.List(ctx, &executions, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	users := map[string][]metav1.OwnerReference{}
	for i := range executions.Items {
		if exe := &executions.Items[i]; exe.Status.Inherited != nil && !exe.Status.IsFinished() && exe.DeletionTimestamp == nil {
			users[exe.Status.Workspace] = append(users[exe.Status.Workspace], buildRetryOwner(exe))
		}
	}
	return users, err
}

func (d *Driver) releaseWorkspace(ctx context.Context, ref workspaceRef) error {
	claim, err := d.readWorkspace(ctx, ref)
	if err != nil || !slices.ContainsFunc(claim.OwnerReferences, isOwner(ref.owner)) {
		return err
	}
	owners := claim.OwnerReferences
	if len(owners) == 1 { // A retry that is queued or paused may not have made itself an owner yet.
		users, err := d.listWorkspaceUsers(ctx, ref.namespace)
		if err != nil {
			return err
		}
		owners = slices.Concat(owners, users[ref.claim])
	}
	if owners = slices.DeleteFunc(slices.Clone(owners), isOwner(ref.owner)); len(owners) > 0 {
		return d.setOwners(ctx, claim, owners)
	}
	if err := d.client.Delete(ctx, claim, client.Preconditions{ResourceVersion: &claim.ResourceVersion}); err != nil {
		return err
	}
	// The pvc-protection finalizer blocks deletion even for finished pods, which are retained for hours for their logs.
	var pods corev1.PodList
	if err := d.apiReader.List(ctx, &pods, client.InNamespace(ref.namespace), unfinishedPods); err != nil {
		return err
	}
	if slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return hasClaimVolume(&pod, claim.Name) && canAnyContainerRun(&pod) }) {
		return nil
	}
	unprotect := []byte(`{"metadata":{"$deleteFromPrimitiveList/finalizers":["kubernetes.io/pvc-protection"]}}`)
	return d.client.Patch(ctx, claim, client.RawPatch(types.StrategicMergePatchType, unprotect))
}

func hasClaimVolume(pod *corev1.Pod, claim string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim
	})
}

func (d *Driver) readWorkspace(ctx context.Context, ref workspaceRef) (*corev1.PersistentVolumeClaim, error) {
	claim := &corev1.PersistentVolumeClaim{}
	return claim, d.apiReader.Get(ctx, client.ObjectKey{Namespace: ref.namespace, Name: ref.claim}, claim)
}

func (d *Driver) setOwners(ctx context.Context, claim *corev1.PersistentVolumeClaim, owners []metav1.OwnerReference) error {
	return patchMeta(ctx, d.client, claim, metav1.ObjectMeta{ResourceVersion: claim.ResourceVersion, OwnerReferences: owners})
}

func isOwner(uid types.UID) func(metav1.OwnerReference) bool {
	return func(owner metav1.OwnerReference) bool { return owner.UID == uid }
}
