package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// StepStatus is the observed state of one step.
type StepStatus struct {
	// Name of the step.
	Name string `json:"name"`
	// Finally is true for a finally step.
	// +optional
	Finally bool `json:"finally,omitempty"`

	Outcome `json:",inline"`

	// StartTime is when the step began.
	// +optional
	StartTime *metav1.MicroTime `json:"startTime,omitempty"`
	// CompletionTime is the end time.
	// +optional
	CompletionTime *metav1.MicroTime `json:"completionTime,omitempty"`
	// Duration is the time from start to completion.
	// +optional
	Duration string `json:"duration,omitempty"`
	// Attempts counts the attempts that have begun.
	// +optional
	Attempts int32 `json:"attempts,omitempty"`
	// Output of the step, with sensitive strings masked. That of a failed step is its failure.output in expressions.
	// +optional
	Output *JSON `json:"output,omitempty"`
	// OutputRecord names the Record that holds the output when it is large.
	// +optional
	OutputRecord string `json:"outputRecord,omitempty"`
	// EncryptedOutput holds the unmasked output if output or outputRecord is masked.
	// +optional
	EncryptedOutput EncryptedValue `json:"encryptedOutput,omitzero"`

	// Job names the Job of the latest attempt.
	// +optional
	Job string `json:"job,omitempty"`
	// ExitCode of its container.
	// +optional
	ExitCode *int32 `json:"exitCode,omitempty"`
	// Log is the last 2 KiB of its log.
	// +optional
	Log string `json:"log,omitempty"`
	// Execution names the run that the latest attempt of a call started.
	// +optional
	Execution string `json:"execution,omitempty"`
	// Attempt is set while an attempt is in progress.
	// +optional
	Attempt *Attempt `json:"attempt,omitempty"`
	// Failures lists the last five attempts that failed and were retried.
	// +optional
	Failures []Failure `json:"failures,omitempty"`
	// RetryTime is when the next attempt may start.
	// +optional
	RetryTime *metav1.MicroTime `json:"retryTime,omitempty"`

	// Pause describes a wait, ask or form.
	// +optional
	Pause *PauseStatus `json:"pause,omitempty"`
	// Loop describes a loop.
	// +optional
	Loop *LoopStatus `json:"loop,omitempty"`
}

// Outcome is a step's phase, reason and message.
type Outcome struct {
	// Phase is NotStarted, Pending (paused, or its container has not started), Running, Succeeded, Failed, TimedOut,
	// Skipped or Cancelled.
	Phase StepPhase `json:"phase"`
	// Reason is the machine-readable cause of the phase.
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// Message is the human-readable explanation.
	// +optional
	Message string `json:"message,omitempty"`
}

// Attempt is an attempt that is in progress.
type Attempt struct {
	// StartTime is when the operator decided to start the attempt. The startTimeout counts from here.
	StartTime metav1.MicroTime `json:"startTime"`
	// Created is true once its pod or Execution is known to exist. It is never created again. A pod is not scheduled
	// before this is stored.
	// +optional
	Created bool `json:"created,omitempty"`
	// ExpiredJobs counts its Jobs that reached their deadline while the operator was down, before their pod could start.
	// +optional
	ExpiredJobs int32 `json:"expiredJobs,omitempty"`
	// ContainerStartTime is when its container started. The timeout counts from here.
	// +optional
	ContainerStartTime *metav1.Time `json:"containerStartTime,omitempty"`
	// Stopping is set while it is being stopped, and is the outcome that it will have.
	// +optional
	Stopping *Outcome `json:"stopping,omitempty"`
}

// Failure is an attempt that failed and was retried.
type Failure struct {
	Outcome `json:",inline"`

	// Attempt is its number, from 1.
	Attempt int32 `json:"attempt"`
	// Time is the end time.
	Time metav1.MicroTime `json:"time"`
	// Job names its Job.
	// +optional
	Job string `json:"job,omitempty"`
}

// PauseStatus describes a wait, ask or form.
type PauseStatus struct {
	// Deadline is when the pause expires.
	Deadline metav1.MicroTime `json:"deadline"`
	// ID is the value for a Response's spec.pauseID.
	// +optional
	ID string `json:"pauseID,omitempty"`
	// Question that was asked.
	// +optional
	Question string `json:"question,omitempty"`
	// Answers to choose from.
	// +optional
	Answers []string `json:"answers,omitempty"`
	// Fields to fill in.
	// +optional
	Fields []Parameter `json:"fields,omitempty"`
	// Responders is who may answer, with expressions evaluated. Unset, it is the step's own responders.
	// +optional
	Responders *Responders `json:"responders,omitempty"`
	// Notifying is true until notify has succeeded.
	// +optional
	Notifying bool `json:"notifying,omitempty"`
	// Response is the accepted Response.
	// +optional
	Response *AcceptedResponse `json:"response,omitempty"`
}

// AcceptedResponse records who answered, and when.
type AcceptedResponse struct {
	// Name of the Response.
	Name string `json:"name"`
	// UID of the Response.
	UID types.UID `json:"uid"`
	// By is who answered.
	By string `json:"by"`
	// Time is when the Response was given.
	Time metav1.Time `json:"time"`
}

// LoopStatus describes a loop.
type LoopStatus struct {
	// Items is the list of a forEach loop.
	// +optional
	Items StoredValue `json:"items,omitzero"`
	// Total is the number of items, or the max of an until loop.
	Total int32 `json:"total"`
	// Started counts the iterations that have begun.
	// +optional
	Started int32 `json:"started,omitempty"`
	// Succeeded counts the iterations that succeeded.
	// +optional
	Succeeded int32 `json:"succeeded,omitempty"`
	// Failed counts the iterations that failed.
	// +optional
	Failed int32 `json:"failed,omitempty"`
	// ResumeTime is when the next batch may start.
	// +optional
	ResumeTime *metav1.MicroTime `json:"resumeTime,omitempty"`
	// Stopping is set once no further iteration will start, and is the outcome that the loop will have.
	// +optional
	Stopping *Outcome `json:"stopping,omitempty"`
	// Active lists the iterations that are in progress.
	// +optional
	Active []Iteration `json:"active,omitempty"`
	// Finished lists the iterations that ended most recently.
	// +optional
	Finished []Iteration `json:"finished,omitempty"`
	// FinishedRecord names the Record that holds earlier iterations. Each such Record links to its predecessor.
	// +optional
	FinishedRecord string `json:"finishedRecord,omitempty"`
}

// Iteration is one execution of a loop's body.
type Iteration struct {
	// Index counts from 0.
	Index int32 `json:"index"`
	// Phase is Running, Succeeded, Failed or Cancelled.
	Phase StepPhase `json:"phase"`
	// Steps has the same fields as the run's steps.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Steps []StepStatus `json:"steps,omitempty"`
}
