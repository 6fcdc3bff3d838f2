package browser

import (
	"context"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

// tab is a Chromium page that lives for one spec. Selectors are CSS selectors. Any error fails the spec.
type tab struct{ ctx context.Context }

func newTab() tab {
	GinkgoHelper()
	ctx, cancelTimeout := context.WithTimeout(context.Background(), 2*harness.DefaultTimeout)
	// Chromium's sandbox does not start as root, and the only pages are our own.
	ctx, cancelAllocator := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox)...)
	ctx, cancelTab := chromedp.NewContext(ctx)
	DeferCleanup(func() {
		cancelTab()
		cancelAllocator()
		cancelTimeout()
	})
	Expect(chromedp.Do(ctx)).To(Succeed(), "these specs need Chromium: apt-get install chromium")
	return tab{ctx}
}

func runAction[T any](t tab, action chromedp.Action[T]) T {
	GinkgoHelper()
	value, err := chromedp.Run(t.ctx, action)
	Expect(err).NotTo(HaveOccurred())
	return value
}

func (t tab) runActions(actions ...chromedp.Action[chromedp.Void]) {
	GinkgoHelper()
	Expect(chromedp.Do(t.ctx, actions...)).To(Succeed())
}

// loadPage runs actions that navigate to another page, and returns that page's HTTP status.
func (t tab) loadPage(actions ...chromedp.Action[chromedp.Void]) int {
	GinkgoHelper()
	response, err := chromedp.RunResponse(t.ctx, actions...)
	Expect(err).NotTo(HaveOccurred())
	return int(response.Status)
}

func (t tab) waitForText(selector string) string {
	GinkgoHelper()
	return runAction(t, chromedp.Text(chromedp.CSS(selector)))
}

func (t tab) useColorScheme(scheme string) {
	GinkgoHelper()
	Expect(chromedp.Call(t.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})).Error().NotTo(HaveOccurred())
}

// saveScreenshot saves the page in the directory SLUICE_TEST_SCREENSHOTS, if that is set.
func (t tab) saveScreenshot(name string) {
	GinkgoHelper()
	if dir := os.Getenv("SLUICE_TEST_SCREENSHOTS"); dir != "" {
		Expect(os.WriteFile(filepath.Join(dir, name+".png"), runAction(t, chromedp.FullScreenshot(100)), 0o644)).To(Succeed())
	}
}
