package job

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/executor/httpstep/request"
	"sluice.dev/sluice/internal/executor/protocol"
	"sluice.dev/sluice/internal/executor/supervisor/bootstrap"
)

const (
	// mountRoot is the parent directory of the volumes that Sluice mounts.
	mountRoot = "/sluice"
	// dataKey is the only key of an attached ConfigMap or Secret.
	dataKey = "data"
)

func (m *manifest) configureContainer(work *executor.EvaluatedSpec) {
	m.container.Image, m.container.Command, m.container.Args = work.Image, escapeArguments(work.Command), escapeArguments(work.Args)
	m.setEnvValue(bootstrap.EnvOutput, m.container.TerminationMessagePath)
}

func (m *manifest) configureScript(a executor.Job, images Images) {
	defaultImage, fileName, buildCommand := images.Bash, "script.sh", bootstrap.BuildBashCommand
	if a.Settings.Kind == executor.Python {
		defaultImage, fileName, buildCommand = images.Python, "script.py", bootstrap.BuildPythonCommand
	}
	scratch := m.mountVolume("run", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	m.container.Image, m.container.Command = cmp.Or(a.Evaluated.Image, defaultImage), escapeArguments(buildCommand(scratch))
	m.addRelay(images.Runner, scratch)
	if a.Settings.RecordLog {
		m.setEnvValue(bootstrap.EnvTailSize, strconv.Itoa(logTailSize))
	}
	m.setEnvValue(bootstrap.EnvOutput, path.Join(scratch, "output"))
	m.setEnvValue(protocol.EnvMessageFile, m.container.TerminationMessagePath)
	if script := a.Settings.Script; len(bootstrap.EnvScript)+len(script) <= executor.MaxEnvSize {
		m.setEnvValue(bootstrap.EnvScript, script)
		m.setEnvValue(bootstrap.EnvScriptFile, path.Join(scratch, fileName))
	} else {
		m.setEnvValue(bootstrap.EnvScriptFile, m.mountFile("script", fileName, m.attachFile("script", script)))
	}
	if a.Evaluated.Image != "" {
		return
	}
	// A default image has no home directory for the non-root user.
	home := m.mountVolume("home", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	m.container.WorkingDir = cmp.Or(m.container.WorkingDir, home)
	if !slices.ContainsFunc(a.Evaluated.Env, func(v api.EnvVar) bool { return v.Name == "HOME" }) {
		m.setEnvValue("HOME", home)
	}
}

func (m *manifest) setStepEnv(a executor.Job) {
	for _, v := range a.Evaluated.Env {
		if v.ValueFrom != nil {
			m.setEnvSource(v.Name, v.ValueFrom)
		} else {
			m.setEnvValue(v.Name, v.Value)
		}
	}
	m.setEnvValue("SLUICE_EXECUTION", m.exe.Name)
	m.setEnvValue("SLUICE_STEP", a.Step)
	m.setEnvValue("SLUICE_IDEMPOTENCY_KEY", a.Evaluated.IdempotencyKey)
}

func (m *manifest) setEnvValue(name, value string) {
	m.upsertEnv(corev1.EnvVar{Name: name, Value: escapeDollars(value)})
}

func (m *manifest) setEnvSource(name string, from *api.ValueSource) {
	source := &corev1.EnvVarSource{}
	if ref := from.SecretKeyRef; ref != nil {
		source.SecretKeyRef = &corev1.SecretKeySelector{Name: ref.Name, Key: ref.Key, Optional: new(ref.Optional)}
	} else if ref := from.ConfigMapKeyRef; ref != nil {
		source.ConfigMapKeyRef = &corev1.ConfigMapKeySelector{Name: ref.Name, Key: ref.Key, Optional: new(ref.Optional)}
	}
	m.upsertEnv(corev1.EnvVar{Name: name, ValueFrom: source})
}

// upsertEnv appends v and removes any earlier variable of the same name.
func (m *manifest) upsertEnv(v corev1.EnvVar) {
	m.container.Env = append(slices.DeleteFunc(m.container.Env, func(old corev1.EnvVar) bool { return old.Name == v.Name }), v)
}

func (m *manifest) addFiles(files []api.File) {
	if len(files) == 0 {
		return
	}
	projected := &corev1.ProjectedVolumeSource{}
	for i, file := range files {
		projected.Sources = append(projected.Sources, buildProjection(file.Name, m.attachFile(fmt.Sprint("file-", i), file.Value)))
	}
	m.setEnvValue("FILES", m.mountVolume("files", corev1.VolumeSource{Projected: projected}))
}

// addLink passes link in a Secret that the Execution owns. Transferring it to the Job would require the permission to patch
// Secrets, and the link is invalid once its pause has finished.
func (m *manifest) addLink(link string) {
	secret := &corev1.Secret{ObjectMeta: buildChildMeta(m.exe, m.job.Name+linkSuffix), Immutable: new(true), Data: map[string][]byte{dataKey: []byte(link)}}
	m.setEnvSource(request.EnvLink, &api.ValueSource{SecretKeyRef: m.addAttachment(secret)})
	m.job.Spec.Template.Annotations[annotationNotify] = "true"
}

func (m *manifest) attachFile(suffix, content string) *api.ValueSource {
	file := &corev1.ConfigMap{Immutable: new(true), BinaryData: map[string][]byte{dataKey: []byte(content)}}
	file.ObjectMeta = buildChildMeta(m.exe, m.job.Name+"-"+suffix)
	m.job.Annotations[annotationConfigMaps] = strings.TrimSpace(m.job.Annotations[annotationConfigMaps] + " " + file.Name)
	return &api.ValueSource{ConfigMapKeyRef: m.addAttachment(file)}
}

func (m *manifest) addAttachment(obj client.Object) *api.KeyRef {
	m.attachments = append(m.attachments, obj)
	return &api.KeyRef{Name: obj.GetName(), Key: dataKey}
}

// mountVolume adds a volume and returns its path.
func (m *manifest) mountVolume(name string, source corev1.VolumeSource) string {
	volume, dir := "sluice-"+name, path.Join(mountRoot, name)
	for slices.ContainsFunc(m.pod.Volumes, func(v corev1.Volume) bool { return v.Name == volume }) {
		volume += "-0"
	}
	m.pod.Volumes = append(m.pod.Volumes, corev1.Volume{Name: volume, VolumeSource: source})
	m.container.VolumeMounts = append(m.container.VolumeMounts, corev1.VolumeMount{Name: volume, MountPath: dir})
	return dir
}

// mountFile adds a volume of one file and returns that file's path.
func (m *manifest) mountFile(volume, file string, from *api.ValueSource) string {
	projected := &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{buildProjection(file, from)}}
	return path.Join(m.mountVolume(volume, corev1.VolumeSource{Projected: projected}), file)
}

func buildProjection(file string, from *api.ValueSource) corev1.VolumeProjection {
	ref := cmp.Or(from.SecretKeyRef, from.ConfigMapKeyRef)
	items := []corev1.KeyToPath{{Key: ref.Key, Path: file}}
	if from.SecretKeyRef != nil {
		return corev1.VolumeProjection{Secret: &corev1.SecretProjection{Name: ref.Name, Items: items, Optional: new(ref.Optional)}}
	}
	return corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{Name: ref.Name, Items: items, Optional: new(ref.Optional)}}
}

// escapeDollars prevents the kubelet from expanding $(NAME) and $$ in text.
func escapeDollars(text string) string { return strings.ReplaceAll(text, "$", "$$") }

func escapeArguments(texts []string) (result []string) {
	for _, text := range texts {
		result = append(result, escapeDollars(text))
	}
	return result
}
