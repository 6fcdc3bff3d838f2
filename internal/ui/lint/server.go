package lint

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	conversionv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/storage/names"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/config/crd"
	"sluice.dev/sluice/internal/workflow/expr"
)

// schema holds the validators that the API server builds from a CRD.
type schema struct {
	namespaced bool
	structure  *structural.Structural
	values     validation.SchemaValidator
	rules      *cel.Validator
}

// schemaLoaders compiles the schema of each kind on first use.
var schemaLoaders = newSchemaLoaders("Workflow", "Execution", "ExecutionQuota", "ClusterExecutionQuota", "Response", "Record")

func newSchemaLoaders(kinds ...string) map[string]func() (*schema, error) {
	lazy := map[string]func() (*schema, error){}
	for _, kind := range kinds {
		lazy[kind] = sync.OnceValues(func() (*schema, error) { return loadSchema(kind) })
	}
	return lazy
}

func loadSchema(kind string) (*schema, error) {
	data, err := crd.Bases.ReadFile(fmt.Sprintf("bases/%s_%ss.yaml", api.GroupVersion.Group, strings.ToLower(kind)))
	if err != nil {
		return nil, err
	}
	var definition apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(data, &definition); err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	if err := conversionv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(definition.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil); err != nil {
		return nil, err
	}
	s := &schema{namespaced: definition.Spec.Scope == apiextensionsv1.NamespaceScoped}
	if s.structure, err = structural.NewStructural(&props); err != nil {
		return nil, err
	}
	s.rules = cel.NewValidator(s.structure, true, celconfig.PerCallLimit)
	s.values, _, err = validation.NewSchemaValidator(&props)
	return s, err
}

// runServerValidation runs the API server's validation stages for a create request. It prunes and defaults m in place.
func (m *manifest) runServerValidation() error {
	if m.GetAPIVersion() != api.GroupVersion.String() {
		m.reportProblem("apiVersion", "must be "+api.GroupVersion.String())
	}
	load, known := schemaLoaders[m.GetKind()]
	if !known {
		m.reportProblem("kind", "must be one of "+strings.Join(slices.Sorted(maps.Keys(schemaLoaders)), ", "))
		return nil
	}
	s, err := load()
	if err != nil {
		return fmt.Errorf("loading the schema of %s: %w", m.GetKind(), err)
	}
	m.checkMetadata(s)
	for _, path := range pruning.PruneWithOptions(m.Object, s.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		m.reportProblem(path, "unknown field"+s.suggestField(path))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(m.Object, s.structure)
	defaulting.Default(m.Object, s.structure)
	delete(m.Object, "status")

	errs := append(validation.ValidateCustomResource(nil, m.Object, s.values), listtype.ValidateListSetsAndMaps(nil, s.structure, m.Object)...)
	// The API server skips CEL rules after a type error. Running them finds more problems, but rules that fail to evaluate
	// because of that type error must be filtered out.
	ruleErrors, _ := s.rules.Validate(context.Background(), nil, s.structure, m.Object, nil, celconfig.RuntimeCELCostBudget)
	if len(errs) > 0 {
		ruleErrors = slices.DeleteFunc(ruleErrors, func(err *field.Error) bool { return strings.Contains(err.Detail, "rule: ") })
	}
	m.reportFieldErrors(append(errs, ruleErrors...))
	m.checkPolicies()
	m.checkScalars(s.structure)
	return nil
}

func (m *manifest) checkMetadata(s *schema) {
	meta, found, unknown, err := objectmeta.GetObjectMetaWithOptions(m.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		m.reportProblem("metadata", err.Error()+": put labels and annotations in quotes")
		return
	}
	if !found {
		meta = &metav1.ObjectMeta{}
	}
	for _, path := range unknown {
		m.reportProblem(path, "unknown field")
	}
	if meta.Name == "" && meta.GenerateName != "" {
		meta.Name = names.SimpleNameGenerator.GenerateName(meta.GenerateName)
	}
	if !s.namespaced {
		meta.Namespace = ""
	}
	m.reportFieldErrors(apivalidation.ValidateObjectMeta(meta, meta.Namespace != "", apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")))
}

// checkPolicies reports the fields that the admission policies deny to every user.
func (m *manifest) checkPolicies() {
	spec, _ := m.Object["spec"].(map[string]any)
	trigger, _ := spec["trigger"].(string)
	if slices.Contains([]api.TriggerKind{api.TriggerCron, api.TriggerWebhook, api.TriggerCall}, api.TriggerKind(trigger)) {
		m.reportProblem("spec.trigger", fmt.Sprintf("only Sluice starts %s runs: set it to API, Manual or Preview", trigger))
	}
	if link, _ := spec["link"].(bool); link {
		m.reportProblem("spec.link", "only the gateway sets it: remove it, and set spec.by to your user name")
	}
}

func (m *manifest) reportFieldErrors(errs field.ErrorList) {
	for _, err := range errs {
		// A number that overflows its format also violates its bounds, and only the bounds error includes the field path.
		if strings.HasPrefix(err.Detail, "Checked value must be") && len(errs) > 1 {
			continue
		}
		message := err.ErrorBody()
		if err.Type == field.ErrorTypeInvalid && !strings.Contains(err.Detail, " in body ") {
			// Omit the value, which may be a whole step; the line number identifies it.
			message = err.Detail
		}
		m.reportProblem(strings.TrimPrefix(err.Field, "<nil>"), strings.Replace(message, err.Field+" in body ", "", 1))
	}
}

// suggestField returns a "did you mean" hint for the unknown field at path, or "".
func (s *schema) suggestField(path string) string {
	parts := strings.Split(path, ".")
	parent := s.structure
	for _, part := range parts[:len(parts)-1] {
		name, _, indexed := strings.Cut(part, "[")
		if parent = new(parent.Properties[name]); indexed && parent.Items != nil {
			parent = parent.Items
		}
	}
	if nearest, ok := expr.FindNearestName(parts[len(parts)-1], slices.Sorted(maps.Keys(parent.Properties))); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}
