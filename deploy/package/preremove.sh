#!/bin/sh
set -e

# dpkg says "remove" and rpm says 0; anything else is an upgrade.
case "$1" in
remove | 0)
	if [ -d /run/systemd/system ]; then
		systemctl disable --now findingsync.service
	fi
	;;
esac
