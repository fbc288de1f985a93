package sync

// These tests hold that nothing goes wrong when two things happen at nearly the same time, or in an unlucky order.

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// beforeOurComment has someone act once, after our last read of a ticket and before our next comment arrives.
func beforeOurComment(r *remote, act func()) {
	r.gate.Inject(func(request *http.Request) sandbox.Fault {
		if act != nil && sandbox.IsWrite(request) && strings.Contains(request.URL.Path, "/comment") {
			act()
			act = nil
			time.Sleep(5 * time.Millisecond)
		}
		return nil
	})
}

func TestReopeningThatCrossesOurCommentIsJudgedAsANewStateFileWould(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, into, from := w.remotes[0], w.reports(searchBug), w.reports(loginBug)
		w.platform.SetStatus(into, "REMEDIATED", "tester", "Verified.")
		w.minutes(5)
		w.wantTicket(w.ticket(into), false)
		key := w.ticket(into).Key
		beforeOurComment(r, func() { r.Reopen(sandbox.Engineer, key) })
		w.mustMerge(from, into)
		w.minutes(2)
		w.wantStatus("OPEN", into, from)
		w.wantRebuilt()
	})
}

func TestCloseThatCrossesAMergeIsNoClaimForTheMergedBug(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, into, from := w.remotes[0], w.reports(searchBug), w.reports(loginBug)
		key := w.ticket(into).Key
		beforeOurComment(r, func() { r.Close(sandbox.Engineer, key, sandbox.Fixed) })
		w.mustMerge(from, into)
		w.minutes(2)
		w.wantStatus("OPEN", into, from)
		w.wantTicket(r.Ticket(key), true)
		w.wantRebuilt()
	}, "dc", "github")
}

func TestSessionThatWeTrimmedIsStartedByAStateFileThatDoesNotKnow(t *testing.T) {
	edit := func(w *world) {
		w.onPlatform("PATCH", "/sessions/"+w.bought()[0].ID, `{"session_time_limit_seconds":60}`)
	}
	nothing := func(*world) {}
	for name, c := range map[string]struct {
		beforeTrim, afterTrim func(*world)
		starts                int
	}{
		"untouched":              {nothing, nothing, 1},
		"edited before the trim": {edit, nothing, 0},
		"edited just after it":   {nothing, edit, 0},
	} {
		for how, forget := range map[string]func(*world){"lost": (*world).loseState, "restored": (*world).restoreState} {
			t.Run(name+", "+how, func(t *testing.T) {
				overTime(t, func(t *testing.T, w *world) {
					w.file(2)
					w.setBalance(false)
					w.closeAll()
					w.minutes(3)
					w.backUp()
					c.beforeTrim(w)
					w.remotes[0].Reopen(sandbox.Engineer, w.remotes[0].Tickets()[0].Key)
					w.step()
					c.afterTrim(w)
					forget(w)
					w.setBalance(true)
					w.pass(time.Hour, 20*time.Minute)
					if got := w.bought(); len(got) != 1 || got[0].Starts != c.starts || len(w.platform.Retested(got[0].ID)) != 1 {
						t.Errorf("want one trimmed session with %d starts: %+v", c.starts, got)
					}
				}, "dc")
			})
		}
	}
}

func TestTicketThatWasHiddenFromANewStateFileIsFoundBeforeAHoldEnds(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		r.setDefaultLevel()
		w.file(1)
		w.changeHold()
		time.Sleep(time.Hour)
		r.setDefaultLevel(sandbox.Approver)
		w.loseState()
		w.minutes(2)
		r.setDefaultLevel()
		w.changeHold()
		w.minutes(2)
		w.wantTickets(r, 1)
	}, "cloud", "dc")
}

func TestLinkThatSearchDoesNotShowYetKeepsARepeatOffACoveringTicket(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		first := w.reports(searchBug)
		w.reports(searchBug)
		time.Sleep(5 * time.Minute)
		switch sim := r.Desk.(type) {
		case *githubsim.Server:
			sim.Set(func(o *githubsim.Options) { o.ListLag = maxLag })
		case *jirasim.Server:
			sim.Set(func(o *jirasim.Options) { o.IndexLag = maxLag })
		}
		w.changeHold()
		linked, key := w.reports(searchBug), r.File(sandbox.Engineer, r.into, "Mine", "Filed by hand.")
		w.linkTo(linked, key)
		w.changeHold()
		w.loseState()
		w.step()
		if got := w.rows()[linked].Tickets; len(got) > 0 && got[0].Key == w.ticket(first).Key {
			t.Errorf("the linked finding has joined %s", got[0].Key)
		}
		w.minutes(5)
		if got := w.ticket(linked).Key; got != key {
			t.Errorf("the finding is on %s, want %s", got, key)
		}
	}, "dc", "github")
}

