package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/trigger/dedup"
	"sluice.dev/sluice/internal/trigger/launch"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// minStorageBytesPerSecond extends the API timeout in proportion to the size of a delivery. Otherwise every attempt to
// store a large delivery would time out on a loaded API server.
const minStorageBytesPerSecond = 256 << 10

// delivery is an authenticated webhook request that is a candidate for a run.
type delivery struct {
	*route
	plan    *plan.Plan
	trigger *plan.Trigger
	// event is what the trigger's expressions read, and storedEvent is the same without credentials.
	event, storedEvent expr.Value
	id                 dedup.ID
	exe                *api.Execution
}

// processDelivery evaluates the trigger's if and deliveryID, builds the Execution and admits it. Concurrent duplicates
// share one create request.
func (h *webhookHandler) processDelivery(ctx context.Context, d *delivery, senderID string) *reply {
	route, event := d.route, d.event
	p, err := route.compilePlan()
	if err != nil {
		return newReplyf(misconfigured, "the Workflow is invalid: %v", err)
	}
	d.plan, d.trigger = p, route.findTrigger(p)
	isAccepted, err := d.trigger.EvaluateCondition(newEventEnv(event))
	if err != nil {
		return h.reportExpressionError(route, err)
	}
	if !isAccepted {
		return newReplyf(filtered, "the trigger's if is false for this event, so no run starts")
	}
	if id := d.trigger.Webhook.ID; id != nil {
		if senderID, err = id.EvalText(newEventEnv(event)); err != nil {
			return h.reportExpressionError(route, fmt.Errorf("deliveryID: %w", err))
		}
	}
	d.id = dedup.NewID(route.workflow.Name, route.spec.Name, cmp.Or(senderID, rand.Text()))
	d.exe = launch.NewExecution(client.ObjectKeyFromObject(route.workflow), api.TriggerWebhook, route.spec.Name, d.id.String())
	if senderID == "" {
		return h.admitDelivery(ctx, d)
	}
	d.exe.Labels[api.LabelDelivery] = d.id.String()

	ranAdmission := false
	shared, _, _ := h.inFlight.Do(client.ObjectKeyFromObject(d.exe).String(), func() (any, error) {
		ranAdmission = true
		return h.admitUnlessDuplicate(ctx, d), nil
	})
	result := shared.(*reply)
	if !ranAdmission && result.Outcome == accepted {
		return newDuplicateReply(result.Execution)
	}
	return result
}

func (h *webhookHandler) admitUnlessDuplicate(ctx context.Context, d *delivery) *reply {
	if h.deliveryIndex.HasDelivery(d.workflow.Namespace, d.workflow.Name, d.id) {
		return newDuplicateReply(d.exe.Name)
	}
	result := h.admitDelivery(ctx, d)
	if result.Execution != "" {
		h.deliveryIndex.AddDelivery(d.workflow.Namespace, d.id)
	}
	return result
}

// admitDelivery creates the Execution if the rate limit and maxQueued allow it. Only a created Execution counts toward
// those limits.
func (h *webhookHandler) admitDelivery(ctx context.Context, d *delivery) *reply {
	if d.workflow.Spec.Suspend {
		return newReplyf(suspended, "the Workflow is suspended: retry the delivery when spec.suspend is false")
	}
	inputs, err := d.trigger.EvaluateInputs(newEventEnv(d.event))
	if err != nil {
		return h.reportExpressionError(d.route, err)
	}
	if rejection := d.acquireRateToken(); rejection != nil {
		return rejection
	}
	key := client.ObjectKeyFromObject(d.exe)
	result := h.queue.reserveCapacity(ctx, key, d.plan)
	if result == nil {
		result = h.createExecution(ctx, d.exe, inputs, d.storedEvent)
	}
	if result.Outcome != accepted {
		h.queue.releaseReservation(key)
		d.refundRateToken()
	}
	return result
}

// createExecution ignores the cancellation of ctx when the sender disconnects, because concurrent duplicates may be
// waiting for the result.
func (h *webhookHandler) createExecution(ctx context.Context, exe *api.Execution, inputs, event expr.Value) *reply {
	transferTime := time.Duration(inputs.Size()+event.Size()) * time.Second / minStorageBytesPerSecond
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), apiTimeout+transferTime)
	defer cancel()
	err := h.launcher.CreateExecution(ctx, exe, inputs, event)
	switch {
	case err == nil:
		return &reply{Outcome: accepted, Execution: exe.Name}
	case apierrors.IsAlreadyExists(err):
		return newDuplicateReply(exe.Name)
	}
	log.FromContext(ctx).Error(err, "Cannot store a delivery", "namespace", exe.Namespace, "execution", exe.Name)
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return newReplyf(misconfigured, "the API server rejected the Execution: %v", err)
	}
	return newReplyf(unavailable, "the API server did not confirm that the Execution was created: retry the delivery")
}

func (h *webhookHandler) reportExpressionError(route *route, err error) *reply {
	result := newReplyf(expressionError, "trigger %q: %v", route.spec.Name, err)
	// The recorder aggregates Events with the same action regardless of their messages, so the action names the
	// trigger.
	h.recorder.Eventf(route.workflow, nil, corev1.EventTypeWarning, string(api.ReasonExpressionError), "Deliver "+route.spec.Name,
		"A delivery started no run: %.200s", result.Message)
	return result
}
