package controllers

import (
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission/coordinator"
	jobexecutor "sluice.dev/sluice/internal/executor/job"
)

// NewCacheOptions returns the cache configuration that the controllers require.
func NewCacheOptions() cache.Options {
	byObject := jobexecutor.BuildCacheOptions()
	byObject[&api.Execution{}] = cache.ByObject{Transform: compactExecution}
	return cache.Options{ByObject: byObject, DefaultTransform: cache.TransformStripManagedFields()}
}

// compactExecution reduces the memory of a cached Execution. The metadata that it removes stays in the API server,
// because a status update ignores metadata.
func compactExecution(object any) (any, error) {
	exe, ok := object.(*api.Execution)
	if !ok {
		return object, nil
	}
	if exe.ManagedFields = nil; !coordinator.NeedsStatusRestore(exe) {
		delete(exe.Annotations, corev1.LastAppliedConfigAnnotation)
	}
	status := &exe.Status
	// Decoding leaves unused capacity in slices, and allocates the same few strings for every Execution.
	status.Conditions = slices.Clone(status.Conditions)
	internStrings(&exe.APIVersion, &exe.Kind, &exe.Namespace, &exe.GenerateName, &exe.Spec.WorkflowRef.Name, (*string)(&exe.Spec.Trigger),
		(*string)(&status.Phase), (*string)(&status.Reason), &status.Message, &status.WorkflowRecord)
	for i := range status.Conditions {
		condition := &status.Conditions[i]
		internStrings(&condition.Type, (*string)(&condition.Status), &condition.Reason, &condition.Message)
	}
	return exe, nil
}

func internStrings(values ...*string) {
	for _, value := range values {
		*value = unique.Make(*value).Value()
	}
}
