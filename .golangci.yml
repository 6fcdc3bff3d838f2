version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - ginkgolinter
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports point from cmd to controllers and ui, then to the packages that do I/O, then to the pure ones, then to api.
    depguard:
      rules:
        api:
          files: ["**/api/v1alpha1/*.go", "!$test"]
          deny:
            - {pkg: sluice.dev/sluice, desc: api imports no other package of this module}
        pure:
          list-mode: lax
          files:
            - "**/internal/workflow/**"
            - "**/internal/admission/*.go"
            - "**/internal/executor/*.go"
            - "**/internal/storage/offload/**"
            - "**/internal/storage/retention/**"
            - "**/internal/trigger/provider/**"
            - "!$test"
          allow:
            - sluice.dev/sluice/api/
            - sluice.dev/sluice/internal/workflow/
            - sluice.dev/sluice/internal/admission$
            - sluice.dev/sluice/internal/executor$
            - sluice.dev/sluice/internal/storage/offload$
            - sluice.dev/sluice/internal/storage/retention$
            - sluice.dev/sluice/internal/trigger/provider$
          deny:
            - {pkg: sluice.dev/sluice, desc: a pure package imports only api and other pure packages}
            - {pkg: k8s.io/client-go, desc: a pure package does no I/O}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a pure package does no I/O}
        internal:
          files: ["**/internal/**", "!**/controllers/**", "!$test"]
          deny:
            - {pkg: sluice.dev/sluice/controllers, desc: only cmd imports controllers}
        not-ui:
          files: ["**/internal/**", "**/controllers/**", "!**/internal/ui/**", "!$test"]
          deny:
            - {pkg: sluice.dev/sluice/internal/ui, desc: only cmd imports ui}
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.(Now|Since|Until)$', msg: use the injected clock}
    gocognit:
      min-complexity: 30
    misspell:
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
        - name: early-return
        - name: error-return
        - name: error-strings
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unused-parameter
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path-except: ^controllers/, linters: [forbidigo]}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [sluice.dev/sluice]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
