package dedup

import (
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestStoredFormatIsStable(t *testing.T) {
	id := NewID("release", "push", "1")
	if actual, expected := id.String(), "3494f61284b56b63"; actual != expected {
		t.Errorf("ID = %s, expected %s", actual, expected)
	}
	written := &page{Workflow: "release", IDs: creationTimes{id: 1_900_000_000}}
	record, err := written.encodeRecord("shop")
	if err != nil {
		t.Fatal(err)
	}
	// The name is a hash of the document.
	if expected := "deliveries-1959267687f5c6ffbd260c54d63b06a6"; record.Name != expected {
		t.Errorf("Record name = %s, expected %s", record.Name, expected)
	}
	if decoded, err := decodePage(record); err != nil || decoded.Workflow != written.Workflow || !maps.Equal(decoded.IDs, written.IDs) {
		t.Errorf("decodePage() = %+v, %v", decoded, err)
	}
}

// storeSimulator adds batches of IDs, numbered from 0, to in-memory pages in the same way as the IDStore.
type storeSimulator struct {
	now     time.Time
	pages   []*page
	created []int64
}

func (s *storeSimulator) addBatch(count int) {
	batch := creationTimes{}
	for range count {
		batch[ID(len(s.created))] = s.now.Unix()
		s.created = append(s.created, s.now.Unix())
	}
	written, replaced := appendToPages("w", s.pages, batch, s.now)
	s.pages = slices.DeleteFunc(append(s.pages, written...), func(p *page) bool { return slices.Contains(replaced, p) })
	expired, _ := findExpiredPages(s.pages, s.now)
	s.pages = slices.DeleteFunc(s.pages, func(p *page) bool { return slices.Contains(expired, p) })
}

// findMissingID returns the first ID that must be retained but is in no page, or -1, and the number of stored IDs.
func (s *storeSimulator) findMissingID() (id, storedCount int) {
	stored := creationTimes{}
	for _, p := range s.pages {
		maps.Copy(stored, p.IDs)
	}
	for id := max(0, len(s.created)-maxIDsPerWorkflow); id < len(s.created); id++ {
		if computeExpiry(s.created[id]).After(s.now) && stored[ID(id)] == 0 {
			return id, len(stored)
		}
	}
	return -1, len(stored)
}

func TestIDsExpireAfterRetention(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := storeSimulator{now: time.Unix(1_900_000_000, 0)}
		for range 6 {
			s.now = s.now.Add(time.Duration(rapid.IntRange(1, 60).Draw(t, "hours")) * time.Hour)
			s.addBatch(rapid.SampledFrom([]int{0, 1, 1, 7, maxIDsPerPage - 1}).Draw(t, "count"))
			if id, storedCount := s.findMissingID(); id >= 0 || len(s.pages) > storedCount/maxIDsPerPage+1 {
				t.Fatalf("first missing ID = %d, page count = %d, stored ID count = %d", id, len(s.pages), storedCount)
			}
		}
		s.now = s.now.Add(retention)
		if s.addBatch(0); len(s.pages) > 0 {
			t.Fatalf("page count after retention = %d, expected 0", len(s.pages))
		}
	})
}

func TestWorkflowRetainsLatest100000IDs(t *testing.T) {
	s := storeSimulator{now: time.Unix(1_900_000_000, 0)}
	for range 30 {
		s.now = s.now.Add(time.Minute)
		s.addBatch(4321)
	}
	if id, storedCount := s.findMissingID(); id >= 0 || storedCount >= maxIDsPerWorkflow+5*maxIDsPerPage {
		t.Errorf("first missing ID = %d, stored ID count = %d", id, storedCount)
	}
}
