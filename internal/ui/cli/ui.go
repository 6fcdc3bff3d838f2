package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/ui/web"
)

func (p *plugin) newUICommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "ui",
		Short:             "Serve the web page on this machine, with your own credentials",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	p.bindAllNamespaces(cmd)
	port := cmd.Flags().Uint16("port", 0, "The port on 127.0.0.1; by default a free port is chosen")
	return p.bindClusterAction(cmd, 0, 0, func(ctx context.Context, _ []string) error {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", *port))
		if err != nil {
			return fmt.Errorf("%w: choose another port with --port", err)
		}
		defer listener.Close()
		return p.serveUI(ctx, listener)
	})
}

func (p *plugin) serveUI(ctx context.Context, listener net.Listener) error {
	mirror, err := p.cluster.StartExecutionCache(ctx)
	if err != nil {
		return err
	}
	user, err := p.cluster.GetUser(ctx)
	if err != nil {
		return err
	}
	page := web.NewServer(p.cluster, mirror, user)
	p.out.printLine(bold.formatSpan("http://%s%s", listener.Addr(), page.Root))
	if err := p.out.flushBuffer(); err != nil {
		return err
	}
	p.errOut.printLine(dim.formatSpan("Open it in a browser. Any local user who has this URL acts as %s. Ctrl-C stops the server.", user.Username))
	if err := p.errOut.flushBuffer(); err != nil {
		return err
	}
	server := &http.Server{Handler: page, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}
