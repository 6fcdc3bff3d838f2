package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Workflow defines steps and how runs of them start. Each run is an Execution.
//
// +kubebuilder:object:root=true
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/substitute=disabled"
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=swf,categories=sluice
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Suspended",type=boolean,JSONPath=`.spec.suspend`
// +kubebuilder:printcolumn:name="Next run",type=string,JSONPath=`.status.nextRunTime`
// +kubebuilder:printcolumn:name="Last run",type=date,JSONPath=`.status.lastRun.time`
// +kubebuilder:printcolumn:name="Result",type=string,JSONPath=`.status.lastRun.phase`
// +kubebuilder:printcolumn:name="Last success",type=date,JSONPath=`.status.lastSuccess.time`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Stalled")].message`
type Workflow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the definition. An Execution pins the spec that it first read.
	Spec WorkflowSpec `json:"spec"`
	// Status says whether the definition is valid, and when it last ran and will next.
	// +kubebuilder:default={}
	// +optional
	Status WorkflowStatus `json:"status,omitzero"`
}

// WorkflowSpec is the definition of a workflow.
// +kubebuilder:validation:XValidation:rule="!self.timeout.matches('^([0-9]+[hms])+$') || !self.steps.exists(s, has(s.timeout) && !has(s.ask) && !has(s.form) && s.timeout.matches('^[0-9]+[dhms]([0-9]+[hms])*$') && (s.timeout.contains('d') || duration(s.timeout) > duration(self.timeout)))",messageExpression="'step %s has a longer timeout than the workflow, which has %s: lower it, or raise spec.timeout'.format([self.steps.filter(s, has(s.timeout) && !has(s.ask) && !has(s.form) && s.timeout.matches('^[0-9]+[dhms]([0-9]+[hms])*$') && (s.timeout.contains('d') || duration(s.timeout) > duration(self.timeout)))[0].name, self.timeout])",fieldPath=".steps"
// +kubebuilder:validation:XValidation:rule="!self.timeout.matches('^([0-9]+[hms])+$') || !self.steps.exists(s, has(s.__loop__) && s.__loop__.steps.exists(b, has(b.timeout) && !has(b.ask) && !has(b.form) && b.timeout.matches('^[0-9]+[dhms]([0-9]+[hms])*$') && (b.timeout.contains('d') || duration(b.timeout) > duration(self.timeout))))",messageExpression="'a step in the loop %s has a longer timeout than the workflow, which has %s: lower it, or raise spec.timeout'.format([self.steps.filter(s, has(s.__loop__) && s.__loop__.steps.exists(b, has(b.timeout) && !has(b.ask) && !has(b.form) && b.timeout.matches('^[0-9]+[dhms]([0-9]+[hms])*$') && (b.timeout.contains('d') || duration(b.timeout) > duration(self.timeout))))[0].name, self.timeout])",fieldPath=".steps"
// +kubebuilder:validation:XValidation:rule="!self.timeout.matches('^([0-9]+[hms])+$') || !has(self.finally) || !self.finally.exists(s, has(s.timeout) && s.timeout.matches('^[0-9]+[dhms]([0-9]+[hms])*$') && (s.timeout.contains('d') || duration(s.timeout) > duration(self.timeout)))",messageExpression="'step %s has a longer timeout than the workflow, which has %s: lower it, or raise spec.timeout'.format([self.finally.filter(s, has(s.timeout) && s.timeout.matches('^[0-9]+[dhms]([0-9]+[hms])*$') && (s.timeout.contains('d') || duration(s.timeout) > duration(self.timeout)))[0].name, self.timeout])",fieldPath=".finally"
// +kubebuilder:validation:XValidation:rule="!self.?onDemand.orValue(false) || !has(self.triggers) || size(self.triggers) == 0",message="an on-demand Workflow has no triggers, since their runs must queue: remove triggers or onDemand",fieldPath=".triggers"
type WorkflowSpec struct {
	// Version labels this definition. An Execution that names a version waits until the Workflow has it.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Version string `json:"version,omitempty"`
	// Description documents the workflow's purpose.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Description string `json:"description,omitempty"`
	// Timeout bounds the time that a run spends Running; queueing and pauses do not count. From 1s to 12h.
	// On expiry the run fails immediately, but a running step continues until its own timeout.
	// +kubebuilder:default="2h"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0-9]+[dhms]([0-9]+[hms])*$') || !self.contains('d') && duration(self) >= duration('1s') && duration(self) <= duration('12h')",message="must be from 1s to 12h; it counts running time only, so pauses and queueing need no allowance"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
	// Concurrency limits concurrent runs of this workflow. By default there is no limit.
	// +optional
	Concurrency *Concurrency `json:"concurrency,omitempty"`
	// OnDemand lets runs bypass the queue, up to the quota's maxOnDemand. A serial workflow still queues.
	// +optional
	OnDemand bool `json:"onDemand,omitempty"`
	// Inputs declares the values that an Execution may set, read as ${{ inputs.NAME }}.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Inputs []Parameter `json:"inputs,omitempty"`
	// Triggers start runs on a schedule, or when a webhook is delivered.
	// +kubebuilder:validation:MaxItems=20
	// +listType=map
	// +listMapKey=name
	// +optional
	Triggers []Trigger `json:"triggers,omitempty"`
	// Suspend stops the triggers from starting runs. Existing runs continue, and others may still be created.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
	// History is the retention of finished runs: by default the last 100, for 30d.
	// +optional
	History *History `json:"history,omitempty"`
	// Pod sets defaults for the pods of all steps.
	// +optional
	Pod *Pod `json:"pod,omitempty"`
	// Workspace gives each run a volume that its steps share, at $WORKSPACE.
	// +optional
	Workspace *Workspace `json:"workspace,omitempty"`
	// Steps run in order, unless they set needs.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=200
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",messageExpression="'two steps are named %s: step names must be unique'.format([self.filter(a, !self.exists_one(b, a.name == b.name))[0].name])"
	// +kubebuilder:validation:items:XValidation:rule="[has(self.container), has(self.bash), has(self.python), has(self.http), has(self.print), has(dyn(self).set), has(self.stop), has(self.wait), has(self.ask), has(self.form), has(self.call), has(self.loop)].exists_one(k, k)",messageExpression="'step %s needs one action: set exactly one of container, bash, python, http, print, set, stop, wait, ask, form, call and loop'.format([self.name])"
	Steps []Step `json:"steps"`
	// Finally steps run in order after every run that started, whatever its result, once its other steps have ended.
	// They cannot pause, loop or call.
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",messageExpression="'two steps are named %s: step names must be unique'.format([self.filter(a, !self.exists_one(b, a.name == b.name))[0].name])"
	// +kubebuilder:validation:items:XValidation:rule="[has(self.container), has(self.bash), has(self.python), has(self.http), has(self.print), has(dyn(self).set), has(self.stop)].exists_one(k, k)",messageExpression="'step %s needs one action: set exactly one of container, bash, python, http, print, set and stop'.format([self.name])"
	// +optional
	Finally []FinallyStep `json:"finally,omitempty"`
	// Output is the result of a successful run: any value, with expressions in its strings.
	// +optional
	Output *JSON `json:"output,omitempty"`
}

