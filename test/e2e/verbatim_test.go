package e2e

import (
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Text that contains shell and expression syntax", func() {
	const text = " \"double\" 'single' `id` $(SECRET) $$(SECRET) $SECRET ${{ 1+1 }} \\n %s <a&b>\r\n\tПривет 世界 مرحبا 🙂 e\u0301\n\nend "

	It("passes through every kind of step byte for byte", func() {
		tenant, server := cluster.CreateTenant(), startRecordingServer(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Query().Get("q")) })
		createSecret(tenant, "vault", map[string]string{"key": "expanded"})
		tenant.ApplyWorkflow("echo", `{inputs: [{name: text}], steps: [{name: echo, print: "${{ inputs.text }}"}], output: "${{ steps.echo.output }}"}`)
		run := applyAndStart(tenant, "verbatim", fmt.Sprintf(`
inputs: [{name: text}]
pod:
  env:
    - {name: SECRET, valueFrom: {secretKeyRef: {name: vault, key: key}}}
    - {name: TEXT, value: "${{ inputs.text }}"}
steps:
  - {name: env, needs: [], bash: 'printf %%s "$TEXT" > "$OUTPUT"'}
  - name: file
    needs: []
    files: [{name: text, value: "${{ inputs.text }}"}]
    bash: cat "$FILES/text" > "$OUTPUT"
  - name: argument
    needs: []
    container: {image: "busybox:1", command: [sh, -c, 'printf %%s "$1" > "$OUTPUT"', sh], args: ["${{ inputs.text }}"]}
  - name: python
    needs: [env]
    env: [{name: TEXT, value: "${{ steps.env.output }}"}]
    python: |
      import os
      open(os.environ["OUTPUT"], "w").write(os.environ["TEXT"])
  - name: request
    needs: [file]
    http: {url: %q, query: {q: "${{ steps.file.output }}"}, json: ["${{ steps.file.output }}"]}
  - name: each
    loop:
      forEach: ["${{ steps.argument.output }}", "${{ steps.python.output }}", "${{ steps.request.output.body }}"]
      steps: [{name: child, call: {workflow: echo, inputs: {text: "${{ item }}"}}}]
output: ${{ steps.each.output }}`, server.URL), `inputs: {text: `+marshalJSON(text)+`}`)

		Expect(waitForOutput(run)).To(MatchJSON(marshalJSON([]string{text, text, text})))
		Expect(server.getRequests()).To(ConsistOf(HaveField("Body", MatchJSON(marshalJSON([]string{text})))))
	})
})
