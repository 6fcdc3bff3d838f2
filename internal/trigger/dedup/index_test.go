package dedup

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
)

func TestIndexHasDeliveryWhileAnyWatchContainsIt(t *testing.T) {
	g, x, id := NewWithT(t), NewIndex(), NewID("deploy", "push", "1")
	exe := &metav1.ObjectMeta{Namespace: "team", Labels: map[string]string{api.LabelDelivery: id.String()}}
	hasDelivery := func() bool { return x.HasDelivery("team", "deploy", id) }
	expireRecentIDs := x.recentIDs.Purge

	for _, delta := range []int32{+1, +1, -1} {
		x.UpdateWatchCount(exe, delta)
		expireRecentIDs()
		g.Expect(hasDelivery()).To(BeTrue())
	}
	x.UpdateWatchCount(exe, -1)
	g.Expect(hasDelivery()).To(BeTrue(), "the ID stays cached until another watch or a Record contains it")
	expireRecentIDs()
	g.Expect(hasDelivery()).To(BeFalse())
}
