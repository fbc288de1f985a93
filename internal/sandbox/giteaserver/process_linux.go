package giteaserver

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody is the user id that Gitea runs under when the test runs as root, because Gitea refuses to run as root.
const nobody = 65534

// setProcessAttributes makes Gitea run as an ordinary user, and has the kernel kill it if the test
// binary dies without cleaning up.
func setProcessAttributes(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
}

// chownForGitea gives files to the user that Gitea runs as.
func chownForGitea(paths ...string) error {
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
