package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestEvidenceIsOnePrivateFileWithNoProof(t *testing.T) {
	t.Parallel()
	w := newWorld(t, jiraCloud)
	w.routeKeys, w.extra = ", sla: {high: 30}, accept_risk_max: 90d", seldom
	path := filepath.Join(w.dir, "evidence.html")
	evidence := func(more ...string) []string {
		return append([]string{"evidence", "--from", "2020-01-01", "--to", time.Now().AddDate(0, 0, 2).Format(time.DateOnly)}, more...)
	}
	w.wantRefused(1, "no state file", evidence(path)...)
	if left, _ := filepath.Glob(filepath.Join(w.dir, "*")); slices.ContainsFunc(left, func(name string) bool { return name == path || strings.Contains(name, "-draft") }) {
		t.Errorf("a failure left %q", left)
	}

	w.session = w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://admin:passwordcanary@www.shop.example/?key=passwordcanary"})
	_, fixed := w.fileAndClaim("Stored XSS by <script>alert(1)</script>")
	w.conclude(platformsim.Fixed)
	dismissed := w.add("Open redirect after login")
	_, accepted := w.addAndFile("Session cookie lacks the Secure flag")
	w.Comment(sandbox.Approver, accepted, "/accept-risk It is behind the VPN. Only `q=exploitcanary` reaches it.")
	w.platform.SetStatus(dismissed, "FALSE_POSITIVE", "tester", "I sent exploitcanary and got nothing")
	w.fullCycle()

	check := func() {
		t.Helper()
		w.platformGate.Take()
		w.gate.Take()
		wantContains(t, w.run(0, evidence(path, "--project", "storefront")...), "3 bugs and 1 accepted risk")
		wantPrivate(t, path)
		file := readFile(t, path)
		for _, document := range []string{string(file), w.run(0, evidence("-", "--project", "storefront")...)} {
			wantContains(t, document, "project storefront", "Stored XSS by &lt;script&gt;", ">"+fixed+"<", "Retest passed", "verdict on a retest", "90 days",
				", an approver", "It is behind the VPN.", "False positive by tester", "</html>")
			wantAbsent(t, "the evidence", document, "canary", "<script", "reaches the query", platformsim.Key)
		}
		w.wantRefused(2, `the nearest is "Storefront"`, evidence(path, "--project", "storfront")...)
		if string(readFile(t, path)) != string(file) {
			t.Error("a failure changed the older file")
		}
		if n := w.platformGate.Take().Requests + w.gate.Take().Requests; n > 0 {
			t.Errorf("%d requests", n)
		}
	}
	check()
	w.wantRefused(2, "first and last day", "evidence", "--from", "2020-01-01", path)
	w.wantRefused(2, "the state file itself", evidence(w.statePath())...)

	withoutSecrets := strings.Replace(string(readFile(t, w.writeConfig())), "api_key: "+platformsim.Key, "api_key_file: absent", 1)
	writeFile(t, filepath.Join(w.dir, "bare.yaml"), []byte(withoutSecrets))
	w.run(0, evidence("-", "--config", "bare.yaml")...)

	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}
	w.daemon()
	check()
}
