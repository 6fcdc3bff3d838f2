// Package integration tests the schemas, roles and policies on a real API server.
package integration

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

var cluster = harness.SetupSuite(harness.Options{})

func TestIntegration(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Integration")
}
