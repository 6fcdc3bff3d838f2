package client

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
)

// FormatError formats err as one line, with the usual fix if there is one.
func FormatError(err error) string {
	return strings.Join(strings.Fields(SanitizeText(describeError(err))), " ")
}

func describeError(err error) string {
	if _, ok := errors.AsType[*NotFoundError](err); ok {
		return err.Error()
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		server := urlErr.URL
		if address, err := url.Parse(urlErr.URL); err == nil {
			server = address.Host
		}
		return fmt.Sprintf("cannot reach the cluster at %s (%v): check that it is running, and that kubectl config current-context selects it", server, urlErr.Err)
	}
	statusErr, ok := errors.AsType[*apierrors.StatusError](err)
	switch {
	case !ok:
		return err.Error()
	case isCRDMissing(err):
		return "Sluice is not installed in this cluster: install it with kubectl apply -f install.yaml, or choose another cluster with --context"
	case apierrors.IsUnauthorized(err):
		return "the cluster does not accept your credentials: log in again, or choose others with --context"
	case apierrors.IsForbidden(err) && findGrantingRole(statusErr.Error()) != "":
		_, denial, _ := strings.Cut(statusErr.Error(), "forbidden: ")
		return fmt.Sprintf("%s: ask an administrator for the role %s", denial, findGrantingRole(denial))
	default:
		return err.Error()
	}
}

// isCRDMissing distinguishes a 404 for an unknown resource type from one for a missing object, which has a name in its
// details.
func isCRDMissing(err error) bool {
	statusErr, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) &&
		(apierrors.IsUnexpectedServerError(err) || statusErr.ErrStatus.Details == nil || statusErr.ErrStatus.Details.Name == "")
}

// findGrantingRole returns the role that grants the request in an RBAC denial message, or "".
func findGrantingRole(statusErr string) string {
	switch {
	case strings.Contains(statusErr, `resource "pods`):
		return "view"
	case !strings.Contains(statusErr, `in API group "`+api.GroupVersion.Group+`"`):
		return ""
	case strings.Contains(statusErr, `create resource "responses"`):
		return "sluice-responder"
	case strings.Contains(statusErr, "cannot create"), strings.Contains(statusErr, "cannot patch"):
		return "sluice-runner"
	default:
		return "sluice-viewer"
	}
}

// NotFoundError reports that an object or step that the user named does not exist, and how to list those that do.
type NotFoundError struct{ message string }

func (e *NotFoundError) Error() string { return e.message }

func newNotFoundError(format string, args ...any) error {
	return &NotFoundError{fmt.Sprintf(format, args...)}
}

// ForbiddenError reports that the user may not perform an action, before any request for it is sent.
type ForbiddenError struct{ message string }

func (e *ForbiddenError) Error() string { return e.message }

// ConflictError reports that an action is not possible in the current state of a run or a Workflow.
type ConflictError struct{ error }

func (e *ConflictError) Unwrap() error { return e.error }

// NewConflictError formats a ConflictError as fmt.Errorf does.
func NewConflictError(format string, args ...any) error {
	return &ConflictError{fmt.Errorf(format, args...)}
}

// translateNotFound converts the 404 of a get request to a NotFoundError that suggests listCommand. It returns other
// errors unchanged.
func translateNotFound(err error, kind string, key client.ObjectKey, listCommand string) error {
	// client-go refuses a name that is not a path segment without sending a request.
	invalidName := err != nil && len(rest.IsValidPathSegmentName(key.Name))+len(rest.IsValidPathSegmentName(key.Namespace)) > 0
	if !invalidName && (!apierrors.IsNotFound(err) || isCRDMissing(err)) {
		return err
	}
	return newNotFoundError("there is no %s %q in the namespace %q: %s lists them, and -n chooses another namespace", kind, key.Name, key.Namespace, listCommand)
}
