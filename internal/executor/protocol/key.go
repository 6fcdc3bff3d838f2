package protocol

import (
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/hpke"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
)

const keyIDWidth = 8

var kem = hpke.DHKEM(ecdh.X25519())

// Key is the private key of one attempt.
type Key struct{ private hpke.PrivateKey }

// DeriveKey derives the key of the attempt that attemptID names from the operator's secret. A frame that is copied to
// the pod of another attempt therefore does not decrypt.
func DeriveKey(secret []byte, attemptID string) (Key, error) {
	seed, err := hkdf.Key(sha256.New, secret, nil, version+" "+attemptID, sha256.Size)
	if err != nil {
		return Key{}, fmt.Errorf("deriving the output key: %w", err)
	}
	private, err := kem.DeriveKeyPair(seed)
	if err != nil {
		return Key{}, fmt.Errorf("deriving the output key: %w", err)
	}
	return Key{private}, nil
}

// EncodePublicKey returns the value of EnvPublicKey. It is empty for the zero Key.
func (k Key) EncodePublicKey() string {
	if k.private == nil {
		return ""
	}
	return base64.StdEncoding.EncodeToString(k.private.PublicKey().Bytes())
}

// computeKeyID returns a hash prefix of publicKey, with which a reader distinguishes a changed key from a corrupted frame.
func computeKeyID(publicKey string) string {
	if publicKey == "" {
		return emptyField
	}
	return computeChecksum([]byte(publicKey))[:keyIDWidth]
}

func encryptSection(publicKey string, sectionIndex int, plaintext []byte) ([]byte, error) {
	if publicKey == "" || len(plaintext) == 0 {
		return plaintext, nil
	}
	decoded, err := base64.StdEncoding.DecodeString(publicKey)
	if err != nil {
		return nil, err
	}
	recipient, err := kem.NewPublicKey(decoded)
	if err != nil {
		return nil, err
	}
	return hpke.Seal(recipient, hpke.HKDFSHA256(), hpke.AES256GCM(), formatInfo(sectionIndex), plaintext)
}

func (k Key) decryptSection(sectionIndex int, ciphertext []byte) ([]byte, error) {
	plaintext, err := hpke.Open(k.private, hpke.HKDFSHA256(), hpke.AES256GCM(), formatInfo(sectionIndex), ciphertext)
	if err != nil {
		return nil, ErrCorrupted
	}
	return plaintext, nil
}

// formatInfo returns the HPKE context string, which prevents substituting one section for the other.
func formatInfo(sectionIndex int) []byte { return fmt.Appendf(nil, "%s %d", version, sectionIndex) }
