package records

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
)

// Store reads and writes Records. It is safe for concurrent use.
type Store struct {
	client client.Client
	cache  *documentCache
}

// NewStore returns a Store. The client c must read Records from the API server, not from a cache.
func NewStore(c client.Client) *Store {
	return &Store{client: c, cache: newDocumentCache()}
}

// PutDocuments stores docs and makes exe the owner of those that are not shared. For shared documents, exe need not exist yet.
func (s *Store) PutDocuments(ctx context.Context, exe *api.Execution, docs ...offload.Document) error {
	for _, doc := range docs {
		meta := metav1.ObjectMeta{Namespace: exe.Namespace}
		if !doc.Shared {
			meta.Labels = map[string]string{api.LabelExecutionUID: string(exe.UID)}
			// A restore from a backup preserves the name, but not the UID or the owner reference.
			meta.Annotations = map[string]string{api.AnnotationExecution: exe.Name}
			meta.OwnerReferences = []metav1.OwnerReference{exe.BuildOwnerReference()}
		}
		parts, err := encodeDocument(doc, meta)
		if err != nil {
			return fmt.Errorf("compressing %s: %w", doc.Name, err)
		}
		for _, part := range parts {
			if err := s.client.Create(ctx, part); client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("storing Record %s: %w", part.Name, err)
			}
		}
		s.cache.putEntry(types.NamespacedName{Namespace: exe.Namespace, Name: doc.Name}, doc.Data)
	}
	return nil
}

// DeleteDocument removes a document, with all its parts.
func (s *Store) DeleteDocument(ctx context.Context, namespace, name string) error {
	// Evict the cache entry first, or the deleted Record would be treated as lost and restored from it.
	s.cache.removeEntry(types.NamespacedName{Namespace: namespace, Name: name})
	return s.client.DeleteAllOf(ctx, &api.Record{}, client.InNamespace(namespace), client.MatchingLabels{api.LabelDocument: name})
}

// NewSource returns a Source that reads the Records of namespace with ctx.
func (s *Store) NewSource(ctx context.Context, namespace string) offload.Source {
	return documentLoader(func(name string) (*cacheEntry, error) {
		return s.loadDocument(ctx, types.NamespacedName{Namespace: namespace, Name: name})
	})
}

// GetCachedDocument returns the document key from the cache, even if its Record was deleted.
func (s *Store) GetCachedDocument(key types.NamespacedName) ([]byte, bool) {
	cached, ok := s.cache.getEntry(key)
	if !ok {
		return nil, false
	}
	return cached.data, true
}

func (s *Store) loadDocument(ctx context.Context, key types.NamespacedName) (*cacheEntry, error) {
	if cached, ok := s.cache.getEntry(key); ok {
		return cached, nil
	}
	data, err := decodeDocument(key.Name, func(name string) (*api.Record, error) {
		var record api.Record
		err := s.client.Get(ctx, types.NamespacedName{Namespace: key.Namespace, Name: name}, &record)
		if apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("%w: %s was deleted", offload.ErrLost, name)
		}
		return &record, err
	})
	if err != nil {
		return nil, err
	}
	return s.cache.putEntry(key, data), nil
}

type documentLoader func(name string) (*cacheEntry, error)

func (load documentLoader) Bytes(name string) ([]byte, error) {
	found, err := load(name)
	if err != nil {
		return nil, err
	}
	return found.data, nil
}

func (load documentLoader) Value(name string) (expr.Value, error) {
	found, err := load(name)
	if err != nil {
		return expr.Value{}, err
	}
	return found.value()
}
