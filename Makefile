SHELL := bash
.SHELLFLAGS := -eo pipefail -c
.DEFAULT_GOAL := help
MAKEFLAGS += --no-print-directory

export CGO_ENABLED := 0
export SLUICE_CACHE ?= $(HOME)/.cache/sluice

# The local cluster: its directory, its kind of node (process or kubelet), and further flags for `cluster up`.
DIR := .local
NODE := process
UP_FLAGS :=

# Specs mostly wait, so more of them run at once than there are cores.
PROCS := 6
GINKGO_FLAGS :=
GINKGO := go run github.com/onsi/ginkgo/v2/ginkgo --timeout 30m $(GINKGO_FLAGS)

MODULES := . hack
CONTROLLER_GEN := $(SLUICE_CACHE)/controller-gen-0.23.0/bin/controller-gen
CRD_REF_DOCS := $(SLUICE_CACHE)/crd-ref-docs-0.3.0/bin/crd-ref-docs
GOLANGCI_LINT := $(SLUICE_CACHE)/golangci-lint-2.16.0/bin/golangci-lint
HELM := $(SLUICE_CACHE)/helm-4.3.3/bin/helm

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^##@/ { print "\n" substr($$0, 5) } /^[a-z][a-z0-9-]*:.*## / { printf "  %-17s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

##@ Build

