package job

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

// milliMebibyte is 1Mi in the unit of this file's amounts, which is that of Quantity.MilliValue.
const milliMebibyte = 1000 << 20

// resourceDefaults are the amounts of one resource for a container that sets none. A limit is set only if admission
// would reject the pod without one.
type resourceDefaults struct {
	name                              corev1.ResourceName
	request, scriptLimit, runnerLimit int64
}

var computeDefaults = []resourceDefaults{
	{name: corev1.ResourceCPU, request: 10, scriptLimit: 500, runnerLimit: 250},
	{name: corev1.ResourceMemory, request: 32 * milliMebibyte, scriptLimit: 512 * milliMebibyte, runnerLimit: 128 * milliMebibyte},
}

// resourceConstraints is what a namespace's ResourceQuotas and LimitRanges require of one resource.
type resourceConstraints struct {
	requestRequired, limitRequired bool
	// defaultRequest and defaultLimit are those of a LimitRange, or 0.
	defaultRequest, defaultLimit int64
	// containerMin is a LimitRange's minimum for each container.
	containerMin int64
	// podMin, maxRequest and maxLimit bound the sum over a pod's containers.
	podMin, maxRequest, maxLimit int64
	// maxRatio bounds limit/request, in thousandths. It is 0 if there is no bound.
	maxRatio int64
}

// setDefaultResources sets the missing CPU and memory of each container whose image Sluice chose. It sets no amount that
// the step or a LimitRange sets for the step's container.
func (m *manifest) setDefaultResources(a executor.Job, policy namespacePolicy) {
	containers := m.listContainers()
	stepIndex := slices.IndexFunc(containers, func(c *corev1.Container) bool { return c.Name == api.StepContainer })
	step := containers[stepIndex]
	helpers := slices.Delete(containers, stepIndex, stepIndex+1)
	defaultImage, unspecified := a.Evaluated.Image == "", len(step.Resources.Requests)+len(step.Resources.Limits) == 0

	// A quota with the scope NotBestEffort ignores a pod without requests, so optional requests must not subject it to one.
	bestEffort := policy.canAdmitBestEffort(step)
	if bestEffort && (!defaultImage || slices.ContainsFunc(policy.quotas, hasQoSScope)) {
		return
	}
	for _, defaults := range computeDefaults {
		constraints := policy.computeConstraints(defaults.name, false)
		for _, helper := range helpers {
			request, limit := constraints.computeHelperShare(isGuaranteed(step)).applyDefaults(helper, defaults, defaults.runnerLimit, false)
			constraints.maxRequest, constraints.maxLimit = constraints.maxRequest-request, constraints.maxLimit-limit
		}
		switch {
		case a.Settings.Kind == executor.HTTP:
			constraints.applyDefaults(step, defaults, defaults.runnerLimit, unspecified)
		case defaultImage:
			constraints.applyDefaults(step, defaults, defaults.scriptLimit, unspecified)
		}
	}
}

// computeHelperShare returns the constraints of a helper container. They replace a LimitRange's defaults, which are
// sized for a workload and would double what the pod reserves. With guaranteed, the pod keeps that QoS class.
func (c resourceConstraints) computeHelperShare(guaranteed bool) resourceConstraints {
	share := resourceConstraints{
		requestRequired: c.requestRequired || c.defaultRequest > 0,
		limitRequired:   c.limitRequired || c.defaultLimit > 0,
		podMin:          c.containerMin,
		maxRequest:      capAtDefault(c.maxRequest/4, c.defaultRequest),
		maxLimit:        capAtDefault(c.maxLimit/4, c.defaultLimit),
		maxRatio:        c.maxRatio,
	}
	if guaranteed {
		share.limitRequired, share.maxRatio, share.maxLimit = true, 1000, min(share.maxLimit, c.maxRequest/4)
	}
	return share
}

// capAtDefault ignores a defaultAmount of 0, which means that there is none.
func capAtDefault(bound, defaultAmount int64) int64 { return min(bound, cmp.Or(defaultAmount, bound)) }

