package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// addIn reports a finding in a new project.
func (w *world) addIn(project string, metadata map[string]any, title string) string {
	return w.addTo(w.platform.AddSession(platformsim.Session{ProjectID: w.platform.AddProject(project, metadata), Address: address}), title)
}

func (w *world) wantUnrouted(want map[string]int) {
	w.t.Helper()
	got := w.status().Unrouted
	maps.DeleteFunc(got, func(_ string, n int) bool { return n == 0 })
	if !maps.Equal(got, want) {
		w.t.Fatalf("without a ticket: %v, want %v", got, want)
	}
}

func daysAgo(n int) time.Time { return time.Now().UTC().AddDate(0, 0, -n) }

func inDays(n int) string { return daysAgo(-n).Format(time.DateOnly) }

func TestRoutesMatchOnMetadataAndTitleAndTemplatesStayInsideTheOwner(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for _, place := range []string{"acme/rest", "acme/red", "other/shop"} {
			w.AddPlace(place)
		}
		w.extra = `defaults: {labels: ['p-{{lower .Project.Name}}']}`
		w.routes = `
  - {match: {metadata: {team: red}, title: "*xss*"}, into: acme/red}
  - {into: "acme/{{.Project.Metadata.repo}}"}
  - {into: acme/rest}`
		want := map[string]string{
			w.add("Injection"): "acme/shop",
			w.addIn("Ops", map[string]any{"repo": "acme/ops", "team": "red"}, "Injection"): "acme/ops",
			w.addIn("Blog", map[string]any{"team": "red"}, "Stored XSS"):                   "acme/red",
			w.addIn("Bare", nil, "Stored XSS"):                                             "acme/rest",
		}
		w.addIn("Stray", map[string]any{"repo": "other/shop"}, "Injection")
		wantContains(t, w.run(1, "check"), "project Stray")
		w.once()
		for id, place := range want {
			if got := w.ticketOf(t, id); got.Place != place || place == "acme/ops" && !slices.Contains(got.Labels, "p-ops") {
				t.Errorf("%s has the labels %q, and belongs in %s", got.Key, got.Labels, place)
			}
		}
		w.wantTickets(len(want))
		w.wantAttention("bad_destination")
		w.wantNoMoreWrites()
	}, gitHub)
}

func TestHoldFilesNothingUntilItIsLifted(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id := w.add("Injection")
		w.routeKeys = ", hold: true"
		w.once()
		w.wantTickets(0)
		w.wantUnrouted(map[string]int{"held": 1})
		w.routeKeys = ""
		if plan := decode[report.Plan](w, 0, "plan"); len(plan.Actions) != 1 || plan.Actions[0].Finding != id {
			t.Errorf("plan: %+v", plan.Actions)
		}
		w.once()
		w.routeKeys = ", hold: true"
		w.platform.SetStatus(id, "REMEDIATED", "tester", "patched")
		w.fullCycle()
		w.wantClosed(w.ticketOf(t, id).Key, sandbox.Fixed)
	}, jiraCloud)
}

func TestMaxNewPerDayFilesTheMostSevereFirstAndSurvivesALostStateFile(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routeKeys = ", max_new_per_day: 2"
		for _, title := range []string{"One", "Two", "Three", "Four"} {
			w.add(title)
		}
		worst := w.platform.AddFinding(w.session, platformsim.Finding{Title: "Worst", Vector: critical})
		w.once()
		w.ticketOf(t, worst)
		w.wantTickets(2)
		wantContains(t, w.run(0, "export"), "max_new_per_day")
		w.wantNoMoreWrites()
		w.routeKeys = ", max_new_per_day: 4"
		w.once()
		w.wantTickets(4)
	}, jiraCloud, gitHub)
}

