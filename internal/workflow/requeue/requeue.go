// Package requeue compares requeue times, where the zero time means no requeue.
package requeue

import "time"

// PickEarlierTime returns the earlier of a and b, ignoring a zero time. It returns zero only if both are zero.
func PickEarlierTime(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
