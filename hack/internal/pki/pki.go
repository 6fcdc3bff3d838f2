// Package pki generates the certificates of a local cluster.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Dir is a directory of certificates and their keys.
type Dir string

// CA is the name of the certificate that signs the others.
const CA = "ca"

// Identity describes one certificate, which is valid for both client and server authentication.
type Identity struct {
	Name   string
	User   string
	Groups []string
	IPs    []net.IP
	Hosts  []string
}

// GetCertPath returns the path of a certificate.
func (d Dir) GetCertPath(name string) string { return filepath.Join(string(d), name+".crt") }

// GetKeyPath returns the path of a certificate's private key.
func (d Dir) GetKeyPath(name string) string { return filepath.Join(string(d), name+".key") }

// GenerateCertificates creates a new CA, and issues a certificate for each of identities.
func (d Dir) GenerateCertificates(identities ...Identity) error {
	caKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "sluice-local", NotBefore: time.Now().Add(-time.Hour)}, caKey)
	if err != nil {
		return err
	}
	for _, id := range identities {
		if err := d.issueCertificate(id, ca, caKey); err != nil {
			return err
		}
	}
	return d.writeKeyPair(CA, ca.Raw, caKey)
}

func (d Dir) issueCertificate(id Identity, ca *x509.Certificate, caKey *ecdsa.PrivateKey) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: id.User, Organization: id.Groups},
		IPAddresses: id.IPs,
		DNSNames:    id.Hosts,
		NotBefore:   ca.NotBefore,
		NotAfter:    ca.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}, ca, key.Public(), caKey)
	if err != nil {
		return err
	}
	return d.writeKeyPair(id.Name, der, key)
}

func (d Dir) writeKeyPair(name string, der []byte, key *ecdsa.PrivateKey) error {
	certPEM, certErr := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	if err := errors.Join(certErr, keyErr, os.MkdirAll(string(d), 0o700)); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(d.GetCertPath(name), certPEM, 0o600), os.WriteFile(d.GetKeyPath(name), keyPEM, 0o600))
}
