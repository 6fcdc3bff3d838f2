package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

var _ = Describe("Inputs", func() {
	var tenant harness.Tenant
	BeforeEach(func() {
		tenant = cluster.CreateTenant()
		tenant.ApplyWorkflow("typed", `
inputs:
  - {name: version, required: true, pattern: '\d+\.\d+'}
  - {name: env, enum: [staging, prod], default: staging}
  - {name: replicas, type: Number, default: 2}
  - {name: dry, type: Boolean, default: true}
  - {name: labels, type: Object}
  - {name: hosts, type: Array, default: []}
steps: [{name: first, print: started}]
finally: [{name: last, print: ended}]
output: ${{ inputs }}`)
	})

	It("keep their types, and receive their defaults", func() {
		Expect(waitForOutput(tenant.StartRun("typed", `inputs: {version: "1.10"}`))).To(MatchJSON(
			`{"version": "1.10", "env": "staging", "replicas": 2, "dry": true, "labels": null, "hosts": []}`))
		const explicitInputs = `{"version": "2.0", "env": "prod", "replicas": 0, "dry": false, "labels": {"a": [1.5]}, "hosts": ["x"]}`
		Expect(waitForOutput(tenant.StartRun("typed", "inputs: "+explicitInputs))).To(MatchJSON(explicitInputs))
	})

	It("fail the run before any step when invalid, missing or undeclared", func() {
		for inputs, message := range map[string]string{
			`{}`:                              `input "version": is required`,
			`{version: "1.0.1"}`:              `input "version": must match \d+\.\d+`,
			`{version: "1.0", env: dev}`:      `input "env": must be one of ["staging","prod"], but is "dev"`,
			`{version: "1.0", replicas: "3"}`: `input "replicas": must be of type Number`,
			`{version: "1.0", replica: 3}`:    `input "replica": is not declared; did you mean "replicas"?`,
		} {
			run := tenant.StartRun("typed", "inputs: "+inputs)
			Expect(run.WaitUntilFinished("Failed/InvalidInput").Status.Message).To(ContainSubstring(message))
			Expect(getStepStates(run)).To(Equal(map[string]string{"first": "NotStarted", "last": "NotStarted"}))
		}
	})

	It("fail the run when they exceed 1 MiB", func() {
		run := tenant.StartRun("typed", `inputs: {version: "1.0", hosts: [`+strings.Repeat("x", 1<<20)+`]}`)
		Expect(run.WaitUntilFinished("Failed/LimitExceeded").Status.Message).To(ContainSubstring("spec.inputs is over 1 MiB"))
	})

	It("reject an unquoted 1.10 instead of converting it to 1.1", func() {
		cluster.ApplyManifests(tenant.Namespace, `
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata: {name: unquoted}
spec: {workflowRef: {name: typed}, inputs: {version: 1.10}}`)
		Expect(tenant.GetRun("unquoted").WaitUntilFinished("Failed/InvalidInput").Status.Message).To(
			And(containSubstrings(`input "version"`, "put it in quotes"), Not(ContainSubstring("1.1"))))
	})
})
