package requeue_test

import (
	"testing"
	"time"

	"sluice.dev/sluice/internal/workflow/requeue"
)

func TestPickEarlierTime(t *testing.T) {
	var never time.Time
	inOrder := []time.Time{time.Unix(1, 0), time.Unix(2, 0), never}
	for i, a := range inOrder {
		for j, b := range inOrder {
			if actual, expected := requeue.PickEarlierTime(a, b), inOrder[min(i, j)]; !actual.Equal(expected) {
				t.Errorf("the earlier of %v and %v is %v, expected %v", a, b, actual, expected)
			}
		}
	}
}
