package provider

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxClockSkew is the maximum difference between a signed timestamp and the gateway's clock.
const maxClockSkew = 5 * time.Minute

// signatureHeader holds the encoded signatures of one request header. There are several during secret rotation.
type signatureHeader struct {
	name   string
	values []string
	decode func(string) ([]byte, error)
}

// verifyHMAC checks that one of s.values is the HMAC-SHA256 of preamble followed by body.
func (s signatureHeader) verifyHMAC(key, preamble string, body []byte) error {
	if len(s.values) == 0 {
		return fmt.Errorf("no signature in %s: check the trigger's provider, and configure its secret in the sender", s.name)
	}
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(preamble))
	mac.Write(body)
	expected := mac.Sum(nil)
	for _, value := range s.values {
		if actual, err := s.decode(value); err == nil && hmac.Equal(actual, expected) {
			return nil
		}
	}
	return fmt.Errorf("the signature in %s does not match: check that the sender has the trigger's secret", s.name)
}

// extractPrefixedValues returns the parts that start with prefix, with prefix removed.
func extractPrefixedValues(prefix string, parts ...string) []string {
	var values []string
	for _, part := range parts {
		if value, ok := strings.CutPrefix(strings.TrimSpace(part), prefix); ok {
			values = append(values, value)
		}
	}
	return values
}

func validateTimestamp(unixTime string, now time.Time) error {
	seconds, err := strconv.ParseInt(unixTime, 10, 64)
	if err != nil || now.Sub(time.Unix(seconds, 0)).Abs() > maxClockSkew {
		return errors.New("the signed timestamp differs from the gateway's clock by more than five minutes: check both clocks")
	}
	return nil
}

// verifyToken compares the hashes of token and secret, so that timing does not leak the length of secret.
func verifyToken(header, token, secret string) error {
	actual, expected := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(secret))
	if !hmac.Equal(actual[:], expected[:]) {
		return fmt.Errorf("%s must hold the trigger's secret", header)
	}
	return nil
}
