package offload

import (
	"fmt"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
)

// SetInputs sets the inputs object of an Execution that is about to be created. Large inputs go to a Record, which is shared
// because it is stored before its Execution exists. Only a caller's archive has sensitive strings.
func (a *Archive) SetInputs(exe *api.Execution, inputs expr.Value) {
	if masked, changed := a.MaskValue(inputs); changed {
		exe.Spec.Caller.EncryptedInputs, inputs = a.encryptJSON(inputs.ToJSON()), masked
	}
	if stored := a.putSharedValue("inputs", exe, inputs); stored.Record != "" {
		exe.Spec.InputsRecord = stored.Record
		return
	}
	for _, name := range inputs.GetKeys() {
		if exe.Spec.Inputs == nil {
			exe.Spec.Inputs = map[string]api.JSON{}
		}
		value, _ := inputs.GetField(name)
		exe.Spec.Inputs[name] = api.JSON{Raw: value.ToJSON()}
	}
}

// SetEvent sets spec.event of an Execution that is about to be created. A large event goes to a shared Record.
func (a *Archive) SetEvent(exe *api.Execution, event expr.Value) {
	exe.Spec.Event = new(a.putSharedValue("event", exe, event))
}

func (a *Archive) putSharedValue(prefix string, exe *api.Execution, value expr.Value) api.StoredValue {
	data := value.ToJSON()
	if fitsInline(data) {
		return api.StoredValue{JSON: string(data)}
	}
	doc := NewDocument(prefix, string(a.owner)+exe.Name, data)
	doc.Shared = true
	return api.StoredValue{Record: a.AddDocument(doc)}
}

// ReadInputs reads the inputs that an Execution was given, as an object, before defaults.
func (a *Archive) ReadInputs(exe *api.Execution) (expr.Value, error) {
	switch {
	case exe.Status.Inherited != nil:
		return a.GetValue(exe.Status.Inherited.Inputs)
	case exe.Spec.Caller != nil && a.shouldDecrypt(exe.Spec.Caller.EncryptedInputs):
		return a.GetValue(api.StoredValue{Encrypted: exe.Spec.Caller.EncryptedInputs})
	case exe.Spec.InputsRecord != "":
		return a.GetValue(api.StoredValue{Record: exe.Spec.InputsRecord})
	default:
		return ParseObject(exe.Spec.Inputs)
	}
}

// HasMaskedInputs reports whether the inputs that a viewer reads differ from those that the Execution was given.
func HasMaskedInputs(exe *api.Execution) bool {
	caller, inherited := exe.Spec.Caller, exe.Status.Inherited
	return caller != nil && !caller.EncryptedInputs.IsZero() || inherited != nil && !inherited.Inputs.Encrypted.IsZero()
}

// ParseObject parses raw JSON fields into one object.
func ParseObject(fields map[string]api.JSON) (expr.Value, error) {
	values := make(map[string]expr.Value, len(fields))
	for name, field := range fields {
		if field.Raw == nil {
			values[name] = expr.Value{}
			continue
		}
		value, err := expr.ParseJSON(field.Raw)
		if err != nil {
			return expr.Value{}, fmt.Errorf("%.63q: %w", name, err)
		}
		values[name] = value
	}
	return expr.NewObject(values), nil
}

// GetEvent returns the stored webhook event of an Execution. A retry inherits that of its source run.
func GetEvent(exe *api.Execution) *api.StoredValue {
	if exe.Status.Inherited != nil {
		return exe.Status.Inherited.Event
	}
	return exe.Spec.Event
}

// ListSharedRecords lists the Records that an Execution references but does not own.
func ListSharedRecords(exe *api.Execution) []string {
	var names []string
	candidates := []string{exe.Status.WorkflowRecord, exe.Spec.InputsRecord}
	if event := GetEvent(exe); event != nil {
		candidates = append(candidates, event.Record)
	}
	for _, name := range candidates {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}
