package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

// Job is a task that runs as a Job.
type Job struct {
	Settings executor.Settings
	// Timeout applies to each attempt. The run's timeout caps it.
	Timeout time.Duration
	// Secrets lists the Secret values that the container is given.
	Secrets []SecretRef

	image         *Expression
	command, args []*Expression
	env           []namedValue
	files         []namedValue
	request       *httpRequest
}

// namedValue is an environment variable, a file or a query parameter.
type namedValue struct {
	name  string
	value *Expression
	from  *api.ValueSource
}

// reservedEnv holds the variables that Sluice sets, besides those that begin with SLUICE_.
var reservedEnv = []string{"OUTPUT", "WORKSPACE", "FILES"}

// workspaceReference matches $WORKSPACE without a default. Without a workspace, "$WORKSPACE"/* would expand to /*.
var workspaceReference = regexp.MustCompile(`(?m)^[^#\n]*\$(WORKSPACE\b|\{WORKSPACE\})`)

func (s fieldContext) compileJobTask(spec *api.BasicStep) *Task {
	job := &Job{
		Settings: s.compileSettings(&spec.JobOptions),
		Timeout:  s.enterField("timeout").parseDuration(spec.Timeout, DefaultStepTimeout, time.Second, s.spec.Timeout.ParseOrDefault(DefaultTimeout)),
		image:    s.enterField("image").compileTemplate(spec.Image),
		env:      mergeEnv(s.pod.env, s.enterField("env").compileEnv(spec.Env)),
		files:    s.enterField("files").compileFiles(spec.Files),
	}
	switch {
	case spec.Container != nil:
		field := s.enterField("container")
		job.Settings.Kind, job.Settings.WorkingDir = executor.Container, spec.Container.WorkingDir
		job.image = field.enterField("image").compileTemplate(spec.Container.Image)
		job.command, job.args = field.enterField("command").compileTemplates(spec.Container.Command), field.enterField("args").compileTemplates(spec.Container.Args)
	case spec.Bash != nil:
		job.Settings.Kind, job.Settings.Script = executor.Bash, s.enterField("bash").compileScript(*spec.Bash)
		if s.spec.Workspace == nil && workspaceReference.MatchString(*spec.Bash) && !strings.Contains(*spec.Bash, "WORKSPACE=") {
			s.enterField("bash").reportProblem("the script reads $WORKSPACE, which would be empty: add workspace: {} to the Workflow's spec")
		}
	case spec.Python != nil:
		job.Settings.Kind, job.Settings.Script = executor.Python, s.enterField("python").compileScript(*spec.Python)
	case spec.HTTP != nil:
		job.Settings.Kind, job.request = executor.HTTP, s.enterField("http").compileRequest(spec.HTTP)
		if spec.Image != "" {
			s.enterField("image").reportProblem("a request runs in Sluice's own image: remove image")
		}
	default:
		s.reportProblem("the step has no kind: set one, such as bash or print")
	}
	job.Secrets = job.listSecrets()
	return &Task{Job: job, Retry: s.enterField("retry").compileRetry(spec.Retry)}
}

func (s fieldContext) compileScript(source string) string {
	source = strings.ReplaceAll(strings.TrimPrefix(source, "\ufeff"), "\r\n", "\n")
	if before, _, found := strings.Cut(source, "${{"); found {
		s.reportProblem("line %d: a script cannot hold ${{ }}, because data would become code: pass the value in env or files, and read it from there",
			1+strings.Count(before, "\n"))
	}
	if strings.ContainsRune(source, 0) {
		s.reportProblem("a script cannot contain a NUL character")
	}
	return source
}

func (s fieldContext) compileEnv(specs []api.EnvVar) []namedValue {
	checkUniqueNames(s, specs, func(v api.EnvVar) string { return v.Name })
	variables := make([]namedValue, len(specs))
	for i, spec := range specs {
		if slices.Contains(reservedEnv, spec.Name) || strings.HasPrefix(spec.Name, "SLUICE_") {
			s.enterItem(i).enterField("name").reportProblem("%s is reserved by Sluice: choose another name", spec.Name)
		}
		if strings.Contains(spec.Name, "${{") {
			s.enterItem(i).enterField("name").reportProblem("the name %q cannot hold ${{ }}: only value is evaluated", spec.Name)
		}
		variables[i] = namedValue{name: spec.Name, value: s.enterItem(i).enterField("value").compileTemplate(spec.Value), from: spec.ValueFrom}
	}
	return variables
}

func (s fieldContext) compileFiles(specs []api.File) []namedValue {
	checkUniqueNames(s, specs, func(f api.File) string { return f.Name })
	files := make([]namedValue, len(specs))
	for i, spec := range specs {
		files[i] = namedValue{name: spec.Name, value: s.enterItem(i).enterField("value").compileTemplate(spec.Value)}
	}
	return files
}

// mergeEnv returns the defaults whose names are not in overrides, followed by overrides.
func mergeEnv(defaults, overrides []namedValue) []namedValue {
	kept := slices.DeleteFunc(slices.Clone(defaults), func(d namedValue) bool {
		return slices.ContainsFunc(overrides, func(v namedValue) bool { return v.name == d.name })
	})
	return append(kept, overrides...)
}

func (s fieldContext) compileNotify(spec *api.Notify) *Task {
	if spec == nil {
		return nil
	}
	if spec.HTTP != nil {
		s = s.withVariables("link")
	}
	task := s.compileJobTask(&api.BasicStep{HTTP: spec.HTTP, Bash: spec.Bash, Timeout: spec.Timeout, JobOptions: spec.JobOptions})
	if *cmp.Or(spec.RecordLog, new(false)) {
		s.enterField("recordLog").reportProblem("the log of a notify is never recorded, because it might contain the link: remove recordLog")
	}
	task.Job.Settings.RecordLog = false
	return task
}
