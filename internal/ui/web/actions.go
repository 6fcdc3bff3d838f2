package web

import (
	"fmt"
	"net/http"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
)

// actionResult holds the redirect target of a successful action, and the page that displays the error and the user's
// input of a failed one.
type actionResult struct {
	redirectURL string
	errorPage   page
}

// newActionHandler returns a handler that parses a posted form, calls action, and redirects or renders the error.
func (s *Server) newActionHandler(action func(*http.Request) (actionResult, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var result actionResult
		err := parseForm(r)
		if err == nil {
			result, err = action(r)
		}
		switch {
		case err == nil:
			http.Redirect(w, r, s.Root+result.redirectURL, http.StatusSeeOther)
		case result.errorPage.template == "":
			s.writePage(w, r, newErrorPage(err))
		default:
			result.errorPage.ErrorMessage, result.errorPage.status = uiclient.FormatError(err), classifyError(err)
			s.writePage(w, r, result.errorPage)
		}
	}
}

func parseForm(r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return fmt.Errorf("%w: %w", errMalformedForm, err)
	}
	return nil
}

// applyToRun calls action on the run in the request's path. The result redirects to that run unless action changes it.
func (s *Server) applyToRun(r *http.Request, action func(view *runView, result *actionResult) error) (actionResult, error) {
	view, err := s.loadRunView(r)
	if err != nil {
		return actionResult{}, err
	}
	result := actionResult{redirectURL: view.URL, errorPage: view.buildPage()}
	err = action(view, &result)
	return result, err
}

func (s *Server) cancelRun(r *http.Request) (actionResult, error) {
	return s.applyToRun(r, func(view *runView, _ *actionResult) error { return s.cluster.CancelRun(r.Context(), view.Run) })
}

func (s *Server) startRetry(r *http.Request) (actionResult, error) {
	return s.startFromRun(r, func(run *uiclient.Run) (*api.Execution, error) {
		return s.cluster.StartRetry(r.Context(), run, api.RetryPolicy(r.PostForm.Get("policy")))
	})
}

func (s *Server) startRerun(r *http.Request) (actionResult, error) {
	return s.startFromRun(r, func(run *uiclient.Run) (*api.Execution, error) { return s.cluster.StartRerun(r.Context(), run) })
}

// startFromRun starts a run that is derived from the run of the request, and redirects to the new one.
func (s *Server) startFromRun(r *http.Request, start func(*uiclient.Run) (*api.Execution, error)) (actionResult, error) {
	return s.applyToRun(r, func(view *runView, result *actionResult) error {
		exe, err := start(view.Run)
		if err != nil {
			// start has refreshed the cached retry check, so recompute the options that the page offers.
			view.Repeat = s.findRepeatOptions(r, view.Run)
			return err
		}
		result.redirectURL = buildRunURL(exe.Namespace, exe.Name)
		return nil
	})
}
