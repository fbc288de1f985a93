package e2e

// These tests are about list, report and gate, and the routes that give the same answers.

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/openapi"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/internal/sandbox/testcert"
	"github.com/google/go-cmp/cmp"
	"github.com/joshdk/go-junit"
)

const (
	readToken     = "tokencanary-of-a-dashboard"
	pipelineToken = "tokencanary-of-a-pipeline"
	withTokens    = "tokens: [{name: board, token: " + readToken + ", can: read}, {name: ci, token: " + pipelineToken + ", can: [gate, deploy]}]"
)

// apiOf returns a function that gets a route's answer, which must have the status and fit the OpenAPI document.
func apiOf(t *testing.T, run *process) func(path string, status int, into any) {
	document, err := openapi.Load("../internal/api/openapi.json")
	if err != nil {
		t.Fatal(err)
	}
	judge := &openapi.Judge{Document: document}
	proxy := judge.Wrap(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: run.logged("listening", 1)["address"].(string)}))
	return func(path string, status int, into any) {
		t.Helper()
		r, w := httptest.NewRequest(http.MethodGet, "/api/v1/"+path, nil), httptest.NewRecorder()
		r.Header.Set("Authorization", "Bearer "+readToken)
		proxy.ServeHTTP(w, r)
		if err := json.Unmarshal(w.Body.Bytes(), into); err != nil || w.Code != status || len(judge.Complaints()) > 0 {
			t.Fatalf("%s: %d, %v, %q\n%s", path, w.Code, err, judge.Complaints(), w.Body)
		}
	}
}

