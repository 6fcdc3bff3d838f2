package job

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/approval/link"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/executor/protocol"
)

const (
	// logReadTimeout limits the time that one ObserveAttempts call spends reading logs.
	logReadTimeout = 10 * time.Second
	// outputRetryTimeout is how long reading a log that contains an output is retried.
	outputRetryTimeout = time.Minute
	// logTailSize is the size of Report.Log, in bytes.
	logTailSize = executor.MaxLogSize + executor.LogMargin

	// The kubelet silently truncates termination messages to these sizes: per container, and in total per pod.
	maxMessageSize     = 4 << 10
	maxPodMessagesSize = 12 << 10
)

var errNotText = errors.New("the output is not UTF-8 text: encode it, as with base64, or pass it through the workspace")

// tooLargeError reports an output that exceeds its size limit.
type tooLargeError struct{ error }

// deriveKey returns the key of the attempt whose Job or pod is obj.
func (d *Driver) deriveKey(obj client.Object) (protocol.Key, error) {
	attemptID := strings.Join([]string{obj.GetNamespace(), string(getOwnerUID(obj)), obj.GetLabels()[batchv1.JobNameLabel]}, "/")
	return protocol.DeriveKey(d.options.OutputSecret, attemptID)
}

// addPublicKey gives the step's container the key with which it encrypts its frame.
func (d *Driver) addPublicKey(m *manifest, kind executor.Kind) error {
	if kind == executor.Container {
		return nil
	}
	key, err := d.deriveKey(m.job)
	if err == nil {
		m.setEnvValue(protocol.EnvPublicKey, key.EncodePublicKey())
	}
	return err
}

// collectResult adds the log tail and the output to the report of an Ended attempt.
func (d *Driver) collectResult(ctx context.Context, o executor.OpenAttempt, t *trackedAttempt, report executor.Report, now time.Time) executor.Report {
	// The log or output of a notify script may contain the approval link, so neither is recorded.
	if t.pod == nil || report.Started.IsZero() || t.pod.Annotations[annotationNotify] != "" && o.Kind != executor.HTTP {
		return report
	}
	unfinished := executor.Report{State: executor.Running, Started: report.Started, Finished: report.Finished}
	if t.endedAt = cmp.Or(t.endedAt, now); !t.readBackoff.isDue(now) {
		t.requeueAt = t.readBackoff.next
		return unfinished
	}
	ctx, cancel := context.WithDeadline(ctx, now.Add(logReadTimeout))
	defer cancel()

	exited := report.Reason == "" || report.Reason == api.ReasonNonZeroExit
	var result podResult
	switch {
	case o.Kind != executor.Container:
		result = d.readFrame(ctx, t.pod, exited, o.RecordLog)
	case exited:
		result.output, result.outputErr = readContainerOutput(t.pod)
	}
	if result.retryable && now.Before(t.endedAt.Add(outputRetryTimeout)) {
		t.readBackoff.scheduleRetry(time.Now())
		t.requeueAt = t.readBackoff.next
		return unfinished
	}
	if o.RecordLog {
		if report.Log = result.logTail; report.Log == "" {
			report.Log = d.readLogTail(ctx, t.pod)
		}
	}
	if !exited {
		return report
	}
	if result.errorMessage != "" && report.Reason != "" && o.Kind == executor.HTTP {
		report.Message = result.errorMessage
	}
	return applyOutput(report, result.output, result.outputErr)
}

// podResult is the result that was read from a pod.
type podResult struct {
	output       []byte
	outputErr    error
	errorMessage string
	// logTail is empty if the step's log tail must be read separately.
	logTail string
	// retryable is set if a later read may return more.
	retryable bool
}

