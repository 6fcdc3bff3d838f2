package dedup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/internal/workflow/requeue"
)

const (
	formatVersion = "1"
	// maxIDsPerPage bounds the data that is rewritten when IDs are added to a page.
	maxIDsPerPage = 2000
)

// page is the content of one Record. It is immutable.
type page struct {
	Workflow string        `json:"workflow"`
	IDs      creationTimes `json:"ids"`

	recordName string
}

func decodePage(record *api.Record) (*page, error) {
	data, err := records.DecodeSingleRecord(record)
	if err != nil {
		return nil, err
	}
	p := &page{recordName: record.Name}
	if err := json.Unmarshal(data, p); err != nil {
		return nil, fmt.Errorf("record %s is not a valid page of delivery IDs: %w", record.Name, err)
	}
	return p, nil
}

func (p *page) encodeRecord(namespace string) (*api.Record, error) {
	data, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	meta := metav1.ObjectMeta{Namespace: namespace, Labels: map[string]string{api.LabelDeliveries: formatVersion}}
	return records.EncodeSingleRecord(offload.NewDocument("deliveries", "", data), meta)
}

// getTimeRange returns the earliest and latest creation times in the page.
func (p *page) getTimeRange() (oldest, newest int64) {
	oldest = math.MaxInt64
	for _, created := range p.IDs {
		oldest, newest = min(oldest, created), max(newest, created)
	}
	return oldest, newest
}

// appendToPages merges added into the pages of workflow. It returns the pages to write, and the partially filled pages
// that they replace.
func appendToPages(workflow string, pages []*page, added creationTimes, now time.Time) (written, replaced []*page) {
	if len(added) == 0 {
		return nil, nil
	}
	merged := creationTimes{}
	for _, p := range pages {
		if len(p.IDs) < maxIDsPerPage {
			replaced = append(replaced, p)
			for id, created := range p.IDs {
				merged[id] = max(merged[id], created)
			}
		}
	}
	maps.Copy(merged, added)
	maps.DeleteFunc(merged, func(_ ID, created int64) bool { return !computeExpiry(created).After(now) })
	sortedIDs := slices.SortedFunc(maps.Keys(merged), func(a, b ID) int { return cmp.Or(cmp.Compare(merged[a], merged[b]), cmp.Compare(a, b)) })
	for ids := range slices.Chunk(sortedIDs, maxIDsPerPage) {
		p := &page{Workflow: workflow, IDs: make(creationTimes, len(ids))}
		for _, id := range ids {
			p.IDs[id] = merged[id]
		}
		written = append(written, p)
	}
	return written, replaced
}

// findExpiredPages returns the pages whose IDs are all past retention or beyond maxIDsPerWorkflow, and the time at
// which the next page expires.
func findExpiredPages(pages []*page, now time.Time) (expired []*page, next time.Time) {
	oldest, newest := make([]int64, len(pages)), make([]int64, len(pages))
	for i, p := range pages {
		oldest[i], newest[i] = p.getTimeRange()
	}
	for i, p := range pages {
		newerIDCount := 0
		for j, other := range pages {
			if oldest[j] > newest[i] {
				newerIDCount += len(other.IDs)
			}
		}
		if expiresAt := computeExpiry(newest[i]); newerIDCount >= maxIDsPerWorkflow || !expiresAt.After(now) {
			expired = append(expired, p)
		} else {
			next = requeue.PickEarlierTime(next, expiresAt)
		}
	}
	return expired, next
}
