package gateway

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"
)

const (
	// annotationReceipt holds, on a link's Response, the digest of the form submission that created it.
	annotationReceipt = "sluice.dev/receipt"
	receiptLifetime   = 24 * time.Hour
)

// newReceipt returns the cookie that identifies the sender of an answer on a later request. Its value is the digest of
// the form for a POST, so that a resubmission matches. For other methods it is the request's cookie, or empty.
func newReceipt(r *http.Request, responseName, token string) *http.Cookie {
	// Without a Path, a browser scopes the cookie to the directory of the link, also behind a proxy that adds a prefix.
	receipt := &http.Cookie{
		Name: responseName, MaxAge: int(receiptLifetime.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	}
	if r.Method == http.MethodPost {
		receipt.Value = fmt.Sprintf("%.8x", sha256.Sum256([]byte(token+"?"+r.PostForm.Encode())))
	} else if sent, err := r.Cookie(responseName); err == nil {
		receipt.Value = sent.Value
	}
	return receipt
}
