package engine

import (
	"crypto/sha256"
	"encoding/base32"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
)

var (
	lowerBase32      = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)
	dnsLabelReplacer = strings.NewReplacer(".", "-", "_", "-")
)

// computeDigest returns the SHA-256 hash of parts as 52 base32 characters.
func computeDigest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return lowerBase32.EncodeToString(sum[:])
}

// buildChildName returns a readable prefix followed by a hash of identity. The name is short enough for the suffix that
// Kubernetes adds for a Job's pod to fit in 63 characters.
func buildChildName(exe *api.Execution, label, identity string) string {
	sanitizeLabel := func(text string, limit int) string {
		return strings.TrimRight(dnsLabelReplacer.Replace(strings.ToLower(text[:min(len(text), limit)])), "-")
	}
	label = sanitizeLabel(label, 20)
	return sanitizeLabel(exe.Name, 43-len(label)) + "-" + label + "-" + computeDigest(string(exe.UID), identity)[:12]
}