// readFrame reads the frame of a script or a request. It reads a log only for a section that is needed and not inline.
func (d *Driver) readFrame(ctx context.Context, pod *corev1.Pod, needsOutput, needsTail bool) podResult {
	exit := getStepExit(pod)
	if exit == nil {
		return podResult{}
	}
	header, headerErr := protocol.ParseHeader(exit.Message)
	key, keyErr := d.deriveKey(pod)
	if err := cmp.Or(headerErr, keyErr); err != nil {
		return podResult{outputErr: err}
	}
	container, relay := api.StepContainer, findContainerState(pod, relayContainer)
	if relay != nil {
		container = relayContainer
	}
	needsOutput, needsTail = needsOutput && header.IsResultInLog(), needsTail && header.IsTailInLog()
	var scanned protocol.Log
	var logErr error
	if needsOutput || needsTail {
		scanned, logErr = d.scanLog(ctx, pod, header, &corev1.PodLogOptions{Container: container})
	}

	var result podResult
	var tailErr error
	if result.logTail, tailErr = header.ReadTail(scanned, key, logTailSize); relay == nil {
		result.logTail = scanned.Tail
	}
	if needsOutput && logErr != nil {
		result.outputErr = fmt.Errorf("the output is in the log of container %s, which cannot be read: %w", container, logErr)
		result.retryable = !apierrors.IsNotFound(logErr)
		return result
	}
	output, errorMessage, err := header.ReadResult(scanned, key)
	result.output, result.errorMessage, result.outputErr = output, errorMessage, validateOutput(output, errorMessage, container, err)
	// A relay that still runs may not have written all of the frame yet.
	incomplete := needsOutput && errors.Is(err, protocol.ErrCorrupted) || needsTail && errors.Is(tailErr, protocol.ErrCorrupted)
	result.retryable = incomplete && logErr == nil && relay != nil && relay.Terminated == nil
	return result
}

// readLogTail returns the tail of the step container's log. After a read error, it returns the part that was read.
func (d *Driver) readLogTail(ctx context.Context, pod *corev1.Pod) string {
	options := &corev1.PodLogOptions{Container: api.StepContainer, TailLines: new(int64(executor.MaxLogSize))}
	scanned, err := d.scanLog(ctx, pod, protocol.Header{}, options)
	if err != nil {
		log.FromContext(ctx).Info("Cannot read the step's log; recording the result without it", "job", getJobName(pod), "cause", err.Error())
	}
	return scanned.Tail
}

func (d *Driver) scanLog(ctx context.Context, pod *corev1.Pod, header protocol.Header, options *corev1.PodLogOptions) (protocol.Log, error) {
	stream, err := d.streamLogs(ctx, pod, options)
	if err != nil {
		return protocol.Log{}, err
	}
	defer stream.Close()
	return header.ScanLog(stream, logTailSize)
}

// validateOutput turns the return values of ReadResult into an error for the step's author.
func validateOutput(output []byte, errorMessage, container string, err error) error {
	switch {
	case errors.Is(err, protocol.ErrTooLarge):
		return tooLargeError{errors.New("the output is over 1 MiB: return less, or pass it through the workspace")}
	case errors.Is(err, protocol.ErrWrongKey):
		return fmt.Errorf("%w: the operator's Secret %s was replaced while the step ran; run the step again", err, link.SecretName)
	case err != nil:
		return fmt.Errorf("%w: the termination message or the log of container %s is incomplete", err, container)
	case output == nil && errorMessage != "":
		return errors.New(errorMessage)
	case !utf8.Valid(output):
		return errNotText
	}
	return nil
}

func readContainerOutput(pod *corev1.Pod) ([]byte, error) {
	message := getStepExit(pod).Message
	limit := min(maxMessageSize, maxPodMessagesSize/(len(pod.Status.InitContainerStatuses)+len(pod.Status.ContainerStatuses)))
	switch {
	case len(message) >= limit:
		return nil, tooLargeError{fmt.Errorf("a container's output must be under %d bytes: "+
			"use a bash or python step, which may return 1 MiB, or pass it through the workspace", limit)}
	case strings.ContainsRune(message, utf8.RuneError): // JSON encoding has replaced invalid bytes with U+FFFD.
		return nil, errNotText
	}
	return []byte(message), nil
}

// applyOutput sets report.Output. If the output is invalid and report has no failure reason yet, it sets one.
func applyOutput(report executor.Report, output []byte, err error) executor.Report {
	if err == nil {
		report.Output, err = encodeOutput(output)
	}
	if err != nil && report.Reason == "" {
		report.Reason, report.Message = api.ReasonInvalidOutput, err.Error()
		if errors.As(err, &tooLargeError{}) {
			report.Reason = api.ReasonLimitExceeded
		}
	}
	return report
}

// encodeOutput returns a JSON object or array unchanged, and encodes any other output as a JSON string.
func encodeOutput(output []byte) ([]byte, error) {
	if len(output) == 0 {
		return nil, nil
	}
	if value := bytes.Trim(bytes.TrimPrefix(output, []byte("\uFEFF")), " \t\r\n"); json.Valid(value) && (value[0] == '{' || value[0] == '[') {
		return value, nil
	}
	if line, ended := bytes.CutSuffix(output, []byte("\n")); ended {
		output = bytes.TrimSuffix(line, []byte("\r"))
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(string(output))
	return bytes.TrimSpace(text.Bytes()), err
}
