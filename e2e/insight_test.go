package e2e

import (
	"encoding/csv"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/google/go-cmp/cmp"
)

// exportRows returns the rows of the CSV export, each as a map by column name.
func (w *world) exportRows(flags ...string) (rows []map[string]string) {
	w.t.Helper()
	lines, err := csv.NewReader(strings.NewReader(w.run(0, append([]string{"export"}, flags...)...))).ReadAll()
	if err != nil {
		w.t.Fatal(err)
	}
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, column := range lines[0] {
			row[column] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestAHostileTitleStaysTextOnThePageInTheCSVAndInTheTerminal(t *testing.T) {
	w := gitHubWorld(t)
	w.extra = listening + seldom
	id := w.add("=cmd()|' /C calc'!A0;@SUM(1) <script>alert(1)</script> \x1b[2J\x1b]0;title\a \u009b31m \u202egnp.exe")
	shown := w.run(0, "plan")
	run := w.daemon()
	key := w.ticketOf(t, id).Key
	w.platform.SetStatus(id, "IN_RETEST", "+actor\x1b[1m", "-2+3\x1b[5m")
	w.Delete(key) // which puts the title on the page
	w.fullCycle()

	page := run.get("/")
	wantContains(t, page, "&lt;script&gt;alert(1)")
	wantAbsent(t, "the page", page, "<script>alert")
	for _, args := range [][]string{{"status"}, {"explain", id}, {"export"}, {"export", "--events"}, {"platform", "findings", "list", w.session}} {
		shown += w.run(0, args...)
	}
	wantContains(t, shown, "<script>alert(1)</script>")
	for _, args := range [][]string{{"status"}, {"explain", id}, {"export"}, {"platform", "findings", "show", id}} {
		shown += w.run(0, append(args, "--json")...)
	}
	wantAbsent(t, "the terminal", shown, "\x1b", "\a", "\u009b", "\u202e")

	wantContains(t, w.exportRows()[0]["title"], "'=cmd()")
	for _, row := range append(w.exportRows(), w.exportRows("--events")...) {
		for _, cell := range row {
			for part := range strings.SplitSeq(cell, ";") {
				if strings.IndexAny(part, "=+-@") == 0 {
					t.Errorf("a spreadsheet would run %q", cell)
				}
			}
		}
	}
}

func TestExportReconcilesWithThePlatformAndExplainSaysWhyThereIsNoTicket(t *testing.T) {
	w := gitHubWorld(t)
	w.routes = `  - {name: later, match: {title: "Held*"}, into: acme/shop, hold: true}
  - {name: serious, match: {min_severity: high}, into: acme/shop}
`
	old := w.addSession()
	ancient := w.addTo(old, "Ancient")
	w.platformKeys = ", import_since: " + w.platform.Session(old).Updated.Add(time.Microsecond).UTC().Format(time.RFC3339Nano)
	time.Sleep(2 * time.Millisecond) // so that what follows is later
	mild := w.platform.AddFinding(w.session, platformsim.Finding{Title: "Banner", Severity: "low"})
	held := w.add("Held back")
	want := map[string]string{
		w.add("Injection"): "", held: "held", mild: "no_route", ancient: "before_import_since",
		w.platform.AddFinding(w.session, platformsim.Finding{Title: "Long gone", Vector: high, Status: "FALSE_POSITIVE"}): "settled",
	}
	w.platform.Set(func(o *platformsim.Options) { o.PageSize = 2 })
	w.once()

	got, exported, onPlatform, inStatus := map[string]string{}, map[string]int{}, map[string]int{}, map[string]int{}
	for _, row := range w.exportRows() {
		got[row["finding"]] = row["no_ticket"]
		exported[row["status"]]++
		if (row["ticket"] == "") == (row["no_ticket"] == "") {
			t.Errorf("neither a ticket nor a reason, or both: %v", row)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("no_ticket, -want +got:\n%s", diff)
	}
	for _, f := range w.platform.Findings() {
		onPlatform[f.Status]++
	}
	for status, bySeverity := range w.status().Findings {
		for _, n := range bySeverity {
			inStatus[status] += n
		}
	}
	if !maps.Equal(onPlatform, exported) || !maps.Equal(onPlatform, inStatus) {
		t.Errorf("the platform has %v, export %v, status %v", onPlatform, exported, inStatus)
	}
	wantContains(t, w.run(0, "explain", mild[:8]), "route later does not match: the title differs", "route serious does not match: the severity is low", "until a route matches")
	wantContains(t, w.run(0, "explain", held), "on hold", "until the route's hold is lifted")
}

func TestExportEventsTellsThePlatformsVerdictFromAnApproversWord(t *testing.T) {
	w := gitHubWorld(t)
	retested, _ := w.fileAndClaim("Injection")
	w.conclude(platformsim.Fixed)
	vouched, key := w.fileAndClaim("Open redirect")
	w.conclude(platformsim.Silent)
	w.once()
	w.Comment(sandbox.Approver, key, "/verified")
	w.once()

	check := func() {
		t.Helper()
		got := map[string]string{}
		yesterday, today := time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly), time.Now().UTC().Format(time.DateOnly)
		for _, row := range w.exportRows("--events", "--from", yesterday, "--to", today) {
			if row["status"] == "REMEDIATED" {
				got[row["finding"]] += row["event"] + " on the word of the " + row["basis"]
			}
		}
		if diff := cmp.Diff(map[string]string{retested: "verdict on the word of the platform", vouched: "transition on the word of the approver"}, got); diff != "" {
			t.Errorf("-want +got:\n%s", diff)
		}
	}
	check()
	wantContains(t, w.run(0, "explain", w.Ticket(key).URL), "by approver", "[basis: approver]", "all its findings are settled")

	all := decode[[]report.Event](w, 0, "export", "--events")
	middle := all[slices.IndexFunc(all, func(e report.Event) bool { return e.Event == "start_session" })].At.Format(time.RFC3339Nano)
	early, late := w.exportRows("--events", "--to", middle), w.exportRows("--events", "--from", middle)
	if len(early) == 0 || len(late) == 0 || len(early)+len(late) != len(all) {
		t.Errorf("%d events before %s and %d from then on, of %d", len(early), middle, len(late), len(all))
	}
	if !slices.ContainsFunc(all, func(e report.Event) bool { return e.Event == "ticket_closed_fixed" && e.Actor == sandbox.Engineer }) {
		t.Errorf("the claim is not in the trail: %+v", all)
	}

	w.loseState()
	w.once()
	check()
}
