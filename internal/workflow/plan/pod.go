package plan

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

const (
	maxStartTimeout = 12 * time.Hour
	maxGrace        = time.Hour
)

// compilePodDefaults holds spec.pod and spec.workspace, validated once for all steps.
type podDefaults struct {
	settings executor.Settings
	env      []namedValue
	volumes  map[string]corev1.Volume
}

func (s fieldContext) compilePodDefaults(spec *api.WorkflowSpec) podDefaults {
	pod, field := cmp.Or(spec.Pod, &api.Pod{}), s.enterField("pod")
	field.enterField("labels").validateLabels(pod.Labels)
	field.enterField("nodeSelector").validateLabels(pod.NodeSelector)
	field.enterField("serviceAccountName").validateServiceAccount(pod.ServiceAccountName)
	for _, key := range slices.Sorted(maps.Keys(pod.Annotations)) {
		field.enterField("annotations").validateMetadataKey(key)
	}
	return podDefaults{
		env:     field.enterField("env").compileEnv(pod.Env),
		volumes: field.enterField("volumes").compileVolumes(pod.Volumes),
		settings: executor.Settings{
			GracePeriod: field.enterField("grace").parseDuration(pod.Grace, DefaultGrace, time.Second, maxGrace),
			Labels:      pod.Labels, Annotations: pod.Annotations,
			EnvFrom:            convertEnvFrom(pod.EnvFrom),
			Resources:          field.enterField("resources").compileResources(pod.Resources),
			ServiceAccountName: pod.ServiceAccountName,
			NodeSelector:       pod.NodeSelector, Tolerations: pod.Tolerations,
			ImagePullSecrets: pod.ImagePullSecrets,
			RunAsUser:        pod.RunAsUser,
			FSGroup:          pod.FSGroup,
			Workspace:        s.enterField("workspace").buildClaimSpec(spec.Workspace),
		},
	}
}

// compileSettings merges a step's options into the pod defaults.
func (s fieldContext) compileSettings(options *api.JobOptions) executor.Settings {
	settings := s.pod.settings
	settings.StartTimeout = s.enterField("startTimeout").parseDuration(options.StartTimeout, DefaultStartTimeout, time.Second, maxStartTimeout)
	settings.RecordLog = *cmp.Or(options.RecordLog, new(true))
	settings.EnvFrom = slices.Concat(settings.EnvFrom, convertEnvFrom(options.EnvFrom))
	if options.Resources != nil {
		settings.Resources = s.enterField("resources").compileResources(options.Resources)
	}
	s.enterField("serviceAccountName").validateServiceAccount(options.ServiceAccountName)
	settings.ServiceAccountName = cmp.Or(options.ServiceAccountName, settings.ServiceAccountName)
	if len(options.NodeSelector) > 0 {
		s.enterField("nodeSelector").validateLabels(options.NodeSelector)
		settings.NodeSelector = map[string]string{}
		maps.Copy(settings.NodeSelector, s.pod.settings.NodeSelector)
		maps.Copy(settings.NodeSelector, options.NodeSelector)
	}
	for i, mount := range options.VolumeMounts {
		s.enterField("volumeMounts").enterItem(i).addVolumeMount(&settings, mount)
	}
	return settings
}

func (s fieldContext) addVolumeMount(settings *executor.Settings, mount api.VolumeMount) {
	volume, ok := s.pod.volumes[mount.Name]
	if !ok {
		s.enterField("name").reportProblem("spec.pod.volumes has no volume %q%s", mount.Name, formatSuggestion(mount.Name, slices.Sorted(maps.Keys(s.pod.volumes))))
	}
	if !path.IsAbs(mount.MountPath) {
		s.enterField("mountPath").reportProblem("must begin with /")
	}
	if !slices.ContainsFunc(settings.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }) {
		settings.Volumes = append(settings.Volumes, volume)
	}
	settings.VolumeMounts = append(settings.VolumeMounts,
		corev1.VolumeMount{Name: mount.Name, MountPath: mount.MountPath, SubPath: mount.SubPath, ReadOnly: mount.ReadOnly})
}

