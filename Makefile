# `make demo` needs Go alone. The other targets fetch what they need into .tools/.

BIN := $(CURDIR)/.tools/bin
MODULES := . $(patsubst %/go.mod,%,$(wildcard bench/go.mod))

# $(call sources,PATTERN) lists the project's own files, in a clone or in an unpacked archive.
sources = $(shell find . \( -name .git -o -name .tools -o -name cdk.out -o -name node_modules \) -prune -o -type f -name '$(1)' -print)
PYTHON_FILES = $(call sources,*.py)

.PHONY: demo quick test lint tools bench test-localstack dist

demo:
	@go run ./cmd/trawl demo

quick:
	go test ./internal/state/... ./internal/stage/... ./internal/crawl/... ./internal/extract/...
	go test ./internal/testing/sim -run 'TestRule|TestOneRegion|TestLostRegions' -seeds 20

test: tools
	@for module in $(MODULES); do (set -x; cd $$module && go vet ./... && go test -timeout 60m ./...) || exit 1; done

lint:
	@tools/install.sh golangci-lint shellcheck ruff mypy moto node-tools actionlint
	@for module in $(MODULES); do (set -x; cd $$module && go vet ./... && "$(BIN)/golangci-lint" run --allow-parallel-runners ./...) || exit 1; done
	"$(BIN)/shellcheck" .ci/run $(call sources,*.sh)
	"$(BIN)/actionlint" -shellcheck "$(BIN)/shellcheck" .github/workflows/*.yml
	"$(BIN)/eslint" --config tools/eslint.config.mjs --max-warnings 0 $(call sources,*.js) $(call sources,*.mjs)
	"$(BIN)/tsc" --project tools
ifneq ($(PYTHON_FILES),)
	"$(BIN)/ruff" check --no-cache $(PYTHON_FILES)
	"$(BIN)/ruff" format --no-cache --check $(PYTHON_FILES)
	"$(BIN)/mypy" --cache-dir .tools/mypy-cache --python-executable "$(BIN)/moto-python" $(PYTHON_FILES)
endif

tools:
	@tools/system.sh
	@tools/install.sh node-tools aws-lambda-rie moto cfn-lint

bench: tools
	cd bench && go run .

test-localstack:
	@tools/install.sh node-tools
	localstack/run.sh

dist:
	tools/dist.sh
