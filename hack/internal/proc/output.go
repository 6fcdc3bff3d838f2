package proc

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
)

// CaptureOutput runs cmd and returns its trimmed stdout. An error includes the command line and stderr.
func CaptureOutput(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
