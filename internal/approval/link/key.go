package link

import (
	"context"
	"crypto/rand"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SecretName is the name of the Secret, in Sluice's namespace, that contains the link signing key.
const SecretName = "sluice-link-key"

const (
	secretDataKey = "key"
	keySize       = 32
)

// EnsureKey returns the signing key, and generates it if the Secret does not exist. Concurrent replicas get the same
// key. c must read Secrets from the API server, not from a cache.
func EnsureKey(ctx context.Context, c client.Client, namespace string) ([]byte, error) {
	key, err := ReadKey(ctx, c, namespace)
	if !apierrors.IsNotFound(err) {
		return key, err
	}
	key = make([]byte, keySize)
	rand.Read(key)
	err = c.Create(ctx, &corev1.Secret{
		Namespace: namespace, Name: SecretName,
		Immutable: new(true),
		Data:      map[string][]byte{secretDataKey: key},
	})
	if client.IgnoreAlreadyExists(err) != nil {
		return nil, fmt.Errorf("creating the link signing key: %w", err)
	}
	return ReadKey(ctx, c, namespace)
}

// ReadKey returns the signing key.
func ReadKey(ctx context.Context, c client.Reader, namespace string) ([]byte, error) {
	var secret corev1.Secret
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: SecretName}, &secret); err != nil {
		return nil, fmt.Errorf("reading the link signing key: %w", err)
	}
	key := secret.Data[secretDataKey]
	if len(key) < keySize {
		return nil, fmt.Errorf("the Secret %s/%s needs at least %d bytes in key %q: delete it and restart the manager, which generates a new one",
			namespace, SecretName, keySize, secretDataKey)
	}
	return key, nil
}
