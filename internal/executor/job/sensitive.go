package job

import (
	"context"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/executor/httpstep/request"
)

// annotationSecrets lists the Secrets that carry one Job's sensitive values. They are deleted when its attempt ends.
const annotationSecrets = "sluice.dev/secrets"

// moveValuesToSecrets moves every evaluated variable, argument and file from the Job's spec and ConfigMaps to Secrets.
func (m *manifest) moveValuesToSecrets(work *executor.EvaluatedSpec) {
	var names []string
	addSecret := func(name string, data map[string][]byte) *corev1.Secret {
		names = append(names, name)
		return &corev1.Secret{ObjectMeta: buildChildMeta(m.exe, name), Immutable: new(true), Data: data}
	}
	for i, attachment := range m.attachments {
		if file, ok := attachment.(*corev1.ConfigMap); ok {
			m.attachments[i] = addSecret(file.Name, file.BinaryData)
			m.projectFromSecret(file.Name)
		}
	}
	envSecret := m.job.Name + "-env"
	if data := m.moveVariables(work, envSecret); len(data) > 0 {
		m.attachments = append(m.attachments, addSecret(envSecret, data))
	}
	delete(m.job.Annotations, annotationConfigMaps)
	m.job.Annotations[annotationSecrets] = strings.Join(names, " ")
}

// projectFromSecret replaces each projection of a ConfigMap with one of the Secret that has its name.
func (m *manifest) projectFromSecret(name string) {
	for _, volume := range m.pod.Volumes {
		if volume.Projected == nil {
			continue
		}
		for i, source := range volume.Projected.Sources {
			if file := source.ConfigMap; file != nil && file.Name == name {
				volume.Projected.Sources[i] = corev1.VolumeProjection{Secret: &corev1.SecretProjection{Name: name, Items: file.Items}}
			}
		}
	}
}

// moveVariables makes the container read its variables and arguments from a Secret, and returns that Secret's data.
func (m *manifest) moveVariables(work *executor.EvaluatedSpec, secret string) map[string][]byte {
	data := map[string][]byte{}
	move := func(variable, escaped string) {
		key := fmt.Sprint("value-", len(data))
		data[key] = []byte(strings.ReplaceAll(escaped, "$$", "$"))
		m.setEnvSource(variable, &api.ValueSource{SecretKeyRef: &api.KeyRef{Name: secret, Key: key}})
	}
	for _, v := range slices.Clone(m.container.Env) {
		evaluated := v.Name == request.Env || slices.ContainsFunc(work.Env, func(own api.EnvVar) bool { return own.Name == v.Name })
		if evaluated && v.Value != "" {
			move(v.Name, v.Value)
		}
	}
	// The kubelet replaces $(NAME) in an argument with the variable's value, which it does not expand again.
	for _, arguments := range [][]string{m.container.Command[:len(work.Command)], m.container.Args[:len(work.Args)]} {
		for i, argument := range arguments {
			variable := fmt.Sprint("SLUICE_ARGUMENT_", len(data))
			move(variable, argument)
			arguments[i] = "$(" + variable + ")"
		}
	}
	return data
}

// deleteSecrets deletes the Secrets that job's annotation lists or, if job is nil, those in names.
func (d *Driver) deleteSecrets(ctx context.Context, namespace string, names []string, job *batchv1.Job) error {
	if job != nil {
		names = listAttachments(job.ObjectMeta, annotationSecrets)
	}
	for _, name := range names {
		if err := deleteObject(ctx, d.client, &corev1.Secret{Namespace: namespace, Name: name}); err != nil {
			return fmt.Errorf("deleting Secret %s: %w", name, err)
		}
	}
	return nil
}
