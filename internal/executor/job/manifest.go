package job

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

const (
	// annotationNotify marks the pod of a notify action.
	annotationNotify = "sluice.dev/notify"
	// annotationWorkspace marks a pod that mounts the workspace.
	annotationWorkspace = "sluice.dev/workspace"
)

// defaultPodAnnotations have the lowest precedence. Two of them prevent node autoscalers from evicting a running step.
var defaultPodAnnotations = map[string]string{
	"kubectl.kubernetes.io/default-container":        api.StepContainer,
	"karpenter.sh/do-not-disrupt":                    "true",
	"cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
}

// podTarget is the state of the cluster that a pod's spec depends on.
type podTarget struct {
	namespacePolicy
	images               Images
	workspaceInitialized bool
}

// manifest is a Job, and the objects that must exist before it.
type manifest struct {
	job         *batchv1.Job
	attachments []client.Object

	exe       *api.Execution
	pod       *corev1.PodSpec
	container *corev1.Container
}

// buildManifest builds the manifest of an attempt. link is the approval link of a notify action, or empty.
func buildManifest(exe *api.Execution, a executor.Job, target podTarget, link string) (*manifest, error) {
	job, err := buildBaseJob(exe, a)
	if err != nil {
		return nil, err
	}
	m, images := newManifest(exe, job), target.images
	m.setStepEnv(a)
	m.addFiles(a.Evaluated.Files)
	if claim := a.Settings.Workspace; claim != nil {
		m.addWorkspace(claim)
	}
	if a.Evaluated.Link != nil {
		m.addLink(link)
	}
	switch a.Settings.Kind {
	case executor.Container:
		m.configureContainer(a.Evaluated)
	case executor.Bash, executor.Python:
		m.configureScript(a, images)
	case executor.HTTP:
		err = m.configureRequest(a.Evaluated, images.Runner)
	}
	m.applyPodPolicy(a, target)
	return m, err
}

func newManifest(exe *api.Execution, job *batchv1.Job) *manifest {
	pod := &job.Spec.Template.Spec
	return &manifest{job: job, exe: exe, pod: pod, container: &pod.Containers[0]}
}

// applyPodPolicy applies to every container of the pod, so it must be called after all containers are added.
func (m *manifest) applyPodPolicy(a executor.Job, target podTarget) {
	m.setSecurityContext(a, target)
	m.setDefaultResources(a, target.namespacePolicy)
}

// buildBaseJob builds a Job without the container's image, command and variables.
func buildBaseJob(exe *api.Execution, a executor.Job) (*batchv1.Job, error) {
	admission, err := json.Marshal(cmp.Or(exe.Status.Admission, &api.Admission{}))
	if err != nil {
		return nil, err
	}
	s := a.Settings
	meta := buildChildMeta(exe, a.Name)
	meta.Labels = mergeMaps(s.Labels, meta.Labels, map[string]string{api.LabelStep: a.Step, batchv1.JobNameLabel: a.Name})
	meta.Annotations[api.AnnotationAdmission] = string(admission)
	job := &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{
		BackoffLimit:          new(int32(0)),
		ActiveDeadlineSeconds: new(roundUpToSeconds(s.StartTimeout + a.Timeout + s.GracePeriod)),
		// With this policy, a deleted pod remains until its container has terminated, even if it is force-deleted.
		PodReplacementPolicy: new(batchv1.Failed),
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{
				Labels:      meta.Labels,
				Annotations: mergeMaps(defaultPodAnnotations, s.Annotations, meta.Annotations),
			},
			Spec: corev1.PodSpec{
				RestartPolicy:   corev1.RestartPolicyNever,
				SchedulingGates: []corev1.PodSchedulingGate{schedulingGate},
				// Unlike the Job's deadline, the pod's deadline preserves the log.
				ActiveDeadlineSeconds:         new(roundUpToSeconds(s.StartTimeout + a.Timeout + time.Second)),
				TerminationGracePeriodSeconds: new(roundUpToSeconds(s.GracePeriod)),
				ServiceAccountName:            s.ServiceAccountName,
				AutomountServiceAccountToken:  new(s.ServiceAccountName != ""),
				EnableServiceLinks:            new(false),
				NodeSelector:                  s.NodeSelector,
				Tolerations:                   s.Tolerations,
				ImagePullSecrets:              s.ImagePullSecrets,
				Volumes:                       s.Volumes,
				Containers: []corev1.Container{{
					Name:                   api.StepContainer,
					WorkingDir:             s.WorkingDir,
					EnvFrom:                s.EnvFrom,
					Resources:              s.Resources,
					VolumeMounts:           s.VolumeMounts,
					TerminationMessagePath: corev1.TerminationMessagePathDefault,
				}},
			},
		},
	}}
	// The settings are shared, and the client decodes the API server's response into the object that it sent.
	return job.DeepCopy(), nil
}

// buildChildMeta returns the metadata of an object that exe owns. It copies no labels or annotations from exe.
func buildChildMeta(exe *api.Execution, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:       exe.Namespace,
		Name:            name,
		Labels:          map[string]string{api.LabelExecutionUID: string(exe.UID)},
		Annotations:     map[string]string{api.AnnotationExecution: exe.Name, api.AnnotationWorkflow: exe.Spec.WorkflowRef.Name},
		OwnerReferences: []metav1.OwnerReference{exe.BuildOwnerReference()},
	}
}

func mergeMaps(layers ...map[string]string) map[string]string {
	result := map[string]string{}
	for _, layer := range layers {
		maps.Copy(result, layer)
	}
	return result
}

func (m *manifest) addWorkspace(claim *corev1.PersistentVolumeClaimSpec) {
	source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: m.exe.Status.Workspace}
	m.setEnvValue("WORKSPACE", m.mountVolume("workspace", corev1.VolumeSource{PersistentVolumeClaim: source}))
	m.job.Spec.Template.Annotations[annotationWorkspace] = m.exe.Status.Workspace
	if slices.Contains(claim.AccessModes, corev1.ReadWriteMany) {
		return
	}
	// The scheduler places a pod that matches its own affinity term on any node while no other pod matches the term.
	m.pod.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{api.LabelExecutionUID: string(m.exe.UID)}},
			TopologyKey:   corev1.LabelHostname,
		}},
	}}
}
