package execution

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/engine"
)

// pendingResponseIndex indexes the Responses that have no status by spec.execution.
const pendingResponseIndex = "pendingByExecution"

func indexPendingResponse(object client.Object) []string {
	if key := getPendingResponseTarget(object); key.Name != "" {
		return []string{key.Name}
	}
	return nil
}

// getPendingResponseTarget returns the key of a Response's Execution, or an empty key if the Response has a status.
func getPendingResponseTarget(object client.Object) types.NamespacedName {
	if response := object.(*api.Response); response.Status.Phase == "" {
		return types.NamespacedName{Namespace: response.Namespace, Name: response.Spec.Execution}
	}
	return types.NamespacedName{}
}

// listPendingResponses returns the Responses to an Execution that have no status, in creation order.
func (r *Reconciler) listPendingResponses(ctx context.Context, key types.NamespacedName) ([]api.Response, error) {
	responses, err := r.Store.ListPendingResponses(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("cannot list the Responses to Execution %s: %w", key, err)
	}
	slices.SortFunc(responses, func(a, b api.Response) int {
		order, _ := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), order)
	})
	return responses, nil
}

// reconcileResponses accepts or refuses each pending Response based on the stored exe, which is nil if none exists.
func (r *Reconciler) reconcileResponses(ctx context.Context, key types.NamespacedName, exe *api.Execution) error {
	responses, err := r.listPendingResponses(ctx, key)
	if err != nil || len(responses) == 0 {
		return err
	}
	// A refusal is permanent, so it must not depend on a stale cache, which a new leader may have.
	latest, err := r.Store.GetLiveExecution(ctx, key)
	if err != nil || (latest == nil) != (exe == nil) || exe != nil && latest.ResourceVersion != exe.ResourceVersion {
		return err
	}
	var definition *engine.Definition
	var source offload.Source
	if exe != nil {
		source = r.Store.OpenRecords(ctx, exe)
		if definition, err = r.Store.GetDefinition(ctx, exe); err != nil && !errors.Is(err, offload.ErrLost) {
			return err
		}
	}
	for i := range responses {
		status, err := engine.ValidateResponse(&responses[i], exe, definition, source)
		if err == nil && status != nil {
			if debugLog := getDebugLog(ctx); debugLog.Enabled() {
				debugLog.Info("Evaluated a Response", "response", responses[i].Name, "phase", status.Phase, "reason", status.Reason)
			}
			responses[i].Status = *status
			err = r.Store.UpdateResponse(ctx, &responses[i], exe)
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("cannot evaluate Response %s: %w", responses[i].Name, err)
		}
	}
	return nil
}
