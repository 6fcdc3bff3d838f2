// Package reconcileutil holds the helpers that several reconcilers share.
package reconcileutil

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"sluice.dev/sluice/internal/workflow/requeue"
)

// Timeout frees a worker whose reconcile hangs on a dead connection.
const Timeout = 2 * time.Minute

// Queue is the work queue of a controller.
type Queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// RequeueDeadline is the earliest time at which a request must be reconciled again. Its zero value means never.
type RequeueDeadline struct{ earliest time.Time }

// AddTime moves the deadline to t if t is earlier. It ignores the zero time.
func (d *RequeueDeadline) AddTime(t time.Time) { d.earliest = requeue.PickEarlierTime(d.earliest, t) }

// BuildResult returns the Result that requeues the request at the deadline.
func (d *RequeueDeadline) BuildResult(now time.Time) reconcile.Result {
	if d.earliest.IsZero() {
		return reconcile.Result{}
	}
	// If Priority is nil, the request keeps its current priority, which may be low.
	return reconcile.Result{RequeueAfter: max(d.earliest.Sub(now), time.Microsecond), Priority: new(0)}
}
