//go:build unix

package supervisor

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"sluice.dev/sluice/internal/executor/protocol"
	"sluice.dev/sluice/internal/executor/supervisor/bootstrap"
)

// environment maps the names of variables to their values.
type environment map[string]string

// extractEnvironment reads the environment of process holderPID and kills that process. For "0" it reads os.Environ.
func extractEnvironment(holderPID string) (environment, error) {
	pid, err := strconv.Atoi(holderPID)
	if err != nil {
		return nil, fmt.Errorf("parsing the process ID: %w", err)
	}
	entries := os.Environ()
	if pid > 0 {
		content, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		if err != nil {
			return nil, fmt.Errorf("reading the container's environment: %w", err)
		}
		entries = strings.Split(string(content), "\x00")
		if syscall.Kill(pid, syscall.SIGKILL) == nil {
			_, _ = syscall.Wait4(pid, nil, 0, nil) // If this fails, reapChildren reaps the process.
		}
	}
	env := environment{}
	for _, entry := range entries {
		if name, value, found := strings.Cut(entry, "="); found {
			env[name] = value
		}
	}
	return env, nil
}

func (e environment) lookupVariable(name string) (string, bool) {
	value, found := e[name]
	return value, found
}

// buildScriptEnv returns a copy without the supervisor's own variables.
func (e environment) buildScriptEnv() environment {
	env := maps.Clone(e)
	for _, name := range []string{bootstrap.EnvScript, bootstrap.EnvScriptFile, bootstrap.EnvTailSize, protocol.EnvMessageFile, protocol.EnvPublicKey} {
		delete(env, name)
	}
	return env
}

func (e environment) listEntries() []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		entries = append(entries, name+"="+e[name])
	}
	return entries
}

// bashVariables are the variables that bash overwrites or removes when it starts, and that a script may set.
var bashVariables = []string{
	"BASH", "BASHPID", "BASH_ARGV0", "BASH_COMMAND", "BASH_SUBSHELL", "BASH_VERSION", "COMP_WORDBREAKS", "EPOCHREALTIME",
	"EPOCHSECONDS", "HISTCMD", "IFS", "LINENO", "OLDPWD", "OPTERR", "OPTIND", "PS1", "PS2", "PS4", "PWD", "RANDOM",
	"SECONDS", "SHLVL", "SRANDOM",
}

// preserveBashVariables makes bash restore the bashVariables that are set in e, through a startup file that it writes
// to directory. The values stay in the environment, under other names, so bash never parses them.
func (e environment) preserveBashVariables(directory string) error {
	const startupVariable, savedPrefix = "BASH_ENV", "SLUICE_SAVED_"
	names := slices.DeleteFunc(slices.Clone(bashVariables), func(name string) bool {
		_, found := e[name]
		return !found
	})
	if len(names) == 0 {
		return nil
	}
	startup := []byte("unset " + startupVariable + "\n")
	if _, found := e[startupVariable]; found {
		names = append(names, startupVariable)
	}
	for _, name := range names {
		e[savedPrefix+name] = e[name]
		// Unsetting a variable such as RANDOM makes it an ordinary one.
		startup = fmt.Appendf(startup, "unset %[1]s; export %[1]s=\"$%[2]s\"; unset %[2]s\n", name, savedPrefix+name)
	}
	startup = append(startup, `if [ -e "${BASH_ENV-}" ]; then . "$BASH_ENV"; fi`+"\n"...)
	e[startupVariable] = filepath.Join(directory, "startup.bash")
	return os.WriteFile(e[startupVariable], startup, 0o666)
}
