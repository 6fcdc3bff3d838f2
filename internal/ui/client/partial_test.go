package client

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	api "sluice.dev/sluice/api/v1alpha1"
)

// queuedExecutionJSON is a queued Execution as the API server lists it. Its format argument is the item's index.
const queuedExecutionJSON = `{"apiVersion":"sluice.dev/v1alpha1","kind":"Execution","metadata":{"creationTimestamp":"2027-01-08T10:00:00Z",
"generateName":"release-","generation":1,"managedFields":[{"apiVersion":"sluice.dev/v1alpha1","fieldsType":"FieldsV1","fieldsV1":{"f:metadata":
{"f:generateName":{}},"f:spec":{".":{},"f:inputs":{".":{},"f:regions":{},"f:version":{}},"f:trigger":{},"f:workflowRef":{".":{},"f:name":{}}}},
"manager":"kubectl-sluice","operation":"Update","time":"2027-01-08T10:00:00Z"}],"name":"release-%05[1]d","namespace":"shop",
"resourceVersion":"1%05[1]d","uid":"6f1c2b0e-4a7d-4c55-9d0e-2f3a8b7%05[1]d"},"spec":{"inputs":{"regions":["eu","us"],"version":"1.4.2"},
"trigger":"Manual","workflowRef":{"name":"release"}},"status":{"admission":{"sequence":%[1]d,"state":"Queued"},"conditions":[{"lastTransitionTime":
"2027-01-08T10:00:00Z","message":"All 10 slots of the namespace are in use","observedGeneration":1,"reason":"NamespaceQuota","status":"True",
"type":"Reconciling"}],"message":"All 10 slots of the namespace are in use","observedGeneration":1,"phase":"Pending","reason":"NamespaceQuota",
"timeline":[{"phase":"Pending","since":"2027-01-08T10:00:00.123456Z"}],"timeout":"1h","workflowRecord":"spec-0123456789abcdef0123456789abcdef"}}`

// BenchmarkDecodeExecutionList compares the partial decoder with the client's own, on 10,000 queued Executions.
func BenchmarkDecodeExecutionList(b *testing.B) {
	items := make([]json.RawMessage, 10_000)
	for index := range items {
		items[index] = fmt.Appendf(nil, queuedExecutionJSON, index)
	}
	list, err := json.Marshal(map[string]any{"apiVersion": api.GroupVersion.String(), "kind": "ExecutionList", "items": items})
	scheme := runtime.NewScheme()
	if err != nil || api.AddToScheme(scheme) != nil {
		b.Fatal("cannot build the list or the scheme:", err)
	}
	decoder := serializer.NewCodecFactory(scheme).UniversalDeserializer()
	b.Run("full", func(b *testing.B) {
		for b.Loop() {
			if err := runtime.DecodeInto(decoder, list, &api.ExecutionList{}); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("partial", func(b *testing.B) {
		for b.Loop() {
			if _, err := decodePartialExecutions(bytes.NewReader(list)); err != nil {
				b.Fatal(err)
			}
		}
	})
}