// ConcurrencyMode says whether runs of one workflow may overlap.
// +kubebuilder:validation:Enum=Parallel;Serial
type ConcurrencyMode string

// The concurrency modes.
const (
	Parallel ConcurrencyMode = "Parallel"
	Serial   ConcurrencyMode = "Serial"
)

// Concurrency limits the concurrent runs of one workflow.
// +kubebuilder:validation:XValidation:rule="!has(self.limit) || self.mode == 'Parallel'",message="limit requires mode Parallel; Serial is one at a time"
// +kubebuilder:validation:XValidation:rule="!has(self.key) || self.mode == 'Serial'",message="key requires mode Serial"
type Concurrency struct {
	// Mode is Parallel, or Serial for one run at a time in order of creation. A serial run blocks its series while paused.
	// +kubebuilder:default=Parallel
	// +optional
	Mode ConcurrencyMode `json:"mode,omitempty"`
	// Limit bounds how many runs hold a slot at once.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Limit int32 `json:"limit,omitempty"`
	// Key makes one series for each of its values, such as ${{ inputs.env }}. It may read inputs only.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Key string `json:"key,omitempty"`
}

// WorkflowStatus is the observed state of a Workflow.
type WorkflowStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds Ready, and Stalled while the definition is invalid.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Triggers lists each webhook's path, and each schedule's next and latest tick.
	// +listType=map
	// +listMapKey=name
	// +optional
	Triggers []TriggerStatus `json:"triggers,omitempty"`
	// NextRunTime is the next tick of any schedule.
	// +optional
	NextRunTime *metav1.Time `json:"nextRunTime,omitempty"`
	// LastRun is the newest run, excluding Previews and Rejected runs. It may lag by a few seconds.
	// +optional
	LastRun *RunSummary `json:"lastRun,omitempty"`
	// LastSuccess is the latest such run that succeeded.
	// +optional
	LastSuccess *RunSummary `json:"lastSuccess,omitempty"`
}

// WorkflowList is a list of Workflows.
// +kubebuilder:object:root=true
type WorkflowList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Workflow `json:"items"`
}