func TestAHistoryWorkedOutOnPaperGivesItsFiguresInTheCommandsTheAPIAndThePage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, jiraCloud)
	w.routeKeys, w.extra = ", sla: {high: 30}", seldom+listening+"web: {"+withTokens+"}\n"
	day := func(n int) time.Time { return time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, n-60) }
	add := func(title string, found, settled int, statuses ...string) string {
		f := platformsim.Finding{Title: title, Vector: high, Created: day(found)}
		for _, f.Status = range statuses {
			f.History = append(f.History, platformsim.HistoryItem{Status: f.Status, ActorType: "user", Actor: "tester", At: day(settled)})
		}
		return w.platform.AddFinding(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: address, Created: day(found)}), f)
	}
	for i, days := range []int{2, 10, 40} {
		add(fmt.Sprint("Issue ", i), 0, days, "IN_RETEST", "REMEDIATED")
	}
	accepted := add("Issue 3", 0, 5, "ACCEPTED_RISK")
	add("Issue 4", 0, 5, "FALSE_POSITIVE")
	overdue := add("Issue 5", 0, 0)
	add("Issue 5", 20, 0)
	add("Issue 5", 45, 0)
	add("Issue 6", 60, 0)

	w.once()
	wantContains(t, w.run(0, "report"), "the history of 5 settled findings is still unread")
	wantContains(t, w.try("report", "--csv").stderr, "still unread")
	w.once()
	run := w.daemon()
	get := apiOf(t, run)
	w.platformGate.Take()

	want := report.Figures{
		Opened: 7, Fixed: 3, Accepted: 1, FalsePositive: 1, Open: 2, Overdue: 1, MedianDaysToFix: new(10.0), P90DaysToFix: new(40.0),
		FixedWithinSLAPercent: new(66.7), Retests: 3, RetestPassPercent: new(100.0), MedianDaysAllowed: new(30.0),
		OpenBySeverity: map[string]int{"critical": 0, "high": 2, "medium": 0, "low": 0, "info": 0, "unknown": 0},
	}
	var served report.Report
	get("report?by=project", 200, &served)
	for _, r := range []report.Report{served, decode[report.Report](w, 0, "report", "--by", "project")} {
		if diff := cmp.Diff(want, r.Totals) + cmp.Diff([]report.Group{{Name: "Storefront", Figures: want}}, r.Groups); diff != "" || r.UnreadHistories > 0 {
			t.Errorf("%d histories are unread, -want +got:\n%s", r.UnreadHistories, diff)
		}
	}
	wantContains(t, w.run(0, "report", "--csv"), "\n(total),7,3,1,1,2,1,10,40,66.7,3,100,0,30\n")
	wantContains(t, w.run(0, "report", "--csv", "--to", day(1).Format(time.DateOnly)), "\n(total),6,0,0,0,6,0,,,,0,,0,\n")

	wantContains(t, run.get("/report"), "Median time to fix</dt><dd>10 days<", "90% fixed within</dt><dd>40 days<", "Fixed by the deadline</dt><dd>66.7%<",
		"Storefront</bdi></th><td>7</td><td>3</td><td>1</td><td>1</td><td>2</td>")

	var bugs []report.Bug
	get("bugs?all=true", 200, &bugs)
	if diff := cmp.Diff(bugs, decode[[]report.Bug](w, 0, "list", "--all")); diff != "" || len(bugs) != 7 || bugs[0].ID != overdue || bugs[0].Findings != 3 {
		t.Errorf("%+v, -API +command:\n%s", bugs, diff)
	}
	var detail report.BugDetail
	get("bugs/"+overdue, 200, &detail)
	if get("bugs/"+accepted, 200, &detail); len(detail.Settlements) != 1 || detail.Settlements[0].By != "tester" || !detail.Settlements[0].At.Equal(day(5)) {
		t.Errorf("%+v", detail)
	}
	get("bugs/no-such-bug", 404, new(any))
	get("bugs?project=Storfront", 400, new(any))
	get("gate?target=www.shop.example", 200, new(any))
	get("gate?target=www.shop.example&max-age=0", 503, new(any))
	wantContains(t, w.run(0, "list"), "30d overdue", "2 bugs, from 4 findings; 1 overdue")
	wantContains(t, w.run(0, "list", "--overdue", "--csv"), "\n"+overdue+",Issue 5,high,OPEN,Storefront,www.shop.example,3,")
	wantContains(t, w.run(0, "list", "--waiting", "decision"), "No unsettled bug matches")
	wantContains(t, w.run(0, "list", "--waiting", "decision", "--json"), "[]")
	wantContains(t, w.run(0, "status"), "Unsettled bugs: 2, of which 1 overdue")
	for _, command := range []string{"list", "report", "gate"} {
		w.wantRefused(2, `the nearest is "Storefront"`, command, "--project", "Storfront") // through the daemon's socket
	}
	run.terminate()

	// With no daemon, and no secret in the environment.
	w.keys = strings.Replace(w.keys, sandbox.Token(sandbox.Bot), `"${NOT_SET}"`, 1)
	w.wantRefused(2, `the nearest is "www.shop.example"`, "list", "--target", "ww.shop.example")
	wantContains(t, w.run(0, "report"), "66.7%")
	w.run(3, "gate", "--project", "Storefront", "--overdue")
	if got := w.platformGate.Take(); got.Requests > 0 {
		t.Errorf("the questions made requests: %+v", got)
	}
}

func TestQuestionsWithNothingToGoOnOrWithAMistakeNeverReadAsNothingOpen(t *testing.T) {
	t.Parallel()
	w := newWorld(t, jiraCloud)
	wantUnanswered := func(why string) {
		w.wantRefused(1, why, "list", "--json")
		w.wantRefused(1, why, "report", "--csv")
		w.wantRefused(1, why, "gate", "--target", address)
	}
	wantUnanswered("there is no state file")
	always(w.platformGate, sandbox.Answer(http.StatusUnauthorized, ""))
	w.run(1, "once") // This makes a state file, with nothing in it.
	wantUnanswered("findingsync status")

	for why, args := range map[string][]string{
		"target is empty":        {"gate", "--project", "Storefront", "--target", ""},
		"severity is empty":      {"list", "--severity= "},
		"route is empty":         {"report", "--route", ""},
		"target is given twice":  {"gate", "--target", "a.example", "--target", "b.example"},
		"give a target":          {"gate"},
		"--junit is empty":       {"gate", "--target", address, "--junit", ""},
		"--csv or --json":        {"list", "--csv", "--json"},
		"not both":               {"report", "--csv", "--json"},
		"set FINDINGSYNC_TOKEN":  {"gate", "--target", address, "--server", w.platformURL},
		"--allow-http goes with": {"deployed", address, "--allow-http"},
	} {
		w.wantRefused(2, why, args...)
	}
}

