#!/bin/sh
# Makes the user and the folders. It restarts a running service, but never starts one: there is no config yet.
set -e

systemd-sysusers findingsync.conf
systemd-tmpfiles --create findingsync.conf

if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	systemctl try-restart findingsync.service || echo "findingsync did not restart; see journalctl -u findingsync" >&2
fi
