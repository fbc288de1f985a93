package web

import (
	"context"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// browse serves the page on loopback and returns the document as Chromium built it, and Chromium's log.
func browse(t *testing.T, opts Options) (document, log string) {
	t.Helper()
	need(t, "chromium")
	server := httptest.NewServer(Handler(opts))
	defer server.Close()

	// Chromium's children may still write to the profile as it exits, which t.TempDir would call a failure.
	profile, err := os.MkdirTemp("", "findingsync-chromium")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(profile)
	flags := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--enable-logging=stderr", "--user-data-dir=" + profile, "--dump-dom"}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "chromium", append(flags, server.URL)...)
	var stderr strings.Builder
	cmd.Stderr, cmd.WaitDelay = &stderr, 10*time.Second
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, stderr.String())
	}
	return string(out), stderr.String()
}

func TestHostileTextStaysTextInChromium(t *testing.T) {
	const hostile = `"><script>document.title='ran'</script><img src=x>=cmd()` + "\x1b[2J\u202e"
	status := fullStatus()
	item, tracker, retest := &status.Attention[0], &status.Trackers[0], &status.Retests.Sessions[0]
	fields := []*string{
		&item.Title, &item.Subject, &item.Detail, &item.Remedy, &item.Reason, &tracker.Account, &tracker.Error, &tracker.URL,
		&retest.Address, &retest.Session, &retest.Status, &retest.Tickets[0].Key,
	}
	for _, field := range fields {
		*field = hostile
	}
	item.URL, retest.Tickets[0].URL = "javascript:void(0)", `https://jira.example/"><img src=x>`

	document, log := browse(t, serving(status))
	const asText = `"&gt;&lt;script&gt;document.title='ran'&lt;/script&gt;&lt;img src=x&gt;=cmd()\x1b[2`
	if n := strings.Count(document, asText); n != len(fields) {
		t.Errorf("the text is shown %d times, want %d", n, len(fields))
	}
	wantAll(t, document, "<title>Cannot sync with jira", "<rect")
	wantNone(t, document, "<script", "<img", "javascript:", "\x1b", "\u202e")
	// A style sheet that the policy blocks, or any other violation, is logged to the console.
	wantNone(t, log, ":CONSOLE")
}

func TestEmptyPageInChromium(t *testing.T) {
	document, log := browse(t, serving(emptyStatus()))
	wantAll(t, document, "Waiting for the first cycle</h1>")
	wantNone(t, log, ":CONSOLE")
}
