package job

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

func parseYAML[T any](t *testing.T, text string) (value T) {
	t.Helper()
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(text), &value)).To(Succeed())
	return value
}

// applyPolicyToPod returns a pod with the step's container, and the given helper containers, after the last stage of buildManifest.
func applyPolicyToPod(settings executor.Settings, image string, target podTarget, helpers ...corev1.Container) *corev1.PodSpec {
	job := &batchv1.Job{}
	job.Spec.Template.Spec = corev1.PodSpec{
		Containers: []corev1.Container{{Name: api.StepContainer, Resources: settings.Resources}}, InitContainers: helpers,
	}
	m := newManifest(&api.Execution{}, job)
	m.applyPodPolicy(executor.Job{Settings: &settings, Evaluated: &executor.EvaluatedSpec{Image: image}}, target)
	return m.pod
}

func TestVolumeGroup(t *testing.T) {
	const (
		claim         = "[{name: a, persistentVolumeClaim: {claimName: a}}]"
		readOnlyClaim = "[{name: a, persistentVolumeClaim: {claimName: a, readOnly: true}}]"
		privateSecret = "[{name: a, secret: {defaultMode: 0400}}]"
	)
	for name, test := range map[string]struct {
		volumes                          string
		initialized, assignsIDs, initJob bool
		user, fsGroup, expectedFSGroup   *int64
		expectedGroups                   []int64
	}{
		"new workspace":                   {expectedFSGroup: new(nonRootID)},
		"initialized workspace":           {initialized: true, expectedGroups: []int64{nonRootID}},
		"new workspace and a claim":       {volumes: claim, initJob: true, expectedGroups: []int64{nonRootID}},
		"initialized workspace and claim": {volumes: claim, initialized: true, expectedGroups: []int64{nonRootID}},
		"read-only claim":                 {volumes: readOnlyClaim, expectedFSGroup: new(nonRootID)},
		"Secret with mode 0400":           {volumes: privateSecret, initialized: true, expectedFSGroup: new(nonRootID)},
		"Secret with mode 0400, as root":  {volumes: privateSecret, initialized: true, user: new(int64(0)), expectedGroups: []int64{nonRootID}},
		"OpenShift":                       {volumes: claim, assignsIDs: true},
		"pod.fsGroup":                     {volumes: claim, fsGroup: new(int64(7)), expectedFSGroup: new(int64(7))},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			settings := executor.Settings{
				Workspace: &corev1.PersistentVolumeClaimSpec{}, Volumes: parseYAML[[]corev1.Volume](t, test.volumes), RunAsUser: test.user, FSGroup: test.fsGroup,
			}
			target := podTarget{namespacePolicy: namespacePolicy{assignsIDs: test.assignsIDs}, workspaceInitialized: test.initialized}
			security := applyPolicyToPod(settings, "", target).SecurityContext
			g.Expect(security.FSGroup).To(Equal(test.expectedFSGroup))
			g.Expect(security.SupplementalGroups).To(Equal(test.expectedGroups))
			g.Expect(security.FSGroupChangePolicy).To(HaveValue(Equal(corev1.FSGroupChangeOnRootMismatch)))
			g.Expect(needsInitJob(&settings, target)).To(Equal(test.initJob))
		})
	}
}

func formatResources(resources corev1.ResourceRequirements) string {
	format := func(list corev1.ResourceList, name corev1.ResourceName) string {
		if amount, ok := list[name]; ok {
			return amount.String()
		}
		return "-"
	}
	return fmt.Sprintf("cpu %s/%s memory %s/%s", format(resources.Requests, "cpu"), format(resources.Limits, "cpu"),
		format(resources.Requests, "memory"), format(resources.Limits, "memory"))
}

