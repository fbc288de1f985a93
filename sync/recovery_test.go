package sync

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// These tests hold that nothing happens twice when the state file is lost or restored at a bad moment.

func TestBackupRestoredJustAfterAPurchaseBuysNoSecondSession(t *testing.T) {
	for name, first := range map[string]func(w *world){
		"got no answer": func(w *world) { fail(w.platformGate, "^POST .*/sessions$") },
		"had no balance": func(w *world) {
			w.platform.Set(func(o *platformsim.Options) { o.NoBalanceOnCreate = 402 })
		},
	} {
		t.Run("an earlier attempt "+name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				w.file(1)
				w.closeFirst()
				first(w)
				w.pass(20*time.Second, 10*time.Second)
				w.backUp()
				w.platformGate.Inject(nil)
				w.platform.Set(func(o *platformsim.Options) { o.NoBalanceOnCreate, o.CommitLag = 0, 50*time.Second })
				time.Sleep(2 * time.Hour)
				w.cycle()
				w.wantStarted(1)
				w.restoreState()
				w.pass(3*time.Minute, 5*time.Second)
				w.wantStarted(1)
			}, "github")
		})
	}
}

// fileTwice leaves a finding with two tickets: the first is moved away, and a new state file cannot find it.
// That takes GitHub, since Jira is searched for our tickets in all projects.
func (w *world) fileTwice(finding string) (moved, duplicate string) {
	r := w.remotes[0]
	moved = r.Move(sandbox.Engineer, w.ticketsOf(finding)[0].Key, r.other)
	time.Sleep(time.Minute)
	w.loseState()
	w.minutes(2)
	for _, ticket := range w.ticketsOf(finding) {
		if ticket.Key != moved {
			return moved, ticket.Key
		}
	}
	w.t.Fatal("the finding was not filed again")
	return "", ""
}

func TestDuplicateIsClosedInTheCycleThatLearnsWhereTheOlderTicketWent(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		ids, r := w.file(2), w.remotes[0]
		_, duplicate := w.fileTwice(ids[0])
		// Only the rotation notices that another ticket has followed the first.
		r.Move(sandbox.Engineer, w.ticketsOf(ids[1])[0].Key, r.other)
		time.Sleep(7 * time.Hour)
		w.cycle()
		if r.Ticket(duplicate).Closed == "" {
			t.Errorf("%s is still open", duplicate)
		}
	}, "github")
}

func TestRepeatStaysOnADuplicateWhoseOlderTicketWasMovedAway(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		first := w.add(w.session(), "Injection")
		w.minutes(1)
		w.backUp()
		moved, duplicate := w.fileTwice(first)
		repeat := w.add(w.session(), "Injection")
		w.minutes(2)
		w.restoreState()
		w.pass(14*time.Hour, 7*time.Hour)
		w.wantTickets(r, 2)
		w.wantOn(first, moved)
		w.wantOn(repeat, duplicate)
		if closed := r.Ticket(duplicate).Closed; closed != "" {
			t.Errorf("the repeat's ticket is closed as %s", closed)
		}
	}, "github")
}

func TestLinkedFindingStaysOnADuplicate(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		first := w.file(1)[0]
		older := r.Tickets()[0].Key
		_, duplicate := w.fileTwice(first)
		linked := w.add(w.session(), "Traversal")
		w.linkTo(linked, duplicate)
		for _, ticket := range r.Tickets() {
			if ticket.Place == r.other {
				older = r.Move(sandbox.Engineer, ticket.Key, r.place)
			}
		}
		w.minutes(3)
		w.wantTickets(r, 2)
		w.wantOn(first, older)
		w.wantOn(linked, duplicate)
	}, "github")
}

func TestTicketKeepsItsMarkerAfterTheFindingThatItWasFiledForLeaves(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, session := w.remotes[0], w.session()
		first := w.platform.AddFinding(session, platformsim.Finding{Title: "Injection", Vector: vectors[0]})
		w.minutes(1)
		key := r.Tickets()[0].Key
		w.linkTo(w.platform.AddFinding(session, platformsim.Finding{Title: "Traversal", Vector: vectors[2]}), key)
		r.Comment(sandbox.Engineer, key, "/verified")
		w.minutes(1)
		w.unlink(first, key)
		w.minutes(2)
		w.loseState()
		w.minutes(2)
		got := r.tracked()[0]
		if m := markerIn(got.Body); m.Kind != marker.Ticket || m.Finding != first {
			t.Errorf("the ticket's marker is now %s", m)
		}
		if replies := strings.Count(got.text, "Not done"); replies != 1 {
			t.Errorf("the command has %d replies", replies)
		}
	})
}

