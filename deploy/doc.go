// Package deploy has no code. Its tests check the systemd unit, packages, chart and alert rules in
// this folder with the real tools that read them.
package deploy
