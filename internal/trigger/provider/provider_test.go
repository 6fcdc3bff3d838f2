package provider

import (
	"net/http"
	"strings"
	"testing"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
)

const (
	secret = "whsec_c2x1aWNlLXRlc3Qtc2VjcmV0LTAxMjM0NTY3"
	body   = `{"id":"evt_1","event_id":"Ev1","who":"Zoë"}`
	sent   = 1_900_000_000
)

type vector struct {
	source       string
	provider     api.Provider
	secret, body string
	// time is set if the signature covers it.
	time int64
	// headers are in pairs. The first proves who sends.
	headers []string
	id      string
}

// Each signature is the worked example in the provider's guide to verifying requests, or was made by its own npm package:
// Octokit's sign, Stripe's webhooks.generateTestHeaderString, Shopify's createSHA256HMAC, and Webhook.sign of Standard
// Webhooks. The other signatures beside one are made up.
var vectors = []vector{
	{"GitHub's documentation", api.ProviderGitHub, "It's a Secret to Everybody", "Hello, World!", 0,
		[]string{"X-Hub-Signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}, ""},
	{"@octokit/webhooks-methods 6.0.0", api.ProviderGitHub, secret, body, 0,
		[]string{"X-Hub-Signature-256", "sha256=019a53fa2ba979943ccf346d7bdbe69dc1a22516df2e47d6758877b12fe7f14c", "X-GitHub-Delivery", "d1"}, "d1"},
	{"stripe 23.2.0", api.ProviderStripe, secret, body, sent,
		[]string{"Stripe-Signature", "t=1900000000,v1=7b5562ee7e085283f9fc884641a508492a0ffd6b8cc82a9e17b5fe63323f59ca"}, "evt_1"},
	{"stripe 23.2.0, among other signatures", api.ProviderStripe, secret, body, sent,
		[]string{"Stripe-Signature", "t=1900000000,v1=00,v0=zz,v1=7b5562ee7e085283f9fc884641a508492a0ffd6b8cc82a9e17b5fe63323f59ca"}, "evt_1"},
	{"@shopify/shopify-api 15.0.0", api.ProviderShopify, secret, body, 0,
		[]string{"X-Shopify-Hmac-SHA256", "AZpT+iupeZQ8zzRte9vmncGiJRbfLkfWdYh3sS/n8Uw=", "X-Shopify-Webhook-Id", "s1"}, "s1"},
	{"standardwebhooks 1.4.2, among other signatures", api.ProviderStandardWebhooks, secret, body, sent,
		[]string{"webhook-signature", "v1a,AAAA v1,AAAA v1,V6TDCjv+rbIW5elXFNP3PhUm7C4IvMrQM9bUmZUy4NA=", "webhook-id", "msg_1", "webhook-timestamp", "1900000000"}, "msg_1"},
	{"standardwebhooks 1.4.2, with Svix's header names", api.ProviderStandardWebhooks, secret, body, sent,
		[]string{"svix-signature", "v1,V6TDCjv+rbIW5elXFNP3PhUm7C4IvMrQM9bUmZUy4NA=", "svix-id", "msg_1", "svix-timestamp", "1900000000"}, "msg_1"},
	{"Slack's documentation", api.ProviderSlack, "8f742231b10e8888abcd99yyyzzz85a5",
		"token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar&user_id=U2CERLKJA" +
			"&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554" +
			"%2F96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c", 1531420618,
		[]string{"X-Slack-Signature", "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503", "X-Slack-Request-Timestamp", "1531420618"}, ""},
	{"GitLab signs nothing", api.ProviderGitLab, secret, "", 0,
		[]string{"X-Gitlab-Token", secret, "X-Gitlab-Event-UUID", "shared", "Idempotency-Key", "g1"}, "g1"},
	{"a token is not a signature", api.ProviderToken, secret, "", 0,
		[]string{"Authorization", "bearer " + secret, "X-Webhook-Delivery-Id", "t1", "Idempotency-Key", "t2"}, "t1"},
}

func (v vector) request() Request {
	r := Request{Header: http.Header{}, Body: []byte(v.body), Time: time.Unix(v.time, 0)}
	for i := 0; i < len(v.headers); i += 2 {
		r.Header.Set(v.headers[i], v.headers[i+1])
	}
	return r
}

func TestVectors(t *testing.T) {
	for _, v := range vectors {
		t.Run(v.source, func(t *testing.T) {
			p, proof := providers[v.provider], v.headers[0]
			check := func(what string, want bool, secret string, change func(*Request)) {
				r := v.request()
				change(&r)
				if err := p.Verify(r, secret); (err == nil) != want {
					t.Errorf("%s: got %v", what, err)
				}
			}
			same := func(*Request) {}
			check("as sent", true, v.secret, same)
			check("a secret with a line ending", true, v.secret+"\r\n", same)
			check("another secret", false, v.secret+"BBBB", same)
			check("a blank secret and no proof", false, "\n", func(r *Request) { r.Header.Del(proof) })
			check("no proof", false, v.secret, func(r *Request) { r.Header.Del(proof) })
			check("a shortened proof", false, v.secret, func(r *Request) { r.Header.Set(proof, v.headers[1][:len(v.headers[1])-4]) })
			check("another body", v.body == "", v.secret, func(r *Request) { r.Body = append(r.Body, ' ') })
			check("five minutes later", true, v.secret, func(r *Request) { r.Time = r.Time.Add(5 * time.Minute) })
			check("too late", v.time == 0, v.secret, func(r *Request) { r.Time = r.Time.Add(301 * time.Second) })
			check("too early", v.time == 0, v.secret, func(r *Request) { r.Time = r.Time.Add(-301 * time.Second) })

			parsed, _ := expr.ParseJSON([]byte(v.body))
			if got := p.ID(v.request().Header, parsed); got != v.id {
				t.Errorf("got the ID %q, want %q", got, v.id)
			}
		})
	}
}

func FuzzVerify(f *testing.F) {
	for _, v := range vectors {
		f.Add(v.headers[1])
	}
	f.Fuzz(func(t *testing.T, proof string) {
		for _, v := range vectors {
			r := v.request()
			r.Header.Set(v.headers[0], proof)
			const unknown = "whsec_bm9ib2R5IHNpZ25zIHdpdGggdGhpcw"
			if providers[v.provider].Verify(r, unknown) == nil && !strings.Contains(proof, unknown) {
				t.Fatalf("%s takes %q", v.provider, proof)
			}
		}
	})
}
