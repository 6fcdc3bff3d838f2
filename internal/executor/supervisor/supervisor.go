//go:build unix

// Package supervisor runs a bash or python step inside its pod, and encodes the script's output and log tail as a frame.
// Package bootstrap describes how it is installed in the pod.
package supervisor

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"sluice.dev/sluice/internal/executor/protocol"
	"sluice.dev/sluice/internal/executor/supervisor/bootstrap"
)

// exitCannotRun is the exit code of a script that could not be started, as in a shell.
const exitCannotRun = 126

// SuperviseScript runs the script and returns its exit code. The arguments are the ID of the process that holds the original
// environment, the shared directory, and the interpreter's command.
func SuperviseScript(args []string, log io.Writer) (exitCode int, err error) {
	if len(args) < 3 {
		return exitCannotRun, fmt.Errorf("%s takes a process ID, a directory and a command, but got %q", bootstrap.SuperviseCommand, args)
	}
	holderPID, sharedDirectory, interpreter := args[0], args[1], args[2:]
	env, err := extractEnvironment(holderPID)
	if err != nil {
		return exitCannotRun, err
	}
	// The relay reads EOF once this is closed, which also happens if this process is killed.
	relay, err := os.OpenFile(filepath.Join(sharedDirectory, bootstrap.FIFOFile), os.O_WRONLY, 0)
	if err != nil {
		return exitCannotRun, err
	}
	defer relay.Close()
	// The copy would count toward the pod's ephemeral storage. The script runs whether or not it can be removed.
	_ = os.Remove(filepath.Join(sharedDirectory, bootstrap.ExecutableFile))

	if err := createFiles(env); err != nil {
		return exitCannotRun, err
	}
	scriptEnv := env.buildScriptEnv()
	if interpreter[0] == "bash" {
		if err := scriptEnv.preserveBashVariables(sharedDirectory); err != nil {
			return exitCannotRun, err
		}
	}
	tailSize, _ := strconv.Atoi(env[bootstrap.EnvTailSize]) // Without the variable, no tail is kept.
	tail := protocol.NewTailBuffer(tailSize)
	exitCode, err = runScript(append(interpreter, env[bootstrap.EnvScriptFile]), scriptEnv, log, tail)
	if err != nil {
		return exitCannotRun, fmt.Errorf("running %s: %w", interpreter[0], err)
	}
	content := protocol.Content{LogTail: tail.Bytes()}
	if content.Output, err = readOutput(env[bootstrap.EnvOutput]); err != nil {
		content.ErrorMessage = fmt.Sprintf("$%s could not be read: %v", bootstrap.EnvOutput, err)
	}
	return exitCode, protocol.EmitFrame(env.lookupVariable, relay, content)
}

// createFiles creates the empty output file, and the script's file unless that is mounted.
func createFiles(env environment) error {
	if script, found := env[bootstrap.EnvScript]; found {
		if err := os.WriteFile(env[bootstrap.EnvScriptFile], []byte(script), 0o666); err != nil {
			return err
		}
	}
	return os.WriteFile(env[bootstrap.EnvOutput], nil, 0o666)
}

// readOutput reads at most one byte more than protocol.MaxSize.
func readOutput(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it must be a file, but is a directory")
	case info.Size() == 0: // This includes a FIFO, which would block, and a link to /dev/null.
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	output, err := io.ReadAll(io.LimitReader(file, protocol.MaxSize+1))
	if err != nil {
		return nil, err
	}
	return output, nil
}
