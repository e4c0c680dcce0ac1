#!/bin/sh
# Usage: update-haproxy [FILE] < haproxy.cfg
# Installs a configuration and reloads HAProxy. One that HAProxy refuses changes nothing.
set -eu
config=${1:-/etc/haproxy/haproxy.cfg}

new=$(mktemp "$config.XXXXXX")
trap 'rm -f "$new"' EXIT
cat >"$new"
haproxy -c -f "$new"
chmod 644 "$new"
mv "$new" "$config"
systemctl enable haproxy
systemctl reload-or-restart haproxy