func TestDefaultResources(t *testing.T) {
	const limitsQuota = "hard: {limits.cpu: 4, limits.memory: 4Gi}"
	for name, test := range map[string]struct {
		kind                                executor.Kind
		image, resources, quota, limitRange string
		expected                            string // Each resource as request/limit.
	}{
		"no policy":              {expected: "cpu 10m/- memory 32Mi/-"},
		"own image":              {image: "mine", quota: limitsQuota, expected: "cpu -/- memory -/-"},
		"own resources":          {resources: "requests: {cpu: 1}", expected: "cpu 1/- memory -/-"},
		"quota on requests":      {resources: "requests: {cpu: 1}", quota: "hard: {cpu: 4, memory: 1Gi}", expected: "cpu 1/- memory 32Mi/-"},
		"quota on limits":        {quota: limitsQuota, expected: "cpu 10m/500m memory 32Mi/512Mi"},
		"http step":              {kind: executor.HTTP, quota: limitsQuota, expected: "cpu 10m/250m memory 32Mi/128Mi"},
		"quota under defaults":   {quota: "hard: {limits.memory: 100Mi, requests.cpu: 5m}", expected: "cpu 5m/- memory 32Mi/100Mi"},
		"quota of zero":          {quota: "hard: {limits.memory: 0}", expected: "cpu 10m/- memory 32Mi/512Mi"},
		"huge quota":             {quota: "hard: {limits.memory: 7Ei}", expected: "cpu 10m/- memory 32Mi/512Mi"},
		"request over default":   {resources: "requests: {memory: 1Gi}", quota: limitsQuota, expected: "cpu 10m/500m memory 1Gi/1Gi"},
		"own limit":              {resources: "limits: {memory: 16Mi}", quota: limitsQuota, expected: "cpu 10m/500m memory -/16Mi"},
		"scope NotTerminating":   {quota: "{scopes: [NotTerminating], " + limitsQuota + "}", expected: "cpu 10m/- memory 32Mi/-"},
		"scope NotBestEffort":    {quota: "{scopes: [NotBestEffort], " + limitsQuota + "}", expected: "cpu -/- memory -/-"},
		"LimitRange defaults":    {quota: limitsQuota, limitRange: "{type: Container, default: {memory: 2Gi}, defaultRequest: {memory: 1Gi}}", expected: "cpu 10m/500m memory -/-"},
		"LimitRange request":     {quota: limitsQuota, limitRange: "{type: Container, defaultRequest: {memory: 1Gi}}", expected: "cpu 10m/500m memory -/1Gi"},
		"LimitRange ratio":       {limitRange: "{type: Container, maxLimitRequestRatio: {memory: 2}}", expected: "cpu 10m/- memory 256Mi/512Mi"},
		"ratio with own request": {resources: "requests: {memory: 64Mi}", limitRange: "{type: Container, maxLimitRequestRatio: {memory: 2}}", expected: "cpu -/- memory 64Mi/128Mi"},
		"LimitRange of pods":     {limitRange: "{type: Pod, min: {cpu: 100m}, max: {memory: 256Mi}}", expected: "cpu 100m/- memory 32Mi/256Mi"},
	} {
		t.Run(name, func(t *testing.T) {
			policy := namespacePolicy{
				quotas:      []corev1.ResourceQuota{{Spec: parseYAML[corev1.ResourceQuotaSpec](t, test.quota)}},
				limitRanges: []corev1.LimitRange{{Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{parseYAML[corev1.LimitRangeItem](t, test.limitRange)}}}},
			}
			settings := executor.Settings{Kind: test.kind, Resources: parseYAML[corev1.ResourceRequirements](t, test.resources)}
			pod := applyPolicyToPod(settings, test.image, podTarget{namespacePolicy: policy})
			NewWithT(t).Expect(formatResources(pod.Containers[0].Resources)).To(Equal(test.expected))
		})
	}
}

func TestPodPolicyCoversEveryContainer(t *testing.T) {
	g := NewWithT(t)
	policy := namespacePolicy{quotas: []corev1.ResourceQuota{{Spec: parseYAML[corev1.ResourceQuotaSpec](t, "hard: {limits.memory: 400Mi}")}}}
	pod := applyPolicyToPod(executor.Settings{Kind: executor.Bash}, "", podTarget{namespacePolicy: policy}, corev1.Container{Name: "helper"})
	g.Expect(formatResources(pod.InitContainers[0].Resources)).To(Equal("cpu -/- memory 32Mi/100Mi"))
	g.Expect(formatResources(pod.Containers[0].Resources)).To(Equal("cpu 10m/- memory 32Mi/300Mi"))
	g.Expect(pod.InitContainers[0].SecurityContext).To(Equal(pod.Containers[0].SecurityContext))
}

