package provider

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
)

func parseJSON(t *testing.T, text string) expr.Value {
	t.Helper()
	value, err := expr.ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSlackIDAndResponse(t *testing.T) {
	for _, c := range []struct {
		body, expectedID string
		expectedEmpty    bool
	}{
		{`{"type": "event_callback", "event_id": "Ev1"}`, "Ev1", false},
		{`{"type": "url_verification", "challenge": "c"}`, "", false},
		{`{"command": "/deploy", "trigger_id": "t1"}`, "t1", true},
		{`{"type": "shortcut", "trigger_id": "t1"}`, "t1", true},
		{`{"type": "block_actions", "trigger_id": "t1", "view": {"id": "V1"}}`, "t1", true},
		{`{"type": "view_submission", "trigger_id": "t2", "view": {"id": "V1"}}`, "V1", true},
		{`{"type": "view_closed", "view": {"id": "V1"}}`, "V1/closed", true},
	} {
		slack, body := providers[api.ProviderSlack], parseJSON(t, c.body)
		if id, empty := slack.GetDeliveryID(nil, body), slack.NeedsEmptyResponse(body); id != c.expectedID || empty != c.expectedEmpty {
			t.Errorf("%s: delivery ID = %q, NeedsEmptyResponse = %t", c.body, id, empty)
		}
	}
}

func TestSvixDeliveryIDUsesSignedHeader(t *testing.T) {
	header := http.Header{"Svix-Signature": {"v1,AAAA"}, "Svix-Id": {"signed"}, "Webhook-Id": {"unsigned"}}
	if id := providers[api.ProviderStandardWebhooks].GetDeliveryID(header, expr.Value{}); id != "signed" {
		t.Errorf("delivery ID = %q, expected the value of Svix-Id", id)
	}
}

func TestAlertmanagerID(t *testing.T) {
	alertmanager, callCount := providers[api.ProviderAlertmanager], 0
	// getID parses each alert as "STATUS FINGERPRINT STARTS_AT", and returns "" if no run starts.
	getID := func(includeResolved bool, alerts string) string {
		var objects []string
		for alert := range strings.SplitSeq(alerts, ",") {
			callCount++
			fields := strings.Fields(alert)
			objects = append(objects, fmt.Sprintf(`{"status": %q, "fingerprint": %q, "startsAt": %q, "annotations": {"value": %d}}`, fields[0], fields[1], fields[2], callCount))
		}
		body, startsRun, err := alertmanager.FilterBody(&api.Webhook{IncludeResolved: includeResolved}, parseJSON(t, `{"alerts": [`+strings.Join(objects, ",")+`]}`))
		id := alertmanager.GetDeliveryID(nil, body)
		if err != nil || startsRun != (id != "") {
			t.Fatalf("%s: delivery ID = %q, startsRun = %t, error = %v", alerts, id, startsRun, err)
		}
		return id
	}
	for _, c := range []struct {
		first, second                  string
		includeResolved, expectedEqual bool
	}{
		{"firing a 1, firing b 1", "firing b 1, firing a 1", false, true},
		{"firing a 1", "firing a 1, resolved b 1", false, true},
		{"resolved a 1", "resolved b 2", false, true},
		{"firing a 1", "firing a 2", false, false},
		{"firing a 1", "firing a 1, firing b 1", false, false},
		{"firing a 1", "resolved a 1", true, false},
		{"resolved a 1", "resolved b 1", true, false},
		{"resolved a 1", "resolved a 1", true, true},
	} {
		if equal := getID(c.includeResolved, c.first) == getID(c.includeResolved, c.second); equal != c.expectedEqual {
			t.Errorf("%+v: IDs equal = %t", c, equal)
		}
	}
}

func TestAlertmanagerRejectsOtherPayloads(t *testing.T) {
	for body, expected := range map[string]string{`null`: "no list named alerts", `"text"`: "no list named alerts", `{"alerts": [1]}`: "alerts[0].status"} {
		if _, _, err := providers[api.ProviderAlertmanager].FilterBody(&api.Webhook{}, parseJSON(t, body)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: error = %v, expected %q", body, err, expected)
		}
	}
}

func TestRemoveCredentials(t *testing.T) {
	event := parseJSON(t, `{
		"body": {"token": "legacy", "text": "hi"},
		"headers": {"x-kind": "push", "x-copy": "Key open sesame", "x-original-uri": "/hook?env=prod&token=t", "referer": "/hook?k=open+sesame"},
		"query": {
			"env": "prod", "key": "OPS-1", "author": "a", "design": "d", "k": ["a", "open sesame"], "open sesame": "",
			"token": "t", "access_token": "t", "accessToken": "t", "API_KEY": "t", "apikey": "t", "client_secret": "t", "sig": "t",
			"password": "t", "auth[user]": "t", "X-Amz-Signature": "t", "X-Amz-Credential": "t"
		}}`)
	for name, p := range providers {
		expectedBody := `{"text":"hi","token":"legacy"}`
		if name == api.ProviderSlack {
			expectedBody = `{"text":"hi"}`
		}
		expected := `{"body":` + expectedBody + `,"headers":{"x-kind":"push"},"query":{"author":"a","design":"d","env":"prod","key":"OPS-1"}}`
		if actual := string(p.RemoveCredentials(event, "open sesame\n").ToJSON()); actual != expected {
			t.Errorf("%s: event = %s, expected %s", name, actual, expected)
		}
	}
}
