package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/findingsync/findingsync"

// TestBuildsAsASeparateModule shows that an adapter needs nothing from
// internal/, which another module cannot import.
func TestBuildsAsASeparateModule(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles the whole program")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	checkout, err := filepath.Abs("../..")
	must(err)
	dir := t.TempDir()
	run := func(program string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "GOPROXY=off", "GOWORK="+filepath.Join(dir, "go.work"), "GOFLAGS="+os.Getenv("GOFLAGS")+" -buildvcs=false",
			"PLATFORM_URL=http://127.0.0.1:1", "PLATFORM_API_KEY=unused", "FOLDER_TOKEN=unused", "TICKETS="+dir)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	rewrite := func(name, old, with string) {
		t.Helper()
		text, err := os.ReadFile(name)
		must(err)
		must(os.WriteFile(filepath.Join(dir, name), bytes.ReplaceAll(text, []byte(old), []byte(with)), 0o600))
	}

	must(os.CopyFS(dir, os.DirFS(".")))
	rewrite("main.go", module+"/examples/adapter", "example.com/mysync")
	for _, step := range [][]string{
		{"go", "mod", "init", "example.com/mysync"},
		{"go", "work", "init", ".", checkout},
		{"go", "vet", "./folder"},
		{"go", "build", "-o", "mysync.exe", "."},
		{filepath.Join(dir, "mysync.exe"), "check", "--offline", "-c", "config.yaml"},
	} {
		if out, err := run(step[0], step[1:]...); err != nil {
			t.Fatalf("%q: %v\n%s", step, err, out)
		}
	}

	rewrite("config.yaml", "${TICKETS}", "relative")
	out, err := run(filepath.Join(dir, "mysync.exe"), "check", "--offline", "-c", "config.yaml")
	if err == nil || !strings.Contains(out, "absolute path") {
		t.Errorf("the adapter's own check of its keys did not run: %v\n%s", err, out)
	}
}
