package offload

import (
	"encoding/json"
	"fmt"
	"slices"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/mask"
)

// MaxSensitiveBytes bounds mask.ComputeSize of a run's sensitive strings.
const MaxSensitiveBytes = 4 << 20

// stringsPage is the encrypted document that holds sensitive strings. Pages form a chain, so that an addition rewrites
// at most one small page.
type stringsPage struct {
	Previous api.EncryptedValue `json:"previous,omitzero"`
	// Values are bytes, because a Secret need not be UTF-8.
	Values [][]byte `json:"values"`
}

// sensitiveStrings is a run's set of sensitive strings.
type sensitiveStrings struct {
	ref api.EncryptedValue
	set *mask.Set
	// err is set if ref cannot be read, in which case set is empty.
	err error
	// pending holds the members of set that ref lacks.
	pending [][]byte
}

// UseKeyring makes the archive read unmasked values, and mask the sensitive strings at ref in the values that it stores.
// After an error, reading an encrypted value and AddSensitiveStrings fail with the same error.
func (a *Archive) UseKeyring(keyring Keyring, ref api.EncryptedValue) error {
	a.keyring, a.sensitive.ref = keyring, ref
	a.sensitive.set, a.sensitive.err = a.ReadSensitiveStrings(ref)
	return a.sensitive.err
}

// GetSensitiveStrings returns the run's sensitive strings.
func (a *Archive) GetSensitiveStrings() *mask.Set { return a.sensitive.set }

// ReadSensitiveStrings reads the sensitive strings of any run of the namespace.
func (a *Archive) ReadSensitiveStrings(ref api.EncryptedValue) (*mask.Set, error) {
	if ref.IsZero() {
		return nil, nil
	}
	if err := a.loadCipher(false); err != nil {
		return nil, err
	}
	// A cached set must not hide a replaced key, under which further pages would be stored.
	page, err := a.readStringsPage(ref)
	if err != nil {
		return nil, err
	}
	return a.keyring.LoadSet(ref, func() (*mask.Set, error) {
		previous, err := a.ReadSensitiveStrings(page.Previous)
		if err != nil {
			return nil, err
		}
		values := make([]string, len(page.Values))
		for i, value := range page.Values {
			values[i] = string(value)
		}
		return previous.WithValues(values...), nil
	})
}

func (a *Archive) readStringsPage(ref api.EncryptedValue) (page stringsPage, err error) {
	data, err := a.decryptJSON(ref)
	if err == nil {
		err = json.Unmarshal(data, &page)
	}
	return page, err
}

// AddSensitiveStrings adds to the run's sensitive strings. Without an error, all that is stored afterwards is masked.
func (a *Archive) AddSensitiveStrings(values ...string) error {
	sensitive := &a.sensitive
	if values = sensitive.set.FindMissing(values...); len(values) == 0 || sensitive.err != nil {
		return sensitive.err
	}
	if sensitive.set.Size()+mask.ComputeSize(values) > MaxSensitiveBytes {
		return fmt.Errorf("%w: a run's sensitive strings are limited to %d MiB; use fewer Secrets and sensitive outputs", ErrCannotMask, MaxSensitiveBytes>>20)
	}
	if err := a.loadCipher(true); err != nil {
		return err
	}
	sensitive.set = sensitive.set.WithValues(values...)
	for _, value := range values {
		sensitive.pending = append(sensitive.pending, []byte(value))
	}
	return nil
}

// StoreSensitiveStrings returns the reference to the run's sensitive strings, with those that were added.
func (a *Archive) StoreSensitiveStrings() api.EncryptedValue {
	sensitive := &a.sensitive
	if len(sensitive.pending) == 0 {
		return sensitive.ref
	}
	page := stringsPage{Previous: sensitive.ref}
	if sensitive.ref.Data != "" {
		// UseKeyring has decrypted the same bytes, or this archive has encrypted them.
		page, _ = a.readStringsPage(sensitive.ref)
	}
	page.Values = slices.Concat(page.Values, sensitive.pending)
	sensitive.ref, sensitive.pending = a.encryptJSON(encodeJSON(page)), nil
	return sensitive.ref
}
