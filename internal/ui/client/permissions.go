package client

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"

	api "sluice.dev/sluice/api/v1alpha1"
)

// Permission is a verb on a Sluice resource, with the shipped role that grants it.
type Permission struct{ verb, resource, role string }

// The permissions that decide which controls a page shows.
var (
	ListWorkflows    = Permission{"list", "workflows", "sluice-viewer"}
	CreateExecutions = Permission{"create", "executions", "sluice-runner"}
	PatchExecutions  = Permission{"patch", "executions", "sluice-runner"}
	CreateResponses  = Permission{"create", "responses", "sluice-responder"}
)

type permissionKey struct {
	Permission
	namespace string
}

// CheckPermission returns a ForbiddenError if the user lacks a permission in a namespace, or cluster-wide if namespace
// is empty. It returns nil if the access review fails, since the API server authorizes the actual request in any case.
func (c *Cluster) CheckPermission(ctx context.Context, permission Permission, namespace string) error {
	key := permissionKey{permission, namespace}
	allowed, cached := c.permissions.Get(key)
	if !cached {
		review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: namespace, Verb: permission.verb, Group: api.GroupVersion.Group, Resource: permission.resource,
			},
		}}
		allowed = c.client.Create(ctx, &review) != nil || review.Status.Allowed
		c.permissions.Add(key, allowed)
	}
	if allowed {
		return nil
	}
	return &ForbiddenError{fmt.Sprintf("you may not %s %s in the namespace %q: ask an administrator for the role %s",
		permission.verb, permission.resource, namespace, permission.role)}
}
