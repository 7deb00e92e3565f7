version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - wastedassign
  settings:
    depguard:
      rules:
        stages-and-protocol:
          files:
            - "**/internal/{stage,state}/**/*.go"
          deny:
            - pkg: github.com/aws
              desc: stages and protocol reach AWS only through the ports
        public-contract:
          files:
            - "**/shared/*.go"
            # A test may hold the contract against the code that reads it.
            - "!$test"
          deny:
            - pkg: trawl/internal
              desc: imports point towards shared/, never out of it
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      # Errors from printing to a terminal, removing a temporary file or closing a reader leave nothing to do.
      - std-error-handling
    rules:
      # Test helpers keep a parameter for the reader's sake, and a test's responses end with its process.
      - path: _test\.go
        linters: [unparam, bodyclose]
      # A method that satisfies an interface reads better with its parameters named.
      - linters: [revive]
        text: unused-parameter

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [trawl]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
