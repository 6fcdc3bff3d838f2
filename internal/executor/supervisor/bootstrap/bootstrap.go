// Package bootstrap is the contract between the pod of a script step and package supervisor.
//
// The pod has two containers that share a directory. The relay container runs Sluice's image, and installs its own
// executable in that directory. The step container starts with a short program in the script's language, which waits
// for that executable and replaces itself with it. The step's image therefore needs nothing but the interpreter.
//
// An interpreter changes the environment that it passes on, and the Go runtime reacts to variables such as GOMEMLIMIT.
// So the program forks a process in whose /proc/PID/environ the supervisor finds the container's original environment,
// and starts the supervisor with an empty one. Where there is no /proc, it passes its own environment on.
package bootstrap

import (
	_ "embed"
	"regexp"
)

// The environment variables that the supervisor reads, in addition to those of package protocol.
const (
	// EnvOutput names the file that the script writes its output to.
	EnvOutput = "OUTPUT"
	// EnvScriptFile names the script's file.
	EnvScriptFile = "SLUICE_SCRIPT_FILE"
	// EnvScript, if set, is written to that file first.
	EnvScript = "SLUICE_SCRIPT"
	// EnvTailSize is the size of the log tail in the frame, in bytes.
	EnvTailSize = "SLUICE_TAIL_SIZE"
)

// The subcommands of sluice-runner, and the files in the shared directory. The bootstrap programs use these names too.
const (
	RelayCommand     = "relay"
	SuperviseCommand = "supervise"
	ExecutableFile   = "sluice-runner"
	FIFOFile         = "frame"
)

// ExitSetupFailed is the relay's exit code if it could not install the supervisor, so that the script cannot start.
const ExitSetupFailed = 1

var (
	//go:embed bootstrap.bash
	bashSource string
	//go:embed bootstrap.py
	pythonSource string

	// commentLine matches the comments that are stripped from the programs, which are stored in every Job and pod.
	commentLine = regexp.MustCompile(`(?m)^ *#.*\n`)
)

// BuildBashCommand returns the step container's command for a bash script.
func BuildBashCommand(sharedDirectory string) []string {
	// With -p and --norc, bash reads no startup file and takes no options or functions from the environment.
	return []string{"bash", "--norc", "-pc", commentLine.ReplaceAllString(bashSource, ""), "sluice", sharedDirectory, "bash", "-eo", "pipefail"}
}

// BuildPythonCommand returns the step container's command for a Python script.
func BuildPythonCommand(sharedDirectory string) []string {
	return []string{"python3", "-Sc", commentLine.ReplaceAllString(pythonSource, ""), sharedDirectory, "python3", "-u"}
}

// BuildRelayCommand returns the relay container's command.
func BuildRelayCommand(sharedDirectory string) []string {
	return []string{ExecutableFile, RelayCommand, sharedDirectory}
}
