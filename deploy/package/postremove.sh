#!/bin/sh
# The config, the credentials and the state, which holds the audit trail, stay even on a purge.
set -e

if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