// isGuaranteed reports whether a container's own amounts give it the QoS class Guaranteed.
func isGuaranteed(container *corev1.Container) bool {
	return !slices.ContainsFunc(computeDefaults, func(defaults resourceDefaults) bool {
		limit, hasLimit := container.Resources.Limits[defaults.name]
		request, hasRequest := container.Resources.Requests[defaults.name]
		return !hasLimit || hasRequest && !request.Equal(limit)
	})
}

// applyDefaults sets the missing amounts that the constraints require, and a missing request also if alwaysRequest is true.
// It returns the amounts that the container has after admission.
func (c resourceConstraints) applyDefaults(container *corev1.Container, defaults resourceDefaults, preferredLimit int64, alwaysRequest bool) (request, limit int64) {
	name, resources := defaults.name, &container.Resources
	request, limit = c.defaultRequest, c.defaultLimit
	ownLimit, hasLimit := resources.Limits[name]
	if hasLimit { // The API server defaults the request to this limit, before it applies a LimitRange.
		request, limit = convertToMilli(ownLimit), convertToMilli(ownLimit)
	}
	ownRequest, hasRequest := resources.Requests[name]
	if hasRequest {
		request = convertToMilli(ownRequest)
	}
	hasRequest = hasRequest || hasLimit || c.defaultRequest > 0
	if c.limitRequired && !hasLimit && c.defaultLimit == 0 {
		limit = max(min(preferredLimit, c.maxLimit), c.podMin, request)
		if c.maxRatio > 0 && hasRequest {
			limit = int64(min(float64(limit), float64(request)*float64(c.maxRatio)/1000))
		}
		setAmount(&resources.Limits, name, limit)
	}
	if !hasRequest && (alwaysRequest || c.requestRequired || limit > 0) {
		request = max(min(defaults.request, c.maxRequest), c.podMin)
		if c.maxRatio > 0 {
			request = max(request, int64(math.Ceil(float64(limit)*1000/float64(c.maxRatio))))
		}
		if limit > 0 {
			request = min(request, limit)
		}
		setAmount(&resources.Requests, name, request)
	}
	return request, limit
}

func setAmount(list *corev1.ResourceList, name corev1.ResourceName, milli int64) {
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	if name == corev1.ResourceCPU {
		(*list)[name] = *resource.NewMilliQuantity(milli, resource.DecimalSI)
	} else {
		(*list)[name] = *resource.NewQuantity((milli+999)/1000, resource.BinarySI)
	}
}

// convertToMilli saturates where MilliValue would overflow.
func convertToMilli(amount resource.Quantity) int64 {
	maxValue := resource.MaxMilliValue / 2
	if amount.CmpInt64(maxValue) > 0 {
		return maxValue * 1000
	}
	return amount.MilliValue()
}

// canAdmitBestEffort reports whether the step's container can be admitted with no CPU or memory amounts, and has none.
func (p namespacePolicy) canAdmitBestEffort(step *corev1.Container) bool {
	return !slices.ContainsFunc(computeDefaults, func(defaults resourceDefaults) bool {
		_, hasRequest := step.Resources.Requests[defaults.name]
		_, hasLimit := step.Resources.Limits[defaults.name]
		c := p.computeConstraints(defaults.name, true)
		return hasRequest || hasLimit || c.requestRequired || c.limitRequired || c.defaultRequest > 0
	})
}

func (p namespacePolicy) computeConstraints(name corev1.ResourceName, bestEffort bool) resourceConstraints {
	c := resourceConstraints{maxRequest: math.MaxInt64, maxLimit: math.MaxInt64}
	for i := range p.quotas {
		spec := &p.quotas[i].Spec
		if !isStepPodInScope(spec, bestEffort) {
			continue
		}
		for _, key := range []corev1.ResourceName{name, "requests." + name} {
			if hard, ok := spec.Hard[key]; ok {
				c.requestRequired, c.maxRequest = true, capAtHardLimit(c.maxRequest, hard)
			}
		}
		if hard, ok := spec.Hard["limits."+name]; ok {
			c.limitRequired, c.maxLimit = true, capAtHardLimit(c.maxLimit, hard)
		}
	}
	for i := range p.limitRanges {
		for _, item := range p.limitRanges[i].Spec.Limits {
			c.addLimitRangeItem(name, item)
		}
	}
	return c
}

