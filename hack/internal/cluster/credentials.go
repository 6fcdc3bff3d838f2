package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"net"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"sluice.dev/sluice/hack/internal/pki"
)

const (
	admin = "admin"
	// tokenSigningKey is the name of the key that signs service account tokens.
	tokenSigningKey = "service-accounts"
)

func (c *cluster) createCredentials() error {
	host, _, _ := net.SplitHostPort(c.ensureAddress(apiServer))
	ips := []net.IP{net.ParseIP(host), net.ParseIP(loopbackIP), net.ParseIP(kubernetesServiceIP)}
	masters := []string{"system:masters"}
	clients := []pki.Identity{
		{Name: admin, User: admin, Groups: masters},
		{Name: node, User: "system:node:" + nodeName, Groups: masters, IPs: ips},
		{Name: controllerManager, User: "system:kube-controller-manager"},
		{Name: scheduler, User: "system:kube-scheduler"},
	}
	err := c.getPKIDir().GenerateCertificates(append(clients,
		pki.Identity{Name: apiServer, User: apiServer, Groups: masters, IPs: ips, Hosts: []string{"localhost", "kubernetes.default.svc"}},
		pki.Identity{Name: tokenSigningKey, User: tokenSigningKey})...)
	for _, client := range clients {
		user := &api.AuthInfo{ClientCertificate: c.getPKIDir().GetCertPath(client.Name), ClientKey: c.getPKIDir().GetKeyPath(client.Name)}
		err = errors.Join(err, c.writeKubeconfig(client.Name, user))
	}
	return err
}

func (c *cluster) getKubeconfigPath(name string) string {
	if name == admin {
		return c.getPath("kubeconfig")
	}
	return c.getDataPath(name + ".kubeconfig")
}

func (c *cluster) writeKubeconfig(name string, user *api.AuthInfo) error {
	const local = "sluice-local"
	config := api.Config{
		Clusters:       map[string]*api.Cluster{local: {Server: "https://" + c.ensureAddress(apiServer), CertificateAuthority: c.getPKIDir().GetCertPath(pki.CA)}},
		AuthInfos:      map[string]*api.AuthInfo{name: user},
		Contexts:       map[string]*api.Context{local: {Cluster: local, AuthInfo: name}},
		CurrentContext: local,
	}
	if err := api.FlattenConfig(&config); err != nil {
		return err
	}
	return clientcmd.WriteToFile(config, c.getKubeconfigPath(name))
}

// writeServiceAccountKubeconfig writes a kubeconfig that gives program the same RBAC permissions as its pod.
func (c *cluster) writeServiceAccountKubeconfig(ctx context.Context, program string) error {
	token, err := c.runKubectl(ctx, "create", "token", "sluice-"+program, "--namespace", namespace, "--duration", "8760h")
	if err != nil {
		return err
	}
	return c.writeKubeconfig(program, &api.AuthInfo{Token: token})
}

func (c *cluster) loadRESTConfig(name string) (*rest.Config, error) {
	return clientcmd.BuildConfigFromFlags("", c.getKubeconfigPath(name))
}

func (c *cluster) newClient(name string) (kubernetes.Interface, error) {
	config, err := c.loadRESTConfig(name)
	if err != nil {
		return nil, err
	}
	config.QPS, config.ContentType = -1, "application/vnd.kubernetes.protobuf"
	return kubernetes.NewForConfig(config)
}

// loadNodeTLSConfig requires a client certificate signed by the cluster's CA for reading logs.
func (c *cluster) loadNodeTLSConfig() (*tls.Config, error) {
	pair, pairErr := tls.LoadX509KeyPair(c.getPKIDir().GetCertPath(node), c.getPKIDir().GetKeyPath(node))
	authority, poolErr := cert.NewPool(c.getPKIDir().GetCertPath(pki.CA))
	config := &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: authority, ClientAuth: tls.RequireAndVerifyClientCert}
	return config, errors.Join(pairErr, poolErr)
}
