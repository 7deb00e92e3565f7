#!/usr/bin/env bash
# Runs the deployment test on LocalStack, whose own schedule and event sources drive the functions.
set -euo pipefail
cd "$(dirname "$0")"

if ! docker info >/dev/null 2>&1; then
	echo "LocalStack needs a running Docker engine; without one, 'make test' runs the same scenario on moto" >&2
	exit 1
fi

trap 'docker compose down --volumes' EXIT
docker compose up --detach --wait
if ! TRAWL_TEST_LOCALSTACK=http://127.0.0.1:4566 go test -count 1 -timeout 30m -v -run '^TestDeployedStacks$' .; then
	docker compose logs --tail 200
	exit 1
fi