func TestRefusalIsNoLongerListedOnceAnOlderCommandElsewhereChangesTheStatus(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		id, late, prompt := w.reports(searchBug), w.remotes[0], w.remotes[1]
		late.Comment(sandbox.Approver, w.ticketIn(late, id).Key, "/false-positive harmless")
		time.Sleep(2 * time.Second)
		prompt.Comment(sandbox.Approver, w.ticketIn(prompt, id).Key, "/accept-risk fine")
		fail(late.gate, ".")
		w.platformGate.Inject(when(carries("ACCEPTED_RISK"), sandbox.Answer(http.StatusConflict, `{"detail":"No."}`)))
		w.step()
		w.wantListed(w.ticketIn(prompt, id).Key, "change the finding's status")
		late.gate.Inject(nil)
		w.minutes(3)
		w.wantStatus("FALSE_POSITIVE", id)
		w.wantAttention()
		w.wantRebuilt()
		w.wantAttention()
	}, "dc+github")
}

func TestWordingFromAnotherTargetGoesToAnApproverThoughTheLeadWasInRetestBefore(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		into := w.reports(searchBug)
		from := w.platform.AddFinding(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"}), finding(loginBug))
		w.claimFix(into)
		w.retestEnds(nil)
		w.mustMerge(from, into)
		w.claimFix(into)
		w.retestEnds(map[string]platformsim.Outcome{into: platformsim.Fixed})
		w.wantStatus("IN_RETEST", from)
		w.wantTicket(w.ticket(into), false, "needs-verification")
		w.wantAttention()
	}, "dc")
}

func TestTicketWhoseClaimAMergeTookBackIsReopenedThoughTheMergedBugIsSettledFirst(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.retest = "mode: run, delay: 1h"
		r, into, from := w.remotes[0], w.reports(searchBug), w.reports(loginBug)
		w.claimFix(into)
		fail(r.gate, "^POST .*/transitions$")
		w.mustMerge(from, into)
		w.platform.SetStatus(from, "ACCEPTED_RISK", "tester", "Agreed.")
		w.minutes(5)
		r.gate.Inject(nil)
		w.pass(30*time.Minute, 10*time.Minute)
		w.wantTicket(w.ticket(into), true)
		w.wantAttention()
	}, "dc")
}

func TestReopeningOfAMergedTicketGetsOneAnswer(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, into, from := w.remotes[0], w.reports(searchBug), w.reports(loginBug)
		old := w.ticket(from).Key
		w.mustMerge(from, into)
		before := len(r.Ticket(old).Comments)
		r.Reopen(sandbox.Engineer, old)
		w.minutes(2)
		w.wantRebuilt()
		w.wantSaid(r.Ticket(old), "Reopening this ticket changes nothing", w.ticket(into).Key, "/split "+from)
		if got := r.Ticket(old); len(got.Comments) != before+1 || got.Closed != "" {
			t.Errorf("want it open, with one more comment: %+v", got)
		}
	}, "dc", "github")
}

func TestMergeIsRefusedIfItWouldGiveAFindingTwoTicketsInOnePlace(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		w.amend = strings.NewReplacer("routes:\n", "routes:\n  - {tracker: "+r.name+", into: "+r.other+", match: {address: [api.shop.example]}}\n").Replace
		from := w.platform.AddFinding(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"}), finding(loginBug))
		into := w.ticket(w.reports(searchBug)).Key
		elsewhere, linked := w.ticket(from).Key, r.File(sandbox.Engineer, r.into, "Mine", "Filed by hand.")
		w.linkTo(from, linked)
		if refusal := w.merges(elsewhere, into); !strings.Contains(refusal, linked+" in the same place") {
			t.Errorf("merge says %q", refusal)
		}
		w.mustMerge(linked, into)
		w.wantOn(from, elsewhere, into)
	}, "cloud")
}

func TestFindingThatIsListedLateDoesNotFollowAGuessOntoItsOwnSessionsTicket(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		session := w.session()
		first := w.platform.AddFinding(session, finding(searchBug))
		w.step()
		guessed := w.reports(reworded)
		w.wantBugs([]string{first, guessed})
		late := w.platform.AddFinding(session, finding(reworded))
		w.minutes(5)
		if tickets := w.ticketsOf(late); len(tickets) != 1 || slices.ContainsFunc(w.ticketsOf(first), func(t trackedTicket) bool { return t.id == tickets[0].id }) {
			t.Errorf("want a ticket of its own: %+v", w.rows()[late].Tickets)
		}
		w.wantBugs([]string{first, guessed}, []string{late})
		w.wantRebuilt()
	}, "dc")
}

