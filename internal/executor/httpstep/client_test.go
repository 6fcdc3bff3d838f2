package httpstep

import (
	"net/url"
	"testing"
)

func TestIsSameOrigin(t *testing.T) {
	for _, test := range []struct {
		from, to url.URL
		expected bool
	}{
		{url.URL{Scheme: "https", Host: "a.test"}, url.URL{Scheme: "https", Host: "A.test:443"}, true},
		{url.URL{Scheme: "http", Host: "a.test"}, url.URL{Scheme: "https", Host: "a.test"}, true},
		{url.URL{Scheme: "https", Host: "a.test"}, url.URL{Scheme: "http", Host: "a.test"}, false},
		{url.URL{Scheme: "https", Host: "a.test:8443"}, url.URL{Scheme: "http", Host: "a.test:8443"}, false},
		{url.URL{Scheme: "https", Host: "a.test"}, url.URL{Scheme: "https", Host: "a.test:8443"}, false},
		{url.URL{Scheme: "https", Host: "a.test"}, url.URL{Scheme: "https", Host: "files.a.test"}, false},
	} {
		if actual := isSameOrigin(&test.from, &test.to); actual != test.expected {
			t.Errorf("from %s to %s: isSameOrigin() = %v", &test.from, &test.to, actual)
		}
	}
}
