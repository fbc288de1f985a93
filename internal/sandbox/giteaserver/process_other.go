//go:build !linux

package giteaserver

import "os/exec"

// Outside Linux, Gitea runs as the user who runs the test.

func setProcessAttributes(*exec.Cmd) {}

func chownForGitea(...string) error { return nil }
