package offload

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/mask"
)

// ErrCannotMask is wrapped by each permanent error that prevents masking a value or restoring its unchanged form.
var ErrCannotMask = errors.New("cannot mask or restore sensitive values")

// Keyring provides the encryption key of one namespace.
type Keyring interface {
	// GetKey returns the key. If there is none, it creates one if create is set, and otherwise fails with ErrCannotMask.
	GetKey(create bool) ([]byte, error)
	// LoadSet returns the result of load, which depends only on ref and so may be cached.
	LoadSet(ref api.EncryptedValue, load func() (*mask.Set, error)) (*mask.Set, error)
}

// paddingBlock is the multiple to which a plaintext is padded, so that the ciphertext does not disclose its length.
const paddingBlock = 64

// documentCipher is AES-GCM with a nonce that is derived from the plaintext, so that a repeated reconcile produces the
// same status.
type documentCipher struct {
	aead     cipher.AEAD
	nonceKey []byte
}

// loadCipher fetches the key at most once.
func (a *Archive) loadCipher(create bool) error {
	if a.cipher != nil {
		return nil
	}
	if a.keyring == nil {
		return fmt.Errorf("%w: there is no keyring", ErrCannotMask)
	}
	key, err := a.keyring.GetKey(create)
	if err != nil {
		return err
	}
	subkeys, err := hkdf.Key(sha256.New, key, nil, "sluice.dev/encrypted/1", 64)
	if err != nil {
		return err
	}
	block, err := aes.NewCipher(subkeys[:32])
	if err != nil {
		return err
	}
	aead, err := cipher.NewGCM(block)
	if err == nil {
		a.cipher = &documentCipher{aead: aead, nonceKey: subkeys[32:]}
	}
	return err
}

// encryptJSON stores JSON as ciphertext. The cipher must be loaded.
func (a *Archive) encryptJSON(data []byte) api.EncryptedValue {
	plaintext := slices.Concat(data, bytes.Repeat([]byte(" "), paddingBlock-len(data)%paddingBlock))
	// The nonce depends on the owner, so a viewer cannot confirm a guessed value by starting a run that stores it.
	mac := hmac.New(sha256.New, a.cipher.nonceKey)
	mac.Write([]byte(a.owner))
	mac.Write(plaintext)
	nonce := mac.Sum(nil)[:a.cipher.aead.NonceSize()]
	ciphertext := a.cipher.aead.Seal(slices.Clone(nonce), nonce, plaintext, nil)
	if base64.StdEncoding.EncodedLen(len(ciphertext)) <= MaxInline {
		return api.EncryptedValue{Data: base64.StdEncoding.EncodeToString(ciphertext)}
	}
	return api.EncryptedValue{Record: a.addOwnedRecord("encrypted", encodeJSON(ciphertext))}
}

func (a *Archive) decryptJSON(ref api.EncryptedValue) ([]byte, error) {
	if err := a.loadCipher(false); err != nil {
		return nil, err
	}
	// Invalid base64 fails authentication below.
	ciphertext, _ := base64.StdEncoding.DecodeString(ref.Data)
	if ref.Record != "" {
		if err := a.decodeRecord(ref.Record, &ciphertext); err != nil {
			return nil, err
		}
	}
	if size := a.cipher.aead.NonceSize(); len(ciphertext) > size {
		if plaintext, err := a.cipher.aead.Open(nil, ciphertext[:size], ciphertext[size:], nil); err == nil {
			return plaintext, nil
		}
	}
	return nil, fmt.Errorf("%w: Secret %q does not hold the key that encrypted them; restore it from a backup, or start a new run",
		ErrCannotMask, api.EncryptionKeySecret)
}
