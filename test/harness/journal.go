package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// Journal is a file to which steps append a start and an end entry. It records what ran, independently of status.
type Journal struct{ dir string }

// NewJournal creates an empty journal. On an external cluster it skips the spec.
func (c *Cluster) NewJournal() Journal {
	ginkgo.GinkgoHelper()
	j := Journal{c.CreateSharedDir()}
	// Steps run as several users.
	gomega.Expect(errors.Join(os.WriteFile(j.getFilePath(), nil, 0o600), os.Chmod(j.getFilePath(), 0o666))).To(gomega.Succeed())
	return j
}

func (j Journal) getFilePath() string { return filepath.Join(j.dir, "journal") }

// BuildScript returns a YAML-quoted bash script that runs lines between a start and an end entry. The lines may call hold, which
// blocks until the spec releases the run and returns the exit code given then.
func (j Journal) BuildScript(lines ...string) string {
	return strconv.Quote(fmt.Sprintf(`note() { echo "$1 $SLUICE_EXECUTION $SLUICE_STEP" >>%q; }
hold() { local code=%q/$SLUICE_EXECUTION; until [ -s "$code" ]; do sleep 0.2; done; return "$(<"$code")"; }
trap 'note -' EXIT
note +
%s`, j.getFilePath(), j.dir, strings.Join(lines, "\n")))
}

// BuildSteps returns the YAML of a Workflow with one step, named work, that runs lines with journaling and a 10m timeout.
func (j Journal) BuildSteps(lines ...string) string {
	return "steps: [{name: work, timeout: 10m, bash: " + j.BuildScript(lines...) + "}]\n"
}

// ReleaseRuns makes hold return 0 in the steps of runs.
func (j Journal) ReleaseRuns(runs ...Run) {
	ginkgo.GinkgoHelper()
	for _, run := range runs {
		j.ReleaseWithExitCode(run, 0)
	}
}

// ReleaseWithExitCode makes hold return code in the steps of run.
func (j Journal) ReleaseWithExitCode(run Run, code int) {
	ginkgo.GinkgoHelper()
	gomega.Expect(os.WriteFile(filepath.Join(j.dir, run.Name), []byte(strconv.Itoa(code)), 0o644)).To(gomega.Succeed())
}

type journalEntry struct {
	isStart   bool
	run, step string
}

func (j Journal) readEntries() (entries []journalEntry) {
	ginkgo.GinkgoHelper()
	for line := range strings.Lines(string(requireValue(os.ReadFile(j.getFilePath())))) {
		if fields := strings.Fields(line); strings.HasSuffix(line, "\n") {
			entries = append(entries, journalEntry{isStart: fields[0] == "+", run: fields[1], step: fields[2]})
		}
	}
	return entries
}

// ListStartedRuns returns the run name of each start entry, in order.
func (j Journal) ListStartedRuns() (runs []string) {
	for _, entry := range j.readEntries() {
		if entry.isStart {
			runs = append(runs, entry.run)
		}
	}
	return runs
}

// ListActiveRuns returns the run name of each start entry without an end entry. A step killed by SIGKILL writes no end entry.
func (j Journal) ListActiveRuns() []string {
	active, _ := j.replayEntries()
	return active
}

// GetPeakConcurrency returns the maximum number of concurrently active steps.
func (j Journal) GetPeakConcurrency() int {
	_, peak := j.replayEntries()
	return peak
}

func (j Journal) replayEntries() (active []string, peak int) {
	for _, entry := range j.readEntries() {
		if entry.isStart {
			active = append(active, entry.run)
		} else if i := slices.Index(active, entry.run); i >= 0 {
			active = slices.Delete(active, i, i+1)
		}
		peak = max(peak, len(active))
	}
	return active, peak
}

// FormatEntries formats the start (+) and end (-) entries of run, in order: "+build -build +test".
func (j Journal) FormatEntries(run Run) string {
	var tokens []string
	for _, entry := range j.readEntries() {
		switch {
		case entry.run != run.Name:
		case entry.isStart:
			tokens = append(tokens, "+"+entry.step)
		default:
			tokens = append(tokens, "-"+entry.step)
		}
	}
	return strings.Join(tokens, " ")
}