func TestImportSinceGoesByTheSessionsLastUpdateAndListsWhatItLeavesOut(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		old := w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: address, Created: daysAgo(400)})
		left := w.addTo(old, "Left out")
		// The simulator dates an update itself, so the limit lies between two updates.
		time.Sleep(1100 * time.Millisecond)
		w.platformKeys = ", import_since: " + time.Now().UTC().Format(time.RFC3339)
		revived := w.addTo(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: address, Created: daysAgo(400)}), "Old session, new finding")
		w.once()
		w.ticketOf(t, revived)
		w.wantTickets(1)
		w.wantUnrouted(map[string]int{"before_import_since": 1})
		wantContains(t, w.run(0, "export"), left, "before_import_since")
		w.wantNoMoreWrites()
		w.platformKeys = ""
		w.once()
		w.ticketOf(t, left)
	}, jiraDC)
}

// dueOf returns a ticket's due date, from its field where the tracker has one.
func (w *world) dueOf(key string) string {
	if w.dialect != gitHub {
		return w.Ticket(key).Due
	}
	_, due, _ := strings.Cut(unescape(w.Ticket(key).Body), "Due:** ")
	return due[:min(len(due), len(time.DateOnly))]
}

func (w *world) wantDue(key string, days int) {
	w.t.Helper()
	labelled, counted := slices.Contains(w.Ticket(key).Labels, "overdue"), w.status().Overdue > 0
	if got := w.dueOf(key); got != inDays(days) || labelled != (days < 0) || counted != (days < 0) {
		w.t.Fatalf("%s is due %q, want %s; overdue by label %v, by count %v", key, got, inDays(days), labelled, counted)
	}
}

func (w *world) addAged(title string, days int) string {
	session := w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: address, Created: daysAgo(days)})
	return w.platform.AddFinding(session, platformsim.Finding{Title: title, Vector: high, Created: daysAgo(days)})
}

func TestSLACountsFromTheEarliestFindingAndARegressionRestartsIt(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routeKeys = ", sla: {high: 30}"
		first := w.addAged("Injection", 40)
		w.once()
		key := w.ticketOf(t, first).Key
		w.wantDue(key, -10)

		repeat := w.addAged("Injection", 1)
		w.once()
		w.wantTickets(1)
		w.wantDue(key, -10)
		w.wantNoMoreWrites()

		for _, id := range []string{first, repeat} {
			w.platform.SetStatus(id, "REMEDIATED", "tester", "patched")
		}
		w.fullCycle()
		if slices.Contains(w.Ticket(key).Labels, "overdue") || w.status().Overdue != 0 {
			t.Error("a fixed finding is overdue")
		}
		w.addAged("Injection", 0)
		w.once()
		w.wantClosed(key, open)
		w.wantDue(key, 30)
		w.wantNoMoreWrites()
		w.wantDue(key, 30)
	})
}

func TestSLANotBeforeSparesTheBacklog(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routeKeys = ", sla: {high: 30, not_before: " + inDays(-5) + "}"
		old, young := w.addAged("Old", 400), w.addAged("Young", 2)
		w.once()
		w.wantDue(w.ticketOf(t, old).Key, 25)
		w.wantDue(w.ticketOf(t, young).Key, 28)
	}, jiraCloud)
}

func TestNotesAreOnePerProjectKeptCurrentAndNeverDoubled(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.platformKeys = ", notes: true"
		race := w.addIn("Payments", nil, "Race")
		id, key := w.addAndFile("Injection")
		wantNote := func(parts ...string) {
			t.Helper()
			notes := w.platform.Documents()
			i := slices.IndexFunc(notes, func(d platformsim.Document) bool { return d.Title == "Tickets for Storefront" })
			if len(notes) != 2 || i < 0 {
				t.Fatalf("notes: %+v", notes)
			}
			wantContains(t, asJSON(notes[i].Content), parts...)
		}
		wantNote(id, key, "OPEN")
		w.wantNoMoreWrites()
		w.platform.SetStatus(id, "REMEDIATED", "tester", "patched")
		w.loseState()
		w.once()
		wantNote(key, "REMEDIATED", "done")
		_, second := w.addAndFile("Another")
		wantNote(key, second)
		w.wantNoMoreWrites()
		w.platform.DeleteFinding(race)
		w.fullCycle()
		if strings.Contains(asJSON(w.platform.Documents()), race) {
			t.Error("a note lists a deleted finding")
		}
	}, jiraCloud, gitHub)
}
