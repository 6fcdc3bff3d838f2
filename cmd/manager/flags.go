package main

import (
	"errors"
	"flag"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers"
	"sluice.dev/sluice/controllers/gc"
	"sluice.dev/sluice/controllers/history"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/bootstrap"
	jobexecutor "sluice.dev/sluice/internal/executor/job"
)

type settings struct {
	server        bootstrap.Server
	controllers   controllers.Options
	gatewayURL    string
	leaseDuration time.Duration
}

func bindFlags() *settings {
	s := &settings{leaseDuration: 15 * time.Second, controllers: controllers.Options{
		Defaults:      admission.StandardDefaults,
		Jobs:          jobexecutor.Options{Retention: jobexecutor.DefaultRetention},
		HistoryBudget: history.DefaultBudget,
		SweepInterval: gc.DefaultInterval,
	}}
	s.server.BindFlags(flag.CommandLine)
	flag.StringVar(&s.gatewayURL, "gateway-url", "http://sluice-gateway.sluice-system.svc", "The external URL of the gateway, which is the prefix of answer links.")
	bindDurationFlag(&s.leaseDuration, "lease-duration", 3*time.Second, "How long a standby waits after the last lease renewal before it becomes the leader.")

	defaults := &s.controllers.Defaults
	bindLimitFlag(&defaults.NamespaceConcurrent, "namespace-max-concurrent", 0, "maxConcurrent of a namespace whose quotas set none.")
	bindLimitFlag(&defaults.NamespaceOnDemand, "namespace-max-on-demand", 0, "maxOnDemand of a namespace whose quotas set none.")
	bindLimitFlag(&defaults.ClusterConcurrent, "cluster-max-concurrent", 0, "maxConcurrent shared by the namespaces for which no cluster quota sets one.")
	bindLimitFlag(&defaults.ClusterOnDemand, "cluster-max-on-demand", 0, "maxOnDemand shared by the namespaces for which no cluster quota sets one.")
	bindLimitFlag(&defaults.Queued, "max-queued", 0, "maxQueued of a namespace whose quotas set none.")
	bindLimitFlag(&defaults.ParallelSteps, "max-parallel-steps", 1, "maxParallelSteps where no quota sets it.")

	jobs := &s.controllers.Jobs
	flag.StringVar(&jobs.Images.Bash, "bash-image", jobexecutor.DefaultBashImage, "The image of bash steps that specify none.")
	flag.StringVar(&jobs.Images.Python, "python-image", jobexecutor.DefaultPythonImage, "The image of python steps that specify none.")
	flag.StringVar(&jobs.Images.Runner, "runner-image", "sluice", "Sluice's own image, which runs http steps and the second container of bash and python steps.")
	bindDurationFlag(&jobs.Retention.Succeeded, "keep-jobs", 0, "How long the Job of a step that succeeded is retained, for kubectl logs.")
	bindDurationFlag(&jobs.Retention.Failed, "keep-failed-jobs", 0, "How long the Job of a step that failed is retained, and the workspace of a run that can be retried.")
	flag.IntVar(&jobs.Retention.PerNamespace, "max-kept-jobs", jobs.Retention.PerNamespace, "How many finished Jobs, and how many workspaces for retries, a namespace keeps at most.")

	bindBytesFlag(&s.controllers.HistoryBudget, "history-budget", "The maximum size of a namespace's history, excluding the Executions that users named.")
	bindDurationFlag(&s.controllers.SweepInterval, "sweep-interval", time.Second, "The time between sweeps. An orphan is deleted by the second sweep that finds it.")
	return s
}

func bindLimitFlag(target *int32, name string, minimum int64, usage string) {
	flag.Func(name, fmt.Sprintf("%s (default %d)", usage, *target), func(text string) error {
		limit, err := strconv.ParseInt(text, 10, 32)
		if err != nil || limit < minimum {
			return fmt.Errorf("must be a whole number, at least %d", minimum)
		}
		*target = int32(limit)
		return nil
	})
}

func bindBytesFlag(target *int64, name, usage string) {
	flag.Func(name, fmt.Sprintf("%s (default %s)", usage, resource.NewQuantity(*target, resource.BinarySI)), func(text string) error {
		// Without the minimum, a value with no unit, or with m in place of M, would prune all history.
		size, err := resource.ParseQuantity(text)
		if *target = size.Value(); err != nil || *target < 64<<10 {
			return errors.New("must be a quantity of at least 64Ki, such as 256Mi")
		}
		return nil
	})
}

// bindDurationFlag registers a flag that accepts the duration syntax of manifests, which includes days.
func bindDurationFlag(target *time.Duration, name string, minimum time.Duration, usage string) {
	flag.Func(name, fmt.Sprintf("%s (default %s)", usage, api.FormatDuration(*target)), func(text string) (err error) {
		if *target, err = api.Duration(text).Parse(); err == nil && *target < minimum {
			err = fmt.Errorf("must be at least %s", api.FormatDuration(minimum))
		}
		return err
	})
}
