package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/workflow/steppath"
)

// annotationInitialized marks a workspace claim that a pod has mounted, so that the kubelet has applied fsGroup to it.
const annotationInitialized = "sluice.dev/initialized"

// initPendingError delays a step's Job until the init Job has initialized the workspace.
type initPendingError struct{ report executor.Report }

func (initPendingError) Error() string { return "the workspace is not initialized yet" }

func getInitJobName(exe *api.Execution) string { return "workspace-" + string(exe.UID) }

// needsInitJob reports whether the workspace needs fsGroup, which the step's own pod would apply to an existing claim too.
func needsInitJob(settings *executor.Settings, target podTarget) bool {
	return settings.Workspace != nil && !target.workspaceInitialized && !target.assignsIDs && settings.FSGroup == nil && hasWritableClaim(settings)
}

// checkWorkspaceInitialized reports whether a pod has mounted the claim. It records that on the claim, which outlives pods.
func (d *Driver) checkWorkspaceInitialized(ctx context.Context, exe *api.Execution, claim *corev1.PersistentVolumeClaim) (bool, error) {
	if claim.Annotations[annotationInitialized] != "" {
		return true, nil
	}
	if !hasStartedContainer(exe.Status.Steps) {
		var pods corev1.PodList
		err := d.client.List(ctx, &pods, client.InNamespace(exe.Namespace), client.MatchingFields{indexByExecution: string(exe.UID)}, client.UnsafeDisableDeepCopy)
		if err != nil || !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return hasMountedVolumes(&pod) }) {
			return false, err
		}
	}
	return true, patchMeta(ctx, d.client, claim, metav1.ObjectMeta{Annotations: map[string]string{annotationInitialized: "true"}})
}

func hasMountedVolumes(pod *corev1.Pod) bool {
	return pod.Annotations[annotationWorkspace] != "" && (getStepState(pod).Running != nil || getStepExit(pod) != nil)
}

// hasStartedContainer reports whether status shows a step whose container has run. Notify actions do not count.
func hasStartedContainer(steps []api.StepStatus) bool {
	for step := range steppath.WalkStatuses(steps, steppath.SelectInline) {
		if step.Loop == nil && step.Pause == nil && step.Job != "" && (step.ExitCode != nil || step.Phase == api.StepSucceeded) {
			return true
		}
	}
	return false
}

// runInitJob creates or observes the Job that initializes the workspace. It returns an initPendingError unless a request fails.
func (d *Driver) runInitJob(ctx context.Context, exe *api.Execution, step executor.Job, target podTarget) error {
	t, _ := d.tracker.trackAttempt(getRunKey(exe), getInitJobName(exe))
	job, err := readJob(ctx, d.client, exe, t.name)
	if err != nil {
		return err
	}
	pods, err := d.listCachedPods(ctx, exe, t.name)
	if err != nil {
		return err
	}
	report := executor.Report{State: executor.Starting}
	switch t.job, t.pod = job, nil; {
	case job == nil:
		var m *manifest
		if m, err = buildInitJob(exe, step, target); err == nil {
			err = client.IgnoreAlreadyExists(d.client.Create(ctx, m.job))
		}
	case isJobFinished(job) && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return hasMountedVolumes(&pod) }):
		err = deleteObject(ctx, d.client, job) // It has no side effects, so the next call creates it again.
	case isSuspended(job):
		report = buildSuspensionReport(job)
	default:
		if len(pods) > 0 {
			t.pod, report = &pods[0], buildStartingReport(&pods[0])
		}
		report = d.addEventReason(ctx, executor.OpenAttempt{Since: job.CreationTimestamp.Time}, t, report, time.Now())
	}
	if err != nil {
		return fmt.Errorf("initializing the workspace with Job %s: %w", t.name, err)
	}
	report.State = executor.Absent // The report is that of the step, which has no Job yet.
	// Without a reason, the wait would count as the operator's delay, and no timeout would end it.
	report.Reason, report.Message = cmp.Or(report.Reason, api.ReasonStarting), cmp.Or(report.Message, "Job "+t.name+" is initializing the workspace")
	return initPendingError{report}
}

// buildInitJob builds a Job that mounts only the workspace, and exits. It has the scheduling constraints and the claims
// of the step, so that a workspace that binds to its first consumer is provisioned where the step can run. The kubelet
// skips a volume that no container mounts.
func buildInitJob(exe *api.Execution, step executor.Job, target podTarget) (*manifest, error) {
	settings := *step.Settings
	settings.EnvFrom, settings.Volumes, settings.VolumeMounts, settings.WorkingDir = nil, nil, nil, ""
	a := executor.Job{Name: getInitJobName(exe), Step: step.Step, Timeout: time.Minute, Settings: &settings, Evaluated: &executor.EvaluatedSpec{}}
	job, err := buildBaseJob(exe, a)
	if err != nil {
		return nil, err
	}
	m := newManifest(exe, job)
	m.addWorkspace(settings.Workspace)
	// The step needs this image anyway. If it has no shell, the container fails to start after the volume is mounted.
	defaultImages := map[executor.Kind]string{executor.Bash: target.images.Bash, executor.Python: target.images.Python, executor.HTTP: target.images.Runner}
	m.container.Image, m.container.Command = cmp.Or(step.Evaluated.Image, defaultImages[settings.Kind]), []string{"sh", "-c", ":"}
	m.pod.SchedulingGates, m.pod.AutomountServiceAccountToken = nil, new(false)
	for _, volume := range step.Settings.Volumes {
		if volume.PersistentVolumeClaim != nil {
			m.pod.Volumes = append(m.pod.Volumes, *volume.DeepCopy())
		}
	}
	// The step label would select this pod as one of the step's.
	delete(job.Labels, api.LabelStep)
	delete(job.Spec.Template.Labels, api.LabelStep)
	m.applyPodPolicy(a, target)
	return m, nil
}
