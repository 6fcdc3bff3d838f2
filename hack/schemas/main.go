// Command schemas writes a JSON Schema, for editors, from each CRD whose manifests users write.
//
//	schemas DIRECTORY CRD...
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: schemas DIRECTORY CRD...")
	}
	for _, file := range os.Args[2:] {
		if err := convertCRD(file, os.Args[1]); err != nil {
			log.Fatalf("%s: %v", file, err)
		}
	}
}

func convertCRD(file, directory string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(data, &crd); err != nil {
		return err
	}
	version := crd.Spec.Versions[0]
	root := version.Schema.OpenAPIV3Schema
	root.Properties["apiVersion"] = newConstantSchema(crd.Spec.Group + "/" + version.Name)
	root.Properties["kind"] = newConstantSchema(crd.Spec.Names.Kind)
	root.Properties["status"] = schema{Description: "Written by Sluice."}
	makeSchemaStrict(root)
	root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", "Sluice "+crd.Spec.Names.Kind
	root.Required = []string{"apiVersion", "kind", "metadata", "spec"}
	if data, err = json.MarshalIndent(root, "", " "); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(directory, crd.Spec.Names.Singular+".json"), append(data, '\n'), 0o644)
}

func newConstantSchema(value string) schema {
	return schema{Enum: []apiextensionsv1.JSON{{Raw: []byte(strconv.Quote(value))}}}
}

// makeSchemaStrict makes s reject unknown fields, as kubectl does, and removes the Kubernetes-specific keywords.
func makeSchemaStrict(s *schema) {
	for name, property := range s.Properties {
		makeSchemaStrict(&property)
		s.Properties[name] = property
	}
	if s.Items != nil {
		makeSchemaStrict(s.Items.Schema)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		makeSchemaStrict(s.AdditionalProperties.Schema)
	}
	if s.Properties != nil && s.XPreserveUnknownFields == nil {
		s.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: false}
	}
	s.Format, s.XValidations, s.XPreserveUnknownFields, s.XIntOrString, s.XEmbeddedResource = "", nil, nil, false, false
	s.XListType, s.XListMapKeys, s.XMapType = nil, nil, nil
}