// capAtHardLimit ignores a hard limit of 0, under which a default of 0 would bypass the quota.
func capAtHardLimit(bound int64, hard resource.Quantity) int64 {
	if hard.IsZero() {
		return bound
	}
	return min(bound, convertToMilli(hard))
}

// addLimitRangeItem needs no case for a container's max, from which the API server derives the item's defaults.
func (c *resourceConstraints) addLimitRangeItem(name corev1.ResourceName, item corev1.LimitRangeItem) {
	switch item.Type {
	case corev1.LimitTypeContainer:
		c.defaultRequest = max(c.defaultRequest, convertToMilli(item.DefaultRequest[name]))
		c.defaultLimit = max(c.defaultLimit, convertToMilli(item.Default[name]))
		c.containerMin = max(c.containerMin, convertToMilli(item.Min[name]))
	case corev1.LimitTypePod:
		if minimum, ok := item.Min[name]; ok {
			c.requestRequired, c.podMin = true, max(c.podMin, convertToMilli(minimum))
		}
		if maximum, ok := item.Max[name]; ok {
			c.limitRequired, c.maxLimit = true, capAtHardLimit(c.maxLimit, maximum)
		}
	default:
		return
	}
	if ratio := convertToMilli(item.MaxLimitRequestRatio[name]); ratio > 0 && (c.maxRatio == 0 || ratio < c.maxRatio) {
		c.requestRequired, c.limitRequired, c.maxRatio = true, true, ratio
	}
}

// isStepPodInScope evaluates a quota's scopes for a pod that has activeDeadlineSeconds and no priority class.
func isStepPodInScope(spec *corev1.ResourceQuotaSpec, bestEffort bool) bool {
	return !slices.ContainsFunc(listScopes(spec), func(scope corev1.ScopedResourceSelectorRequirement) bool {
		switch scope.ScopeName {
		case corev1.ResourceQuotaScopeTerminating:
			return false
		case corev1.ResourceQuotaScopeNotBestEffort:
			return bestEffort
		case corev1.ResourceQuotaScopePriorityClass:
			return scope.Operator != corev1.ScopeSelectorOpNotIn && scope.Operator != corev1.ScopeSelectorOpDoesNotExist
		default:
			return true
		}
	})
}

func hasQoSScope(quota corev1.ResourceQuota) bool {
	return slices.ContainsFunc(listScopes(&quota.Spec), func(scope corev1.ScopedResourceSelectorRequirement) bool {
		return scope.ScopeName == corev1.ResourceQuotaScopeNotBestEffort
	})
}

func listScopes(spec *corev1.ResourceQuotaSpec) []corev1.ScopedResourceSelectorRequirement {
	var scopes []corev1.ScopedResourceSelectorRequirement
	for _, name := range spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	if spec.ScopeSelector != nil {
		scopes = append(scopes, spec.ScopeSelector.MatchExpressions...)
	}
	return scopes
}

var (
	missingForQuota      = regexp.MustCompile(`(?:must specify|;) (?:(requests|limits)\.)?(cpu|memory) for: `)
	missingForLimitRange = regexp.MustCompile(`(?:minimum|maximum) (\S+) usage per \w+ is \S+\s+No (request|limit) is specified`)
)

// appendMissingResourceFields adds the step's fields to an admission error about a missing request or limit.
func appendMissingResourceFields(message string) string {
	var fields []string
	for _, match := range missingForQuota.FindAllStringSubmatch(message, -1) {
		fields = append(fields, "resources."+cmp.Or(match[1], "requests")+"."+match[2])
	}
	for _, match := range missingForLimitRange.FindAllStringSubmatch(message, -1) {
		fields = append(fields, "resources."+match[2]+"s."+match[1])
	}
	if len(fields) == 0 {
		return message
	}
	slices.Sort(fields)
	return message + ". Set " + strings.Join(slices.Compact(fields), ", ") + " on the step or in spec.pod, and start a new run"
}
