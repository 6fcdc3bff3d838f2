package chaos

import (
	"os"
	"strings"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	jobexecutor "sluice.dev/sluice/internal/executor/job"
)

type stepRun struct {
	execution types.NamespacedName
	step      string
}

// journalSummary summarizes the start and end entries that the steps wrote.
type journalSummary struct {
	started                           sets.Set[stepRun]
	peakInCluster, peakInNamespace    int
	duplicateStarts, serialViolations []stepRun
}

func readJournal(path string) *journalSummary {
	text, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	j := &journalSummary{started: sets.New[stepRun]()}
	running := sets.New[stepRun]()
	lastSerial := map[string]stepRun{}
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		Expect(fields).To(HaveLen(4), line)
		run := stepRun{types.NamespacedName{Namespace: fields[1], Name: fields[2]}, fields[3]}
		if fields[0] == "end" {
			running.Delete(run)
			continue
		}
		if j.started.Has(run) {
			j.duplicateStarts = append(j.duplicateStarts, run)
		}
		if strings.HasPrefix(run.execution.Name, "serial-") {
			if previous := lastSerial[run.execution.Namespace]; running.Has(previous) || previous.execution.Name > run.execution.Name {
				j.serialViolations = append(j.serialViolations, run)
			}
			lastSerial[run.execution.Namespace] = run
		}
		j.started.Insert(run)
		j.recordConcurrency(running.Insert(run), run.execution.Namespace)
	}
	return j
}

func (j *journalSummary) recordConcurrency(running sets.Set[stepRun], namespace string) {
	all, inNamespace := sets.New[types.NamespacedName](), sets.New[types.NamespacedName]()
	for run := range running {
		if all.Insert(run.execution); run.execution.Namespace == namespace {
			inNamespace.Insert(run.execution)
		}
	}
	j.peakInCluster, j.peakInNamespace = max(j.peakInCluster, all.Len()), max(j.peakInNamespace, inNamespace.Len())
}

// expectConsistentStatus asserts that the status of exe matches the journal, and that only a pod deletion failed a step.
func (j *journalSummary) expectConsistentStatus(exe *api.Execution, disruptedJobs sets.Set[string]) {
	key := client.ObjectKeyFromObject(exe)
	Expect(exe.Status.Phase).To(BeElementOf(api.Succeeded, api.Failed), "%s: %s", key, exe.Status.Message)
	if exe.Status.Phase == api.Failed {
		Expect(exe.Status.Reason).To(Equal(api.ReasonStepFailed), "%s: %s", key, exe.Status.Message)
	}
	for _, step := range exe.Status.Steps {
		ran := j.started.Has(stepRun{key, step.Name})
		switch step.Phase {
		case api.StepNotStarted:
			Expect(ran).To(BeFalse(), "%s: step %s ran, but its phase is NotStarted", key, step.Name)
		case api.StepSucceeded:
			Expect(ran).To(Equal(step.Job != ""), "%s: step %s is Succeeded", key, step.Name)
		default:
			Expect(step.Reason).To(BeElementOf(api.ReasonPodLost, jobexecutor.ReasonEvicted, api.ReasonCallFailed), "%s: step %s: %s", key, step.Name, step.Message)
			Expect(step.Job == "" || disruptedJobs.Has(step.Job)).To(BeTrue(), "%s: step %s failed without a pod deletion: %s", key, step.Name, step.Message)
		}
	}
}