func TestHelperResources(t *testing.T) {
	for name, test := range map[string]struct{ resources, limitRange, expected string }{
		"no constraints":  {resources: "limits: {memory: 1Gi}", expected: "cpu -/- memory -/-"},
		"Guaranteed step": {resources: "{requests: {cpu: 2}, limits: {cpu: 2, memory: 1Gi}}", expected: "cpu 250m/250m memory 128Mi/128Mi"},
		"large defaults": {
			limitRange: "{type: Container, default: {cpu: 2, memory: 4Gi}, defaultRequest: {cpu: 1, memory: 1Gi}}",
			expected:   "cpu 10m/250m memory 32Mi/128Mi",
		},
		"small defaults and a minimum": {
			limitRange: "{type: Container, min: {cpu: 50m}, default: {cpu: 100m, memory: 64Mi}, defaultRequest: {cpu: 100m, memory: 16Mi}}",
			expected:   "cpu 50m/100m memory 16Mi/64Mi",
		},
	} {
		t.Run(name, func(t *testing.T) {
			policy := namespacePolicy{limitRanges: []corev1.LimitRange{{Spec: parseYAML[corev1.LimitRangeSpec](t, "limits: ["+test.limitRange+"]")}}}
			settings := executor.Settings{Kind: executor.Bash, Resources: parseYAML[corev1.ResourceRequirements](t, test.resources)}
			pod := applyPolicyToPod(settings, "", podTarget{namespacePolicy: policy}, corev1.Container{Name: "helper"})
			NewWithT(t).Expect(formatResources(pod.InitContainers[0].Resources)).To(Equal(test.expected))
		})
	}
}

func TestAppendMissingResourceFields(t *testing.T) {
	for message, expected := range map[string]string{
		"failed quota: q: must specify limits.cpu for: step; memory for: step,helper":           "Set resources.limits.cpu, resources.requests.memory on",
		"maximum memory usage per Pod is 1Gi.  No limit is specified":                           "Set resources.limits.memory on",
		"failed quota: q: must specify cpu for: step; requests.cpu for: step":                   "Set resources.requests.cpu on",
		"exceeded quota: q, requested: limits.cpu=1, used: limits.cpu=1, limited: limits.cpu=1": "limited: limits.cpu=1$",
	} {
		NewWithT(t).Expect(appendMissingResourceFields(message)).To(MatchRegexp(expected))
	}
}

func TestSelectClaimsToEvict(t *testing.T) {
	var claims [][]retainedWorkspace
	for i, class := range []string{"standard", "fast", "standard"} {
		claim := &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class, Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
		}}
		claims = append(claims, []retainedWorkspace{{workspaceRef: workspaceRef{claim: fmt.Sprint(i)}, usage: computeQuotaUsage(claim)}})
	}
	for _, test := range []struct {
		resource, requested, used, limited string
		expected                           []string
	}{
		{"persistentvolumeclaims", "1", "3", "3", []string{"0"}},
		{"count/persistentvolumeclaims", "1", "4", "3", []string{"0", "1"}},
		{"requests.storage", "2Gi", "3Gi", "3584Mi", []string{"0", "1"}},
		{"fast.storageclass.storage.k8s.io/requests.storage", "1Gi", "1Gi", "1Gi", []string{"1"}},
		{"requests.storage", "9Gi", "3Gi", "4Gi", nil},
	} {
		errorMessage := fmt.Sprintf("forbidden: exceeded quota: q, requested: %[1]s=%s, used: %[1]s=%[3]s, limited: %[1]s=%[4]s", test.resource, test.requested, test.used, test.limited)
		var names []string
		for _, owners := range selectClaimsToEvict(claims, parseQuotaExcess(errorMessage)) {
			names = append(names, owners[0].claim)
		}
		NewWithT(t).Expect(names).To(Equal(test.expected), errorMessage)
	}
}
