package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

// createLocalVolume provides a root-owned volume of the type local, to which the kubelet applies fsGroup as to a block
// device. It returns the volume's directory.
func createLocalVolume(tenant harness.Tenant, storageClass string) string {
	GinkgoHelper()
	directory := cluster.CreateSharedDir()
	Expect(os.Chmod(directory, 0o755)).To(Succeed())
	cluster.ApplyManifests(tenant.Namespace, fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec:
  storageClassName: %[1]s
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  local: {path: %[2]s}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]}]}}`, storageClass, directory))
	DeferCleanup(runKubectlIn, tenant, "delete", "persistentvolume", storageClass, "--wait=false")
	return directory
}

func describeOwnership(path string) string {
	GinkgoHelper()
	info, err := os.Stat(path)
	Expect(err).NotTo(HaveOccurred())
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprintf("%s %d:%d", info.Mode(), stat.Uid, stat.Gid)
}

const existingClaimManifest = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`

var _ = Describe("File ownership with a workspace", func() {
	const mountData = "volumeMounts: [{name: data, mountPath: /data}]"

	DescribeTable("is unchanged on an existing claim and in the workspace", Label("kubelet"), func(firstStepMounts string) {
		tenant := cluster.CreateTenant(harness.RestrictedLabel)
		workspaceClass, dataClass := tenant.Namespace+"-workspace", tenant.Namespace+"-data"
		workspace, data := createLocalVolume(tenant, workspaceClass), createLocalVolume(tenant, dataClass)
		Expect(os.WriteFile(filepath.Join(data, "key"), nil, fs.FileMode(0o600))).To(Succeed())
		cluster.ApplyManifests(tenant.Namespace, fmt.Sprintf(existingClaimManifest, dataClass))
		applyAndStart(tenant, "flow", fmt.Sprintf(`
workspace: {storageClassName: %s, retain: true}
pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
steps:
  - {name: first, bash: 'cd "$WORKSPACE"; mkdir -m 700 private; touch key; chmod 600 key', %s}
  - {name: second, bash: 'touch "$WORKSPACE/second"'}
  - {name: third, bash: 'touch "$WORKSPACE/third"; test -e /data/key', %s}`, workspaceClass, firstStepMounts, mountData)).WaitUntilFinished("Succeeded")

		Expect(describeOwnership(data)).To(Equal("drwxr-xr-x 0:0"))
		Expect(describeOwnership(filepath.Join(data, "key"))).To(Equal("-rw------- 0:0"))
		Expect(describeOwnership(filepath.Join(workspace, "key"))).To(Equal("-rw------- 65532:65532"))
		Expect(describeOwnership(filepath.Join(workspace, "private"))).To(HaveSuffix("rwx------ 65532:65532"))
	},
		Entry("when the first step mounts only the workspace", "needs: []"),
		Entry("when the first step mounts both", mountData),
	)

	It("is unchanged after a step changes the mode of the workspace's root directory", Label("kubelet"), func() {
		tenant := cluster.CreateTenant()
		workspace := createLocalVolume(tenant, tenant.Namespace)
		applyAndStart(tenant, "flow", fmt.Sprintf(`
workspace: {storageClassName: %s, retain: true}
steps:
  - {name: extract, container: {image: "busybox:1", command: [sh, -c, 'cd "$WORKSPACE"; chown 0:0 .; chmod 755 .; chmod g-s .; touch key; chmod 600 key']}}
  - {name: read, bash: 'ls "$WORKSPACE"'}`, tenant.Namespace)).WaitUntilFinished("Succeeded")
		Expect(describeOwnership(filepath.Join(workspace, "key"))).To(Equal("-rw------- 0:0"))
	})

	It("counts an init Job that does not start toward startTimeout", func() {
		tenant := cluster.CreateTenant(harness.RestrictedLabel)
		run := applyAndStart(tenant, "flow", `
workspace: {}
pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
steps: [{name: a, startTimeout: 8s, bash: "true", `+mountData+`}]`)
		run.WaitUntilFinished("Failed/StepFailed")
		Expect(run.PollStepState("a")()).To(Equal("Failed/StartTimeout"))
	})

	It("is set by one init Job, which shows why it cannot start, when the first steps mount an existing claim", func() {
		tenant := cluster.CreateTenant(harness.RestrictedLabel)
		run := applyAndStart(tenant, "flow", fmt.Sprintf(`
workspace: {}
pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
steps:
  - {name: a, needs: [], bash: 'touch "$WORKSPACE/a"', %[1]s}
  - {name: b, needs: [], bash: 'touch "$WORKSPACE/b"', %[1]s}`, mountData))
		Eventually(run.PollStepState("a")).Should(Equal("Pending/Unschedulable"))
		Expect(run.GetStep("a").Message).To(ContainSubstring(`"data" not found`))
		Expect(listJobs(tenant)).To(ConsistOf(HaveField("Name", HavePrefix("workspace-"))))

		cluster.ApplyManifests(tenant.Namespace, fmt.Sprintf(existingClaimManifest, "null"))
		run.WaitUntilFinished("Succeeded")
		Expect(run.WaitForStepPod("a").Spec.SecurityContext).To(And(HaveField("FSGroup", BeNil()), HaveField("SupplementalGroups", ConsistOf(int64(65532)))))
	})
})