func TestOldReopeningIsNotJudgedAgainWhenAFindingLeaves(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		first := w.add(w.session(), "Injection")
		w.minutes(1)
		key := r.Tickets()[0].Key
		r.Comment(sandbox.Approver, key, "/accept-risk fine")
		w.minutes(1)
		repeat := w.add(w.session(), "Injection")
		w.minutes(1)
		r.Reopen(sandbox.Approver, key) // for the repeat, which is open
		w.minutes(1)
		r.AddLabel(sandbox.Engineer, key, "retest")
		w.minutes(2)
		w.unlink(repeat, key)
		w.minutes(3)
		w.loseState()
		w.minutes(3)
		w.wantStarted(1)
		if status, closed := w.platform.Finding(first).Status, r.Ticket(key).Closed; status != "ACCEPTED_RISK" || closed == "" {
			t.Errorf("the first finding is %s, and its ticket %q", status, closed)
		}
	})
}

func TestFindingCanBeLinkedToARetiredTicketAndUnlinkedAgain(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		first := w.add(w.session(), "Injection")
		w.minutes(1)
		repeat := w.add(w.session(), "Injection")
		w.minutes(1)
		retired := r.Tickets()[0].Key
		r.former, r.into = r.place, r.second
		r.AddPlace(r.second)
		w.reload()
		_, err := w.engine.Refile(w.t.Context(), first, "", false)
		w.must(err)
		w.onHold = true
		w.reload()
		for _, finding := range []string{first, repeat} {
			w.unlink(finding, "")
			w.linkTo(finding, retired)
			w.wantOn(finding, retired)
			w.unlink(finding, retired)
			w.wantOn(finding)
		}
	})
}

func TestLinkSurvivesAStateFileThatFailsAtAnyCommit(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.onHold = true
		id, r := w.file(1)[0], w.remotes[0]
		key := r.File(sandbox.Engineer, r.place, "Mine", "")
		w.backUp()
		for commit := 1; len(r.Ticket(key).Comments) == 0; commit++ {
			w.restoreState()
			w.inProcess(func(ctx context.Context) {
				w.commitsLeft = commit
				_, _ = w.engine.Link(ctx, []linkfile.Row{{Finding: id, Ticket: key}}, false)
			})
			if commit == 50 {
				t.Fatal("the link is never made")
			}
		}
	}, "github")
}

func TestRestoredBackupDropsAJoinThatWasOvertakenByATicketOfItsOwn(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		first := w.add(w.session(), "Injection")
		w.minutes(1)
		fail(r.gate, "^POST .*/comments?$")
		repeat := w.add(w.session(), "Injection")
		w.minutes(1)
		w.backUp()
		w.platform.EditFinding(first, func(f *platformsim.Finding) { f.Title = "Another issue" })
		w.loseState()
		r.gate.Inject(nil)
		w.minutes(5) // The failed comment is searched for first.
		own := r.Tickets()[1].Key
		w.restoreState()
		w.minutes(10)
		w.wantOn(repeat, own)
	})
}

func TestLinkedTicketGetsNoSecondReplyAfterAnImportAndALostStateFile(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		key := r.File(sandbox.Engineer, r.place, "Mine", "")
		w.linkTo(w.add(w.session(), "Injection"), key)
		r.Comment(sandbox.Approver, key, "/accept-risk fine")
		w.minutes(2)
		said := len(r.Ticket(key).Comments)
		r.imported(sandbox.Import{Tickets: sandbox.Fresh})
		w.loseState()
		w.minutes(3)
		if comments := r.Ticket(key).Comments; len(comments) != said {
			t.Errorf("further comments: %+v", comments[said:])
		}
	})
}

func TestHiddenTicketThatWasUnlinkedIsToldOnceItCanBeRead(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		r.setDefaultLevel(sandbox.Approver, sandbox.Engineer)
		id := w.file(1)[0]
		w.minutes(2)
		w.unlink(id, "")
		r.setDefaultLevel()
		w.pass(50*time.Hour, 25*time.Hour)
		w.wantTickets(r, 2)
		w.wantOn(id, r.Tickets()[1].Key)
	}, "cloud", "dc")
}

func TestAccountIsRememberedThoughAPlanWasTheFirstToAskForIt(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.planCycle()
		w.file(1)
		w.add(w.session(), "Injection")
		w.swapAccount()
	}, "github")
}

func TestTwoUnreadTicketsOfOneFindingAreToldApartAfterAnImport(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		r.setDefaultLevel(sandbox.Approver, sandbox.Engineer)
		id := w.file(1)[0]
		w.minutes(2)
		w.unlink(id, "")
		w.minutes(2)
		w.wantTickets(r, 2)
		r.imported(sandbox.Import{Tickets: sandbox.Reversed})
		r.setDefaultLevel()
		w.pass(50*time.Hour, 25*time.Hour)
		w.wantOn(id, "SEC-2")
	}, "cloud", "dc")
}
