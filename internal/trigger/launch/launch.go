// Package launch builds and creates the Executions that triggers start.
package launch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/kube"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/internal/workflow/expr"
)

// NewExecution returns the Execution for one cron tick or webhook delivery. Its name ends with eventID, so the API server
// rejects a duplicate. It copies no labels or annotations from the Workflow, because GitOps tools use those to track
// ownership.
func NewExecution(workflow client.ObjectKey, kind api.TriggerKind, trigger, eventID string) *api.Execution {
	return &api.Execution{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: workflow.Namespace,
			Name:      buildExecutionName(workflow.Name, eventID),
			Labels:    map[string]string{api.LabelTrigger: trigger},
		},
		Spec: api.ExecutionSpec{WorkflowRef: api.WorkflowRef{Name: workflow.Name}, Trigger: kind},
	}
}

func buildExecutionName(workflow, eventID string) string {
	suffix := "-" + eventID
	if len(workflow)+len(suffix) > validation.DNS1123SubdomainMaxLength {
		suffix = fmt.Sprintf("-%.8x%s", sha256.Sum256([]byte(workflow)), suffix)
		workflow = strings.TrimRight(workflow[:validation.DNS1123SubdomainMaxLength-len(suffix)], "-.")
	}
	return workflow + suffix
}

// Launcher creates Executions and the Records of their large values.
type Launcher struct {
	Executions *kube.Executions
	Records    *records.Store
}

// CreateExecution stores exe with inputs and, unless it is null, event. Large values are offloaded to Records first.
func (l Launcher) CreateExecution(ctx context.Context, exe *api.Execution, inputs, event expr.Value) error {
	// Each call writes its own Records, because the garbage collector may be deleting those of an earlier failed call.
	documents := offload.NewArchive(l.Records.NewSource(ctx, exe.Namespace), uuid.NewUUID())
	documents.SetInputs(exe, inputs)
	if event.Kind() != expr.KindNull {
		documents.SetEvent(exe, event)
	}
	if err := l.Records.PutDocuments(ctx, exe, documents.ListAddedRecords()...); err != nil {
		return err
	}
	return l.Executions.CreateExecution(ctx, exe)
}