func TestTheGateThroughOneBugsLifeLocallyAndFromAPipeline(t *testing.T) {
	t.Parallel()
	w := newWorld(t, jiraCloud)
	certFile, _ := testcert.Write(t, w.dir, time.Now().Add(time.Hour))
	w.extra = seldom + listening + "web: {tls_cert_file: tls.crt, tls_key_file: tls.key, " + withTokens + "}\n"
	w.retest = strings.Replace(attack, "}", ", after: deploy}", 1)
	finding := w.add("SQL injection in titlecanary")
	run := w.daemon()
	key := w.ticketOf(t, finding).Key

	// A pipeline has a token and the certificate, and no config.
	local, pipeline := []string(nil), []string{"FINDINGSYNC_CONFIG=" + os.DevNull, "FINDINGSYNC_TOKEN=" + pipelineToken, "SSL_CERT_FILE=" + certFile}
	server := "--server=https://" + run.logged("listening", 1)["address"].(string)
	// gate asks in one way, checks the exit code and the JUnit file, and returns all output.
	gate := func(env []string, code int, args ...string) string {
		t.Helper()
		file := filepath.Join(t.TempDir(), "gate.xml")
		if w.env = env; env != nil {
			args = append(args, server)
		}
		r := w.try(append([]string{"gate", "--target", address, "--junit", file}, args...)...)
		w.env = nil
		suites, err := junit.IngestFile(file)
		want := map[int]junit.Status{0: junit.StatusPassed, 1: junit.StatusError, 2: junit.StatusError, 3: junit.StatusFailed}[code]
		if r.code != code || err != nil || len(suites[0].Tests) != 1 || suites[0].Tests[0].Status != want {
			t.Fatalf("%v: want exit code %d, got %+v, and %+v, %v", args, code, r, suites, err)
		}
		wantAbsent(t, "the gate's output", r.stdout+r.stderr+string(readFile(t, file)), "canary")
		return r.stdout + r.stderr
	}
	both := func(code int, words string, args ...string) {
		t.Helper()
		wantContains(t, gate(local, code, args...), words)
		wantContains(t, gate(pipeline, code, args...), words)
	}
	claimAndDeploy := func() {
		t.Helper()
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.once()
		both(0, "Let through: 1 bug")
		w.env = pipeline
		wantContains(t, w.run(0, "deployed", address, server), "Recorded the deployment of www.shop.example")
		w.env = nil
		w.once()
	}

	both(3, "/browse/"+key)
	both(0, "Passed", "--severity", "critical")
	both(2, `the nearest is "Storefront"`, "--project", "Storfront")
	wantContains(t, w.try("gate", "--target", address, "--junit", w.dir).stderr, "write the JUnit report")
	w.run(3, "gate", "--target", address, "--junit", w.dir)
	claimAndDeploy()
	both(3, "awaits retest", "--strict")
	w.conclude(platformsim.StillOpen)
	w.fullCycle()
	both(3, `"result": "blocked"`, "--json")
	claimAndDeploy()
	w.conclude(platformsim.Fixed)
	w.fullCycle()
	read := time.Now()
	both(0, "Passed", "--strict")
	w.run(1, "gate", "--target", address, "--junit", w.dir)
	wantContains(t, gate(append(pipeline, "FINDINGSYNC_TOKEN=tokencanary-that-is-wrong"), 1), "the token is not accepted")

	// A cycle that fails does not make the state any fresher.
	always(w.platformGate, sandbox.Answer(http.StatusUnauthorized, ""))
	maxAge := time.Since(read)
	w.run(1, "once")
	both(1, `"reason": "the platform was last read`, "--json", "--max-age", fmt.Sprintf("%.3fs", maxAge.Seconds()))
	run.terminate()
	wantContains(t, gate(pipeline, 1), "no answer from")
}
