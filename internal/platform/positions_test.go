package platform

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const critical31 = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"

// inEveryPosition runs a test once for each setting of the simulator's switches, which cover what the
// API's specification leaves open.
func inEveryPosition(t *testing.T, test func(t *testing.T, position string, opts platformsim.Options)) {
	for _, position := range platformsim.Positions() {
		t.Run(position.Name, func(t *testing.T) {
			var opts platformsim.Options
			position.Apply(&opts)
			synctest.Test(t, func(t *testing.T) { test(t, position.Name, opts) })
		})
	}
}

func equal(t *testing.T, got, want any, opts ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, opts...); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestSessionsAndProjectsInEveryPosition(t *testing.T) {
	inEveryPosition(t, func(t *testing.T, position string, opts platformsim.Options) {
		opts.RowsMove = true
		sim, gate, client := simulate(opts)
		project := sim.AddProject("Shop", map[string]any{"repo": "acme/shop", "tier": 1, "pci": true, "none": nil, "team": map[string]any{"on": []string{"a"}}})
		var want []model.Session
		for i := range 130 {
			time.Sleep(time.Second)
			session := model.Session{
				ProjectID: project, Address: fmt.Sprintf("https://%d.example", i), Scope: "All",
				Type: "pentest", Status: model.Complete, Created: time.Now(), Updated: time.Now(),
			}
			session.ID = sim.AddSession(platformsim.Session{ProjectID: project, Address: session.Address, Scope: "All"})
			if strings.HasPrefix(position, "project_id") {
				session.ProjectID = ""
			}
			want = append(want, session)
		}
		// rows returns what the list is to show of sessions.
		rows := func(sessions ...model.Session) (rows []model.Session) {
			for _, s := range sessions {
				if opts.SessionRows == platformsim.BareRows {
					s.ProjectID, s.Address, s.Type = "", "", ""
				}
				if opts.SessionRows == platformsim.BareRows || opts.SessionRows == platformsim.TextsAbsent {
					s.Scope = ""
				}
				s.Summary = opts.SessionRows == platformsim.BareRows || opts.SessionProjectID == platformsim.Absent
				rows = append(rows, s)
			}
			return rows
		}
		equal(t, must(client.Sessions(t.Context(), time.Time{})), rows(want...), cmpopts.IgnoreFields(model.Session{}, "Updated"))

		time.Sleep(time.Minute)
		since := client.Now()
		gate.Take()
		equal(t, must(client.Sessions(t.Context(), since)), []model.Session{})
		time.Sleep(time.Second)
		sim.SetSessionStatus(want[7].ID, "Paused")
		want[7].Status, want[7].Updated = "paused", time.Now()
		equal(t, must(client.Sessions(t.Context(), since)), rows(want[7]))
		equal(t, gate.Take().Requests, 2)
		equal(t, must(client.Session(t.Context(), want[7].ID)), want[7])
		equal(t, must(client.Projects(t.Context())), []model.Project{
			{ID: project, Name: "Shop", Metadata: map[string]string{"repo": "acme/shop", "tier": "1", "pci": "true", "team.on.0": "a"}},
		})
	})
}

