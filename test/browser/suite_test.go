// Package browser drives Sluice's pages in real Chromium, against a real cluster.
package browser

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

var cluster = harness.SetupSuite(harness.Options{})

func TestBrowser(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Browser")
}
