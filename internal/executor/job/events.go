package job

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

// eventPoller holds the backoff and the last result of polling the Events of a Job or pod.
type eventPoller struct {
	backoff
	objectUID types.UID
	report    executor.Report
}

// addEventReason adds to the report of a Starting attempt a reason that only Events contain, such as a rejected pod or a failed mount.
func (d *Driver) addEventReason(ctx context.Context, o executor.OpenAttempt, t *trackedAttempt, report executor.Report, now time.Time) executor.Report {
	if report.Reason == reasonImagePull && t.report.Reason == reasonImagePull {
		return t.report // The first message has the registry's response, and later messages alternate.
	}
	if report.Reason != "" {
		return report
	}
	var subject client.Object = t.job
	if t.pod != nil {
		subject = t.pod
	}
	poller := &t.events
	if poller.objectUID != subject.GetUID() {
		*poller = eventPoller{objectUID: subject.GetUID(), report: report, backoff: backoff{next: o.Since.Add(maxObservationDelay)}}
	}
	if poller.isDue(now) {
		poller.scheduleRetry(now)
		if events, err := d.listEventsIfWarned(ctx, subject); err != nil {
			log.FromContext(ctx).Error(err, "Cannot list the Events of a starting attempt", "job", t.name)
		} else {
			poller.report = buildEventReport(events, t.name)
			d.collector.expireJobForQuota(subject.GetNamespace(), poller.report.Message)
		}
	}
	t.requeueAt = poller.next
	return poller.report
}

func (d *Driver) listEvents(ctx context.Context, subject client.Object) ([]corev1.Event, error) {
	var events corev1.EventList
	err := d.apiReader.List(ctx, &events, client.InNamespace(subject.GetNamespace()), client.MatchingFields{"involvedObject.uid": string(subject.GetUID())})
	return events.Items, err
}

// buildEventReport reports the latest warning Event, unless a later Event shows progress.
func buildEventReport(events []corev1.Event, job string) executor.Report {
	progress := []string{"SuccessfulCreate", "Pulling", "Pulled", "Created", "Started"}
	events = slices.DeleteFunc(events, func(e corev1.Event) bool {
		// Scheduling failures are read from the pod's PodScheduled condition.
		return e.Reason == "FailedScheduling" || e.Type != corev1.EventTypeWarning && !slices.Contains(progress, e.Reason)
	})
	report := executor.Report{State: executor.Starting}
	if len(events) == 0 {
		return report
	}
	latest := slices.MaxFunc(events, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	if latest.Type != corev1.EventTypeWarning {
		return report
	}
	report.Reason, report.Message = api.Reason(latest.Reason), strings.TrimPrefix(latest.Message, "(combined from similar events): ")
	if report.Reason == ReasonFailedCreate {
		// The generated pod name differs on each retry, so replace it with the Job's name.
		report.Message = appendMissingResourceFields(rejectedPodPattern.ReplaceAllString(report.Message, `${1} "`+job+`"`))
		report.Permanent = strings.HasPrefix(report.Message, `Error creating: Pod "`+job+`" is invalid`)
	}
	return report
}

var rejectedPodPattern = regexp.MustCompile(`^(Error creating: (?:pods|Pod)) "[^"]*"`)

// warningCacheTTL is how long one list of a namespace's warning Events is reused for all of its attempts.
const warningCacheTTL = time.Second

// warningCache records which objects have a warning Event. For any list of Events, the API server reads all Events of the
// namespace. In a burst every pod starts slowly, and one list per pod would add to that delay.
type warningCache struct {
	apiReader       client.Reader
	requests        singleflight.Group
	uidsByNamespace *cache.Expiring
}

func (w *warningCache) hasWarning(ctx context.Context, subject client.Object) (bool, error) {
	namespace := subject.GetNamespace()
	found, err, _ := w.requests.Do(namespace, func() (any, error) {
		if known, ok := w.uidsByNamespace.Get(namespace); ok {
			return known, nil
		}
		var events corev1.EventList
		if err := w.apiReader.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"type": corev1.EventTypeWarning}); err != nil {
			return nil, err
		}
		warned := sets.New[types.UID]()
		for i := range events.Items {
			warned.Insert(events.Items[i].InvolvedObject.UID)
		}
		w.uidsByNamespace.Set(namespace, warned, warningCacheTTL)
		return warned, nil
	})
	return err == nil && found.(sets.Set[types.UID]).Has(subject.GetUID()), err
}

// listEventsIfWarned returns the Events of a Job or pod, or nil if none of them is a warning.
func (d *Driver) listEventsIfWarned(ctx context.Context, subject client.Object) ([]corev1.Event, error) {
	if warned, err := d.warnings.hasWarning(ctx, subject); !warned {
		return nil, err
	}
	return d.listEvents(ctx, subject)
}
