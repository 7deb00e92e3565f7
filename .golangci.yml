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
        # Imports point down: app > ops > stage > state > extract > crawl > web > port.
        # A test may import any group, to run its package inside the real pipeline.
        ops:
          files: ["**/internal/ops/**.go", "!$test"]
          deny:
            - {pkg: trawl/internal/app, desc: app is above ops}
        stage:
          files: ["**/internal/stage/**.go", "!$test"]
          deny:
            - {pkg: trawl/internal/app, desc: app is above stage}
            - {pkg: trawl/internal/ops, desc: ops is above stage}
        state:
          files: ["**/internal/state/**.go", "!$test"]
          deny:
            - {pkg: trawl/internal/app, desc: app is above state}
            - {pkg: trawl/internal/ops, desc: ops is above state}
            - {pkg: trawl/internal/stage, desc: stage is above state}
        extract:
          files: ["**/internal/extract/**.go", "!$test"]
          deny:
            - {pkg: trawl/internal/app, desc: app is above extract}
            - {pkg: trawl/internal/ops, desc: ops is above extract}
            - {pkg: trawl/internal/stage, desc: stage is above extract}
            - {pkg: trawl/internal/state, desc: state is above extract}
        crawl:
          files: ["**/internal/crawl/**.go", "!$test"]
          deny:
            - {pkg: trawl/internal/app, desc: app is above crawl}
            - {pkg: trawl/internal/ops, desc: ops is above crawl}
            - {pkg: trawl/internal/stage, desc: stage is above crawl}
            - {pkg: trawl/internal/state, desc: state is above crawl}
            - {pkg: trawl/internal/extract, desc: extract is above crawl}
        web:
          files: ["**/internal/web/**.go", "!$test"]
          deny:
            - {pkg: trawl/internal/app, desc: app is above web}
            - {pkg: trawl/internal/ops, desc: ops is above web}
            - {pkg: trawl/internal/stage, desc: stage is above web}
            - {pkg: trawl/internal/state, desc: state is above web}
            - {pkg: trawl/internal/extract, desc: extract is above web}
            - {pkg: trawl/internal/crawl, desc: crawl is above web}
        port:
          files: ["**/internal/port/**.go", "!$test"]
          deny:
            - {pkg: trawl/internal/app, desc: app is above port}
            - {pkg: trawl/internal/ops, desc: ops is above port}
            - {pkg: trawl/internal/stage, desc: stage is above port}
            - {pkg: trawl/internal/state, desc: state is above port}
            - {pkg: trawl/internal/extract, desc: extract is above port}
            - {pkg: trawl/internal/crawl, desc: crawl is above port}
            - {pkg: trawl/internal/web, desc: web is above port}
        test-support:
          files: ["**/{cmd,functions,infra,internal,shared,trawlcdk}/**.go", "!**/internal/testing/**", "!**/*test/*.go", "!**/bench/**", "!$test"]
          deny:
            - {pkg: trawl/internal/testing, desc: only tests and benchmarks may import it}
        stages-and-protocol:
          files:
            - "**/internal/{stage,state}/**.go"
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
