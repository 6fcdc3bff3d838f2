// Package link signs and verifies the expiring links with which users without cluster access answer a pause. A link is
// a credential: it must not appear in any status, Event or log.
package link

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Path is the URL path prefix under which the gateway serves links. The token follows it.
const Path = "/answer/"

// Errors that token verification returns.
var (
	ErrInvalid = errors.New("the link is not valid")
	ErrExpired = errors.New("the link has expired")
)

// tokenEncoding uses only letters and digits, because chat clients parse _ and - as markup or as the end of a URL.
var tokenEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

const tokenVersion = "1"

// Claims identify the pause that a link answers.
type Claims struct {
	Namespace, Execution string
	// UID prevents the link from matching a later Execution with the same name.
	UID     types.UID
	PauseID string
	// Expires is rounded up to a whole second in the token.
	Expires time.Time
}

// BuildURL returns the signed link for the pause that c identifies. It is deterministic.
func BuildURL(key []byte, gatewayURL string, c Claims) string {
	return strings.TrimRight(gatewayURL, "/") + Path + signClaims(key, c)
}

// BuildResponseName returns the name of the only Response that a link can create. The name derives from the token, so a
// user without the link cannot predict it and create that Response first.
func BuildResponseName(key []byte, c Claims) string {
	return fmt.Sprintf("link-%.10x", sha256.Sum256([]byte(signClaims(key, c))))
}

func signClaims(key []byte, c Claims) string {
	expires := c.Expires.Add(time.Second - 1).Unix()
	payload := fmt.Appendf(nil, "%s %s %s %s %d %s", tokenVersion, c.Namespace, c.Execution, c.UID, expires, c.PauseID)
	mac := hmac.New(sha256.New, key)
	mac.Write(payload)
	return tokenEncoding.EncodeToString(mac.Sum(payload))
}

// VerifyToken checks the signature and expiry of token, the part of a link after Path, and returns its claims.
func VerifyToken(key []byte, token string, now time.Time) (Claims, error) {
	c, ok := parseToken(token)
	// Comparing the whole re-signed token, not only the signature, also rejects non-canonical encodings of the claims.
	if !ok || len(key) == 0 || !hmac.Equal([]byte(token), []byte(signClaims(key, c))) {
		return Claims{}, ErrInvalid
	}
	if !now.Before(c.Expires) {
		return Claims{}, ErrExpired
	}
	return c, nil
}

func parseToken(token string) (Claims, bool) {
	signed, err := tokenEncoding.DecodeString(token)
	if err != nil || len(signed) < sha256.Size {
		return Claims{}, false
	}
	const fieldCount = 6
	fields := strings.SplitN(string(signed[:len(signed)-sha256.Size]), " ", fieldCount)
	if len(fields) != fieldCount {
		return Claims{}, false
	}
	expires, err := strconv.ParseInt(fields[4], 10, 64)
	return Claims{
		Namespace: fields[1], Execution: fields[2], UID: types.UID(fields[3]), Expires: time.Unix(expires, 0), PauseID: fields[5],
	}, err == nil
}
