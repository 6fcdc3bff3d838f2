package web

import (
	"errors"
	"net/http"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	uiclient "sluice.dev/sluice/internal/ui/client"
	"sluice.dev/sluice/internal/workflow/engine"
)

// repeatOptions are the ways in which the user can repeat a finished run.
type repeatOptions struct {
	// Retry needs no policy. Resume and Restart are retries with that policy. Rerun is a new run with the same inputs.
	Retry, Resume, Restart, Rerun bool
	// RetryError and RerunError say why those options are not offered.
	RetryError, RerunError string
	// HasTriggerData is true if the run has an event or a scheduled time, which a Rerun does not copy.
	HasTriggerData bool
}

func (s *Server) findRepeatOptions(r *http.Request, run *uiclient.Run) (options repeatOptions) {
	if !run.HasFailures() || !s.isPermitted(r, uiclient.CreateExecutions, run.Namespace) {
		return options
	}
	ctx := r.Context()
	retryErr := s.cluster.CheckRetry(ctx, run, "")
	if !hasErrorType[*uiclient.ConflictError](retryErr) {
		return repeatOptions{Retry: true}
	}
	options.RetryError = uiclient.FormatError(retryErr)
	if errors.Is(retryErr, engine.ErrRetryPolicyRequired) {
		options.RetryError = uiclient.ExplainRollback(retryErr)
		options.Resume, options.Restart = s.cluster.CheckRetry(ctx, run, api.RetryResume) == nil, true
		return options
	}
	// The message of an invalid retry already has the cause.
	if run.Status.Reason == api.ReasonInvalidRetry {
		options.RetryError = ""
	}
	if _, err := s.cluster.BuildRerunSpec(ctx, run); err != nil {
		options.RerunError = uiclient.FormatError(err)
	}
	options.Rerun = options.RerunError == ""
	options.HasTriggerData = offload.GetEvent(run.Execution) != nil || run.Spec.ScheduledTime != nil
	options.Restart = (!options.Rerun || options.HasTriggerData) && s.cluster.CheckRetry(ctx, run, api.RetryRestart) == nil
	return options
}
