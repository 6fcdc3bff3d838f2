package job

import (
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
)

func TestRetention(t *testing.T) {
	g, now := NewWithT(t), time.Now()
	k := newJobCollector(nil, Retention{Succeeded: time.Hour, Failed: 24 * time.Hour, PerNamespace: 3})
	defer k.queue.ShutDown()
	keep := func(name string, age time.Duration, failed bool) {
		k.retainJob(&batchv1.Job{Namespace: "team", Name: name}, now.Add(-age), failed)
	}
	due := func(after time.Duration) []string {
		names, _ := k.selectJobsToDelete("team", now.Add(after))
		return names
	}
	keep("failed", 23*time.Hour+50*time.Minute, true)
	keep("old", 30*time.Minute, false)
	keep("new", 0, false)
	g.Expect(due(0)).To(BeEmpty())
	_, next := k.selectJobsToDelete("team", now)
	g.Expect(next).To(Equal(now.Add(31 * time.Minute)))
	g.Expect(due(30*time.Minute)).To(BeEmpty(), "deletion of an expired Job is delayed for batching")
	g.Expect(due(31 * time.Minute)).To(ConsistOf("failed", "old"))

	keep("newest", 0, true)
	g.Expect(due(0)).To(ConsistOf("old"), "above the limit, the oldest succeeded Job is deleted")

	k.expireJobForQuota("team", "exceeded quota: q, requested: requests.cpu=1, used: requests.cpu=4")
	g.Expect(due(time.Minute)).To(HaveLen(1))
	for range 2 {
		k.expireJobForQuota("team", "exceeded quota: q, requested: count/jobs.batch=1, used: count/jobs.batch=4")
	}
	g.Expect(due(time.Minute)).To(ConsistOf("old", "new"))

	k.retention.PerNamespace = 200
	for i := range 199 {
		keep(strconv.Itoa(i), 0, false)
	}
	g.Expect(due(time.Minute)).To(HaveLen(2+21), "above the limit, an extra tenth of the limit is deleted")

	k.untrackJobs("team", due(48*time.Hour)...)
	keep("expired", 24*time.Hour+time.Minute, true)
	g.Expect(due(time.Second)).To(BeEmpty())
	k.expireJobForQuota("team", "exceeded quota: q, requested: count/jobs.batch=1, used: count/jobs.batch=1")
	g.Expect(due(time.Minute)).To(ConsistOf("expired"), "a quota error also deletes an expired Job that awaits its batch")
}
