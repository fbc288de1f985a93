package deploy

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestReleaseIsStaticStampedAndSummed(t *testing.T) {
	need(t, "sha256sum")
	binary := released(t)
	wantAll(t, runOutside(t, nil, binary, "version"), version)

	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if libraries, err := file.ImportedLibraries(); err != nil || len(libraries) > 0 {
		t.Errorf("it needs %v (%v)", libraries, err)
	}

	check := exec.Command("sha256sum", "--check", "SHA256SUMS")
	check.Dir = dist
	wantAll(t, output(t, check), "_amd64: OK", "_amd64.deb: OK", "_amd64.rpm: OK")
}

func TestReleaseRefusesBadArguments(t *testing.T) {
	need(t, "bash")
	for _, args := range [][]string{{}, {"latest"}, {"1.0"}, {"1.0.0", "linux"}, {"1.0.0", "windows/amd64"}} {
		cmd := exec.Command("./release.sh", args...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.HasPrefix(string(out), "usage:") {
			t.Errorf("%q: %v\n%s", args, cmd.ProcessState, out)
		}
	}
}

func TestScriptsPassShellcheck(t *testing.T) {
	need(t, "shellcheck")
	run(t, "shellcheck", "release.sh", "package/postinstall.sh", "package/preremove.sh", "package/postremove.sh")
}

var packaged = []string{
	"/usr/bin/findingsync", "/usr/lib/systemd/system/findingsync.service", "/usr/lib/sysusers.d/findingsync.conf",
	"/usr/lib/tmpfiles.d/findingsync.conf", "/usr/share/findingsync/config.yaml", "/usr/share/findingsync/config.example.yaml",
	"/usr/share/findingsync/alerts.yaml", "/usr/share/doc/findingsync/operations.md",
}

func TestDebInstallsAndRunsTheDemo(t *testing.T) {
	need(t, "dpkg", "dpkg-deb")
	deb := released(t) + ".deb"
	wantAll(t, run(t, "dpkg-deb", "--contents", deb), packaged...)
	// The tilde sorts a candidate before its release.
	wantAll(t, run(t, "dpkg-deb", "--field", deb, "Version"), "1.2.3~rc1")

	root := "/"
	if inCI() && os.Geteuid() == 0 {
		install(t, deb)
	} else {
		root = t.TempDir()
		run(t, "dpkg-deb", "--extract", deb, root)
	}
	runOutside(t, nil, filepath.Join(root, "usr/bin/findingsync"), "demo")
}

// install really installs the package, twice as in an upgrade, and takes all of it away after the test.
func install(t *testing.T, deb string) {
	t.Helper()
	for _, path := range []string{"/usr/bin/findingsync", "/etc/findingsync", "/var/lib/findingsync"} {
		if _, err := os.Lstat(path); err == nil {
			t.Fatalf("%s exists, and this test would remove it; unset CI on a machine that has findingsync installed", path)
		}
	}
	t.Cleanup(func() {
		run(t, "dpkg", "--purge", "findingsync")
		if _, err := os.Stat("/var/lib/findingsync"); err != nil {
			t.Errorf("a purge must leave the state: %v", err)
		}
		run(t, "rm", "-rf", "/etc/findingsync", "/var/lib/findingsync")
		run(t, "userdel", "findingsync")
	})
	run(t, "dpkg", "--install", deb)
	token := write(t, "/etc/findingsync/credentials", "tracker", "kept")
	run(t, "dpkg", "--install", deb)
	if read(t, token) != "kept" {
		t.Error("an upgrade changed a credential")
	}
	wantAll(t, run(t, "stat", "--format=%n %U:%G %a", "/var/lib/findingsync", "/etc/findingsync", "/etc/findingsync/credentials/platform"),
		"/var/lib/findingsync findingsync:findingsync 700", "/etc/findingsync root:findingsync 750", "/platform root:root 600")
	run(t, "systemd-analyze", "verify", "--man=no", "findingsync.service")
}

func TestRPMHasTheSameFiles(t *testing.T) {
	need(t, "rpm")
	out := run(t, "rpm", "--dbpath", t.TempDir(), "--query", "--list", "--scripts", "--package", released(t)+".rpm")
	wantAll(t, out, packaged...)
	wantAll(t, out, "systemd-sysusers")
}

func TestCloneInstallsAndRunsTheDemo(t *testing.T) {
	need(t, "git")
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat("../.git"); err != nil {
		unavailable(t, "this is not a git checkout")
	}
	clone, bin := t.TempDir(), t.TempDir()
	run(t, "git", "clone", "--quiet", "--depth=1", "file://"+checkout, clone)
	// The release's flags let the two builds share a cache.
	build := exec.Command("go", "install", "-trimpath", "./cmd/findingsync")
	build.Dir, build.Env = clone, append(os.Environ(), "GOBIN="+bin, "CGO_ENABLED=0")
	output(t, build)
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	runOutside(t, nil, filepath.Join(bin, "findingsync"), "demo")
}
