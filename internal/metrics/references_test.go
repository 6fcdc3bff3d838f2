package metrics

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/yaml"
)

// listDeclaredMetrics returns the labels of each of Sluice's metrics, including those without a time series.
func listDeclaredMetrics() map[string][]string {
	descriptions := make(chan *prometheus.Desc)
	go func() {
		metrics.Registry.(prometheus.Collector).Describe(descriptions)
		close(descriptions)
	}()
	found, pattern := map[string][]string{}, regexp.MustCompile(`fqName: "(sluice_\w+)".*variableLabels: \{(.*?)\}`)
	for description := range descriptions {
		if match := pattern.FindStringSubmatch(description.String()); match != nil {
			found[match[1]] = strings.Split(match[2], ",")
		}
	}
	return found
}

func TestReferencedMetricsExist(t *testing.T) {
	declared := listDeclaredMetrics()
	selector, label := regexp.MustCompile(`(sluice_\w+?)(?:_bucket)?\b(\{.*?\})?`), regexp.MustCompile(`(\w+)[=!]`)
	for _, file := range []string{"config/monitoring/alerts.yaml", "config/monitoring/dashboard.json", "docs/monitoring.md"} {
		g := NewWithT(t)
		text, err := os.ReadFile("../../" + file)
		g.Expect(err).NotTo(HaveOccurred())
		references := selector.FindAllStringSubmatch(string(text), -1)
		g.Expect(references).NotTo(BeEmpty())
		for _, reference := range references {
			g.Expect(declared).To(HaveKey(reference[1]), file)
			for _, matcher := range label.FindAllStringSubmatch(reference[2], -1) {
				g.Expect(declared[reference[1]]).To(ContainElement(matcher[1]), "%s in %s", reference[0], file)
			}
		}
		switch {
		case strings.HasSuffix(file, ".json"):
			g.Expect(json.Valid(text)).To(BeTrue(), file)
		case strings.HasSuffix(file, ".yaml"):
			g.Expect(yaml.YAMLToJSONStrict(text)).Error().NotTo(HaveOccurred(), file)
		default:
			for name := range declared {
				g.Expect(string(text)).To(ContainSubstring("`"+name+"`"), "the page lists every metric")
			}
		}
	}
}
