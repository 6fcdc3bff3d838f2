// Package secrets reads the Secrets that steps name, and the key that encrypts a namespace's sensitive values. It never
// lists or watches Secrets.
package secrets

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/engine"
	"sluice.dev/sluice/internal/workflow/mask"
)

const (
	keyField  = "key"
	keyLength = 32
	// cachedSetCount and cachedSetBytes bound the compiled sets of sensitive strings that are kept in memory.
	cachedSetCount = 256
	cachedSetBytes = 2 * offload.MaxSensitiveBytes
)

// Store reads Secrets. It is safe for concurrent use.
type Store struct {
	client client.Client
	sets   *lru.Cache[api.EncryptedValue, *mask.Set]
	// setBytes is the total Size of sets.
	setBytes atomic.Int64
}

// NewStore returns a Store on a client that reads Secrets live.
func NewStore(c client.Client) *Store {
	s := &Store{client: c}
	// The only error is for a size under 1.
	s.sets, _ = lru.NewWithEvict(cachedSetCount, func(_ api.EncryptedValue, set *mask.Set) { s.setBytes.Add(-int64(set.Size())) })
	return s
}

// NewSource returns a reader for the Secrets of one namespace, valid until ctx is done. It reads each Secret at most once, and is
// not safe for concurrent use.
func (s *Store) NewSource(ctx context.Context, namespace string) engine.Secrets {
	return &source{Store: s, ctx: ctx, namespace: namespace}
}

type source struct {
	*Store
	ctx       context.Context
	namespace string
	data      map[string]map[string][]byte
}

func (s *source) GetData(name string) (map[string][]byte, error) {
	if data, ok := s.data[name]; ok || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return data, nil
	}
	var secret corev1.Secret
	if err := s.client.Get(s.ctx, client.ObjectKey{Namespace: s.namespace, Name: name}, &secret); client.IgnoreNotFound(err) != nil {
		return nil, classifyError(err)
	}
	if s.data == nil {
		s.data = map[string]map[string][]byte{}
	}
	s.data[name] = secret.Data
	return secret.Data, nil
}

func (s *source) GetKey(create bool) ([]byte, error) {
	data, err := s.GetData(api.EncryptionKeySecret)
	if err == nil && data == nil && create {
		if err := s.createKey(); client.IgnoreAlreadyExists(err) != nil {
			return nil, classifyError(err)
		}
		delete(s.data, api.EncryptionKeySecret)
		data, err = s.GetData(api.EncryptionKeySecret)
	}
	if err == nil && len(data[keyField]) < keyLength {
		err = fmt.Errorf("%w: Secret %q is missing or holds no key of %d bytes; restore it from a backup, or start a new run",
			offload.ErrCannotMask, api.EncryptionKeySecret, keyLength)
	}
	return data[keyField], err
}

func (s *source) createKey() error {
	key := make([]byte, keyLength)
	_, _ = rand.Read(key) // It never fails.
	return s.client.Create(s.ctx, &corev1.Secret{
		Namespace: s.namespace, Name: api.EncryptionKeySecret, Immutable: new(true), Data: map[string][]byte{keyField: key},
	})
}

func (s *source) LoadSet(ref api.EncryptedValue, load func() (*mask.Set, error)) (*mask.Set, error) {
	if set, ok := s.sets.Get(ref); ok {
		return set, nil
	}
	set, err := load()
	if err != nil {
		return nil, err
	}
	if cached, _ := s.sets.ContainsOrAdd(ref, set); !cached {
		s.setBytes.Add(int64(set.Size()))
	}
	for s.setBytes.Load() > cachedSetBytes && s.sets.Len() > 1 {
		s.sets.RemoveOldest()
	}
	return set, nil
}

// classifyError marks a rejection by RBAC, an admission policy or a quota as permanent.
func classifyError(err error) error {
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return fmt.Errorf("%w: %w", offload.ErrCannotMask, err)
	}
	return err
}
