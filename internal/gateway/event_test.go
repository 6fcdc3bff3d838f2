package gateway

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice.dev/sluice/internal/workflow/expr"
)

func TestParseBody(t *testing.T) {
	const (
		form      = "application/x-www-form-urlencoded; charset=utf-8"
		multipart = "multipart/form-data; boundary=b"
		part      = "--b\r\nContent-Disposition: form-data; name="
	)
	for _, c := range []struct{ contentType, body, expected string }{
		{"application/json", "\uFEFF{\"id\": 12345678901234567890}\r\n", `{"id":12345678901234567890}`},
		{"application/cloudevents+json", `[1]`, `[1]`},
		{"", " \n", `null`},
		{form, `{"a": "1+1=2&"}`, `{"a":"1+1=2&"}`},
		{form, "who=Zo%C3%AB+B;c&tag=a&tag=b", `{"tag":["a","b"],"who":"Zoë B;c"}`},
		{form, "payload=%7B%22a%22%3A1%7D", `{"a":1}`},
		{form, "payload=x&other=y", `{"other":"y","payload":"x"}`},
		{form, "payload=x", "invalid JSON"},
		{form, "who=Zo%EB", "invalid form: the text is not UTF-8"},
		{form, "a=%zz", "invalid form"},
		{"application/json", `{"a":`, "invalid JSON"},
		{"", `{"a":`, "invalid JSON"},
		{"application/vnd.api+json", `text`, "invalid JSON"},
		{"", `42`, `42`},
		{"", `[ERROR] disk full`, `"[ERROR] disk full"`},
		{form, `[FIRING:1] disk full`, `"[FIRING:1] disk full"`},
		{form, `disk 95% full`, `"disk 95% full"`},
		{"application/json", "{\"a\":1}\n{\"a\":2}\n", `[{"a":1},{"a":2}]`},
		{"", `disk full`, `"disk full"`},
		{"text/plain", " disk full\r\n", `" disk full\r\n"`},
		{"text/plain", `42`, `"42"`},
		{"text/plain", `[ERROR] disk full`, `"[ERROR] disk full"`},
		{"text/plain; charset=UTF-8", `{"a": 1}`, `{"a":1}`},
		{"text/csv; charset=windows-1252", "a;\x80", `"a;€"`},
		{"text/plain; charset=utf-16le", "Z\x00o\x00\xeb\x00", `"Zoë"`},
		{"application/json", "\xff\xfe[\x001\x00]\x00", `[1]`},
		{"application/json; charset=ISO-8859-1", "[\"Zo\xeb\"]", `["Zoë"]`},
		{"application/json; charset=ISO-8859-1", `["Zoë"]`, `["Zoë"]`},
		{"text/plain; charset=utf-8", "Zo\xeb", "the text is not UTF-8"},
		{"application/octet-stream", "\x89PNG", "the text is not UTF-8"},
		{"text/plain; charset=klingon", "a", `the charset "klingon" is unknown`},
		{"application/x-www-form-urlencoded; charset=iso-8859-1", "who=Zo%EB", `{"who":"Zoë"}`},
		{"text/xml", `<a/>`, `"<a/>"`},
		{form, `<a b="1"/>`, `"<a b=\"1\"/>"`},
		{"text/xml", "<?xml version='1.0' encoding='ISO-8859-1'?><a>\xeb</a>", `"<?xml version='1.0' encoding='ISO-8859-1'?><a>ë</a>"`},
		{"text/xml", "<?xml version='1.0' encoding='utf-16'?><a>ë</a>", `"<?xml version='1.0' encoding='utf-16'?><a>ë</a>"`},
		{"application/x-ndjson", "{\"a\":1}\r\n\r\n2", `[{"a":1},2]`},
		{"application/jsonl", `{"a":1}`, `[{"a":1}]`},
		{"application/x-ndjson", "1\n\n{", "line 3: invalid JSON"},
		{multipart, part + "a\r\n\r\n1\r\n" + part + "a\r\nContent-Type: text/plain; charset=latin1\r\n\r\n\xeb\r\n--b--", `{"a":["1","ë"]}`},
		{multipart, part + "f; filename=a.txt\r\n\r\nhi\r\n--b--", `{"f":{"contentType":"","filename":"a.txt","text":"hi"}}`},
		{multipart, part + "f; filename=a\r\nContent-Type: image/png\r\n\r\n\xff\xfe\r\n--b--", `{"f":{"base64":"//4=","contentType":"image/png","filename":"a"}}`},
		{multipart, part + "a\r\n\r\n1", "invalid form: part 1: unexpected EOF"},
		{multipart, "text", "invalid form"},
		{multipart, strings.Repeat(part+"a\r\n\r\n\r\n", maxParts+1) + "--b--", "invalid form: there are more than 10000 parts"},
	} {
		value, err := parseBody(c.contentType, []byte(c.body), "payload")
		actual := string(value.ToJSON())
		if err != nil {
			actual = err.Error()
		}
		if !strings.HasPrefix(actual, c.expected) {
			t.Errorf("%q as %s: result = %s, expected %s", c.body, c.contentType, actual, c.expected)
		}
	}
}

func TestNewEventOmitsCredentialHeaders(t *testing.T) {
	r := httptest.NewRequest(http.MethodPost, "/?env=prod", nil)
	for _, name := range []string{
		"Authorization", "Proxy-Authorization", "Cookie", "X-Gitlab-Token", "X-Hub-Signature", "X-Hub-Signature-256", "Stripe-Signature",
		"X-Slack-Signature", "X-Shopify-Hmac-Sha256", "Webhook-Signature", "X-Api-Key", "Cf-Access-Jwt-Assertion",
		"Svix-Signature", "Ocp-Apim-Subscription-Key", "X-AuthToken", "Paypal-Transmission-Sig", "X-Amzn-Oidc-Data",
		"Idempotency-Key", "X-Author", "X-Author",
	} {
		r.Header.Add(name, "v")
	}
	const expected = `{"body":null,"headers":{"idempotency-key":"v","x-author":"v, v"},"query":{"env":"prod"}}`
	if event, err := newEvent(r, expr.Value{}); err != nil || string(event.ToJSON()) != expected {
		t.Errorf("newEvent() = %s, %v", event.ToJSON(), err)
	}
}
