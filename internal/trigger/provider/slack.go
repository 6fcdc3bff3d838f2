package provider

import (
	"cmp"
	"encoding/hex"
	"net/http"
	"slices"

	"sluice.dev/sluice/internal/workflow/expr"
)

func verifySlack(r Request, secret string) error {
	const header = "X-Slack-Signature"
	timestamp := r.Header.Get("X-Slack-Request-Timestamp")
	signature := signatureHeader{header, extractPrefixedValues("v0=", r.Header.Get(header)), hex.DecodeString}
	return cmp.Or(signature.verifyHMAC(secret, "v0:"+timestamp+":", r.Body), validateTimestamp(timestamp, r.Time))
}

func parseSlackHandshake(_ http.Header, body expr.Value) (string, bool) {
	return getFieldText(body, "challenge"), getFieldText(body, "type") == "url_verification" || getFieldText(body, "ssl_check") == "1"
}

// getSlackID identifies a modal's submission by its view, because each resubmission has a new trigger_id. Other
// interactions within one view are distinct deliveries.
func getSlackID(_ http.Header, body expr.Value) string {
	view, _ := body.GetField("view")
	switch viewID, payloadType := getFieldText(view, "id"), getFieldText(body, "type"); {
	case viewID != "" && payloadType == "view_submission":
		return viewID
	case viewID != "" && payloadType == "view_closed":
		return viewID + "/closed"
	}
	return cmp.Or(getFieldText(body, "event_id"), getFieldText(body, "trigger_id"))
}

// isSlackInteraction reports whether body is a slash command or an interaction, rather than from the Events API. Slack
// shows the response to those to the user, and closes a modal only on an empty 200.
func isSlackInteraction(body expr.Value) bool {
	return getFieldText(body, "event_id") == "" &&
		!slices.Contains([]string{"event_callback", "url_verification", "app_rate_limited"}, getFieldText(body, "type"))
}
