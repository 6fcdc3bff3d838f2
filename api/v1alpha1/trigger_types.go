package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Trigger starts runs automatically: on a schedule, or when a webhook is delivered.
// +kubebuilder:validation:XValidation:rule="has(self.cron) != has(self.webhook)",messageExpression="'trigger %s must have exactly one of cron and webhook'.format([self.name])"
type Trigger struct {
	// Name is part of a webhook's path, and labels the runs: lower-case letters, digits and -.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// Cron starts a run at each tick of a schedule, unless a run of the workflow, other than one for the same tick,
	// is still active.
	// +optional
	Cron *Cron `json:"cron,omitempty"`
	// Webhook starts a run for each delivery to the gateway, at /hooks/NAMESPACE/WORKFLOW/TRIGGER.
	// +optional
	Webhook *Webhook `json:"webhook,omitempty"`
	// If starts a run only when this expression is true. It reads event for a webhook, and execution.scheduledTime
	// for cron.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	If string `json:"if,omitempty"`
	// Inputs gives values for the Workflow's inputs. Their strings may hold expressions, with the same variables as if.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Inputs map[string]JSON `json:"inputs,omitempty"`
}

// Cron is a schedule.
// +kubebuilder:validation:XValidation:rule="has(self.schedule) != has(self.schedules)",message="set exactly one of schedule and schedules"
type Cron struct {
	// Schedule uses CronJob syntax: "0 2 * * *", "@daily" or "@every 90s". It also accepts 7 for Sunday, L, W and #.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Schedule string `json:"schedule,omitempty"`
	// Schedules lists several. A time that matches more than one is one tick.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MaxLength=256
	// +optional
	Schedules []string `json:"schedules,omitempty"`
	// TimeZone is a name such as Europe/Paris. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
	// StartingDeadline is how late the latest tick may still start after an outage: 10s to 30d. The default is 1h.
	// +optional
	StartingDeadline Duration `json:"startingDeadline,omitempty"`
}

// Provider says how a delivery is authenticated, and where its ID is.
// +kubebuilder:validation:Enum=GitHub;GitLab;Stripe;Slack;Shopify;StandardWebhooks;Alertmanager;Token
type Provider string

// The providers.
const (
	ProviderGitHub           Provider = "GitHub"
	ProviderGitLab           Provider = "GitLab"
	ProviderStripe           Provider = "Stripe"
	ProviderSlack            Provider = "Slack"
	ProviderShopify          Provider = "Shopify"
	ProviderStandardWebhooks Provider = "StandardWebhooks"
	ProviderAlertmanager     Provider = "Alertmanager"
	ProviderToken            Provider = "Token"
)

// SuspendedPolicy says which response a delivery to a suspended Workflow gets.
// +kubebuilder:validation:Enum=Reject;Drop
type SuspendedPolicy string

// The policies for a suspended Workflow.
const (
	SuspendedReject SuspendedPolicy = "Reject"
	SuspendedDrop   SuspendedPolicy = "Drop"
)

// Webhook receives deliveries from one sender.
type Webhook struct {
	// Provider is GitHub, GitLab, Stripe, Slack, Shopify, StandardWebhooks, Alertmanager, or Token for
	// Authorization: Bearer.
	Provider Provider `json:"provider"`
	// SecretRef holds the secret that the sender signs with, or its token. Authentication is mandatory.
	SecretRef SecretRef `json:"secretRef"`
	// DeliveryID replaces the provider's ID, by which duplicates are dropped: ${{ event.body.id }}, for example.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	DeliveryID string `json:"deliveryID,omitempty"`
	// RateLimit is how many runs a minute this trigger may start, on each gateway replica. The triggers of a workflow
	// that do not set it share 1800.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	RateLimit int32 `json:"rateLimit,omitempty"`
	// WhileSuspended applies while spec.suspend is true. Reject, the default, returns 503 so that the sender retries, but
	// some senders disable a webhook that keeps failing. Drop returns 200 and discards the delivery.
	// +optional
	WhileSuspended SuspendedPolicy `json:"whileSuspended,omitempty"`
	// IncludeResolved keeps resolved alerts in event.body.alerts, so that they start runs too. It is only for the
	// provider Alertmanager, which by default forwards only firing alerts.
	// +optional
	IncludeResolved bool `json:"includeResolved,omitempty"`
}

// SecretRef names one key of a Secret in the Workflow's namespace.
type SecretRef struct {
	// Name of the Secret.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
	// Key within it. White space around the value is ignored.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key"`
}

// BuildWebhookPath returns the path at which the gateway receives a trigger's deliveries.
func BuildWebhookPath(namespace, workflow, trigger string) string {
	return "/hooks/" + namespace + "/" + workflow + "/" + trigger
}

// TriggerStatus is the observed state of a trigger.
type TriggerStatus struct {
	// Name of the trigger.
	Name string `json:"name"`
	// Path is where the gateway receives a webhook's deliveries.
	// +optional
	Path string `json:"path,omitempty"`
	// Schedule is the schedule and zone that nextTime comes from.
	// +optional
	Schedule string `json:"schedule,omitempty"`
	// NextTime is the next tick. There is none while the Workflow is suspended or invalid.
	// +optional
	NextTime *metav1.Time `json:"nextTime,omitempty"`
	// LastTick is the outcome of the latest tick.
	// +optional
	LastTick *Tick `json:"lastTick,omitempty"`
	// Skipped counts the ticks at which a run of the workflow was still active.
	// +optional
	Skipped int64 `json:"skipped,omitempty"`
	// Missed counts the ticks that passed while no run could be started.
	// +optional
	Missed int64 `json:"missed,omitempty"`
}

// TickOutcome is the outcome of a tick.
type TickOutcome string

// The tick outcomes.
const (
	TickStarted  TickOutcome = "Started"
	TickSkipped  TickOutcome = "Skipped"
	TickMissed   TickOutcome = "Missed"
	TickFiltered TickOutcome = "Filtered"
	TickFailed   TickOutcome = "Failed"
)

// Tick is one scheduled time.
type Tick struct {
	// Time is the scheduled time.
	Time metav1.Time `json:"time"`
	// Outcome is Started, Skipped (a run was active), Missed (too late), Filtered (by if) or Failed.
	Outcome TickOutcome `json:"outcome"`
	// Execution names the run that it started, or the one that blocked it.
	// +optional
	Execution string `json:"execution,omitempty"`
	// Message says why no run started.
	// +optional
	Message string `json:"message,omitempty"`
}

// RunSummary summarizes an Execution in its Workflow's status, and outlives it.
type RunSummary struct {
	// Execution is its name.
	Execution string `json:"execution"`
	// Phase is its current or terminal phase.
	Phase Phase `json:"phase"`
	// Time is when it was created; for lastSuccess, when it finished.
	Time metav1.Time `json:"time"`
	// Sequence orders runs within one second.
	Sequence int64 `json:"sequence"`
}
