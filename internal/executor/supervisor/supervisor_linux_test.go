package supervisor

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"sluice.dev/sluice/internal/executor/protocol"
	"sluice.dev/sluice/internal/executor/supervisor/bootstrap"
)

const tailSize = 2048

// TestMain lets the test binary stand in for sluice-runner.
func TestMain(m *testing.M) {
	var exitCode int
	var err error
	switch args := slices.Concat(os.Args[1:], []string{""}); args[0] {
	case bootstrap.RelayCommand:
		exitCode, err = RunRelay(args[1], os.Stdout)
	case bootstrap.SuperviseCommand:
		exitCode, err = SuperviseScript(os.Args[2:], os.Stdout)
	default:
		exitCode = m.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(exitCode)
}

// testPod runs the two containers of a script's pod as processes.
type testPod struct {
	python bool
	// pid1 makes the step's process PID 1 of a namespace of its own.
	pid1 bool
	env  []string
	// workingDirectory is the test's own if empty.
	workingDirectory string
}

type podResult struct {
	exitCode                        int
	log, tail, output, errorMessage string
	err                             error
}

func runWithAndWithoutPID1(t *testing.T, test func(*testing.T, testPod)) {
	for _, pid1 := range []bool{false, true} {
		t.Run(fmt.Sprint("pid1=", pid1), func(t *testing.T) { test(t, testPod{pid1: pid1}) })
	}
}

// runScript signals both processes when the script prints "stop me", and kills the step's when it prints "kill me".
func (p testPod) runScript(t *testing.T, script string) podResult {
	t.Helper()
	g, directory := NewWithT(t), t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	key, err := protocol.DeriveKey([]byte("secret"), t.Name())
	g.Expect(err).NotTo(HaveOccurred())

	command := bootstrap.BuildBashCommand(directory)
	if p.python {
		command = bootstrap.BuildPythonCommand(directory)
	}
	attributes := &syscall.SysProcAttr{Setsid: true}
	if p.pid1 {
		attributes.Cloneflags, attributes.Unshareflags = syscall.CLONE_NEWPID, syscall.CLONE_NEWNS
		command = append([]string{"sh", "-c", `mount -t proc proc /proc && exec "$@"`, "sh"}, command...)
	}
	step := exec.CommandContext(ctx, command[0], command[1:]...)
	step.SysProcAttr, step.Env = attributes, append([]string{
		"PATH=" + os.Getenv("PATH"), bootstrap.EnvScript + "=" + script, bootstrap.EnvScriptFile + "=" + directory + "/script",
		bootstrap.EnvOutput + "=" + directory + "/output", bootstrap.EnvTailSize + "=" + strconv.Itoa(tailSize),
		protocol.EnvMessageFile + "=" + directory + "/message", protocol.EnvPublicKey + "=" + key.EncodePublicKey(),
	}, p.env...)
	step.Dir = p.workingDirectory
	stdout, err := step.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	step.Stderr = step.Stdout
	if err = step.Start(); p.pid1 && errors.Is(err, syscall.EPERM) {
		t.Skip("a PID namespace requires root")
	}
	g.Expect(err).NotTo(HaveOccurred())
	var relayLog bytes.Buffer
	relay := exec.CommandContext(ctx, os.Args[0], bootstrap.BuildRelayCommand(directory)[1:]...)
	relay.Stdout, relay.Stderr = &relayLog, &relayLog
	g.Expect(relay.Start()).To(Succeed())

	var log strings.Builder
	for lines := bufio.NewReader(stdout); !errors.Is(err, io.EOF); {
		var line string
		line, err = lines.ReadString('\n')
		switch log.WriteString(line); line {
		case "stop me\n":
			g.Expect(errors.Join(relay.Process.Signal(syscall.SIGTERM), step.Process.Signal(syscall.SIGTERM))).To(Succeed())
		case "kill me\n":
			g.Expect(step.Process.Kill()).To(Succeed())
		}
	}
	_ = step.Wait() // The result has the exit code.
	g.Expect(relay.Wait()).To(Succeed(), "the step's log is %q", log.String())

	result := podResult{exitCode: step.ProcessState.ExitCode(), log: log.String()}
	message, _ := os.ReadFile(directory + "/message") // A missing message causes ErrNoHeader.
	header, headerErr := protocol.ParseHeader(string(message))
	scanned, scanErr := header.ScanLog(&relayLog, tailSize)
	output, errorMessage, outputErr := header.ReadResult(scanned, key)
	tail, tailErr := header.ReadTail(scanned, key, tailSize)
	result.output, result.errorMessage, result.tail, result.err = string(output), errorMessage, tail, cmp.Or(headerErr, scanErr, outputErr, tailErr)
	return result
}

func TestBashScripts(t *testing.T) {
	const fill = `head -c %d /dev/zero | tr '\0' x >"$OUTPUT"`
	tests := map[string]struct {
		script, output, log, errorMessage string
		exitCode                          int
		err                               error
	}{
		"no output":            {script: "echo out; echo err >&2; echo reopened >/dev/stderr", log: "out\nerr\nreopened\n"},
		"an empty script":      {},
		"every character":      {script: `printf %s '$(A) $$ "é" \n` + "\n`'" + ` >"$OUTPUT"`, output: `$(A) $$ "é" \n` + "\n`"},
		"the exit code":        {script: `echo a >"$OUTPUT"; exit 200`, output: "a\n", exitCode: 200},
		"a signal":             {script: `kill -INT $$`, exitCode: 130},
		"a failing pipeline":   {script: "false | cat; echo unreached", exitCode: 1},
		"SIGPIPE":              {script: "yes | head -n 1", log: "y\n", exitCode: 141},
		"no internal variable": {script: `echo "${!SLUICE_*}"`, log: "\n"},
		"1 MiB":                {script: fmt.Sprintf(fill, protocol.MaxSize), output: strings.Repeat("x", protocol.MaxSize)},
		"one byte more":        {script: fmt.Sprintf(fill, protocol.MaxSize+1), err: protocol.ErrTooLarge},
		"a symbolic link":      {script: `echo a >"$OUTPUT.real"; ln -sf "$OUTPUT.real" "$OUTPUT"`, output: "a\n"},
		"a removed file":       {script: `rm "$OUTPUT"`},
		"a directory":          {script: `rm "$OUTPUT"; mkdir "$OUTPUT"`, errorMessage: "$OUTPUT could not be read: it must be a file, but is a directory"},
		"a background process": {script: `sleep 600 & echo a >"$OUTPUT"`, output: "a\n"},
		"a handled SIGTERM": {
			script: `trap 'echo bye | tee "$OUTPUT"; exit 7' TERM; echo stop me; while :; do read -rt 0.1 <> <(:) || :; done`,
			log:    "stop me\nbye\n", output: "bye\n", exitCode: 7,
		},
	}
	runWithAndWithoutPID1(t, func(t *testing.T, pod testPod) {
		for name, test := range tests {
			expected := podResult{exitCode: test.exitCode, log: test.log, tail: test.log, output: test.output, errorMessage: test.errorMessage, err: test.err}
			if actual := pod.runScript(t, test.script); actual != expected {
				t.Errorf("%s: expected %+.80v, got %+.80v", name, expected, actual)
			}
		}
	})
}

func TestFrameHoldsEndOfLog(t *testing.T) {
	result := testPod{}.runScript(t, `seq 50000; echo last >&2`)
	NewWithT(t).Expect(result.tail).To(And(HaveSuffix("\n50000\nlast\n"), Equal(result.log[len(result.log)-tailSize:])))
}

func TestSIGTERMReachesChildren(t *testing.T) {
	const child = `bash -c 'trap "sleep 1; echo cleaned up; exit" TERM; echo stop me; while :; do sleep 0.1; done'`
	runWithAndWithoutPID1(t, func(t *testing.T, pod testPod) {
		script, exitCode := "trap : TERM; "+child+" || :", 0
		if pod.pid1 { // PID 1 also signals a child in another process group, and waits for it after the script has exited.
			script, exitCode = "set -m; "+child+" & wait", 143
		}
		if result := pod.runScript(t, script); result.exitCode != exitCode || !strings.Contains(result.tail, "cleaned up\n") {
			t.Errorf("got %+v", result)
		}
	})
}

func TestRelayExitsWhenStepIsKilled(t *testing.T) {
	result := testPod{pid1: true}.runScript(t, `echo kill me; sleep 600`)
	NewWithT(t).Expect(result.err).To(MatchError(protocol.ErrNoHeader))
}

func TestScriptReceivesEnvironment(t *testing.T) {
	startupFile := filepath.Join(t.TempDir(), "startup")
	NewWithT(t).Expect(os.WriteFile(startupFile, []byte("echo sourced"), 0o600)).To(Succeed())
	expected := map[string]string{"BASH_ENV": startupFile, "EMPTY": ""}
	names := []string{"log-level", "app.mode", "1st", "Logging:Level", "a b", "-i", "$(x)", "GOMEMLIMIT", "GODEBUG", "UID", "GROUPS", "HOSTNAME", "_sl_line"}
	for _, name := range append(names, bashVariables...) {
		expected[name] = "a=b 'c' $(d)\n" + name
	}
	// The python3 on PATH may be a shell script, as with pyenv, which would itself change the environment.
	interpreter, err := exec.CommandContext(t.Context(), "python3", "-c", "import sys; print(sys.executable, end='')").Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Setenv("PATH", filepath.Dir(string(interpreter))+":"+os.Getenv("PATH"))
	var env []string
	for name, value := range expected {
		env = append(env, name+"="+value)
	}
	const dump = `import json, os; json.dump(dict(os.environ), open(os.environ["OUTPUT"], "w"))`
	for _, python := range []bool{false, true} {
		t.Run(fmt.Sprint("python=", python), func(t *testing.T) {
			g, actual := NewWithT(t), map[string]string{}
			if python {
				g.Expect(json.Unmarshal([]byte(testPod{python: true, env: env}.runScript(t, dump).output), &actual)).To(Succeed())
			} else {
				result := testPod{env: env}.runScript(t, `env -0 >"$OUTPUT"; printf %s "$PWD$RANDOM"`)
				g.Expect(result.log).To(Equal("sourced\n" + expected["PWD"] + expected["RANDOM"]))
				for entry := range strings.SplitSeq(result.output, "\x00") {
					name, value, _ := strings.Cut(entry, "=")
					actual[name] = value
				}
			}
			for name, value := range expected {
				g.Expect(actual).To(HaveKeyWithValue(name, value))
			}
			g.Expect(actual).NotTo(HaveKey(HavePrefix("SLUICE_")))
		})
	}
}

func TestWorkingDirectoryDoesNotShadowPythonModules(t *testing.T) {
	g, directory := NewWithT(t), t.TempDir()
	for _, module := range []string{"types", "enum", "signal"} {
		g.Expect(os.WriteFile(directory+"/"+module+".py", []byte("raise ImportError"), 0o600)).To(Succeed())
	}
	g.Expect(testPod{python: true, workingDirectory: directory}.runScript(t, "print('done')").log).To(Equal("done\n"))
}
