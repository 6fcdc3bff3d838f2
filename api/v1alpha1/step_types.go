package v1alpha1

// Step is one step of a workflow.
// +kubebuilder:validation:XValidation:rule="!has(self.loop) || !(has(self.timeout) || has(self.retry))",message="a loop takes no timeout or retry: set them on its steps"
type Step struct {
	BodyStep `json:",inline"`

	// Loop runs steps for each item of a list, or until a condition is true. Its output is the list of results.
	// +optional
	Loop *Loop `json:"loop,omitempty"`
}

// BodyStep is a step that is allowed in a loop: any kind except loop.
// +kubebuilder:validation:XValidation:rule="has(self.ask) || has(self.form) || !(has(self.notify) || has(self.responders))",message="notify and responders are for ask and form steps"
// +kubebuilder:validation:XValidation:rule="!(has(self.wait) || has(self.ask) || has(self.form)) || !has(self.retry)",message="wait, ask and form take no retry; a notify takes its own"
// +kubebuilder:validation:XValidation:rule="!(has(self.wait) || has(self.call)) || !has(self.timeout)",message="wait and call take no timeout: set wait.duration, or the called Workflow's timeout"
// +kubebuilder:validation:XValidation:rule="!(has(self.ask) && has(self.ask.continueOn) && has(self.continueOnError) && self.continueOnError)",message="an ask with continueOn is an approval and never continues on error: remove continueOnError"
type BodyStep struct {
	BasicStep `json:",inline"`

	// Wait is a delay. Over 60s, the run releases its slot and suspends its timeout.
	// +optional
	Wait *Wait `json:"wait,omitempty"`
	// Ask pauses for a user's answer. Output: answer, by, timedOut.
	// +optional
	Ask *Ask `json:"ask,omitempty"`
	// Form pauses until a user fills in fields. Output: values, by, timedOut.
	// +optional
	Form *Form `json:"form,omitempty"`
	// Responders limits who may answer an ask or form. By default, whoever may create a Response or has the link.
	// +kubebuilder:validation:XValidation:rule="(has(self.users) && size(self.users) > 0) || (has(self.groups) && size(self.groups) > 0) || (has(self.link) && self.link)",message="nobody could answer: name users or groups, or set link"
	// +optional
	Responders *Responders `json:"responders,omitempty"`
	// Notify sends the link at which an ask or form can be answered. If it fails, the step fails.
	// +optional
	Notify *Notify `json:"notify,omitempty"`
	// Call runs another Workflow of this namespace. Its output is that run's output.
	// +optional
	Call *Call `json:"call,omitempty"`
}

// FinallyStep is a step of spec.finally.
type FinallyStep struct {
	BasicStep `json:",inline"`

	// Rollback says whether the step undoes the run's side effects. After it ran with true, a retry repeats them; with
	// false, it reuses them. Unset on a step with side effects, the retry needs a retryPolicy.
	// +optional
	Rollback *bool `json:"rollback,omitempty"`
}

// BasicStep is a step that is allowed anywhere, including finally.
// +kubebuilder:validation:XValidation:rule="has(self.container) || has(self.bash) || has(self.python) || has(self.http) || !(has(self.startTimeout) || has(self.env) || has(self.envFrom) || has(self.files) || has(self.resources) || has(self.volumeMounts) || has(self.serviceAccountName) || has(self.nodeSelector) || has(self.recordLog))",message="startTimeout, env, envFrom, files, resources, volumeMounts, serviceAccountName, nodeSelector and recordLog are for container, bash, python and http steps; a notify takes its own"
// +kubebuilder:validation:XValidation:rule="!has(self.image) || has(self.bash) || has(self.python)",message="image is for bash and python steps; a container step sets container.image"
// +kubebuilder:validation:XValidation:rule="!(has(self.print) || has(dyn(self).set) || has(self.stop)) || !(has(self.timeout) || has(self.retry))",message="print, set and stop take no timeout or retry: they run at once, in the operator"
type BasicStep struct {
	// Name identifies the step in status, needs and expressions.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z]([A-Za-z0-9_-]*[A-Za-z0-9])?$')",message="must be ASCII letters, digits, - and _, from a letter to a letter or digit"
	Name string `json:"name"`
	// Needs names the steps that must finish first. The default is all earlier steps; [] means none.
	// +kubebuilder:validation:MaxItems=200
	// +kubebuilder:validation:items:MaxLength=63
	// +optional
	Needs []string `json:"needs,omitzero"`
	// If is a condition; when it is false the step is Skipped.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	If string `json:"if,omitempty"`
	// ContinueOnError lets the run continue when this step fails or times out. Its output is then null.
	// +optional
	ContinueOnError bool `json:"continueOnError,omitempty"`
	// SideEffects says whether the step changes anything, in which case a Preview skips it.
	// By default container, bash, python, call, and http other than GET and HEAD do.
	// +optional
	SideEffects *bool `json:"sideEffects,omitempty"`
	// Sensitive masks the step's output in status, logs and messages. Later steps read it unmasked.
	// +optional
	Sensitive bool `json:"sensitive,omitempty"`
	// Mock is the output that a Preview records instead of running the step.
	// +optional
	Mock *JSON `json:"mock,omitempty"`
	// Timeout bounds each attempt, from its container's start: 60s by default, at most the workflow's timeout.
	// For ask and form it bounds the pause: 14d by default and at most.
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0-9]+[dhms]([0-9]+[hms])*$') || !self.matches('^(0+[dhms])+$') && (self.contains('d') ? int(self.split('d')[0]) * 86400 + (self.endsWith('d') ? 0 : duration(self.split('d')[1]).getSeconds()) : duration(self).getSeconds()) <= 14 * 86400",message="must be from 1s to 14d"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	JobOptions `json:",inline"`

	// Container runs an image as a Job.
	// +optional
	Container *Container `json:"container,omitempty"`
	// Bash runs a script as a Job, with -eo pipefail. Pass values in env or files; what it writes to $OUTPUT is its output.
	// +kubebuilder:validation:MaxLength=60000
	// +optional
	Bash *string `json:"bash,omitempty"`
	// Python runs a script as a Job. Pass values in env or files; what it writes to $OUTPUT is its output.
	// +kubebuilder:validation:MaxLength=60000
	// +optional
	Python *string `json:"python,omitempty"`
	// HTTP sends a request from a Job. Output: status, headers, body.
	// +optional
	HTTP *HTTP `json:"http,omitempty"`
	// Print records its text as its output.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	Print *string `json:"print,omitempty"`
	// Set records any value as its output.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Set *JSON `json:"set,omitempty"`
	// Stop ends the run early.
	// +optional
	Stop *Stop `json:"stop,omitempty"`
}

