#!/usr/bin/env bash
# Installs the system packages that the tests need, or says which to install.
set -euo pipefail

manual=/usr/share/doc/postgresql-doc-15/html/index.html

has() { command -v "$1" >/dev/null; }

missing() {
	has initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || echo postgresql
	has pgbouncer || [ -x /usr/sbin/pgbouncer ] || echo pgbouncer
	has redis-server || echo redis-server
	has chromium || has chromium-browser || has google-chrome || echo chromium
	has git || echo git
	has wget || echo wget
	has wget2 || echo wget2
	has node || echo nodejs
	has npm || echo npm
	has python3 || echo python3 python3-venv
	[ -f "$manual" ] || echo postgresql-doc-15
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi
}

packages=$(missing | xargs)
[ -n "$packages" ] || exit 0

if has apt-get && as_root true 2>/dev/null; then
	echo "installing $packages" >&2
	as_root apt-get update -qq || echo "apt-get update failed; using the package lists at hand" >&2
	# Slim images leave out /usr/share/doc, which is where the manual that the tests crawl lives.
	# shellcheck disable=SC2086 # The list is meant to be split.
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --reinstall --no-install-recommends \
		-o 'Dpkg::Options::=--path-include=/usr/share/doc/postgresql-doc-15*' $packages || true
	packages=$(missing | xargs)
	[ -n "$packages" ] || exit 0
fi

cat >&2 <<EOF
The tests need system packages that are missing. On Debian 12, run:

    sudo apt-get install $packages

Elsewhere, install their equivalents; postgresql-doc-15 supplies $manual.
EOF
exit 1
