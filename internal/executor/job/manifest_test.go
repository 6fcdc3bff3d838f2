package job

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	security "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

const testLink = "https://gateway.test/signed"

func buildTestManifest(t *testing.T, settings executor.Settings, work executor.EvaluatedSpec) *manifest {
	t.Helper()
	exe := &api.Execution{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "team", Name: "run", UID: "uid",
			Labels: map[string]string{"gitops": "tracked"}, Annotations: map[string]string{"gitops": "tracked"},
		},
		Status: api.ExecutionStatus{Workspace: "claim", Admission: &api.Admission{State: api.AdmissionHolding, Sequence: 7}},
	}
	settings.StartTimeout, settings.GracePeriod = 10*time.Minute, 10*time.Second
	job := executor.Job{Name: "job", Step: "build", Timeout: time.Minute, Settings: &settings, Evaluated: &work}
	m, err := buildManifest(exe, job, podTarget{images: Images{Bash: "bash", Python: "python", Runner: "runner"}}, testLink)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return m
}

func marshalJob(t *testing.T, m *manifest) string {
	encoded, err := json.Marshal(m.job)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(encoded)
}

func TestJob(t *testing.T) {
	g := NewWithT(t)
	m := buildTestManifest(t, executor.Settings{Kind: executor.Container, Labels: map[string]string{api.LabelExecutionUID: "forged", "team": "a"}}, executor.EvaluatedSpec{
		Image: "image", Command: []string{"$(A)"}, Args: []string{"$$"}, IdempotencyKey: "key",
		Env: []api.EnvVar{{Name: "A", Value: "$(B)"}, {Name: "OUTPUT", Value: "elsewhere"}},
	})
	spec := m.job.Spec
	g.Expect([]int64{int64(*spec.BackoffLimit), *spec.ActiveDeadlineSeconds}).To(Equal([]int64{0, 670}))
	g.Expect([]bool{*m.pod.AutomountServiceAccountToken, *m.pod.EnableServiceLinks}).To(HaveEach(BeFalse()))
	g.Expect(spec.Template.Labels).To(Equal(map[string]string{api.LabelExecutionUID: "uid", api.LabelStep: "build", batchv1.JobNameLabel: m.job.Name, "team": "a"}))
	g.Expect(spec.Template.Annotations).To(HaveKeyWithValue(api.AnnotationAdmission, `{"state":"Holding","sequence":7}`))
	g.Expect(marshalJob(t, m)).NotTo(ContainSubstring("gitops"))
	g.Expect(append(m.container.Command, m.container.Args...)).To(Equal([]string{"$$(A)", "$$$$"}))
	g.Expect(m.container.Env).To(ConsistOf([]corev1.EnvVar{
		{Name: "A", Value: "$$(B)"}, {Name: "OUTPUT", Value: "/dev/termination-log"},
		{Name: "SLUICE_EXECUTION", Value: "run"}, {Name: "SLUICE_STEP", Value: "build"}, {Name: "SLUICE_IDEMPOTENCY_KEY", Value: "key"},
	}))
}

func TestAttachments(t *testing.T) {
	g := NewWithT(t)
	body := strings.Repeat("b", executor.MaxFileSize)
	m := buildTestManifest(t, executor.Settings{Kind: executor.HTTP}, executor.EvaluatedSpec{
		Files: []api.File{{Name: "a", Value: "one"}}, Request: &api.HTTP{URL: "http://chat.test", Body: &body}, Link: &executor.Link{Placeholder: "LINK"},
	})
	g.Expect(listAttachments(m.job.ObjectMeta, annotationConfigMaps)).To(HaveExactElements("job-file-0", "job-body"))
	g.Expect(m.attachments).To(HaveEach(HaveField("Immutable", HaveValue(BeTrue()))))
	g.Expect(marshalJob(t, m)).NotTo(Or(ContainSubstring(testLink), ContainSubstring("bbbb")))

	m = buildTestManifest(t, executor.Settings{Kind: executor.Python, Script: strings.Repeat("日", 60000)}, executor.EvaluatedSpec{})
	g.Expect(m.attachments).To(HaveLen(1), "the script is too long for a variable")
}

func TestOnlySecretKeyRefIsMarkedSecret(t *testing.T) {
	m, ref := buildTestManifest(t, executor.Settings{Kind: executor.HTTP}, executor.EvaluatedSpec{Request: &api.HTTP{}}), &api.KeyRef{Name: "name", Key: "key"}
	NewWithT(t).Expect([]bool{
		m.buildRequestValue("A", "", &api.ValueSource{SecretKeyRef: ref}).IsSecret(), m.buildRequestValue("B", "", &api.ValueSource{ConfigMapKeyRef: ref}).IsSecret(),
	}).To(Equal([]bool{true, false}))
}

func TestPodSecurity(t *testing.T) {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for name, test := range map[string]struct {
		kind       executor.Kind
		image      string
		user       *int64
		restricted bool
	}{
		"bash":                     {kind: executor.Bash, restricted: true},
		"python":                   {kind: executor.Python, restricted: true},
		"http":                     {kind: executor.HTTP, restricted: true},
		"an image with a user":     {kind: executor.Container, image: "mine", user: new(int64(1000)), restricted: true},
		"an image as its own user": {kind: executor.Bash, image: "mine"},
		"root, when asked for":     {kind: executor.Bash, user: new(int64(0))},
	} {
		m := buildTestManifest(t, executor.Settings{Kind: test.kind, RunAsUser: test.user, Workspace: &corev1.PersistentVolumeClaimSpec{}},
			executor.EvaluatedSpec{Image: test.image, Files: []api.File{{Name: "a"}}, Request: &api.HTTP{}})
		for level, expected := range map[security.Level]bool{security.LevelBaseline: true, security.LevelRestricted: test.restricted} {
			results := evaluator.EvaluatePod(security.LevelVersion{Level: level, Version: security.LatestVersion()}, &m.job.Spec.Template.ObjectMeta, m.pod)
			if result := policy.AggregateCheckResults(results); result.Allowed != expected {
				t.Errorf("%s at level %s: allowed is %v: %s", name, level, result.Allowed, result.ForbiddenDetail())
			}
		}
	}
}