// Stop ends a run early.
type Stop struct {
	// Result is Succeeded (the default) or Failed.
	// +kubebuilder:validation:Enum=Succeeded;Failed
	// +optional
	Result Phase `json:"result,omitempty"`
	// Message is the reason.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`
}

// Call runs another Workflow as a child Execution.
type Call struct {
	// Workflow is its name. It takes no expression.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Workflow string `json:"workflow"`
	// Inputs are passed to it, with expressions in their strings.
	// +optional
	Inputs map[string]JSON `json:"inputs,omitempty"`
}

// Loop repeats steps. An iteration's result is the output of its last step, or null if it failed.
// +kubebuilder:validation:XValidation:rule="has(dyn(self).forEach) != has(self.until)",message="set exactly one of forEach and until"
// +kubebuilder:validation:XValidation:rule="has(self.until) == has(self.max)",message="until requires max, the iteration limit; forEach does not allow max"
// +kubebuilder:validation:XValidation:rule="!has(self.until) || !(has(self.parallelism) || has(self.batchSize))",message="until runs one iteration at a time: remove parallelism and batchSize"
type Loop struct {
	// ForEach is a list, or an expression that returns one. The steps read item and index.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	ForEach *JSON `json:"forEach,omitempty"`
	// Until is a condition, checked after each iteration. It may read that iteration's steps.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Until string `json:"until,omitempty"`
	// Max is the iteration limit of an until loop; the loop fails if until is never true.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=20000
	// +optional
	Max int32 `json:"max,omitempty"`
	// Parallelism is how many iterations run at once, as a sliding window. The default is 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=500
	// +optional
	Parallelism int32 `json:"parallelism,omitempty"`
	// BatchSize groups iterations into batches that run sequentially. With pause, the default is parallelism.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	BatchSize int32 `json:"batchSize,omitempty"`
	// Pause is the time between batches, or between the iterations of an until loop. It holds no slot. At most 14d.
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0-9]+[dhms]([0-9]+[hms])*$') || (self.contains('d') ? int(self.split('d')[0]) * 86400 + (self.endsWith('d') ? 0 : duration(self.split('d')[1]).getSeconds()) : duration(self).getSeconds()) <= 14 * 86400",message="must be at most 14d"
	// +optional
	Pause Duration `json:"pause,omitempty"`
	// MaxFailures is how many iterations may fail without failing the loop. The default is 0.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	MaxFailures int32 `json:"maxFailures,omitempty"`
	// Steps are the body. For a loop within a loop, call another workflow.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",messageExpression="'two steps are named %s: step names must be unique'.format([self.filter(a, !self.exists_one(b, a.name == b.name))[0].name])"
	// +kubebuilder:validation:items:XValidation:rule="[has(self.container), has(self.bash), has(self.python), has(self.http), has(self.print), has(dyn(self).set), has(self.stop), has(self.wait), has(self.ask), has(self.form), has(self.call)].exists_one(k, k)",messageExpression="'step %s needs one action: set exactly one of container, bash, python, http, print, set, stop, wait, ask, form and call'.format([self.name])"
	Steps []BodyStep `json:"steps"`
}