func (s fieldContext) compileVolumes(specs []api.Volume) map[string]corev1.Volume {
	checkUniqueNames(s, specs, func(v api.Volume) string { return v.Name })
	volumes := make(map[string]corev1.Volume, len(specs))
	for i, spec := range specs {
		if strings.HasPrefix(spec.Name, "sluice-") {
			s.enterItem(i).enterField("name").reportProblem("names that begin with sluice- are reserved by Sluice: choose another name")
		}
		source := corev1.VolumeSource{ConfigMap: spec.ConfigMap.BuildVolumeSource(), Secret: spec.Secret.BuildVolumeSource(), PersistentVolumeClaim: spec.PersistentVolumeClaim}
		if dir := spec.EmptyDir; dir != nil {
			source.EmptyDir = &corev1.EmptyDirVolumeSource{Medium: dir.Medium}
			if dir.SizeLimit != "" {
				source.EmptyDir.SizeLimit = new(s.enterItem(i).enterField("emptyDir").enterField("sizeLimit").parseQuantity(dir.SizeLimit))
			}
		}
		volumes[spec.Name] = corev1.Volume{Name: spec.Name, VolumeSource: source}
	}
	return volumes
}

func (s fieldContext) buildClaimSpec(spec *api.Workspace) *corev1.PersistentVolumeClaimSpec {
	if spec == nil {
		return nil
	}
	size := s.enterField("size").parseQuantity(cmp.Or(spec.Size, "1Gi"))
	return &corev1.PersistentVolumeClaimSpec{
		AccessModes:      []corev1.PersistentVolumeAccessMode{cmp.Or(spec.AccessMode, corev1.ReadWriteOnce)},
		StorageClassName: spec.StorageClassName,
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
	}
}

func convertEnvFrom(specs []api.EnvFrom) []corev1.EnvFromSource {
	var sources []corev1.EnvFromSource
	for _, spec := range specs {
		source := corev1.EnvFromSource{Prefix: spec.Prefix}
		if ref := spec.SecretRef; ref != nil {
			source.SecretRef = &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name}, Optional: &ref.Optional}
		}
		if ref := spec.ConfigMapRef; ref != nil {
			source.ConfigMapRef = &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name}, Optional: &ref.Optional}
		}
		sources = append(sources, source)
	}
	return sources
}

func (s fieldContext) compileResources(spec *api.Resources) corev1.ResourceRequirements {
	if spec == nil {
		return corev1.ResourceRequirements{}
	}
	return corev1.ResourceRequirements{Requests: s.enterField("requests").parseResourceList(spec.Requests), Limits: s.enterField("limits").parseResourceList(spec.Limits)}
}

func (s fieldContext) parseResourceList(specs map[string]api.JSON) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		// A quantity is a JSON string or number.
		kind, text := corev1.ResourceName(name), strings.Trim(string(specs[name].Raw), `"`)
		quantity := s.enterField(name).parseQuantity(text)
		// Kubernetes accepts such a quantity, and the container then fails to start with an error that does not mention it.
		if (kind == corev1.ResourceMemory || kind == corev1.ResourceEphemeralStorage) && !quantity.IsZero() && quantity.CmpInt64(1e6) < 0 {
			s.enterField(name).reportProblem("%s is less than a megabyte: a bare number is bytes and m is thousandths, so write one such as 512Mi", text)
		}
		amounts[kind] = quantity
	}
	return amounts
}

// plainQuantity rejects large exponents, which take minutes to parse.
var plainQuantity = regexp.MustCompile(`^\d{0,18}(\.\d{1,9})?([a-zA-Z]{0,2}|e\d{1,2})$`)

func (s fieldContext) parseQuantity(text string) resource.Quantity {
	if plainQuantity.MatchString(text) && strings.ContainsAny(text, "0123456789") {
		if quantity, err := resource.ParseQuantity(text); err == nil {
			return quantity
		}
	}
	s.reportProblem("%.40q is not a quantity: write one such as 2, 500m or 1Gi", text)
	return resource.Quantity{}
}

func (s fieldContext) validateLabels(labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		s.validateMetadataKey(key)
		s.enterField(key).reportViolations(labels[key], content.IsLabelValue(labels[key]))
	}
}

func (s fieldContext) validateMetadataKey(key string) {
	s.reportViolations(key, content.IsLabelKey(key))
	if strings.HasPrefix(key, api.GroupVersion.Group+"/") {
		s.reportProblem("%q is reserved by Sluice: choose another key", key)
	}
}

func (s fieldContext) validateServiceAccount(name string) {
	switch {
	case strings.Contains(name, "${{"):
		s.reportProblem("a service account name cannot be an expression: use a literal name")
	case name != "":
		s.reportViolations(name, validation.IsDNS1123Subdomain(name))
	}
}