func TestFindingsInEveryPosition(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long, and has no concurrency")
	}
	inEveryPosition(t, func(t *testing.T, position string, opts platformsim.Options) {
		if opts.FindingRows != platformsim.WholeRows {
			t.Skip("TestSummariesAreRecognised has these")
		}
		sim, gate, client := simulate(opts)
		session := sim.AddSession(platformsim.Session{Address: "https://shop.example"})
		var want []model.Finding
		digest := ""
		// The counts lie on both sides of each page size.
		for _, count := range []int{0, 1, 3, 4, 6, 20, 21, 100, 101} {
			for len(want) < count {
				content := model.Content{Title: fmt.Sprint("Finding ", len(want)), Description: `é "a", [b} \`, PoC: "GET / HTTP/1.1\r\n", Remediation: "Fix"}
				id := sim.AddFinding(session, platformsim.Finding{
					Title: content.Title, Description: content.Description, PoC: content.PoC, Remediation: content.Remediation, Vector: critical31,
				})
				if position != "cvss malformed" && position != "cvss absent" {
					content.Vector, content.Score, content.Severity = critical31, 9.8, model.Critical
				}
				want = append(want, model.Finding{ID: id, Status: model.Open, Created: time.Now(), Content: content, Summary: position == "cvss absent"})
			}
			listing := must(client.Findings(t.Context(), session, digest))
			digest = listing.Digest
			equal(t, listing, Listing{Digest: digest, Findings: want}, cmpopts.IgnoreFields(model.Finding{}, "SessionID", "Updated"))
			equal(t, must(client.Findings(t.Context(), session, digest)), Listing{Digest: digest, Unchanged: true})
			equal(t, must(connect(gate, nil).Findings(t.Context(), session, digest)), Listing{Digest: digest, Unchanged: true})
		}

		for _, i := range []int{0, 100} {
			sim.EditFinding(want[i].ID, func(f *platformsim.Finding) { f.Impact = "Worse" })
			listing := must(client.Findings(t.Context(), session, digest))
			digest = listing.Digest
			if len(listing.Findings) != 101 || listing.Findings[i].Impact != "Worse" {
				t.Fatalf("the edit of finding %d was missed", i)
			}
			equal(t, must(client.Finding(t.Context(), want[i].ID)), listing.Findings[i], cmpopts.IgnoreFields(model.Finding{}, "Summary"))
		}

		small := sim.AddSession(platformsim.Session{Address: "https://small.example"})
		sim.AddFinding(small, platformsim.Finding{Title: "Alone"})
		gate.Take()
		must(client.Findings(t.Context(), small, ""))
		equal(t, gate.Take().Requests, 1)
	})
}

func TestSummariesAreRecognised(t *testing.T) {
	inEveryPosition(t, func(t *testing.T, position string, opts platformsim.Options) {
		sim, _, client := simulate(opts)
		// The first list has no text that is long enough to be cut, which must not vouch for the second.
		for _, poc := range []string{"GET /", "GET /orders/1 HTTP/1.1"} {
			session := sim.AddSession(platformsim.Session{Address: "https://shop.example"})
			sim.AddFinding(session, platformsim.Finding{Title: "IDOR", PoC: poc, Vector: critical31})
			row := must(client.Findings(t.Context(), session, "")).Findings[0]
			equal(t, row.Summary, row.PoC != poc || position == "cvss absent")
			equal(t, must(client.Survey(t.Context(), session)).Recognised["poc"] != "", true)
		}
	})
}

func TestRetestInEveryPosition(t *testing.T) {
	inEveryPosition(t, func(t *testing.T, _ string, opts platformsim.Options) {
		sim, _, client := simulate(opts)
		project := sim.AddProject("Shop", nil)
		id := sim.AddFinding(sim.AddSession(platformsim.Session{Address: "https://shop.example"}), platformsim.Finding{Title: "XSS"})
		var want []string
		// The first items all have one time, and later ones come in pairs.
		for i, to := range []model.Status{model.AcceptedRisk, model.Open, model.FalsePositive, model.Open, model.InRetest, model.Open, model.InRetest} {
			if i == 3 || i == 5 {
				time.Sleep(time.Second)
			}
			equal(t, must(client.Transition(t.Context(), id, to, fmt.Sprint("step ", i))).Status, to)
			want = append(want, fmt.Sprint("step ", i, " ", to))
			var got []string
			for _, item := range must(client.History(t.Context(), id)) {
				if item.ActorType == "integration" && item.ID != "" && item.Actor != "" && !item.At.IsZero() {
					got = append(got, item.Reason+" "+string(item.Status))
				}
			}
			equal(t, got, want)
		}

		retest := must(client.CreateSession(t.Context(), NewSession{
			Address: "https://shop.example", Scope: "All", ProjectID: project, Type: "retest", TimeLimit: time.Hour,
		}))
		equal(t, retest.Status, model.Halted)
		equal(t, must(client.SetScope(t.Context(), retest.ID, "Retest "+id)).Scope, "Retest "+id)
		equal(t, must(client.Start(t.Context(), retest.ID)).Status.Running(), true)
		time.Sleep(opts.QueueTime)
		equal(t, must(client.Session(t.Context(), retest.ID)).Status, model.ActiveAuto)
		earlier := must(client.Events(t.Context(), retest.ID))
		equal(t, earlier[0].Planned, opts.FirstEvent == "pending")
		if s := sim.Session(retest.ID); s.Type != "retest" || s.TimeLimit != 3600 || s.ProjectID != project || s.Starts != 1 {
			t.Errorf("the platform has %+v", s)
		}
		for i := range 25 {
			sim.AddEvent(retest.ID, platformsim.Event{Task: fmt.Sprint(i), Command: "curl", Output: "403", Analysis: "Fixed", ValidateFindingID: id})
		}
		events := must(client.Events(t.Context(), retest.ID))[len(earlier):]
		equal(t, len(events), 25)
		for i, event := range events {
			equal(t, event, model.Event{ID: events[0].ID + int64(i), Task: fmt.Sprint(i), Command: "curl", Output: "403", Analysis: "Fixed", Validates: id, At: time.Now()})
		}
	})
}

func TestNotesInEveryPosition(t *testing.T) {
	inEveryPosition(t, func(t *testing.T, _ string, opts platformsim.Options) {
		sim, _, client := simulate(opts)
		report := sim.AddDocument(platformsim.Document{Title: "Report", Type: "report"})
		var want []Note
		for i := range 5 {
			time.Sleep(time.Second)
			note := must(client.SaveNote(t.Context(), Note{Title: fmt.Sprint(i)}))
			note.Description, note.Content = "Tickets", map[string]any{"count": float64(i)}
			equal(t, must(client.SaveNote(t.Context(), note)), note)
			want = append(want, note)
		}
		equal(t, must(client.Notes(t.Context())), want)
		if pdf := must(client.PDF(t.Context(), report)); !strings.Contains(string(pdf), "%%EOF") {
			t.Errorf("got %q", pdf)
		}
	})
}
