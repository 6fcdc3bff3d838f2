// Package stored checks that objects stored by earlier releases decode losslessly and that their runs resume. The files in
// testdata/stored were captured from a cluster: add a directory for a new format, and never edit one.
package stored

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/internal/workflow/engine"
	"sluice.dev/sluice/internal/workflow/plan"
)

// decodeLosslessly decodes the file at path, and asserts that encoding the result reproduces it.
func decodeLosslessly[T any](g Gomega, path string) *T {
	text, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	object := new(T)
	g.Expect(yaml.UnmarshalStrict(text, object)).To(Succeed())
	g.Expect(yaml.Marshal(object)).To(MatchYAML(text))
	return object
}

func TestStoredRunResumesMidLoop(t *testing.T) {
	const dir = "../testdata/stored/v1"
	g, memory := NewWithT(t), offload.NewMemorySource()
	files, err := filepath.Glob(filepath.Join(dir, "record-*.yaml"))
	g.Expect(files, err).To(HaveLen(3))
	for _, file := range files {
		record := decodeLosslessly[api.Record](g, file)
		data, err := records.DecodeSingleRecord(record)
		g.Expect(err).NotTo(HaveOccurred())
		memory.StoreDocuments(offload.Document{Name: record.Name, Data: data})
	}
	exe := decodeLosslessly[api.Execution](g, filepath.Join(dir, "execution.yaml"))
	spec, err := plan.ReadPinnedSpec(memory, exe.Status.WorkflowRecord)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(plan.BuildPinnedRecord(spec)).To(HaveField("Name", exe.Status.WorkflowRecord), "the hash of the pinned spec changed")

	ticket, _ := admission.BuildStoredRequest(exe)
	result, err := engine.AdvanceExecution(exe, engine.ObservedState{
		Now: exe.Status.Steps[2].Loop.ResumeTime.Time, Definition: engine.CompileDefinition(exe.Status.WorkflowRecord, spec), Records: memory,
		Admission: admission.Decision{HasSlot: true, NeedsSlot: true, HasTurn: true, Request: ticket},
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Status.Phase).To(Equal(api.Succeeded), result.Status.Message)
	g.Expect(result.Status.Usage.StepRuns-exe.Status.Usage.StepRuns).To(BeEquivalentTo(50+1), "the last batch, and finally")
	g.Expect(json.Marshal(result.Status.Output)).To(MatchJSON(`{"ids": 1500, "first": "prod v1 0", "last": "prod v1 199"}`))
}
