// Package v1alpha1 is the sluice.dev/v1alpha1 API: types, validation markers and constants.
//
// Every object that passes the schema must decode in Go, or one tenant's object would stop the informer for all
// tenants. That is why durations and quantities are strings and raw JSON here, and are parsed later, and why every
// int32 in a spec has both bounds: the API server does not enforce the format.
//
// These conventions make the API server accept the CEL rules. A field without a type is visible only through
// dyn(self). Optional values are compared inside lists, and messages are built with format, because the cost estimator
// treats an optional value or a concatenated string as unbounded; it also knows the size of loop only by its escaped
// name, __loop__. A rule about a duration's length skips a malformed duration, which has its own message.
//
// +kubebuilder:object:generate=true
// +groupName=sluice.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "sluice.dev", Version: "v1alpha1"}

// AddToScheme registers every kind of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Workflow{}, &WorkflowList{},
		&Execution{}, &ExecutionList{},
		&ExecutionQuota{}, &ExecutionQuotaList{},
		&ClusterExecutionQuota{}, &ClusterExecutionQuotaList{},
		&QuotaDefaults{}, &QuotaDefaultsList{},
		&Response{}, &ResponseList{},
		&Record{}, &RecordList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
