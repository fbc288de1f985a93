package giteaserver

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody runs Gitea when the test runs as root, which Gitea refuses to be.
const nobody = 65534

// confine also ends Gitea with a test binary that dies without cleaning up.
func confine(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
}

// handOver gives files to the user that confine chooses.
func handOver(paths ...string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	for _, path := range paths {
		if err := os.Chown(path, nobody, nobody); err != nil {
			return err
		}
	}
	return nil
}
