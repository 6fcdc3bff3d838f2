package processnode

import (
	"net/url"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// serviceAccountPath is where the API server's admission plugin mounts a pod's token.
const serviceAccountPath = "/var/run/secrets/kubernetes.io/serviceaccount"

// configureAPIAccess replaces the in-cluster configuration of Kubernetes clients, which read the token from a fixed path
// that a local process does not have. It writes a kubeconfig to dir and adds its variables to env, if the container
// mounts a token.
func (w *podWorker) configureAPIAccess(paths mountTable, dir string, env map[string]string) error {
	credentials, mounted := paths[serviceAccountPath]
	if !mounted {
		return nil
	}
	server, err := url.Parse(w.node.APIServer)
	if err != nil {
		return err
	}
	const name = "in-cluster"
	file := filepath.Join(dir, "kubeconfig")
	env["KUBERNETES_SERVICE_HOST"], env["KUBERNETES_SERVICE_PORT"] = server.Hostname(), server.Port()
	// As in a pod, a kubeconfig that the step writes to its home directory takes precedence.
	env[clientcmd.RecommendedConfigPathEnvVar] = filepath.Join(env["HOME"], clientcmd.RecommendedHomeDir, clientcmd.RecommendedFileName) +
		string(os.PathListSeparator) + file
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			name: {Server: w.node.APIServer, CertificateAuthority: filepath.Join(credentials, corev1.ServiceAccountRootCAKey)},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {TokenFile: filepath.Join(credentials, corev1.ServiceAccountTokenKey)}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: w.pod.Namespace}},
		CurrentContext: name,
	}, file)
}
