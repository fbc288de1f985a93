package sync

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestOldItemsHideNoNewOne(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		session := w.session()
		odd := func() string {
			return w.platform.AddFinding(session, platformsim.Finding{Title: w.token("Odd"), Status: "TRIAGED"})
		}
		for range 2500 {
			odd()
		}
		w.file(1)
		time.Sleep(time.Hour)
		w.remotes[0].Delete(w.remotes[0].Tickets()[0].Key)
		w.fullCycle()
		session = w.session()
		newest := odd()
		w.minutes(1)

		got := w.status()
		groups := got.AttentionGroups()
		if len(groups) != 2 || len(got.Attention) > 111 || !got.Attention[0].Since.Before(time.Now().Add(-time.Hour)) {
			t.Fatalf("%d items in %d groups; %v", len(got.Attention), len(groups), got.AttentionBy)
		}
		if g := groups[0]; g.Reason != "unknown_status" || g.Items[0].Subject != "finding "+newest || len(g.Items) != 10 || g.More != 2491 {
			t.Errorf("first group: %+v", g)
		}
		if g := groups[1]; g.Reason != "ticket_unreachable" || len(g.Items) != 1 || g.More != 0 {
			t.Errorf("second group: %+v", g)
		}
	}, "github")
}

func TestManyFailuresOfACycleHideNoOtherReason(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		session := w.session()
		for i := range 120 {
			w.platform.AddRawFinding(session, fmt.Sprintf(`{"id": "odd-%d", "status": ["OPEN"]}`, i))
		}
		w.add(session, "Injection")
		spoil(w.remotes[0].gate, "write", forbidden)
		got := w.cycle()
		if got.Failed < 121 || len(got.Failures) != 101 || got.Failures[100].Reason != "request_refused" {
			t.Errorf("%d failed, and %d are listed", got.Failed, len(got.Failures))
		}
	}, "github")
}

func (w *world) wantDue(due string, overdue bool) {
	w.t.Helper()
	rows, _ := w.exported()
	count := 0
	if overdue {
		count = 1
	}
	if got := w.status().Overdue; rows[0].Due != due || rows[0].Overdue != overdue || got != count {
		w.t.Fatalf("want it due on %q, overdue: %v; status counts %d, and export has %+v", due, overdue, got, rows[0])
	}
}

func TestFindingWithNoTicketIsDueAndBecomesOverdue(t *testing.T) {
	for name, withhold := range map[string]func(*world){
		"held":     func(w *world) { w.routeKeys = ", hold: true" },
		"no route": func(w *world) { w.routeKeys = ", match: {title: Other}" },
		"refused":  func(w *world) { spoil(w.remotes[0].gate, "write", forbidden) },
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				w.amend = func(config string) string { return config + "defaults: {sla: {critical: 2}}\n" }
				withhold(w)
				id := w.platform.AddFinding(w.session(), platformsim.Finding{Title: "Injection", Vector: vectors[0]})
				w.cycle()
				w.wantDue("2000-01-03", false)
				time.Sleep(3 * day)
				w.wantDue("2000-01-03", true)

				w.platform.SetStatus(id, "FALSE_POSITIVE", "tester", "no")
				w.fullCycle()
				w.wantDue("", false)
				w.platform.SetStatus(id, "OPEN", "tester", "yes")
				w.fullCycle()
				w.wantDue("2000-01-03", true)

				w.routeKeys = ""
				w.remotes[0].gate.Inject(nil)
				w.stop()
				w.fullCycle()
				w.wantTickets(w.remotes[0], 1)
				w.wantDue("2000-01-03", true)
			}, "github")
		})
	}
}

func TestUpgradeGivesHeldFindingsTheirDeadlinesAndWritesNothing(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", hold: true, sla: {critical: 2}"
		w.platform.AddFinding(w.session(), platformsim.Finding{Title: "Injection", Vector: vectors[0]})
		w.cycle()
		// The first release stores no deadline, and commits without stamping the indexes.
		w.must(ledger.Update(w.store, func(tx *ledger.Tx) {
			ledger.Findings.Change(tx, 1, func(f *record.Finding) { f.Deadline = time.Time{} })
		}))
		w.must(w.store.Update(func(tx *state.Tx) error { return tx.Delete("meta", []byte("indexes")) }))
		w.stop()
		time.Sleep(3 * day)
		w.writes()
		w.cycle()
		if w.wantDue("2000-01-03", true); w.writes() > 0 {
			t.Error("the upgrade wrote to a remote")
		}
	}, "github")
}

// Whichever page is lost under a running engine, nothing panics, and either the work gets done or the failure is told.
func TestAnyDamagedPageIsHarmlessOrReported(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		const pageSize = 4096
		w.instant = true
		w.file(12)
		w.closeFirst()
		w.minutes(2)
		sound, reported := w.stateBytes(), 0
		for at := 0; at < len(sound); at += pageSize {
			w.stop()
			w.must(os.WriteFile(w.statePath(), sound, 0o600))
			w.start()
			damaged := slices.Concat(sound[:at], make([]byte, pageSize), sound[at+pageSize:])
			file, err := os.OpenFile(w.statePath(), os.O_WRONLY, 0)
			w.must(err)
			_, err = file.Write(damaged)
			w.must(err)
			w.must(file.Close())

			failures := w.fullCycle().Failures
			_, statusErr := w.engine.Status()
			exportErr := w.engine.Findings(func(report.Finding) error { return nil })
			for _, err := range []error{statusErr, exportErr} {
				if err != nil && !strings.Contains(err.Error(), "state restore") {
					t.Errorf("page %d: %v", at/pageSize, err)
				}
			}
			if len(failures) > 0 {
				reported++
				if failures[0].Reason != "state_failed" || !strings.Contains(failures[0].Detail, "state restore") {
					t.Errorf("page %d: %+v", at/pageSize, failures)
				}
			}
		}
		if w.wantTickets(w.remotes[0], 12); reported < 5 {
			t.Errorf("only %d pages mattered", reported)
		}
	}, "github")
}
