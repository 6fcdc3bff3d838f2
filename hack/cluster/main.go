// Command cluster runs a local Kubernetes cluster with Sluice on it, for development and tests.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/hack/internal/cluster"
)

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newRootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{Use: "cluster", Short: "Run a local Kubernetes cluster with Sluice on it", SilenceUsage: true}
	root.CompletionOptions.DisableDefaultCmd = true
	dir := root.PersistentFlags().String("dir", ".local", "directory of the cluster's state and logs")

	addCommand := func(use, short string, args cobra.PositionalArgs, run func(context.Context, []string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
			return run(cmd.Context(), args)
		}}
		root.AddCommand(cmd)
		return cmd
	}

	var options cluster.Options
	up := addCommand("up", "Start stopped processes, and restart those whose binary or arguments changed", cobra.NoArgs,
		func(ctx context.Context, _ []string) error { return cluster.EnsureCluster(ctx, *dir, options) })
	up.Flags().StringVar((*string)(&options.Node), "node", "", "kind of node: process (the default) or kubelet")
	up.Flags().BoolVar(&options.SkipSluice, "bare", false, "do not install Sluice")
	up.Flags().StringVar(&options.Release, "release", "", "install Sluice from the config/ and bin/ of this directory, not of the checkout (process node)")
	up.Flags().IntVar(&options.OwnerPID, "owner", 0, "delete the cluster when the process with this PID exits")

	addCommand("down", "Kill every process and delete the cluster, except its logs", cobra.NoArgs,
		func(ctx context.Context, _ []string) error { return cluster.DeleteCluster(ctx, *dir) })
	addCommand("start NAME [-- FLAG...]", "Start a process, such as manager or gateway-2, and wait until it is ready", cobra.MinimumNArgs(1),
		func(ctx context.Context, args []string) error {
			return cluster.StartProcess(ctx, *dir, args[0], args[1:])
		})
	addCommand("stop NAME", "Stop a process gracefully", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error { return cluster.StopProcess(ctx, *dir, args[0]) })
	addCommand("signal NAME KILL|STOP|CONT", "Send a signal to a process", cobra.ExactArgs(2),
		func(ctx context.Context, args []string) error {
			signal := unix.SignalNum("SIG" + strings.TrimPrefix(strings.ToUpper(args[1]), "SIG"))
			if signal == 0 {
				return fmt.Errorf("unknown signal %q: use a name such as KILL, STOP or CONT", args[1])
			}
			return cluster.SignalProcess(ctx, *dir, args[0], signal)
		})
	addCommand("import TARBALL", "Load images into a kubelet node", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error { return cluster.ImportImages(ctx, *dir, args[0]) })
	addCommand("serve NAME [ARG]", "Run a built-in cluster component", cobra.RangeArgs(1, 2),
		func(ctx context.Context, args []string) error {
			return cluster.RunBuiltinComponent(ctx, *dir, args[0], args[1:])
		}).Hidden = true
	return root
}
