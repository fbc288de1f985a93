package cmd

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/demo"
)

func findingsFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "findings.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantOutput(t *testing.T, wantCode int, want string, args ...string) {
	t.Helper()
	var out strings.Builder
	if code := execute(t.Context(), args, nil, &out, &out, demo.Adapters()); code != wantCode || !strings.Contains(out.String(), want) {
		t.Errorf("%v: exit %d, want %d and %q in:\n%s", args, code, wantCode, want, &out)
	}
}

func TestDemoRefusesAFindingsFileThatItCannotUse(t *testing.T) {
	wantOutput(t, exitUsage, "add --keep", "demo", "--findings", findingsFile(t, `{"title":"Weak PIN"}`))
	wantOutput(t, exitUsage, "line 2", "demo", "--keep", "--findings", findingsFile(t, "\nWeak PIN"))
	wantOutput(t, exitUsage, "has no findings", "demo", "--keep", "--findings", findingsFile(t, "\n"))
	wantOutput(t, exitUsage, "absent.jsonl", "demo", "--keep", "--findings", filepath.Join(t.TempDir(), "absent.jsonl"))
}

func TestDemoServesOwnFindingsToTheOtherCommands(t *testing.T) {
	file := findingsFile(t, `{"target":"shop","title":"Weak PIN","severity":"Low"}`+"\n"+`{"target":"pay","title":"Open bucket"}`)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	output, stdout := io.Pipe()
	exited := make(chan int, 1)
	go func() {
		defer stdout.Close()
		exited <- execute(ctx, []string{"demo", "--keep", "--findings", file, "--json"}, nil, stdout, t.Output(), nil)
	}()
	var result demoResult
	if err := json.NewDecoder(output).Decode(&result); err != nil || result.Loaded != 2 {
		t.Fatalf("got %+v, %v", result, err)
	}
	wantOutput(t, 0, "2 create", "once", "-c", result.Config)
	wantOutput(t, 0, "Weak PIN,OPEN,low,,shop,https://shop.example,", "export", "-c", result.Config)
	wantOutput(t, 0, "Nothing needed writing", "once", "-c", result.Config)
	interrupt()
	if code := <-exited; code != 0 {
		t.Errorf("the demo exited with %d", code)
	}
}
