// Package offload splits a run's data between its status and Records, and reads it back. It is pure: Records are immutable
// and content-addressed, so a read is a lookup, and new Records are returned to the caller to store.
package offload

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
)

// MaxInline is the size of the largest value that stays in status.
const MaxInline = 4 << 10

// ErrLost is wrapped by the error that a Source returns for a missing or corrupt Record.
var ErrLost = errors.New("the Record is lost")

// Source reads the Records of one namespace.
type Source interface {
	// Bytes returns a Record's document. The caller must not change it.
	Bytes(name string) ([]byte, error)
	// Value returns a Record's document, parsed as JSON.
	Value(name string) (expr.Value, error)
}

// Document is the content of a Record.
type Document struct {
	Name string
	Data []byte
	// Shared is true if no Execution owns the Record. It is retained while any Execution references it.
	Shared bool
}

// NewDocument names data by its hash, so that writing it is idempotent. Different salts give equal data different names.
func NewDocument(prefix, salt string, data []byte) Document {
	hash := sha256.New()
	hash.Write([]byte(salt))
	hash.Write(data)
	return Document{Name: prefix + "-" + hex.EncodeToString(hash.Sum(nil)[:16]), Data: data}
}

// Archive reads one Execution's Records, and collects those that it adds.
type Archive struct {
	source Source
	owner  types.UID
	added  []Document
	// addedByName indexes the added documents, which are not in source yet.
	addedByName map[string][]byte

	// keyring is nil for a viewer, who reads masked values. cipher is set once the key has been fetched.
	keyring   Keyring
	cipher    *documentCipher
	sensitive sensitiveStrings
}

// NewArchive returns the archive of the Execution with this UID. It reads masked values until UseKeyring is called.
func NewArchive(source Source, owner types.UID) *Archive {
	return &Archive{source: source, owner: owner}
}

// ListAddedRecords returns the Records that must be stored before the status that references them.
func (a *Archive) ListAddedRecords() []Document { return a.added }

// AddDocument collects a document and returns its name.
func (a *Archive) AddDocument(doc Document) string {
	if _, known := a.addedByName[doc.Name]; !known {
		if a.addedByName == nil {
			a.addedByName = map[string][]byte{}
		}
		a.addedByName[doc.Name] = doc.Data
		a.added = append(a.added, doc)
	}
	return doc.Name
}

func (a *Archive) addOwnedRecord(prefix string, data []byte) string {
	return a.AddDocument(NewDocument(prefix, string(a.owner), data))
}

// PutValue stores the JSON of a value: inline if it is small, and otherwise in a Record. A value that contains a sensitive string
// is stored twice: masked, and encrypted.
func (a *Archive) PutValue(data []byte) api.StoredValue {
	data, encrypted := a.maskAndEncrypt(data)
	switch {
	case string(data) == "null":
		return api.StoredValue{}
	case fitsInline(data):
		return api.StoredValue{JSON: string(data), Encrypted: encrypted}
	default:
		return api.StoredValue{Record: a.addOwnedRecord("value", data), Encrypted: encrypted}
	}
}

// PutOutput is Put for an output, which status holds as JSON and not as a string.
func (a *Archive) PutOutput(data []byte) (output *api.JSON, record string, encrypted api.EncryptedValue) {
	stored := a.PutValue(data)
	if stored.JSON != "" {
		output = &api.JSON{Raw: []byte(stored.JSON)}
	}
	return output, stored.Record, stored.Encrypted
}

// GetValue reads a stored value. An empty Stored is null.
func (a *Archive) GetValue(stored api.StoredValue) (expr.Value, error) {
	if a.shouldDecrypt(stored.Encrypted) {
		// Without the sensitive strings, values derived from this one would be stored unmasked.
		data, err := a.decryptJSON(stored.Encrypted)
		if err = cmp.Or(a.sensitive.err, err); err != nil {
			return expr.Value{}, err
		}
		return expr.ParseJSON(data)
	}
	if data, ok := a.addedByName[stored.Record]; ok {
		return expr.ParseJSON(data)
	}
	switch {
	case stored.Record != "":
		return a.source.Value(stored.Record)
	case stored.JSON != "":
		return expr.ParseJSON([]byte(stored.JSON))
	default:
		return expr.Value{}, nil
	}
}

// ReadStepOutput reads a step's output.
func (a *Archive) ReadStepOutput(step *api.StepStatus) (expr.Value, error) {
	return a.readOutput(step.Output, step.OutputRecord, step.EncryptedOutput)
}

// ReadRunOutput reads a run's output.
func (a *Archive) ReadRunOutput(status *api.ExecutionStatus) (expr.Value, error) {
	return a.readOutput(status.Output, status.OutputRecord, status.EncryptedOutput)
}

func (a *Archive) readOutput(inline *api.JSON, record string, encrypted api.EncryptedValue) (expr.Value, error) {
	if record == "" && inline != nil && inline.Raw != nil && !a.shouldDecrypt(encrypted) {
		return expr.ParseJSON(inline.Raw)
	}
	return a.GetValue(api.StoredValue{Record: record, Encrypted: encrypted})
}

func (a *Archive) shouldDecrypt(ref api.EncryptedValue) bool {
	return a.keyring != nil && !ref.IsZero()
}

func (a *Archive) readBytes(name string) ([]byte, error) {
	if data, ok := a.addedByName[name]; ok {
		return data, nil
	}
	return a.source.Bytes(name)
}

// longInteger matches integers that may overflow int64, which the API server would round.
var longInteger = regexp.MustCompile(`(^|[\[:,])-?\d{19,}($|[\]},])`)

func fitsInline(data []byte) bool {
	// The regular expression is slow, and few values have 19 consecutive digits.
	return len(data) <= MaxInline && (countLongestDigitRun(data) < 19 || !longInteger.Match(data))
}

func countLongestDigitRun(data []byte) (longest int) {
	current := 0
	for _, c := range data {
		if current++; c < '0' || c > '9' {
			current = 0
		}
		longest = max(longest, current)
	}
	return longest
}

func newCorruptRecordError(name string, err error) error {
	return fmt.Errorf("%w: cannot decode %s: %w", ErrLost, name, err)
}
