package client

import (
	"context"
	"fmt"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
)

// operatorTimeout is how long to wait for the operator to set the phase of a new Execution or Response.
const operatorTimeout = 15 * time.Second

// StartRun creates an Execution, and returns it once it has a phase or operatorTimeout has elapsed. Its name is
// generated, so that history retention prunes it.
func (c *Cluster) StartRun(ctx context.Context, namespace string, spec api.ExecutionSpec) (*api.Execution, error) {
	exe := &api.Execution{ObjectMeta: newGeneratedMeta(namespace, spec.WorkflowRef.Name), Spec: spec}
	if err := c.client.Create(ctx, exe); err != nil {
		return nil, err
	}
	return waitForOperator(ctx, c.client, exe, &api.ExecutionList{}, func(e *api.Execution) bool { return e.Status.Phase != "" }), nil
}

// newGeneratedMeta truncates base, so that a dash and a five-character suffix fit in the 63 characters of a name.
func newGeneratedMeta(namespace, base string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, GenerateName: strings.TrimRight(base[:min(len(base), 57)], "-.") + "-"}
}

// waitForOperator watches a new object until isProcessed is true, and returns its latest version. It ignores watch
// errors, because the object has been created in any case.
func waitForOperator[T any, P object[T]](ctx context.Context, c client.WithWatch, created P, list client.ObjectList, isProcessed func(P) bool) P {
	ctx, cancel := context.WithTimeout(ctx, operatorTimeout)
	defer cancel()
	_ = watchObject(ctx, c, client.ObjectKeyFromObject(created), list, func(latest P) (bool, error) {
		created = latest
		return isProcessed(latest), nil
	})
	return created
}

// CancelRun sets spec.cancel on an unfinished run.
func (c *Cluster) CancelRun(ctx context.Context, run *Run) error {
	if run.Status.IsFinished() {
		return NewConflictError("%s has already finished as %s, so there is nothing to cancel", run.Name, run.Status.Phase)
	}
	// The UID is a precondition, so that the patch cannot apply to a later run of the same name.
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"cancel":true}}`, run.UID)
	return c.client.Patch(ctx, run.Execution, client.RawPatch(types.MergePatchType, patch))
}

// GetUser returns the user that the API server authenticates this client as.
func (c *Cluster) GetUser(ctx context.Context) (authenticationv1.UserInfo, error) {
	var review authenticationv1.SelfSubjectReview
	err := c.client.Create(ctx, &review)
	return review.Status.UserInfo, err
}
