package v1alpha1

// Labels and annotations on the objects that Sluice creates. Dependents are labelled by UID, because a name may be too
// long for a label value and may be reused.
const (
	// LabelExecutionUID holds the UID of the Execution that an object belongs to.
	LabelExecutionUID = "sluice.dev/execution-uid"
	// LabelStep holds the name of the step that a Job or pod runs.
	LabelStep = "sluice.dev/step"
	// LabelDocument holds the name of the document that a Record is a part of.
	LabelDocument = "sluice.dev/document"
	// LabelTrigger holds the name of the trigger that started an Execution.
	LabelTrigger = "sluice.dev/trigger"
	// LabelDelivery holds the hash of the delivery ID that a Webhook run is for, if its delivery had an ID.
	LabelDelivery = "sluice.dev/delivery"
	// LabelDeliveries marks a Record of such hashes, and holds the version of its format. No Execution names it.
	LabelDeliveries = "sluice.dev/deliveries"
	// AnnotationExecution holds the name of the Execution that an object belongs to.
	AnnotationExecution = "sluice.dev/execution"
	// AnnotationWorkflow holds the name of that Execution's Workflow.
	AnnotationWorkflow = "sluice.dev/workflow"
	// AnnotationAdmission holds that Execution's status.admission as JSON, so that a pod which outlives its Execution
	// still identifies which slot it uses.
	AnnotationAdmission = "sluice.dev/admission"
)

// EncryptionKeySecret names the Secret that holds a namespace's key for Encrypted documents.
const EncryptionKeySecret = "sluice-encryption-key"

// StepContainer names the container in which a step runs. A service mesh may add sidecars to its pod.
const StepContainer = "step"

// Fields that the API server can select on.
const (
	FieldWorkflow       = "spec.workflowRef.name"
	FieldRetryOf        = "spec.retryOf"
	FieldPhase          = "status.phase"
	FieldAdmissionState = "status.admission.state"
)
