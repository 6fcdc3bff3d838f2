package client_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	uiclient "sluice.dev/sluice/internal/ui/client"
)

func TestFormatErrorSuggestsOnlyARoleThatGrantsTheRequest(t *testing.T) {
	for denial, expectedSuffix := range map[string]string{
		`User "a" cannot list resource "executions" in API group "sluice.dev" in the namespace "b"`:  "the role sluice-viewer",
		`User "a" cannot create resource "responses" in API group "sluice.dev" in the namespace "b"`: "the role sluice-responder",
		`User "a" cannot get resource "pods/log" in API group "" in the namespace "b"`:               "the role view",
		`User "a" cannot impersonate resource "users" in API group "" at the cluster scope`:          "at the cluster scope",
	} {
		NewWithT(t).Expect(uiclient.FormatError(apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(denial)))).To(HaveSuffix(expectedSuffix))
	}
}
