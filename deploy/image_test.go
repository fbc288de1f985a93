package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestImageBuildsAndRunsTheDemo(t *testing.T) {
	need(t, "buildah")
	if os.Geteuid() != 0 {
		t.Skip("this test runs buildah as root only")
	}
	released(t)
	storage := t.TempDir()
	buildah := func(args ...string) string {
		own := []string{"--root", filepath.Join(storage, "root"), "--runroot", filepath.Join(storage, "run"), "--storage-driver", "vfs"}
		return strings.TrimSpace(run(t, "buildah", append(own, args...)...))
	}

	// A stand-in for the image that the CA roots come from, so that nothing is pulled.
	roots := t.TempDir()
	run(t, "mkdir", "-p", filepath.Join(roots, "files/srv"), filepath.Join(roots, "files/etc/ssl/certs"))
	write(t, roots, "files/etc/ssl/certs/ca-certificates.crt", "the roots")
	write(t, roots, "Containerfile", "FROM scratch\nCOPY files /\n")
	buildah("build", "--pull-never", "--tag", "localhost/roots", roots)

	buildah("build", "--pull-never", "--file", "Containerfile", "--tag", "localhost/findingsync",
		"--build-arg", "ROOTS=localhost/roots", "--build-arg", "VERSION="+version, dist)
	wantAll(t, buildah("inspect", "--format", "{{.OCIv1.Config.User}}", "localhost/findingsync"), "65532:65532")
	buildah("from", "--pull-never", "--name", "trial", "localhost/findingsync")
	files := buildah("mount", "trial")
	wantAll(t, read(t, filepath.Join(files, "etc/ssl/certs/ca-certificates.crt")), "the roots")
	wantAll(t, run(t, "stat", "--format=%u %a", filepath.Join(files, "var/lib/findingsync")), "65532 755")
	buildah("run", "--isolation", "chroot", "trial", "--", "findingsync", "demo")
}
