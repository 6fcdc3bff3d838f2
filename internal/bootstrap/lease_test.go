package bootstrap

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// slowLock returns err from Update after latency.
type slowLock struct {
	resourcelock.Interface
	latency time.Duration
	err     error
}

func (*slowLock) Identity() string { return "me" }

func (l *slowLock) Update(context.Context, resourcelock.LeaderElectionRecord) error {
	time.Sleep(l.latency)
	return l.err
}

var errSent = errors.New("the request was sent")

// stubTransport returns errSent for every request.
type stubTransport struct{}

func (stubTransport) RoundTrip(*http.Request) (*http.Response, error) { return nil, errSent }

func TestFencingTransport(t *testing.T) {
	const writePath, reviewPath = "/apis/batch/v1/namespaces/a/jobs", "/apis/authentication.k8s.io/v1/tokenreviews"
	type update struct {
		holder  string
		latency time.Duration
		err     error
	}
	renewal, failure := update{holder: "me"}, update{holder: "me", latency: 6 * time.Second, err: errors.New("timeout")}
	for name, testCase := range map[string]struct {
		updates      []update
		elapsed      time.Duration
		method, path string
		expected     error
	}{
		"a standby cannot write":                         {nil, 0, http.MethodPost, writePath, errNotLeader},
		"a standby can read":                             {nil, 0, http.MethodGet, writePath, errSent},
		"a standby can create a TokenReview":             {nil, 0, http.MethodPost, reviewPath, errSent},
		"a leader can write":                             {[]update{renewal}, 9 * time.Second, http.MethodPost, writePath, errSent},
		"a leader cannot write after the expiry":         {[]update{renewal}, 11 * time.Second, http.MethodDelete, writePath, errNotLeader},
		"a slow renewal counts from when it was sent":    {[]update{{holder: "me", latency: 6 * time.Second}}, 5 * time.Second, http.MethodPut, writePath, errNotLeader},
		"a failed renewal does not shorten the validity": {[]update{renewal, failure}, 3 * time.Second, http.MethodPut, writePath, errSent},
		"a failed renewal does not extend the validity":  {[]update{renewal, failure, failure}, 0, http.MethodPatch, writePath, errNotLeader},
		"a release blocks writes even if it fails":       {[]update{renewal, {err: failure.err}}, 0, http.MethodPost, writePath, errNotLeader},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				lock := &slowLock{}
				expiring := &expiringLock{Interface: lock, validity: 10 * time.Second}
				for _, u := range testCase.updates {
					lock.latency, lock.err = u.latency, u.err
					if err := expiring.Update(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: u.holder}); !errors.Is(err, u.err) {
						t.Fatalf("Update returned %v, expected %v", err, u.err)
					}
				}
				time.Sleep(testCase.elapsed)
				_, err := (&fencingTransport{lock: expiring, next: stubTransport{}}).RoundTrip(httptest.NewRequest(testCase.method, testCase.path, nil)) //nolint:bodyclose // stubTransport returns no response.
				if !errors.Is(err, testCase.expected) {
					t.Errorf("RoundTrip returned %v, expected %v", err, testCase.expected)
				}
			})
		})
	}
}
