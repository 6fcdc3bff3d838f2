package processnode

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/virtual-kubelet/virtual-kubelet/errdefs"
	"github.com/virtual-kubelet/virtual-kubelet/node/api"
)

const followInterval = 50 * time.Millisecond

func (n *node) serveLogs(ctx context.Context) error {
	server := &http.Server{
		Addr:              n.Address.String(),
		TLSConfig:         n.TLS,
		Handler:           api.PodHandler(api.PodHandlerConfig{GetContainerLogs: n.getContainerLogs}, false),
		ReadHeaderTimeout: time.Minute,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServeTLS("", ""); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (n *node) findContainer(namespace, pod, name string) *container {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, w := range n.workers {
		if latest := w.latestPod.Load(); latest.Namespace != namespace || latest.Name != pod {
			continue
		}
		for _, c := range w.containers {
			if c.spec.Name == name {
				return c
			}
		}
	}
	return nil
}

func (n *node) getContainerLogs(ctx context.Context, namespace, pod, name string, options api.ContainerLogOpts) (io.ReadCloser, error) {
	if options.Timestamps || options.Previous || options.SinceSeconds > 0 || !options.SinceTime.IsZero() {
		return nil, errdefs.InvalidInput("the process node does not support the log options timestamps, previous, sinceSeconds and sinceTime")
	}
	c := n.findContainer(namespace, pod, name)
	if c == nil {
		return nil, errdefs.NotFoundf("pod %q has no container %q on this node", pod, name)
	}
	file, err := os.Open(c.getLogPath())
	if err != nil {
		return nil, errdefs.InvalidInputf("container %q in pod %q is waiting to start", name, pod)
	}
	var reader io.Reader = file
	if options.Follow {
		reader = logFollower{file: file, container: c, cancelled: ctx.Done()}
	}
	if options.Tail > 0 {
		existingLog, err := io.ReadAll(file)
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		reader = io.MultiReader(bytes.NewReader(getLastLines(existingLog, options.Tail)), reader)
	}
	if options.LimitBytes > 0 {
		reader = io.LimitReader(reader, int64(options.LimitBytes))
	}
	return struct {
		io.Reader
		io.Closer
	}{reader, file}, nil
}

func getLastLines(text []byte, count int) []byte {
	end := len(bytes.TrimSuffix(text, []byte("\n")))
	for ; count > 0 && end >= 0; count-- {
		end = bytes.LastIndexByte(text[:end], '\n')
	}
	return text[end+1:]
}

// logFollower reads a log file, and blocks at EOF until its container exits.
type logFollower struct {
	file      *os.File
	container *container
	cancelled <-chan struct{}
}

func (f logFollower) Read(buffer []byte) (int, error) {
	for {
		isOpen := f.container.logOpen.Load()
		n, err := f.file.Read(buffer)
		if !isOpen || !errors.Is(err, io.EOF) {
			return n, err
		}
		select {
		case <-f.cancelled:
			return 0, io.EOF
		case <-time.After(followInterval):
		}
	}
}
