package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
)

func buildExecution(uid types.UID, phase api.Phase) *api.Execution {
	return &api.Execution{Namespace: "shop", Name: "a", UID: uid, ResourceVersion: "1", Status: api.ExecutionStatus{Phase: phase}}
}

// watchReply is the result of one watch request: an error, or events after which the stream closes.
type watchReply struct {
	events []watch.Event
	err    error
}

// scriptedClient replies to watch requests in order, and repeats the last reply. A list request fails if the next watch would.
type scriptedClient struct {
	client.WithWatch
	replies []watchReply
}

func (*scriptedClient) Get(_ context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	buildExecution("first", api.Running).DeepCopyInto(object.(*api.Execution))
	return nil
}

func (c *scriptedClient) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.(*api.ExecutionList).Items = []api.Execution{*buildExecution("first", api.Running)}
	return c.replies[0].err
}

func (c *scriptedClient) Watch(context.Context, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
	reply := c.replies[0]
	if len(c.replies) > 1 {
		c.replies = c.replies[1:]
	}
	if reply.err != nil {
		return nil, reply.err
	}
	events := make(chan watch.Event, len(reply.events))
	for _, event := range reply.events {
		events <- event
	}
	close(events)
	return watch.NewProxyWatcher(events), nil
}

func TestWatchObject(t *testing.T) {
	// The default handlers rate-limit by a timestamp of the real clock, which blocks under the fake clock of synctest.
	defaultHandlers := utilruntime.ErrorHandlers
	utilruntime.ErrorHandlers = nil
	t.Cleanup(func() { utilruntime.ErrorHandlers = defaultHandlers })

	bookmark := watch.Event{Type: watch.Bookmark, Object: &api.Execution{
		ResourceVersion: "1", Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}}
	buildReply := func(eventType watch.EventType, uid types.UID, phase api.Phase) watchReply {
		return watchReply{events: []watch.Event{{Type: eventType, Object: buildExecution(uid, phase)}, bookmark}}
	}
	running, succeeded := buildReply(watch.Added, "first", api.Running), buildReply(watch.Modified, "first", api.Succeeded)
	unreachable := watchReply{err: &url.Error{Op: http.MethodGet, Err: errors.New("connection refused")}}
	forbidden := watchReply{err: apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("cannot watch"))}
	for name, test := range map[string]struct {
		replies       []watchReply
		visitErrors   []error
		expectedError string
	}{
		"resumes a closed watch":         {replies: []watchReply{running, succeeded}},
		"resumes after an outage":        {replies: []watchReply{running, unreachable, unreachable, succeeded}},
		"retries a failed visit":         {replies: []watchReply{succeeded}, visitErrors: []error{nil, unreachable.err}},
		"times out in a long outage":     {replies: []watchReply{running, unreachable}, expectedError: "connection refused"},
		"fails without watch permission": {replies: []watchReply{forbidden}, expectedError: "cannot watch"},
		"detects a deletion":             {replies: []watchReply{running, buildReply(watch.Deleted, "first", api.Running)}, expectedError: "a was deleted"},
		"detects an earlier deletion":    {replies: []watchReply{{events: []watch.Event{bookmark}}}, expectedError: "a was deleted"},
		"detects a replacement":          {replies: []watchReply{buildReply(watch.Added, "second", api.Succeeded)}, expectedError: "a was deleted"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), outageTimeout+3*time.Minute)
				defer cancel()
				key := client.ObjectKey{Namespace: "shop", Name: "a"}
				err := watchObject(ctx, &scriptedClient{replies: test.replies}, key, &api.ExecutionList{}, func(exe *api.Execution) (done bool, err error) {
					if len(test.visitErrors) > 0 {
						err, test.visitErrors = test.visitErrors[0], test.visitErrors[1:]
					}
					return exe.Status.Phase == api.Succeeded, err
				})
				if test.expectedError == "" {
					NewWithT(t).Expect(err).NotTo(HaveOccurred())
				} else {
					NewWithT(t).Expect(err).To(MatchError(ContainSubstring(test.expectedError)))
				}
			})
		})
	}
}
