// Package cli implements the commands of kubectl sluice. They parse arguments and print results; package client accesses
// the cluster.
package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	uiclient "sluice.dev/sluice/internal/ui/client"
)

// exitCodeInterrupted is the conventional exit code after SIGINT.
const exitCodeInterrupted = 130

// plugin holds the streams, flags and client that all commands share.
type plugin struct {
	streams       genericiooptions.IOStreams
	out, errOut   *printer
	config        *genericclioptions.ConfigFlags
	allNamespaces bool
	format        outputFormat
	// cluster is set before a command that needs one runs.
	cluster *uiclient.Cluster
}

// RunCommand runs the command line in args, and returns its exit code.
func RunCommand(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())
	p := &plugin{streams: streams, out: newPrinter(streams.Out), errOut: newPrinter(streams.ErrOut), config: genericclioptions.NewConfigFlags(true)}
	root := p.newRootCommand()
	root.SetArgs(args)
	err := errors.Join(root.ExecuteContext(ctx), p.out.flushBuffer())
	defer func() { _ = p.errOut.flushBuffer() }() // There is nowhere left to report an error.
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return exitCodeInterrupted
	default:
		p.errOut.printLine(red.newSpan("error: "), plain.newSpan(uiclient.FormatError(err)))
		return 1
	}
}

func (p *plugin) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-sluice",
		Short:         "Run Sluice workflows, and see what runs, why it waits and why it failed",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl sluice"},
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetIn(p.streams.In)
	root.SetOut(p.streams.Out)
	root.SetErr(p.streams.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, cmd.CommandPath())
	})
	p.config.AddFlags(root.PersistentFlags())
	// All kubectl flags are accepted, but most are hidden, so that a command's own flags are easy to find in --help.
	root.PersistentFlags().VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"namespace", "context", "kubeconfig", "as"}, flag.Name)
	})
	root.AddCommand(p.newRunCommand(), p.newGetCommand(), p.newHistoryCommand(), p.newLogsCommand(), p.newOutputCommand(), p.newQueueCommand(),
		p.newRespondCommand(), p.newCancelCommand(), p.newRetryCommand(), p.newRerunCommand(), p.newLintCommand(), p.newUICommand())
	return root
}

// bindClusterAction makes cmd validate its argument count, connect to the cluster and call run. The first argument must
// be an object name.
func (p *plugin) bindClusterAction(cmd *cobra.Command, minArgs, maxArgs int, run func(ctx context.Context, args []string) error) *cobra.Command {
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) < minArgs || len(args) > maxArgs || slices.Contains(args, "") {
			return fmt.Errorf("the usage is %s: see %s --help", cmd.UseLine(), cmd.CommandPath())
		}
		if len(args) > 0 && strings.Contains(trimKindPrefix(args[0]), "/") {
			return fmt.Errorf("%q is not a name: give the name alone, and choose a namespace with -n", args[0])
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := p.connectToCluster(); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
	return cmd
}

func (p *plugin) connectToCluster() error {
	loader := p.config.ToRawKubeConfigLoader()
	config, err := loader.ClientConfig()
	if errors.Is(err, genericclioptions.ErrEmptyConfig) || err == nil && p.isFallbackServer(config) {
		return errors.New("no cluster is configured: set KUBECONFIG, or choose one with kubectl config use-context")
	}
	if err != nil {
		return fmt.Errorf("cannot load the kubeconfig (%w): check --kubeconfig and --context", err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return err
	}
	if p.allNamespaces {
		namespace = ""
	}
	p.cluster, err = uiclient.NewCluster(config, namespace)
	return err
}

// isFallbackServer reports whether no server is configured, in which case client-go defaults to a port on localhost.
func (p *plugin) isFallbackServer(config *rest.Config) bool {
	if config.Host != clientcmd.ClusterDefaults.Server || *p.config.APIServer != "" {
		return false
	}
	raw, _ := p.config.ToRawKubeConfigLoader().RawConfig() // The caller has just loaded it without error.
	return !slices.ContainsFunc(slices.Collect(maps.Values(raw.Clusters)), func(c *clientcmdapi.Cluster) bool { return c.Server == config.Host })
}

func (p *plugin) bindAllNamespaces(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&p.allNamespaces, "all-namespaces", "A", false, "List across all namespaces")
}

// kindAndName matches KIND/NAME, as kubectl accepts it and -o name prints it.
var kindAndName = regexp.MustCompile(`^(?i:executions?|exe|workflows?|swf)(?:\.sluice\.dev)?/(.+)`)

func trimKindPrefix(name string) string { return kindAndName.ReplaceAllString(name, "$1") }

func (p *plugin) buildObjectKey(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: p.cluster.Namespace, Name: trimKindPrefix(name)}
}
