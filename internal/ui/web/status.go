package web

import (
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"sluice.dev/sluice/internal/storage/offload"
	uiclient "sluice.dev/sluice/internal/ui/client"
)

var (
	errValidationFailed = errors.New("nothing was sent: fix the marked fields below")
	errMalformedForm    = errors.New("cannot parse the submitted form")
)

// classifyError returns the HTTP status code for an error. 502 is for failures of the cluster, never for user errors.
func classifyError(err error) int {
	if statusError, ok := errors.AsType[*apierrors.StatusError](err); ok {
		// A 404 that is not a NotFoundError means that a CRD is not installed.
		if code := int(statusError.ErrStatus.Code); code/100 == 4 && code != http.StatusNotFound {
			return code
		}
	}
	switch {
	case hasErrorType[*uiclient.NotFoundError](err):
		return http.StatusNotFound
	case hasErrorType[*uiclient.ForbiddenError](err):
		return http.StatusForbidden
	case hasErrorType[*uiclient.ConflictError](err):
		return http.StatusConflict
	case hasErrorType[*http.MaxBytesError](err):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, errMalformedForm):
		return http.StatusBadRequest
	case errors.Is(err, errValidationFailed):
		return http.StatusUnprocessableEntity
	case errors.Is(err, offload.ErrLost):
		return http.StatusGone
	default:
		return http.StatusBadGateway
	}
}

func hasErrorType[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
