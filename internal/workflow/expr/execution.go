package expr

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
)

// executionField is one field of the execution variable.
type executionField struct {
	name  string
	value Value
	// isRunOnly is true if the field has no value in a trigger, which fires before the Execution exists.
	isRunOnly bool
}

// listExecutionFields defines the execution variable, for both compilation and evaluation.
func listExecutionFields(exe *api.Execution, scheduledTime *metav1.Time, result api.Result) []executionField {
	var scheduled string
	if scheduledTime != nil {
		scheduled = scheduledTime.UTC().Format(time.RFC3339)
	}
	return []executionField{
		{name: "name", value: NewString(exe.Name)},
		{name: "namespace", value: NewString(exe.Namespace)},
		{name: "uid", value: NewString(string(exe.UID)), isRunOnly: true},
		{name: "workflow", value: NewString(exe.Spec.WorkflowRef.Name)},
		{name: "trigger", value: NewString(string(exe.Spec.Trigger))},
		{name: "preview", value: NewBool(exe.Spec.IsPreview())},
		{name: "createdTime", value: NewString(exe.CreationTimestamp.UTC().Format(time.RFC3339)), isRunOnly: true},
		{name: "scheduledTime", value: NewString(scheduled)},
		{name: "result", value: NewString(string(result.Phase)), isRunOnly: true},
		{name: "reason", value: NewString(string(result.Reason)), isRunOnly: true},
		{name: "message", value: NewString(result.Message), isRunOnly: true},
	}
}

// executionSchema is used only for its names and flags.
var executionSchema = listExecutionFields(&api.Execution{}, nil, api.Result{})

func listExecutionFieldNames() (names []string) {
	for _, field := range executionSchema {
		names = append(names, field.name)
	}
	return names
}

// IsRunOnlyField reports whether execution.NAME is unavailable in a trigger.
func IsRunOnlyField(name string) bool {
	return slices.ContainsFunc(executionSchema, func(field executionField) bool { return field.name == name && field.isRunOnly })
}

// NewExecutionVariable returns the execution variable of a run. scheduledTime may be nil; result is empty outside finally.
func NewExecutionVariable(exe *api.Execution, scheduledTime *metav1.Time, result api.Result) Value {
	return buildExecutionObject(listExecutionFields(exe, scheduledTime, result))
}

// NewTriggerExecutionVariable returns the execution variable for the Execution that a cron trigger is about to create.
func NewTriggerExecutionVariable(exe *api.Execution) Value {
	fields := listExecutionFields(exe, exe.Spec.ScheduledTime, api.Result{})
	return buildExecutionObject(slices.DeleteFunc(fields, func(field executionField) bool { return field.isRunOnly }))
}

func buildExecutionObject(fields []executionField) Value {
	values := make(map[string]Value, len(fields))
	for _, field := range fields {
		values[field.name] = field.value
	}
	return NewObject(values)
}
