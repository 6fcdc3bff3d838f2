package job

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/executor/protocol"
)

// writeFrame encrypts content for the pod that newPod returns.
func writeFrame(t *testing.T, content protocol.Content) (message, log string) {
	key, keyErr := new(Driver).deriveKey(newPod())
	var lines strings.Builder
	message, err := protocol.WriteFrame(&lines, key.EncodePublicKey(), content)
	NewWithT(t).Expect(errors.Join(keyErr, err)).NotTo(HaveOccurred())
	return message, lines.String()
}

func writeOutputFrame(t *testing.T, output, errorMessage string) (message, log string) {
	return writeFrame(t, protocol.Content{Output: []byte(output), ErrorMessage: errorMessage})
}

// newDriverWithStepLog returns a Driver that serves log for every pod, or an error if log is empty.
func newDriverWithStepLog(log string) *Driver { return newDriverWithLogs(log, "") }

// newDriverWithLogs returns a Driver that serves these logs, and an error for one that is empty.
func newDriverWithLogs(stepLog, relayLog string) *Driver {
	return &Driver{streamLogs: func(_ context.Context, _ *corev1.Pod, options *corev1.PodLogOptions) (io.ReadCloser, error) {
		log := map[string]string{api.StepContainer: stepLog, relayContainer: relayLog}[options.Container]
		if log == "" {
			return nil, errors.New("kubelet is unreachable")
		}
		lines := strings.SplitAfter(log, "\n")
		if options.TailLines != nil {
			lines = lines[max(0, len(lines)-1-int(*options.TailLines)):]
		}
		return io.NopCloser(strings.NewReader(strings.Join(lines, ""))), nil
	}}
}

func collectReport(d *Driver, kind executor.Kind, t *trackedAttempt, now time.Time) executor.Report {
	return d.collectResult(context.Background(), executor.OpenAttempt{Kind: kind, RecordLog: true}, t, buildAttemptReport(nil, t.pod), now)
}

func TestOutputs(t *testing.T) {
	large := strings.Repeat("x", protocol.MaxSize)
	for name, test := range map[string]struct {
		kind                            executor.Kind
		code                            int32
		written, errorMessage, expected string
		reason                          api.Reason
	}{
		"no output":                       {kind: executor.Bash},
		"an object":                       {kind: executor.Bash, written: " {\"n\": 12345678901234567891}\r\n", expected: `{"n": 12345678901234567891}`},
		"a number is text":                {kind: executor.Bash, written: "1.10\n", expected: `"1.10"`},
		"one trailing newline is trimmed": {kind: executor.Bash, written: "<a>\n\n", expected: `"<a>\n"`},
		"a trailing CRLF is trimmed":      {kind: executor.Bash, written: "a\r\nb\r\n", expected: `"a\r\nb"`},
		"JSON after a BOM":                {kind: executor.Bash, written: "\uFEFF[1]\r\n", expected: `[1]`},
		"only a newline":                  {kind: executor.Bash, written: "\n", expected: `""`},
		"invalid JSON is text":            {kind: executor.Python, written: "[1,", expected: `"[1,"`},
		"1 MiB":                           {kind: executor.Bash, written: large, expected: `"` + large + `"`},
		"one byte more":                   {kind: executor.Bash, written: large + "x", reason: api.ReasonLimitExceeded},
		"not UTF-8":                       {kind: executor.Bash, written: "caf\xe9", reason: api.ReasonInvalidOutput},
		"unreadable":                      {kind: executor.Bash, errorMessage: "no base64", reason: api.ReasonInvalidOutput},
		"the exit code takes precedence":  {kind: executor.Bash, code: 1, written: "caf\xe9", reason: api.ReasonNonZeroExit},
		"a failed request":                {kind: executor.HTTP, code: 1, written: "{}", errorMessage: "HTTP 500", expected: "{}", reason: api.ReasonNonZeroExit},
		"a container":                     {kind: executor.Container, written: large[:4095], expected: `"` + large[:4095] + `"`},
		"a truncated message":             {kind: executor.Container, written: large[:4096], reason: api.ReasonLimitExceeded},
		"a message with U+FFFD":           {kind: executor.Container, written: "caf\uFFFD", reason: api.ReasonInvalidOutput},
	} {
		t.Run(name, func(t *testing.T) {
			g, message, log := NewWithT(t), test.written, ""
			if test.kind != executor.Container {
				message, log = writeOutputFrame(t, test.written, test.errorMessage)
			}
			report := collectReport(newDriverWithStepLog("hello\n"+log), test.kind, &trackedAttempt{pod: newPod(withTermination(9, test.code, "", message))}, time.Now())
			g.Expect(report).To(And(HaveField("State", executor.Ended), HaveField("Reason", test.reason), HaveField("Log", "hello\n")))
			g.Expect(string(report.Output)).To(Equal(test.expected))
			g.Expect(report.Message).To(HavePrefix(test.errorMessage))
		})
	}
}

