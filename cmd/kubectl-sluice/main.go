// Command kubectl-sluice is the kubectl plugin: it runs workflows, and shows what runs, why it waits and why it failed.
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // As in kubectl, for a kubeconfig with an OIDC provider.

	"sluice.dev/sluice/internal/ui/cli"
)

func main() {
	args := os.Args[1:]
	// kubectl completes a plugin's arguments by running it under this name.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := cli.RunCommand(ctx, args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr})
	stop()
	os.Exit(code)
}
