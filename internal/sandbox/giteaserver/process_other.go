//go:build !linux

package giteaserver

import "os/exec"

// Outside Linux, Gitea runs as the user who runs the test.

func confine(*exec.Cmd) {}

func handOver(...string) error { return nil }