func TestLogReadFailures(t *testing.T) {
	g, now := NewWithT(t), time.Now()
	attemptWith := func(message string) *trackedAttempt {
		return &trackedAttempt{pod: newPod(withTermination(9, 0, "", message))}
	}
	small, _ := writeOutputFrame(t, "small", "")
	large, log := writeOutputFrame(t, strings.Repeat("x", 5000), "")

	g.Expect(collectReport(newDriverWithStepLog(""), executor.Bash, attemptWith(small), now)).To(And(HaveField("Reason", BeEmpty()), HaveField("Output", BeEquivalentTo(`"small"`))))
	g.Expect(collectReport(newDriverWithStepLog(log+strings.Repeat("noise\n", 5000)), executor.Bash, attemptWith(large), now).Output).To(HaveLen(5002))
	g.Expect(collectReport(newDriverWithStepLog("rotated\n"), executor.Bash, attemptWith(large), now).Message).To(ContainSubstring("checksum"))
	g.Expect(collectReport(newDriverWithStepLog("a\n"), executor.Bash, attemptWith(""), now).Reason).To(Equal(api.ReasonInvalidOutput))

	recovered, failing := attemptWith(large), attemptWith(large)
	for _, a := range []*trackedAttempt{recovered, failing} {
		g.Expect(collectReport(newDriverWithStepLog(""), executor.Bash, a, now)).To(And(HaveField("State", executor.Running), HaveField("Finished", getTestTime(9).Time)))
	}
	g.Expect(collectReport(newDriverWithStepLog(log), executor.Bash, recovered, recovered.requeueAt).Output).To(HaveLen(5002))
	g.Expect(collectReport(newDriverWithStepLog(""), executor.Bash, failing, failing.requeueAt.Add(outputRetryTimeout)).Message).To(ContainSubstring("kubelet is unreachable"))
}

func TestFrameInRelayLog(t *testing.T) {
	g, now := NewWithT(t), time.Now()
	tail := strings.Repeat("line\n", 400)
	message, relayLog := writeFrame(t, protocol.Content{Output: []byte(strings.Repeat("x", 5000)), LogTail: []byte(tail)})
	track := func(step, relay podOption) *trackedAttempt { return &trackedAttempt{pod: newPod(step, relay)} }
	succeeded, beComplete := withTermination(9, 0, "", message), And(HaveField("Reason", BeEmpty()), HaveField("Output", HaveLen(5002)), HaveField("Log", tail))
	complete, incomplete := newDriverWithLogs("rotated\n", relayLog), newDriverWithLogs("rotated\n", relayLog[:4000])

	g.Expect(collectReport(complete, executor.Bash, track(succeeded, withRelayExit(0, "")), now)).To(beComplete)
	g.Expect(collectReport(incomplete, executor.Bash, track(succeeded, withRelayExit(137, "")), now)).To(And(
		HaveField("Reason", api.ReasonInvalidOutput), HaveField("Message", ContainSubstring(relayContainer)), HaveField("Log", "rotated\n")))

	early := track(succeeded, withRunningRelay(5))
	g.Expect(collectReport(incomplete, executor.Bash, early, now).State).To(Equal(executor.Running))
	g.Expect(collectReport(complete, executor.Bash, early, early.requeueAt)).To(beComplete)

	g.Expect(collectReport(complete, executor.Bash, track(withTermination(100, 143, "", message), withRelayExit(0, "")), now)).To(And(
		HaveField("Reason", api.ReasonTimedOut), HaveField("Output", BeNil()), HaveField("Log", tail)))
	g.Expect(collectReport(complete, executor.Bash, track(withTermination(9, 137, "OOMKilled", ""), withRelayExit(0, "")), now)).To(And(
		HaveField("Reason", ReasonOOMKilled), HaveField("Log", "rotated\n")))
}

func TestFrameIsBoundToKeyAndAttempt(t *testing.T) {
	message, _ := writeOutputFrame(t, "token", "")
	for name, modify := range map[string]func(*Driver, *corev1.Pod){
		"another secret":    func(d *Driver, _ *corev1.Pod) { d.options.OutputSecret = []byte("new") },
		"another namespace": func(_ *Driver, pod *corev1.Pod) { pod.Namespace = "other" },
		"another Execution": func(_ *Driver, pod *corev1.Pod) { pod.Labels = map[string]string{api.LabelExecutionUID: "other"} },
		"another Job":       func(_ *Driver, pod *corev1.Pod) { pod.Labels = map[string]string{batchv1.JobNameLabel: "other"} },
	} {
		d, pod := newDriverWithStepLog("hello\n"), newPod(withTermination(9, 0, "", message))
		modify(d, pod)
		NewWithT(t).Expect(collectReport(d, executor.Bash, &trackedAttempt{pod: pod}, time.Now())).To(And(
			HaveField("Reason", api.ReasonInvalidOutput), HaveField("Message", ContainSubstring("sluice-link-key")), HaveField("Output", BeNil())), name)
	}
}

func TestNotifyScriptRecordsNoLogOrOutput(t *testing.T) {
	message, _ := writeOutputFrame(t, "the link", "")
	pod := newPod(withTermination(9, 0, "", message))
	pod.Annotations = map[string]string{annotationNotify: "true"}
	report := collectReport(newDriverWithStepLog("the link\n"), executor.Bash, &trackedAttempt{pod: pod}, time.Now())
	NewWithT(t).Expect(report).To(And(HaveField("State", executor.Ended), HaveField("Log", ""), HaveField("Output", BeNil())))
}
