package cluster

import (
	"context"
	"log"
	"slices"
	"strings"
)

// installProcesses applies Sluice's manifests except the Deployments, and returns the local processes that replace
// them.
func (c *cluster) installProcesses(ctx context.Context) ([]component, error) {
	for _, name := range []string{"crd", "rbac", "policy"} {
		dir := c.getReleasePath("config", name)
		if err := c.installIfChanged("config/"+name, func() error { return c.applyManifests(ctx, "--kustomize", dir) }, dir); err != nil {
			return nil, err
		}
	}
	var replicas []component
	for _, program := range []string{manager, gateway} {
		if err := c.installIfChanged("credentials of the "+program, func() error { return c.writeServiceAccountKubeconfig(ctx, program) }); err != nil {
			return nil, err
		}
		replicas = append(replicas, c.newSluiceComponent(program, program))
	}
	return replicas, nil
}

// installIfChanged calls install, unless name was already installed from files with the same checksum.
func (c *cluster) installIfChanged(name string, install func() error, files ...string) error {
	sum, err := computeChecksum(files...)
	if err != nil || c.InstalledChecksums[name] == sum {
		return err
	}
	log.Printf("Installing %s", name)
	if err := install(); err != nil {
		return err
	}
	c.InstalledChecksums[name] = sum
	return c.saveState()
}

// applyManifests runs client-side kubectl apply, as users do, and waits until the applied CRDs are established.
func (c *cluster) applyManifests(ctx context.Context, source ...string) error {
	applied, err := c.runKubectl(ctx, append([]string{"apply", "--output", "name"}, source...)...)
	crds := slices.DeleteFunc(strings.Fields(applied), func(name string) bool { return !strings.HasPrefix(name, "customresourcedefinition") })
	if err != nil || len(crds) == 0 {
		return err
	}
	_, err = c.runKubectl(ctx, append([]string{"wait", "--for", "condition=Established", "--timeout", readyTimeout.String()}, crds...)...)
	return err
}
