// Package dedup deduplicates webhook deliveries, also after history retention has deleted their Executions.
//
// The name of an Execution contains its delivery ID, so the API server rejects a duplicate while the Execution exists.
// The manager's IDStore copies the IDs into Records in batches, and the gateway's Index watches both the Executions and
// those Records. So a delivery costs one write, and a duplicate costs no request.
//
// Code that deletes Executions must first call IDStore.PrepareDeletion. Code that garbage-collects Records must skip those with
// the label api.LabelDeliveries: no Execution references them, and the IDStore deletes them when they expire.
//
// The stored format, version 1: a Record with that label set to "1" holds {"workflow": NAME, "ids": {ID: TIME}}, where
// ID is the result of NewID, in decimal, and TIME is the Unix time at which its Execution was created.
package dedup

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
)

// An ID is retained for at least retention, unless maxIDsPerWorkflow newer IDs of its workflow evict it.
const (
	retention         = 4 * api.Day
	maxIDsPerWorkflow = 100_000
)

// ID identifies one delivery to one trigger.
type ID uint64

// NewID hashes senderID, the ID that the sender assigned to a delivery. Stored IDs depend on the hash, so it must never
// change.
func NewID(workflow, trigger, senderID string) ID {
	sum := sha256.Sum256([]byte(workflow + "/" + trigger + "/" + senderID))
	return ID(binary.BigEndian.Uint64(sum[:]))
}

// String formats the ID as it appears in an Execution's name and in the label api.LabelDelivery.
func (id ID) String() string { return fmt.Sprintf("%016x", uint64(id)) }

// getDeliveryID parses the label api.LabelDelivery of exe, and returns false if it is missing or invalid.
func getDeliveryID(exe metav1.Object) (ID, bool) {
	id, err := strconv.ParseUint(exe.GetLabels()[api.LabelDelivery], 16, 64)
	return ID(id), err == nil
}

// creationTimes maps each delivery ID to the Unix creation time of its Execution.
type creationTimes map[ID]int64

func computeExpiry(created int64) time.Time { return time.Unix(created, 0).Add(retention) }

// workflowKey identifies a Workflow, which may have been deleted.
type workflowKey = types.NamespacedName
