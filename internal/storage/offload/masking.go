package offload

import (
	"fmt"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/mask"
)

// MaskValue returns a value with the run's sensitive strings masked in its strings, numbers and keys, and whether
// there were any.
func (a *Archive) MaskValue(value expr.Value) (expr.Value, bool) {
	if a.sensitive.set == nil {
		return value, false
	}
	return maskValue(a.sensitive.set, value)
}

func maskValue(set *mask.Set, value expr.Value) (masked expr.Value, changed bool) {
	switch value.Kind() {
	case expr.KindString, expr.KindNumber:
		if text := set.MaskText(value.ToText()); text != value.ToText() {
			return expr.NewString(text), true
		}
	case expr.KindArray:
		items := make([]expr.Value, value.Len())
		for i := range items {
			item, itemChanged := maskValue(set, value.GetItem(i))
			items[i], changed = item, changed || itemChanged
		}
		if changed {
			return expr.NewArray(items), true
		}
	case expr.KindObject:
		fields := make(map[string]expr.Value, value.Len())
		for i, key := range value.GetKeys() {
			field, _ := value.GetField(key)
			field, fieldChanged := maskValue(set, field)
			maskedKey := set.MaskText(key)
			if _, taken := fields[maskedKey]; taken {
				maskedKey = fmt.Sprintf("%s (%d)", maskedKey, i)
			}
			fields[maskedKey], changed = field, changed || fieldChanged || maskedKey != key
		}
		if changed {
			return expr.NewObject(fields), true
		}
	}
	return value, false
}

// maskAndEncrypt returns data with sensitive strings masked, and the ciphertext of data if masking changed it.
func (a *Archive) maskAndEncrypt(data []byte) ([]byte, api.EncryptedValue) {
	if a.sensitive.set == nil {
		return data, api.EncryptedValue{}
	}
	value, err := expr.ParseJSON(data)
	if err != nil {
		return placeholderJSON, a.encryptJSON(data)
	}
	if masked, changed := a.MaskValue(value); changed {
		return masked.ToJSON(), a.encryptJSON(data)
	}
	return data, api.EncryptedValue{}
}

var placeholderJSON = expr.NewString(mask.Placeholder).ToJSON()

// PutSensitiveOutput is PutOutput for an output that is entirely hidden from viewers.
func (a *Archive) PutSensitiveOutput(data []byte) (*api.JSON, api.EncryptedValue, error) {
	if err := a.loadCipher(true); err != nil {
		return nil, api.EncryptedValue{}, err
	}
	return &api.JSON{Raw: placeholderJSON}, a.encryptJSON(data), nil
}

// PutEncrypted is Put without a masked copy for viewers. It encrypts data only if the run's key has been loaded.
func (a *Archive) PutEncrypted(data []byte) api.StoredValue {
	if a.cipher == nil {
		return a.PutValue(data)
	}
	return api.StoredValue{Encrypted: a.encryptJSON(data)}
}
