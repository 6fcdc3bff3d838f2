package gateway

import (
	"strings"
	"testing"

	"golang.org/x/sync/semaphore"
)

func TestBodiesShareBufferBudget(t *testing.T) {
	budget := semaphore.NewWeighted(10)
	readBody := func(body string, contentLength int64) (*budgetedReader, *reply) {
		reader := &budgetedReader{reader: strings.NewReader(body), budget: budget}
		_, rejection := reader.readBody(contentLength)
		return reader, rejection
	}
	if reader, rejection := readBody("12345678", maxBodyBytes+1); rejection == nil || rejection.Outcome != tooLarge || reader.acquiredBytes > 0 {
		t.Fatalf("oversized body: rejection = %v, acquired bytes = %d", rejection, reader.acquiredBytes)
	}
	first, rejection := readBody("12345678", maxBodyBytes)
	if rejection != nil {
		t.Fatalf("first body: rejection = %v, expected nil", rejection)
	}
	if _, rejection := readBody("12345678", 8); rejection == nil || rejection.Outcome != unavailable {
		t.Fatalf("concurrent second body: rejection = %v, expected Unavailable", rejection)
	}
	first.releaseBudget()
	if _, rejection := readBody("12345678", 8); rejection != nil {
		t.Fatalf("second body after releaseBudget: rejection = %v, expected nil", rejection)
	}
}
