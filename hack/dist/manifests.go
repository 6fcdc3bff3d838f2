package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"sluice.dev/sluice/hack/internal/proc"
	"sluice.dev/sluice/hack/internal/programs"
)

const kustomizationTemplate = `resources: [config/default]
images: [{name: sluice, newName: %q, newTag: %q}]
`

// writeManifests sets the image through an overlay, as users of kustomize do.
func writeManifests(ctx context.Context, file, image string) error {
	tag, err := parseImage(image)
	if err != nil {
		return err
	}
	source, err := programs.ChooseSource()
	if err != nil {
		return err
	}
	kubectl, err := programs.EnsureBinary(ctx, source, filepath.Join("hack", "kubernetes"), "kubectl")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "sluice-overlay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// kustomize rejects absolute resource paths.
	if err := os.CopyFS(filepath.Join(dir, "config"), os.DirFS("config")); err != nil {
		return err
	}
	kustomization := fmt.Appendf(nil, kustomizationTemplate, strings.TrimSuffix(image, ":"+tag.TagStr()), tag.TagStr())
	if err := os.WriteFile(filepath.Join(dir, "kustomization.yaml"), kustomization, 0o600); err != nil {
		return err
	}
	manifests, err := proc.CaptureOutput(exec.CommandContext(ctx, kubectl, "kustomize", dir))
	if err != nil {
		return err
	}
	return os.WriteFile(file, []byte(manifests+"\n"), 0o644)
}
