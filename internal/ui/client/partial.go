package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
)

// partialExecution holds the fields of an Execution that determine its queue position. Decoding only these takes
// under half the time of a full decode; see BenchmarkDecodeExecutionList.
type partialExecution struct {
	Metadata struct {
		Namespace, Name   string
		UID               types.UID
		CreationTimestamp metav1.Time
	}
	Spec struct {
		WorkflowRef api.WorkflowRef
		Trigger     api.TriggerKind
		Priority    int32
		Caller      *api.Caller
	}
	Status struct {
		Phase                   api.Phase
		Reason                  api.Reason
		Message, WorkflowRecord string
		StartTime, RunningSince *metav1.MicroTime
		Admission               *api.Admission
	}
}

func (p *partialExecution) toExecution() *api.Execution {
	meta, spec, status := &p.Metadata, &p.Spec, &p.Status
	return &api.Execution{
		Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID, CreationTimestamp: meta.CreationTimestamp,
		Spec: api.ExecutionSpec{WorkflowRef: spec.WorkflowRef, Trigger: spec.Trigger, Priority: spec.Priority, Caller: spec.Caller},
		Status: api.ExecutionStatus{
			Phase: status.Phase, Reason: status.Reason, Message: status.Message, WorkflowRecord: status.WorkflowRecord,
			StartTime: status.StartTime, RunningSince: status.RunningSince, Admission: status.Admission,
		},
	}
}

// listUnfinished returns partial Executions that hold a slot, are queued or are paused. One that changes between the two
// list requests may be returned twice.
func (c *Cluster) listUnfinished(ctx context.Context, namespace string, extraSelectors ...fields.Selector) ([]*api.Execution, error) {
	selectors := [...]fields.Selector{
		fields.OneTermNotEqualSelector(api.FieldAdmissionState, string(api.AdmissionIdle)),
		fields.OneTermEqualSelector(api.FieldPhase, string(api.Waiting)),
	}
	var found [len(selectors)][]*api.Execution
	var group errgroup.Group
	for i, selector := range selectors {
		group.Go(func() (err error) {
			found[i], err = c.listPartialExecutions(ctx, namespace, fields.AndSelectors(append([]fields.Selector{selector}, extraSelectors...)...))
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(found[:]...), err
}

func (c *Cluster) listPartialExecutions(ctx context.Context, namespace string, selector fields.Selector) ([]*api.Execution, error) {
	body, err := c.core.RESTClient().Get().AbsPath("apis", api.GroupVersion.String()).Namespace(namespace).Resource("executions").
		Param("fieldSelector", selector.String()).SetHeader("Accept", "application/json").Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	executions, err := decodePartialExecutions(body)
	if err != nil {
		return nil, fmt.Errorf("cannot decode the list of Executions: %w", err)
	}
	return executions, nil
}

// decodePartialExecutions decodes the items of a list as a stream, concurrently with the server's writing of the
// response.
func decodePartialExecutions(list io.Reader) ([]*api.Execution, error) {
	decoder := json.NewDecoder(list)
	for opened := false; !opened; {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		opened = token == json.Delim('[')
	}
	var executions []*api.Execution
	for decoder.More() {
		var item partialExecution
		if err := decoder.Decode(&item); err != nil {
			return nil, err
		}
		executions = append(executions, item.toExecution())
	}
	// More also returns false if the connection breaks, so check for the closing bracket.
	_, err := decoder.Token()
	return executions, err
}