COMMANDS := $(patsubst cmd/%/main.go,%,$(wildcard cmd/*/main.go))
BINARIES := $(patsubst bin/sluice-kubectl-%,bin/kubectl-%,$(COMMANDS:%=bin/sluice-%))

.PHONY: build
build: $(BINARIES) ## Build the operator, the gateway, the runner and the kubectl plugin into bin/

# The Go build cache decides what is out of date.
.PHONY: FORCE
bin/sluice-%: FORCE
	go build -o $@ ./cmd/$*
bin/kubectl-sluice: FORCE
	go build -o $@ ./cmd/kubectl-sluice
bin/cluster: FORCE
	go -C hack build -o ../$@ ./cluster

.PHONY: generate
generate: $(CONTROLLER_GEN) $(CRD_REF_DOCS) ## Write the generated code, the CRDs, the JSON Schemas and docs/api.md
	$(CONTROLLER_GEN) object crd:allowDangerousTypes=true paths=./api/... output:crd:dir=config/crd/bases
	go -C hack run ./schemas ../config/schemas $(patsubst %,../config/crd/bases/sluice.dev_%.yaml,workflows executions executionquotas clusterexecutionquotas)
	$(CRD_REF_DOCS) --source-path api/v1alpha1 --config hack/reference/config.yaml --templates-dir hack/reference/templates \
		--renderer markdown --max-depth 30 --log-level error --output-path docs/api.md

##@ Release

VERSION := $(shell sed -n 's/^ *newTag: //p' config/default/kustomization.yaml)
IMAGE := sluice:$(VERSION)
ARCH = $(shell go env GOHOSTARCH)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

# Where this machine can run the image's programs, they are those of make build.
IMAGE_BIN = $(if $(filter linux/$(ARCH),$(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH)),bin,bin/linux-$(ARCH))
IMAGE_COMMANDS := manager gateway runner

bin/dist: FORCE
	@mkdir -p dist
	go -C hack build -o ../$@ ./dist

.PHONY: dist
dist: image manifests chart plugins ## Write all release artifacts to dist/ (VERSION, IMAGE)

.PHONY: image
image: bin/dist ## Write the image as dist/sluice-image.tar, without Docker (ARCH)
	for command in $(IMAGE_COMMANDS); do GOOS=linux GOARCH=$(ARCH) go build -o $(IMAGE_BIN)/sluice-$$command ./cmd/$$command; done
	bin/dist image dist/sluice-image.tar '$(IMAGE)' $(ARCH) $(IMAGE_COMMANDS:%=$(IMAGE_BIN)/sluice-%)

.PHONY: manifests
manifests: bin/dist ## Write dist/install.yaml
	bin/dist manifests dist/install.yaml '$(IMAGE)'

.PHONY: chart
chart: manifests $(HELM) ## Write the Helm chart as dist/sluice-VERSION.tgz
	@chart=$$(mktemp -d); trap 'rm -r $$chart' EXIT; cp -R config/chart/. dist/install.yaml $$chart; \
	$(HELM) package $$chart --version '$(VERSION)' --app-version '$(VERSION)' --destination dist

.PHONY: plugins
plugins: $(PLATFORMS:%=plugin/%) ## Write an archive of the kubectl plugin for each of PLATFORMS
plugin/%: bin/dist
	GOOS=$(*D) GOARCH=$(*F) go build -ldflags '-s -w' -o bin/$@/ ./cmd/kubectl-sluice
	$(if $(filter windows,$(*D)),,ln -sf kubectl-sluice bin/$@/kubectl_complete-sluice)
	bin/dist archive dist/kubectl-sluice-$(VERSION)-$(*D)-$(*F).$(if $(filter windows,$(*D)),zip,tar.gz) bin/$@

##@ Local cluster

.PHONY: up
up: bin/cluster $(if $(filter --bare,$(UP_FLAGS)),,build $(if $(filter kubelet,$(NODE)),image manifests)) ## Start a cluster with Sluice on it, in .local (NODE=kubelet: real containers)
	@bin/cluster up --dir '$(DIR)' --node '$(NODE)' $(UP_FLAGS)

.PHONY: down
down: bin/cluster ## Delete the local cluster
	@bin/cluster down --dir '$(DIR)'

DEMO_NAMESPACE := demo

.PHONY: demo
demo: up ## Start the cluster, and watch runs queue behind a quota, succeed and time out
	@hack/demo.sh '$(DIR)' '$(DEMO_NAMESPACE)'

##@ Test

.PHONY: test
test: test-unit test-integration test-e2e ## Run the unit, integration and end-to-end tests

.PHONY: test-unit
test-unit: ## Run the tests that need no cluster
	go test $$(go list ./... | grep -Ev '/test/(integration|e2e|conformance|bench|chaos|browser|upgrade)(/|$$)')
	go -C hack test ./...

.PHONY: test-integration
test-integration: ## Run test/integration on a cluster of its own
	$(GINKGO) -r ./test/integration

.PHONY: test-e2e
test-e2e: $(HELM) ## Run test/conformance and test/e2e on the process node
	$(GINKGO) --procs $(PROCS) --label-filter '!kubelet' ./test/conformance ./test/e2e

.PHONY: test-node
test-node: ## Run the same suites on a real kubelet, with Sluice as pods (Linux, root)
	SLUICE_TEST_NODE=kubelet $(GINKGO) --procs $(PROCS) ./test/conformance ./test/e2e

# The commit of each release. Add a line for every new one.
RELEASES += c354a36

.PHONY: test-upgrade
test-upgrade: $(RELEASES:%=$(SLUICE_CACHE)/release-%) ## Upgrade a cluster with runs in every state from each of RELEASES to the working tree
	for release in $(abspath $^); do SLUICE_TEST_RELEASE=$$release $(GINKGO) ./test/upgrade || exit; done

$(SLUICE_CACHE)/release-%:
	@git cat-file -e '$*^{commit}' || { echo 'Commit $* is not in this clone: run git fetch --unshallow'; exit 1; }
	rm -rf $@.partial && mkdir -p $@.partial
	git archive $* | tar -x -C $@.partial
	$(MAKE) -C $@.partial build
	mv $@.partial $@

FUZZ_TIME := 10s

.PHONY: fuzz
fuzz: ## Run every fuzz target, each for FUZZ_TIME
	@grep -rEo --include '*_test.go' '^func Fuzz\w+' api internal | sed -E 's|/[^/]*:func | |' | while read -r package target; do \
		echo "$$package $$target"; go test -run '^$$' -fuzz "^$$target$$" -fuzztime '$(FUZZ_TIME)' "./$$package" || exit; \
	done

.PHONY: test-browser
test-browser: ## Run test/browser in Chromium (SLUICE_TEST_SCREENSHOTS=DIR saves screenshots)
	$(GINKGO) ./test/browser

CHAOS_RUNS := 2000

.PHONY: chaos
chaos: ## Run a mixed load while killing the leader, the API server and pods (CHAOS_RUNS)
	SLUICE_CHAOS_RUNS=$(CHAOS_RUNS) $(GINKGO) ./test/chaos

# The files of test/bench that hold benchmarks, without _test.go. Those that begin with node_ need real containers.
BENCH = $(patsubst test/bench/%_test.go,%,$(shell grep -l '^var _ = ' test/bench/*_test.go))

.PHONY: bench
bench: ## Run each benchmark on a cluster of its own, and fail if a target is missed (BENCH selects)
	status=0; for name in $(BENCH); do \
		SLUICE_TEST_NODE=$$([[ $$name = node_* ]] && echo kubelet || echo process) $(GINKGO) --focus-file "/$${name}_test.go" ./test/bench || status=1; \
	done; exit $$status

# The linter caches findings with their absolute paths, and reads those files to see what is
# suppressed or generated. So two checkouts cannot share its cache.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

.PHONY: verify
verify: verify-generated $(GOLANGCI_LINT) ## Check format, lint, go.mod and generated files
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "Run gofmt -w on:" $$unformatted; exit 1; }
	for module in $(MODULES); do \
		(cd $$module && go mod tidy -diff && go vet ./... && $(GOLANGCI_LINT) run --allow-serial-runners) || exit; \
	done

.PHONY: verify-generated
verify-generated: ## Check that generated files are current
	@sums() { git ls-files -z --cached --others --exclude-standard | xargs -0 cksum; }; before=$$(sums); \
	$(MAKE) generate || exit; \
	diff <(echo "$$before") <(sums) || { echo 'These files were out of date, and make generate has rewritten them.'; exit 1; }

# Tools are installed once for each version, outside the checkout.

# For the specs that run Helm.
.PHONY: helm-path
helm-path: $(HELM)
	@echo $(HELM)

tool_prefix = $(@:/bin/$(@F)=)
tool_version = $(lastword $(subst -, ,$(tool_prefix)))
go_install = GOBIN=$(@D) go install $(1)@v$(tool_version)

$(CONTROLLER_GEN):
	$(call go_install,sigs.k8s.io/controller-tools/cmd/controller-gen)
$(CRD_REF_DOCS):
	$(call go_install,github.com/elastic/crd-ref-docs)
$(GOLANGCI_LINT):
	$(call go_install,github.com/golangci/golangci-lint/v2/cmd/golangci-lint)
$(HELM):
	$(call go_install,helm.sh/helm/v4/cmd/helm)
