// Package crd holds the CustomResourceDefinitions, for programs that check manifests without a cluster.
package crd

import "embed"

// Bases holds bases/sluice.dev_PLURAL.yaml for each kind.
//
//go:embed bases/*.yaml
var Bases embed.FS
