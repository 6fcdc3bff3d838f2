package retention

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/requeue"
)

// OrphanGracePeriod is how long a Record is kept after its last reference is removed, so that the Kubernetes garbage collector
// can delete it first.
const OrphanGracePeriod = 5 * time.Second

// RecordMetadata is the metadata of a Record object.
type RecordMetadata struct {
	Name string
	UID  types.UID
	// Document is the name of the document that the Record stores, in whole or in part.
	Document string
	// Execution is the name of the owning execution, or "" if the Record is shared. Owner is its UID, or "" if the owner
	// reference was removed, as by a restore.
	Execution string
	Owner     types.UID
	Bytes     int64
}

// GetReference returns the reference that an execution must hold for the Record to be retained.
func (r *RecordMetadata) GetReference() Reference {
	switch {
	case r.Owner != "":
		return Reference{ByUID, string(r.Owner)}
	case r.Execution != "":
		return Reference{ByName, r.Execution}
	default:
		return Reference{OnDocument, r.Document}
	}
}

// Reference links an object to the executions in its namespace that depend on it.
type Reference struct {
	Kind ReferenceKind
	Key  string
}

// ReferenceKind identifies the type of key in a reference.
type ReferenceKind int

// An object references its execution by UID or by name, or an execution references a shared document or a workspace.
const (
	ByUID ReferenceKind = iota
	ByName
	OnDocument
	OnWorkspace
)

// ListReferences returns all references that exe holds.
func ListReferences(exe *api.Execution) []Reference {
	claims := []Reference{{ByUID, string(exe.UID)}, {ByName, exe.Name}, {OnWorkspace, exe.Status.Workspace}}
	for _, name := range offload.ListSharedRecords(exe) {
		claims = append(claims, Reference{OnDocument, name})
	}
	return claims
}

type trackedRecord struct {
	RecordMetadata
	// wasReferenced distinguishes an orphaned Record from one whose Execution has not been observed yet.
	wasReferenced bool
	// orphanedTime is when the Record was first observed to be orphaned.
	orphanedTime time.Time
	deleted      bool
}

// PutRecord adds or updates r.
func (n *Namespace) PutRecord(r RecordMetadata) {
	n.RemoveRecord(r.Name)
	n.records[r.Name] = &trackedRecord{RecordMetadata: r}
	n.bytes += r.Bytes + metadataOverheadBytes
}

// RemoveRecord marks the Record name as deleted.
func (n *Namespace) RemoveRecord(name string) {
	if r := n.records[name]; r != nil && !r.deleted {
		r.deleted = true
		n.bytes -= r.Bytes + metadataOverheadBytes
	}
}

// ForgetRecord stops tracking an orphaned or lost Record after the caller has deleted or restored it.
func (n *Namespace) ForgetRecord(handled RecordMetadata) {
	if r := n.records[handled.Name]; r != nil && r.UID == handled.UID {
		n.RemoveRecord(r.Name)
		delete(n.records, r.Name)
	}
}

// HasRecord reports whether the Record name exists.
func (n *Namespace) HasRecord(name string) bool {
	return n.records[name] != nil && !n.records[name].deleted
}

// ListUnreferencedRecords returns the Records that no observed execution has ever referenced, and that are therefore not reported as
// orphaned.
func (n *Namespace) ListUnreferencedRecords() (records []RecordMetadata) {
	for _, r := range n.records {
		if !r.deleted && !r.wasReferenced && !n.isReferenced(&r.RecordMetadata) {
			records = append(records, r.RecordMetadata)
		}
	}
	return records
}

// RecordAudit lists the Records that are inconsistent with the executions.
type RecordAudit struct {
	// Orphaned Records are no longer referenced by any execution. Lost Records were deleted while still referenced.
	Orphaned, Lost []RecordMetadata
	// RequeueTime is the time at which the grace period of the next orphaned Record ends, or zero.
	RequeueTime time.Time
}

// AuditRecords compares the Records with the executions, and returns those that are orphaned or lost.
func (n *Namespace) AuditRecords(now time.Time) (review RecordAudit) {
	for _, r := range n.records {
		switch referenced := n.isReferenced(&r.RecordMetadata); {
		case referenced && r.deleted:
			review.Lost = append(review.Lost, r.RecordMetadata)
		case referenced:
			r.wasReferenced, r.orphanedTime = true, time.Time{}
		case r.deleted:
			delete(n.records, r.Name)
		case r.wasReferenced:
			if r.orphanedTime.IsZero() {
				r.orphanedTime = now
			}
			if deleteTime := r.orphanedTime.Add(OrphanGracePeriod); deleteTime.After(now) {
				review.RequeueTime = requeue.PickEarlierTime(review.RequeueTime, deleteTime)
			} else {
				review.Orphaned = append(review.Orphaned, r.RecordMetadata)
			}
		}
	}
	return review
}

func (n *Namespace) isReferenced(r *RecordMetadata) bool {
	if r.Execution == "" {
		return n.sharedRecordRefs[r.Document] > 0
	}
	exe := n.executions[r.Execution]
	return exe != nil && (r.Owner == "" || r.Owner == exe.UID)
}

// recordSizes maps each reference to the total bytes of its Records.
type recordSizes map[Reference]int64

func (n *Namespace) computeRecordSizes() recordSizes {
	found := recordSizes{}
	for _, r := range n.records {
		if !r.deleted {
			found[r.GetReference()] += r.Bytes + metadataOverheadBytes
		}
	}
	return found
}

// consumeRunSize returns the bytes of r and its Records, and removes those from s, so that a shared Record counts once.
func (s recordSizes) consumeRunSize(r *finishedRun) int64 {
	size := r.bytes
	for _, claim := range ListReferences(r.Execution) {
		size += s[claim]
		delete(s, claim)
	}
	return size
}
