# LocalStack for `make test-localstack`. 4.14.0 is the last image that needs no
# token; for a newer one, set LOCALSTACK_IMAGE and LOCALSTACK_AUTH_TOKEN.
name: trawl-localstack

services:
  localstack:
    image: ${LOCALSTACK_IMAGE:-localstack/localstack:4.14.0}
    ports:
      - 127.0.0.1:4566:4566
    environment:
      - LOCALSTACK_AUTH_TOKEN
      # LocalStack has no dashboards.
      - CFN_IGNORE_UNSUPPORTED_RESOURCE_TYPES=1
      # The functions run in containers of their own, and crawl a shop on the host.
      - LAMBDA_DOCKER_FLAGS=--add-host=host.docker.internal:host-gateway
    volumes:
      - /var/run/docker.sock:/var/run/docker.sock