func TestUnlinkDuringAMergeWaitsForItsEnd(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, from, into := w.remotes[0], w.reports(loginBug), w.reports(searchBug)
		old, key := w.ticket(from).Key, w.ticket(into).Key
		r.gate.Inject(when(carries("Duplicate of"), badGateway))
		w.mustMerge(from, into)
		r.gate.Inject(nil)
		w.unlink(from, key)
		w.pass(10*time.Minute, 2*time.Minute)
		w.wantSaid(r.Ticket(key), "no longer tracks pentest finding")
		if got := w.ticket(from).Key; got == old || got == key || r.Ticket(old).Closed == "" {
			t.Errorf("want %s merged, and a new ticket for its finding, which is on %s", old, got)
		}
	}, "github")
}

func TestNewTitleOfATicketWithEditedTextIsNotToldAgainByANewStateFile(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, id := w.remotes[0], w.reports(searchBug)
		r.AppendBody(sandbox.Engineer, w.ticket(id).Key, "My notes.")
		w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Title = loginBug })
		w.minutes(5)
		if got := w.ticket(id); !strings.Contains(got.Title, loginBug) || len(got.Comments) != 1 {
			t.Fatalf("want the new title and one comment: %+v", got)
		}
		w.wantRebuilt()
	}, "dc", "github")
}

func TestRetestThatALostStateFileHasJustStartedKeepsItsTurn(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first, second := w.reports(searchBug), w.reports(loginBug)
		key := w.ticket(second).Key
		time.Sleep(2 * time.Minute)
		w.platform.Set(func(o *platformsim.Options) { o.CommitLag = 50 * time.Second })
		w.claimFix(first)
		w.wantStarted(1)
		w.remotes[0].Close(sandbox.Engineer, key, sandbox.Fixed)
		w.loseState()
		w.minutes(3)
		if got := w.bought(); len(got) != 2 || got[1].Starts != 0 {
			t.Fatalf("want a second session that waits: %+v", got)
		}
		w.conclude(w.bought()[0])
		w.minutes(3)
		w.wantStarted(2)
	}, "dc")
}

func TestQuietRepeatsAreFoundAgainAfterAMergeFromAPlaceThatTheRouteHasLeft(t *testing.T) {
	for name, order := range map[string][]string{
		"into the older ticket":   {searchBug, loginBug, loginBug, loginBug, searchBug, searchBug},
		"into the younger ticket": {loginBug, loginBug, loginBug, loginBug, searchBug},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				from := w.reports(loginBug)
				w.reports(loginBug)
				w.reports(loginBug)
				r := w.remotes[0]
				r.AddPlace(r.second)
				r.former, r.into = r.into, r.second
				w.reload()
				var ids []string
				for _, title := range order {
					ids = append(ids, w.reports(title))
				}
				w.mustMerge(from, ids[slices.Index(order, searchBug)])
				w.minutes(2)
				w.wantRebuilt()
			}, "dc")
		})
	}
}

func TestRestoredBackupDropsAJoinThatWasOvertakenByATicketInAnotherPlace(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		w.reports(searchBug)
		fail(r.gate, "^POST .*/comment$")
		repeat := w.reports(searchBug)
		w.backUp()
		r.gate.Inject(nil)
		r.AddPlace(r.second)
		r.former, r.into = r.into, r.second
		time.Sleep(10 * time.Minute)
		w.loseState()
		w.step()
		w.wantOn(repeat, "APP-1")
		w.restoreState()
		w.minutes(5)
		w.wantOn(repeat, "APP-1")
	}, "dc")
}

func TestQuietRepeatWhoseNewTitleIsFirstReadByItsIDGetsAComment(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		first, second, quiet := w.reports(searchBug), w.reports(searchBug), w.reports(searchBug)
		w.platform.SetStatus(quiet, "ACCEPTED_RISK", "tester", "Agreed.")
		w.minutes(5)
		// Its session is now read only daily. A command has its history read, and the new status there the finding itself.
		w.platform.EditFinding(quiet, func(f *platformsim.Finding) { f.Title = loginBug })
		w.platform.SetStatus(quiet, "FALSE_POSITIVE", "tester", "Harmless.")
		w.says(sandbox.Engineer, first, "/status")
		for _, id := range []string{first, second} { // The ticket of an unsettled finding is planned daily anyway.
			w.platform.SetStatus(id, "REMEDIATED", "tester", "Verified.")
		}
		w.minutes(5)
		w.pass(50*time.Hour, 25*time.Hour)
		w.wantRebuilt()
	}, "dc")
}
