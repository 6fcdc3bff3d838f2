package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// leaseName names the Lease that the replicas compete for.
const leaseName = "sluice"

// errNotLeader rejects a write by a replica whose lease may have expired.
var errNotLeader = errors.New("this replica does not hold the lease")

// expiringLock tracks, by this process's clock, until when no other replica can acquire the lease. Leader election
// alone does not fence writes: a leader that was suspended continues until its next renewal fails.
type expiringLock struct {
	resourcelock.Interface
	// validity is how long a renewal permits writes. Other replicas wait longer before they acquire the lease.
	validity time.Duration
	expiry   atomic.Pointer[time.Time]
}

// ConfigureLeaderElection enables leader election in options, and returns a copy of config that permits writes only
// while this replica holds the lease.
func (s *Server) ConfigureLeaderElection(config *rest.Config, options *manager.Options, leaseDuration time.Duration) (*rest.Config, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	renewDeadline := leaseDuration * 2 / 3
	identity := resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())}
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, s.Namespace, leaseName, identity, config, renewDeadline)
	if err != nil {
		return nil, fmt.Errorf("setting up leader election: %w", err)
	}
	log.Log.Info("Campaigning for the lease", "identity", identity.Identity)
	expiring := &expiringLock{Interface: lock, validity: leaseDuration * 5 / 6}
	options.LeaderElection, options.LeaderElectionID, options.LeaderElectionResourceLockInterface = true, leaseName, expiring
	options.LeaderElectionReleaseOnCancel = true
	options.LeaseDuration, options.RenewDeadline, options.RetryPeriod = &leaseDuration, &renewDeadline, new(leaseDuration*2/15)

	fenced := rest.CopyConfig(config)
	fenced.Wrap(func(next http.RoundTripper) http.RoundTripper { return &fencingTransport{lock: expiring, next: next} })
	return fenced, nil
}

func (l *expiringLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.writeRecord(ctx, record, l.Interface.Create)
}

func (l *expiringLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.writeRecord(ctx, record, l.Interface.Update)
}

func (l *expiringLock) writeRecord(ctx context.Context, record resourcelock.LeaderElectionRecord, write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	// The validity starts before the request is sent, the earliest time at which another replica can observe it.
	expiry := time.Now().Add(l.validity)
	releasing := record.HolderIdentity != l.Identity()
	if releasing {
		l.expiry.Store(nil)
	}
	err := write(ctx, record)
	if err == nil && !releasing {
		l.expiry.Store(&expiry)
	}
	return err
}

// fencingTransport rejects writes after the lease expires. It checks in the transport, just before a request is sent.
type fencingTransport struct {
	lock *expiringLock
	next http.RoundTripper
}

func (f *fencingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// TokenReviews and SubjectAccessReviews store nothing, and a standby needs them to serve its metrics.
	if request.Method == http.MethodGet || strings.Contains(request.URL.Path, "/apis/authentication.k8s.io/") ||
		strings.Contains(request.URL.Path, "/apis/authorization.k8s.io/") {
		return f.next.RoundTrip(request)
	}
	if expiry := f.lock.expiry.Load(); expiry == nil || time.Now().After(*expiry) {
		if request.Body != nil {
			_ = request.Body.Close() // A RoundTripper must close the body, and errNotLeader takes precedence.
		}
		return nil, errNotLeader
	}
	return f.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the connections, to cancel requests and close those that are idle.
func (f *fencingTransport) WrappedRoundTripper() http.RoundTripper { return f.next }
