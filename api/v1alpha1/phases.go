package v1alpha1

// Phase is the lifecycle phase of an Execution.
type Phase string

// The phases of an Execution.
const (
	Pending   Phase = "Pending"
	Running   Phase = "Running"
	Waiting   Phase = "Waiting"
	Succeeded Phase = "Succeeded"
	Failed    Phase = "Failed"
	Cancelled Phase = "Cancelled"
	Rejected  Phase = "Rejected"
)

// IsTerminal reports whether the phase is terminal.
func (p Phase) IsTerminal() bool {
	return p == Succeeded || p == Failed || p == Cancelled || p == Rejected
}

// StepPhase is the lifecycle phase of a step.
type StepPhase string

// The phases of a step.
const (
	StepNotStarted StepPhase = "NotStarted"
	StepPending    StepPhase = "Pending"
	StepRunning    StepPhase = "Running"
	StepSucceeded  StepPhase = "Succeeded"
	StepFailed     StepPhase = "Failed"
	StepTimedOut   StepPhase = "TimedOut"
	StepSkipped    StepPhase = "Skipped"
	StepCancelled  StepPhase = "Cancelled"
)

// IsActive reports whether the step is Pending or Running.
func (p StepPhase) IsActive() bool { return p == StepPending || p == StepRunning }

// IsTerminal reports whether the step has a terminal phase.
func (p StepPhase) IsTerminal() bool { return p != StepNotStarted && !p.IsActive() }

// IsFailure reports whether the step failed or timed out.
func (p StepPhase) IsFailure() bool { return p == StepFailed || p == StepTimedOut }

// Condition types.
const (
	ConditionReady       = "Ready"
	ConditionSucceeded   = "Succeeded"
	ConditionFinished    = "Finished"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
)

// Reason is the machine-readable cause of an Execution's or a step's phase. A step may also have a
// reason from Kubernetes, such as ImagePullBackOff.
type Reason string

// Reasons why an Execution is Pending.
const (
	ReasonNamespaceQuota   Reason = "NamespaceQuota"
	ReasonClusterQuota     Reason = "ClusterQuota"
	ReasonOnDemandLimit    Reason = "OnDemandLimit"
	ReasonSerialTurn       Reason = "SerialTurn"
	ReasonWorkflowLimit    Reason = "WorkflowLimit"
	ReasonWorkflowNotFound Reason = "WorkflowNotFound"
)

// Reasons why an Execution is Waiting, and its step Pending.
const (
	ReasonAwaitingResponse Reason = "AwaitingResponse"
	ReasonSleeping         Reason = "Sleeping"
	ReasonBetweenBatches   Reason = "BetweenBatches"
	ReasonAwaitingCall     Reason = "AwaitingCall"
)

// Reasons why an Execution is Failed, Cancelled or Rejected.
const (
	ReasonStepFailed        Reason = "StepFailed"
	ReasonTimedOut          Reason = "TimedOut"
	ReasonLifetimeExceeded  Reason = "LifetimeExceeded"
	ReasonInvalidInput      Reason = "InvalidInput"
	ReasonInvalidWorkflow   Reason = "InvalidWorkflow"
	ReasonInvalidRetry      Reason = "InvalidRetry"
	ReasonLimitExceeded     Reason = "LimitExceeded"
	ReasonRecordLost        Reason = "RecordLost"
	ReasonStopped           Reason = "Stopped"
	ReasonCancelled         Reason = "Cancelled"
	ReasonDeclined          Reason = "Declined"
	ReasonAlreadyActive     Reason = "AlreadyActive"
	ReasonQueueFull         Reason = "QueueFull"
	ReasonStatusNotRestored Reason = "StatusNotRestored"
	ReasonDeadlock          Reason = "Deadlock"
)

// Reasons that only a step has.
const (
	ReasonParallelLimit   Reason = "ParallelLimit"
	ReasonStarting        Reason = "Starting"
	ReasonBackoff         Reason = "Backoff"
	ReasonConditionFalse  Reason = "ConditionFalse"
	ReasonPreview         Reason = "Preview"
	ReasonMocked          Reason = "Mocked"
	ReasonReused          Reason = "Reused"
	ReasonExpressionError Reason = "ExpressionError"
	ReasonIterationFailed Reason = "IterationFailed"
	ReasonCallFailed      Reason = "CallFailed"
	ReasonNonZeroExit     Reason = "NonZeroExit"
	ReasonHTTPError       Reason = "HTTPError"
	ReasonRequestFailed   Reason = "RequestFailed"
	ReasonMaskingFailed   Reason = "MaskingFailed"
	ReasonStartTimeout    Reason = "StartTimeout"
	ReasonInvalidOutput   Reason = "InvalidOutput"
	ReasonJobLost         Reason = "JobLost"
	ReasonPodLost         Reason = "PodLost"
	ReasonNodeLost        Reason = "NodeLost"
)
