package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
)

const (
	alertFiring   = "firing"
	alertResolved = "resolved"
)

// filterAlerts removes the resolved alerts from a notification, unless spec.IncludeResolved is set.
func filterAlerts(spec *api.Webhook, body expr.Value) (expr.Value, bool, error) {
	alerts, _ := body.GetField("alerts")
	if alerts.Kind() != expr.KindArray {
		return body, false, errors.New("the body has no list named alerts: for a custom payload, use the provider Token")
	}
	var selected []expr.Value
	for i := range alerts.Len() {
		alert := alerts.GetItem(i)
		status := getFieldText(alert, "status")
		if status != alertFiring && status != alertResolved {
			return body, false, fmt.Errorf("alerts[%d].status is %.32q, expected firing or resolved", i, status)
		}
		if status == alertFiring || spec.IncludeResolved {
			selected = append(selected, alert)
		}
	}
	fields := copyFields(body)
	fields["alerts"] = expr.NewArray(selected)
	return expr.NewObject(fields), len(selected) > 0, nil
}

// getAlertSetID identifies a notification by its set of alerts. It ignores their order, annotations and endsAt, which
// change between repeats.
func getAlertSetID(_ http.Header, body expr.Value) string {
	alerts, _ := body.GetField("alerts")
	keys := make([]string, alerts.Len())
	for i := range keys {
		alert := alerts.GetItem(i)
		// A fingerprint is a hash of the labels, and not every compatible sender includes it.
		keys[i] = fmt.Sprintf("%q %q %s", cmp.Or(getFieldText(alert, "fingerprint"), getFieldText(alert, "labels")), getFieldText(alert, "startsAt"), getFieldText(alert, "status"))
	}
	slices.Sort(keys)
	return strings.Join(slices.Compact(keys), "\n")
}
