package plan

import (
	api "sluice.dev/sluice/api/v1alpha1"
)

// SecretRef selects values of a Secret that a step is given.
type SecretRef struct {
	Name string
	// Key is empty for all keys.
	Key string
}

// listSecrets returns the Secret values that reach the Job's container.
func (j *Job) listSecrets() (refs []SecretRef) {
	addSource := func(source *api.ValueSource) {
		if source != nil && source.SecretKeyRef != nil {
			refs = append(refs, SecretRef{Name: source.SecretKeyRef.Name, Key: source.SecretKeyRef.Key})
		}
	}
	for _, v := range j.env {
		addSource(v.from)
	}
	if j.request != nil {
		addSource(j.request.spec.URLFrom)
		for _, header := range j.request.spec.Headers {
			addSource(header.ValueFrom)
		}
	}
	for _, source := range j.Settings.EnvFrom {
		if source.SecretRef != nil {
			refs = append(refs, SecretRef{Name: source.SecretRef.Name})
		}
	}
	for _, volume := range j.Settings.Volumes {
		if volume.Secret == nil {
			continue
		}
		if len(volume.Secret.Items) == 0 {
			refs = append(refs, SecretRef{Name: volume.Secret.SecretName})
		}
		for _, item := range volume.Secret.Items {
			refs = append(refs, SecretRef{Name: volume.Secret.SecretName, Key: item.Key})
		}
	}
	return refs
}
