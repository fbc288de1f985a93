package sync

import (
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// The first release passed the password of this finding, and damaged its proof.
var (
	leakyFinding = platformsim.Finding{Title: "Default password 'Winter24'", Description: "Log in as admin:Winter24.", PoC: "def call(token=None):", Vector: vectors[0]}
	leakyText    = record.Text{Title: leakyFinding.Title, Description: leakyFinding.Description, PoC: "def call(token=[REDACTED]", Redacted: true}
)

// storeAsFirstRelease makes the state hold what the first release stored for leakyFinding. The hashes must be the same already.
func (w *world) storeAsFirstRelease(id string) {
	w.must(ledger.Update(w.store, func(tx *ledger.Tx) {
		f := tx.Finding(id)
		s := ledger.Sessions.Get(tx, f.Session)
		repeat := match.RepeatKey(s.Project, s.Address, leakyText.Title)
		rev := marker.Key(leakyText.Title, leakyText.Description, leakyText.PoC, "", "", f.Severity.String(), f.Vector)
		if f.Rev != rev || f.Repeat != repeat {
			w.t.Errorf("the revision is %s and the repeat key %s; the first release had %s and %s", f.Rev, f.Repeat, rev, repeat)
		}
		f.Title = leakyText.Title
		ledger.Findings.Put(tx, f)
		tx.PutText(f.Seq, ledger.Pack(leakyText))
	}))
}

func TestBetterRedactionRewritesNothing(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		id := w.platform.AddFinding(w.session(), leakyFinding)
		w.cycle()
		if ticket := r.Tickets()[0]; strings.Contains(ticket.Title+ticket.Body, "Winter24") || !strings.Contains(plain(ticket.Body), "token=None") {
			t.Errorf("a new ticket reads %q\n%s", ticket.Title, ticket.Body)
		}
		wantQuiet := func(when string) {
			t.Helper()
			time.Sleep(time.Hour)
			if w.cycleOf(everything); w.writes() > 0 {
				t.Errorf("%s, a cycle wrote", when)
			}
		}
		w.storeAsFirstRelease(id)
		w.routeKeys = ", max_new_per_day: 99" // A changed config has every finding read again.
		w.stop()
		w.start()
		w.writes()
		wantQuiet("after the upgrade")
		// The platform's notes list this title, and would be written again if it changed.
		if findings, _ := w.exported(); findings[0].Title != leakyText.Title {
			t.Errorf("the stored title became %q", findings[0].Title)
		}

		w.platform.AddFinding(w.session(), leakyFinding)
		w.minutes(5)
		w.wantTickets(r, 1)
		w.loseState()
		w.start()
		w.writes()
		wantQuiet("with a new state file")
		w.wantTickets(r, 1)
	}, "cloud", "github")
}

func TestTextStoredByTheFirstReleaseIsRedactedAgainForANewTicket(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		restart := func(keys string) {
			w.routeKeys = keys
			w.stop()
			w.start()
			w.cycle()
		}
		id := w.platform.AddFinding(w.session(), leakyFinding)
		restart(", hold: true")
		w.storeAsFirstRelease(id)
		restart("")
		w.wantTickets(w.remotes[0], 1)
		if ticket := w.remotes[0].Tickets()[0]; strings.Contains(ticket.Title+ticket.Body, "Winter24") {
			t.Errorf("the ticket reads %q\n%s", ticket.Title, ticket.Body)
		}
	}, "github")
}

func TestRetestReportsAgainAFindingThatTheFirstReleaseStored(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		id := w.platform.AddFinding(w.session(), leakyFinding)
		w.cycle()
		w.storeAsFirstRelease(id)
		r := w.remotes[0]
		r.Close(sandbox.Engineer, r.Tickets()[0].Key, sandbox.Fixed)
		w.minutes(90)
		w.platform.Conclude(w.bought()[0].ID, func(string) platformsim.Outcome { return platformsim.ReportedAgain })
		w.minutes(5)
		w.must(ledger.View(w.store, func(tx *ledger.Tx) {
			if copied := tx.Finding(w.platform.Findings()[1].ID); copied.CopyOf != id {
				t.Errorf("the retest's finding is a copy of %q, want %q", copied.CopyOf, id)
			}
		}))
	}, "github")
}
