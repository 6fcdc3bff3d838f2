package job

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

// minRequeueDelay is the requeue delay for a change that must be reported immediately.
const minRequeueDelay = 50 * time.Millisecond

// permanentError is a failure to create a Job that a retry cannot fix.
type permanentError struct {
	reason api.Reason
	error
}

// jobCreator creates the Jobs of one ConvergeAttempts call.
type jobCreator struct {
	*Driver
	exe       *api.Execution
	canCreate func(context.Context) (bool, error)

	workspaceOnce sync.Once
	workspaceErr  error
	// workspaceInitialized is valid after workspaceOnce has run.
	workspaceInitialized bool
	initJobOnce          sync.Once
	initJobErr           error
}

// createJob creates an attempt's Job. A failure is stored in t.createFailure, which ObserveAttempts reports.
func (c *jobCreator) createJob(ctx context.Context, job executor.Job, t *trackedAttempt) error {
	if allowed, err := c.canCreate(ctx); err != nil || !allowed {
		return err
	}
	m, err := c.prepareJob(ctx, job, t)
	if err != nil {
		c.recordCreateFailure(t, err)
		return nil
	}
	if len(m.attachments) > 0 || job.Settings.Workspace != nil { // Repeat the check, because the preparation made API requests.
		if allowed, err := c.canCreate(ctx); err != nil || !allowed {
			return err
		}
	}
	switch err := c.client.Create(ctx, m.job); {
	case err == nil:
		t.existed.Store(true)
		t.job, t.createdAt = m.job, time.Now()
		t.requeueAt = t.createdAt.Add(maxObservationDelay)
		return c.adoptConfigMaps(ctx, t, m.job)
	case apierrors.IsAlreadyExists(err):
		t.existed.Store(true)
		t.requeueAt = time.Now().Add(minRequeueDelay)
	default:
		t.absent = t.absent && isRejected(err)
		c.recordCreateFailure(t, err)
	}
	return nil
}

// prepareJob builds the manifest, and creates the workspace, ConfigMaps and Secrets that the Job requires.
func (c *jobCreator) prepareJob(ctx context.Context, job executor.Job, t *trackedAttempt) (*manifest, error) {
	var link string
	if pause := job.Evaluated.Link; pause != nil {
		link = c.options.Link(c.exe, pause.PauseID, pause.Expires)
	}
	target, err := c.prepareTarget(ctx, job)
	if err != nil {
		return nil, err
	}
	m, err := buildManifest(c.exe, job, target, link)
	if err != nil {
		return nil, err
	}
	if err := c.addPublicKey(m, job.Settings.Kind); err != nil {
		return nil, err
	}
	if job.Evaluated.Sensitive {
		m.moveValuesToSecrets(job.Evaluated)
	}
	t.unownedConfigMaps, t.secrets = listAttachments(m.job.ObjectMeta, annotationConfigMaps), listAttachments(m.job.ObjectMeta, annotationSecrets)
	for _, obj := range m.attachments {
		if err := c.client.Create(ctx, obj); client.IgnoreAlreadyExists(err) != nil {
			return nil, err
		}
	}
	return m, nil
}

func (c *jobCreator) recordCreateFailure(t *trackedAttempt, err error) {
	now := time.Now()
	if pending, ok := errors.AsType[initPendingError](err); ok {
		// Retry without backoff. A watch event of the init Job's pod usually triggers the retry earlier.
		if t.requeueAt = now.Add(maxObservationDelay); pending.report.Reason != t.createFailure.Reason {
			t.requeueAt = now.Add(minRequeueDelay)
		}
		t.createFailure, t.awaitsInit = pending.report, true
		return
	}
	report := executor.Report{Reason: ReasonFailedCreate, Message: err.Error()}
	// A denial by an admission webhook or policy can be fixed later. Unlike a validation error, it names no field.
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		details := status.ErrStatus.Details
		hasFieldCause := details != nil && len(details.Causes) > 0 && details.Causes[0].Field != ""
		report.Permanent = apierrors.IsRequestEntityTooLargeError(err) || apierrors.IsInvalid(err) && hasFieldCause
	}
	if permanent, ok := errors.AsType[permanentError](err); ok {
		report.Reason, report.Permanent = permanent.reason, true
	}
	t.createBackoff.scheduleRetry(now)
	if t.requeueAt = t.createBackoff.next; report.Reason != t.createFailure.Reason || report.Permanent {
		t.requeueAt = now.Add(minRequeueDelay)
	}
	t.createFailure = report
	c.collector.expireJobForQuota(c.exe.Namespace, report.Message)
}

// isRejected reports whether err guarantees that the API server did not persist the write.
func isRejected(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && status.ErrStatus.Code/100 == 4 && status.ErrStatus.Code != http.StatusRequestTimeout
}
