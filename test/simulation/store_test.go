package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/storage/speccache"
	"sluice.dev/sluice/internal/workflow/engine"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// errRequestFailed is an injected failure. The write may have been applied, may be applied later, or may be lost.
var errRequestFailed = errors.New("injected request failure")

// sendWrite applies write subject to the enabled faults. A fenced leader sends nothing, but the last write of a term
// may be applied in the next term.
func (l *leader) sendWrite(write func() error) error {
	if l.interleaveEvents(); l.fenced {
		return errRequestFailed
	}
	if !l.faults.failedWrites {
		return write()
	}
	if l.remainingLeaderChanges > 0 && l.drawOneIn(20) {
		l.delayedWrites = append(l.delayedWrites, write)
		l.terminateLeader()
		return errRequestFailed
	}
	switch l.IntN(24) {
	case 0: // The request is lost.
	case 1: // The response is lost.
		_ = write()
	case 2:
		l.delayedWrites = append(l.delayedWrites, write)
	default:
		return write()
	}
	return errRequestFailed
}

func (l *leader) GetCachedExecution(_ context.Context, key types.NamespacedName) (*api.Execution, error) {
	if exe := l.cache[key]; exe != nil {
		return new(*exe), nil
	}
	return nil, nil
}

func (l *leader) GetLiveExecution(_ context.Context, key types.NamespacedName) (*api.Execution, error) {
	l.interleaveEvents()
	if r := l.findRun(key); r != nil {
		return new(*r.stored), nil
	}
	return nil, nil
}

func (l *leader) IsLatestVersion(_ context.Context, exe *api.Execution) (bool, error) {
	l.interleaveEvents()
	r := l.getRunByUID(exe.UID)
	return !r.deleted && r.stored.ResourceVersion == exe.ResourceVersion, nil
}

func (l *leader) CreateExecution(_ context.Context, exe *api.Execution) error {
	caller := l.getRunByUID(exe.Spec.Caller.UID)
	err := l.sendWrite(func() error { l.createRun(*exe, caller); return nil })
	// Random user actions too rarely cancel the caller while the result of a create is unknown.
	if err != nil && l.drawOneIn(2) {
		l.cancelRun(caller)
	}
	return err
}

func (l *leader) CancelExecution(_ context.Context, key types.NamespacedName) error {
	return l.sendWrite(func() error { l.cancelRun(l.findRun(key)); return nil })
}

func (l *leader) UpdateStatus(_ context.Context, exe *api.Execution, status *api.ExecutionStatus) (resourceVersion string, err error) {
	encoded, err := json.Marshal(status)
	l.expectNoError(err)
	r, expectedVersion, decisionTime := l.getRunByUID(exe.UID), exe.ResourceVersion, l.now
	var storedVersion string
	if err := l.sendWrite(func() error {
		err := l.applyStatus(r, expectedVersion, encoded, decisionTime, l)
		storedVersion = r.stored.ResourceVersion
		return err
	}); err != nil {
		return "", err
	}
	l.interleaveEvents()
	return storedVersion, nil
}

func (l *leader) ListPendingResponses(_ context.Context, key types.NamespacedName) (pending []api.Response, _ error) {
	for _, r := range l.runs {
		for _, response := range r.responses {
			if r.key == key && l.cachedResponses[response] && response.Status.Phase == "" {
				pending = append(pending, *response)
			}
		}
	}
	// The cache's index has no order.
	slices.Reverse(pending)
	return pending, nil
}

func (l *leader) UpdateResponse(_ context.Context, response *api.Response, _ *api.Execution) error {
	return l.sendWrite(func() error {
		stored := l.responses[response.UID]
		if stored.ResourceVersion != response.ResourceVersion {
			return errConflict
		}
		stored.Status, stored.ResourceVersion = response.Status, l.allocateResourceVersion()
		return nil
	})
}

func (l *leader) GetDefinition(_ context.Context, exe *api.Execution) (*engine.Definition, error) {
	if name := exe.Status.WorkflowRecord; name != "" {
		if err := (recordSource{l.simulator, l.getRunByUID(exe.UID)}).checkExists(name); err != nil {
			return nil, err
		}
	}
	return l.definitions[exe.Status.WorkflowRecord], nil
}

// PutDefinition does nothing, because applyWorkflow has stored the spec.
func (*leader) PutDefinition(context.Context, *api.Execution, *speccache.PinnedSpec) error {
	return nil
}

func (l *leader) OpenRecords(_ context.Context, exe *api.Execution) offload.Source {
	return recordSource{l.simulator, l.getRunByUID(exe.UID)}
}

func (l *leader) PutRecords(_ context.Context, _ *api.Execution, documents ...offload.Document) error {
	l.records.StoreDocuments(documents...)
	for _, document := range documents {
		l.recordWriteCount++
		l.recordWriteIndex[document.Name] = l.recordWriteCount
	}
	return nil
}

// DeleteRecord does nothing, because the invariants read the Records of earlier statuses.
func (*leader) DeleteRecord(context.Context, *api.Execution, string) error { return nil }

// OpenSecrets returns nil, because the generated Workflows use no Secrets.
func (*leader) OpenSecrets(context.Context, string) engine.Secrets { return nil }

// recordSource reads the Records of one run, and fails for those that the run has lost.
type recordSource struct {
	simulator *simulator
	run       *run
}

func (s recordSource) checkExists(name string) error {
	loss := s.run.recordLoss
	isLost := s.simulator.recordWriteIndex[name] <= loss.lastWriteIndex
	if strings.HasPrefix(name, plan.PinPrefix) {
		isLost = loss.includesSpec
	}
	if isLost && s.simulator.hasLostRecords(s.run) {
		return fmt.Errorf("%w: %s", offload.ErrLost, name)
	}
	return nil
}

func (s recordSource) Bytes(name string) ([]byte, error) {
	if err := s.checkExists(name); err != nil {
		return nil, err
	}
	return s.simulator.records.Bytes(name)
}

func (s recordSource) Value(name string) (expr.Value, error) {
	if err := s.checkExists(name); err != nil {
		return expr.Value{}, err
	}
	return s.simulator.records.Value(name)
}
