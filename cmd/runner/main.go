// Command runner, installed as sluice-runner, is Sluice's part of a step's pod. Without arguments it sends the request
// of an http step. Its subcommands run a bash or python step.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"sluice.dev/sluice/internal/executor/httpstep"
	"sluice.dev/sluice/internal/executor/supervisor"
	"sluice.dev/sluice/internal/executor/supervisor/bootstrap"
)

func main() {
	exitCode, err := runCommand(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(exitCode)
}

func runCommand(args []string) (exitCode int, err error) {
	switch {
	case len(args) == 0:
		return sendRequest()
	case args[0] == bootstrap.SuperviseCommand:
		return supervisor.SuperviseScript(args[1:], os.Stdout)
	case args[0] == bootstrap.RelayCommand && len(args) == 2:
		return supervisor.RunRelay(args[1], os.Stdout)
	}
	return 1, fmt.Errorf("unknown arguments %q: --runner-image must have the same version as the operator", args)
}

func sendRequest() (exitCode int, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	if err := httpstep.RunStep(ctx, os.LookupEnv, os.Stdout); err != nil {
		return 1, err
	}
	return 0, nil
}
