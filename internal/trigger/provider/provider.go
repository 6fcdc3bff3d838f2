// Package provider implements each webhook provider's request authentication and delivery GetDeliveryID extraction. It does no
// I/O.
package provider

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
)

// Request is the raw HTTP request of a delivery, with the time at which it was received.
type Request struct {
	Header http.Header
	Body   []byte
	Time   time.Time
}

// Provider implements the webhook protocol of one sender.
type Provider struct {
	// FormField is the name of the form field that contains the JSON payload, or "" if there is none.
	FormField string

	verifyRequest      func(r Request, secret string) error
	getID              func(http.Header, expr.Value) string
	parseHandshake     func(http.Header, expr.Value) (challenge string, ok bool)
	filterBody         func(*api.Webhook, expr.Value) (filtered expr.Value, startsRun bool, err error)
	needsEmptyResponse func(body expr.Value) bool
	// tokenField is the name of the body field that contains a credential, or "" if there is none.
	tokenField string
}

var providers = map[api.Provider]*Provider{
	api.ProviderGitHub: {verifyRequest: verifyGitHub, getID: newHeaderIDGetter("X-GitHub-Delivery"), parseHandshake: parseGitHubPing, FormField: "payload"},
	api.ProviderGitLab: {verifyRequest: verifyGitLab, getID: newHeaderIDGetter("Webhook-Id", "Idempotency-Key")},
	api.ProviderStripe: {verifyRequest: verifyStripe, getID: getStripeID},
	api.ProviderSlack: {
		verifyRequest: verifySlack, getID: getSlackID, parseHandshake: parseSlackHandshake, FormField: "payload", needsEmptyResponse: isSlackInteraction, tokenField: "token",
	},
	api.ProviderShopify:          {verifyRequest: verifyShopify, getID: newHeaderIDGetter("X-Shopify-Webhook-Id")},
	api.ProviderStandardWebhooks: {verifyRequest: verifyStandardWebhooks, getID: getStandardWebhooksID},
	api.ProviderAlertmanager:     {verifyRequest: verifyBearerToken, getID: getAlertSetID, filterBody: filterAlerts},
	api.ProviderToken:            {verifyRequest: verifyBearerToken, getID: newHeaderIDGetter("X-Webhook-Delivery-Id", "Idempotency-Key")},
}

// LookupByName returns the Provider called name, and false if this version of Sluice does not support it.
func LookupByName(name api.Provider) (*Provider, bool) {
	p, ok := providers[name]
	return p, ok
}

// VerifyRequest authenticates r against secret in constant time. The error is safe to return to the sender.
func (p *Provider) VerifyRequest(r Request, secret string) error {
	// A Secret created from a file or with echo has a trailing newline that the sender's copy lacks.
	if secret = strings.TrimSpace(secret); secret == "" {
		return errors.New("the trigger's secret is empty")
	}
	return p.verifyRequest(r, secret)
}

// GetDeliveryID returns the GetDeliveryID that the sender assigned to a delivery, or "" if there is none.
func (p *Provider) GetDeliveryID(header http.Header, body expr.Value) string {
	return p.getID(header, body)
}

// FilterBody removes from body the entries that spec excludes, and reports whether the remainder starts a run.
func (p *Provider) FilterBody(spec *api.Webhook, body expr.Value) (filtered expr.Value, startsRun bool, err error) {
	if p.filterBody == nil {
		return body, true, nil
	}
	return p.filterBody(spec, body)
}

// NeedsEmptyResponse reports whether the sender of body treats only an empty HTTP 200 response as success.
func (p *Provider) NeedsEmptyResponse(body expr.Value) bool {
	return p.needsEmptyResponse != nil && p.needsEmptyResponse(body)
}

// ParseHandshake reports whether a delivery only verifies the endpoint, and returns the challenge to echo.
func (p *Provider) ParseHandshake(header http.Header, body expr.Value) (challenge string, ok bool) {
	if p.parseHandshake == nil {
		return "", false
	}
	return p.parseHandshake(header, body)
}

func getFieldText(object expr.Value, name string) string {
	value, _ := object.GetField(name)
	return value.ToText()
}

func parseGitHubPing(header http.Header, _ expr.Value) (string, bool) {
	return "", header.Get("X-GitHub-Event") == "ping"
}

// newHeaderIDGetter returns a function that reads the delivery GetDeliveryID from the first non-empty header in names.
func newHeaderIDGetter(names ...string) func(http.Header, expr.Value) string {
	return func(header http.Header, _ expr.Value) (id string) {
		for _, name := range names {
			id = cmp.Or(id, header.Get(name))
		}
		return id
	}
}

func getStripeID(_ http.Header, body expr.Value) string { return getFieldText(body, "id") }

func verifyGitHub(r Request, secret string) error {
	const header = "X-Hub-Signature-256"
	return signatureHeader{header, extractPrefixedValues("sha256=", r.Header.Get(header)), hex.DecodeString}.verifyHMAC(secret, "", r.Body)
}

func verifyShopify(r Request, secret string) error {
	const header = "X-Shopify-Hmac-SHA256"
	return signatureHeader{header, r.Header.Values(header), base64.StdEncoding.DecodeString}.verifyHMAC(secret, "", r.Body)
}

func verifyStripe(r Request, secret string) error {
	const header = "Stripe-Signature"
	parts := strings.Split(r.Header.Get(header), ",")
	timestamp := cmp.Or(extractPrefixedValues("t=", parts...)...)
	signature := signatureHeader{header, extractPrefixedValues("v1=", parts...), hex.DecodeString}
	return cmp.Or(signature.verifyHMAC(secret, timestamp+".", r.Body), validateTimestamp(timestamp, r.Time))
}

// getStandardWebhooksPrefix chooses between the standard's header names and Svix's. All three headers take the same
// prefix, so the GetDeliveryID that is used is the one that was signed.
func getStandardWebhooksPrefix(header http.Header) string {
	if header.Get("Webhook-Signature") == "" && header.Get("Svix-Signature") != "" {
		return "svix-"
	}
	return "webhook-"
}

func getStandardWebhooksID(header http.Header, _ expr.Value) string {
	return header.Get(getStandardWebhooksPrefix(header) + "id")
}

func verifyStandardWebhooks(r Request, secret string) error {
	prefix := getStandardWebhooksPrefix(r.Header)
	header := prefix + "signature"
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "="))
	if err != nil || len(key) == 0 {
		return errors.New("the trigger's secret must have the sender's format: whsec_ followed by base64")
	}
	timestamp := r.Header.Get(prefix + "timestamp")
	signature := signatureHeader{header, extractPrefixedValues("v1,", strings.Fields(r.Header.Get(header))...), base64.StdEncoding.DecodeString}
	return cmp.Or(signature.verifyHMAC(string(key), r.Header.Get(prefix+"id")+"."+timestamp+".", r.Body), validateTimestamp(timestamp, r.Time))
}

func verifyGitLab(r Request, secret string) error {
	const header = "X-Gitlab-Token"
	return verifyToken(header, r.Header.Get(header), secret)
}

func verifyBearerToken(r Request, secret string) error {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	return verifyToken("Authorization: Bearer", strings.TrimSpace(token), secret)
}
