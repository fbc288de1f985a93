package sync

// These tests hold that a link lasts, and adds no ticket, whatever else is under way for its finding.

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestSplitThatWasAskedForBeforeALinkDoesNotUndoIt(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		key := w.ticket(w.reports(searchBug)).Key
		w.changeHold()
		linked := w.reports(loginBug)
		w.remotes[0].Comment(sandbox.Approver, key, "/split "+linked)
		time.Sleep(2 * time.Second)
		w.linkTo(linked, key)
		w.changeHold()
		w.minutes(2)
		w.wantOn(linked, key)
		w.wantSaid(w.ticket(linked), "Not done", "linked to this ticket after")
		w.wantRebuilt()

		w.says(sandbox.Approver, linked, "/split %s", linked)
		w.minutes(2)
		w.wantTickets(w.remotes[0], 2)
	}, "dc", "github")
}

func TestLinkFailsIfAnEarlierCommandTakesTheFindingOff(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		key := w.ticket(w.reports(searchBug)).Key
		repeat := w.reports(searchBug)
		w.remotes[0].Comment(sandbox.Approver, key, "/split "+repeat)
		time.Sleep(2 * time.Second)
		w.inProcess(func(ctx context.Context) {
			result, err := w.engine.Link(ctx, []linkfile.Row{{Finding: repeat, Ticket: key}}, false)
			w.must(err)
			if change := result.Changes[0]; !strings.Contains(change.Error, "an earlier command") || len(change.To) > 0 || change.Note != "" {
				t.Errorf("link reports %+v", change)
			}
		})
		w.linkTo(repeat, key)
		w.minutes(2)
		w.wantOn(repeat, key)
		w.wantRebuilt()
	}, "dc")
}

func TestTicketTooManyIsNotFiledAgainOnceItIsUnlinked(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		hub, jira := w.remotes[0], w.remotes[1]
		jira.AddPlace(jira.second)
		fail(hub.gate, "")
		id := w.file(1)[0]
		first := w.ticketIn(jira, id).Key
		w.amend = func(config string) string {
			return strings.Replace(config, jira.keys, jira.keys+", previous_places: ["+jira.second+"]", 1)
		}
		w.reload()
		w.linkTo(id, jira.File(sandbox.Engineer, jira.second, "Mine", "Filed by hand."))
		hub.gate.Inject(nil)
		w.pass(time.Hour, 10*time.Minute) // The other tracker gets its ticket while this one has two.
		w.wantTickets(hub, 1)
		w.unlink(id, first)
		w.minutes(5)
		w.wantTickets(jira, 2)
		w.wantRebuilt()
	}, "github+dc")
}

func TestLinkTakesThePlaceOfAJoinThatNoCommentShowsYet(t *testing.T) {
	for name, after := range map[string]func(*world){"with one state file": func(*world) {}, "with a restored one": (*world).restoreState} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r, first := w.remotes[0], w.reports(searchBug)
				fail(r.gate, "^POST .*/comments?$")
				repeat := w.reports(searchBug)
				w.backUp()
				w.moveRoute(r, r.place)
				mine := r.File(sandbox.Engineer, r.second, "Mine", "Filed by hand.")
				r.gate.Inject(nil)
				w.linkTo(repeat, mine)
				after(w)
				w.pass(time.Hour, 10*time.Minute)
				w.wantOn(repeat, mine)
				w.wantBugs([]string{first}, []string{repeat})
				w.wantRebuilt()
			}, "dc", "github")
		})
	}
}

func TestLinkLeavesARepeatOnTheTicketWhoseClaimItIsRetestedFor(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first := w.remotes[0], w.reports(searchBug)
		claimed := w.ticket(first).Key
		fail(r.gate, "^POST .*/comment$")
		repeat := w.reports(searchBug)
		w.claimFix(first)
		w.minutes(3)
		w.moveRoute(r, r.place)
		mine := r.File(sandbox.Engineer, r.second, "Mine", "Filed by hand.")
		r.gate.Inject(nil)
		w.linkTo(repeat, mine)
		w.retestEnds(map[string]platformsim.Outcome{repeat: platformsim.Fixed})
		w.pass(2*time.Hour, 30*time.Minute)
		w.wantOn(repeat, claimed, mine)
		w.wantStatus("REMEDIATED", first, repeat)
		w.wantStarted(1)
	}, "dc")
}

func TestCommandIsAnsweredIfALinkReplacesTheLastFinding(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first := w.remotes[0], w.reports(searchBug)
		key := w.ticket(first).Key
		w.changeHold()
		linked := w.reports(loginBug)
		fail(r.gate, "^POST .*/comments?$")
		r.Comment(sandbox.Engineer, key, "/status")
		r.Comment(sandbox.Engineer, key, "/false-positive harmless")
		time.Sleep(2 * time.Second)
		w.linkTo(linked, key)
		w.unlink(first, key)
		r.gate.Inject(nil)
		w.pass(time.Hour, 10*time.Minute)
		w.wantOn(first)
		w.wantSaid(w.ticket(linked), "Status", "for engineer")
		w.wantSaid(w.ticket(linked), "Not done", "findings have changed since")
		w.wantStatus("OPEN", linked)
		w.wantRebuilt()
	}, "dc", "github")
}

func TestLinkBeginsAnEmptiedTicketAnewThoughARepeatIsMergedBackLater(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first, split := w.remotes[0], w.reports(searchBug), w.reports(searchBug)
		key := w.ticket(first).Key
		w.says(sandbox.Engineer, first, "/split %s", split)
		later := w.reports(searchBug)
		w.formerTitles[later] = []string{searchBug}
		w.platform.EditFinding(later, func(f *platformsim.Finding) { f.Title = loginBug })
		w.minutes(4)
		r.Comment(sandbox.Engineer, key, "/status")
		time.Sleep(2 * time.Second)
		w.unlink(first, key)
		time.Sleep(2 * time.Second)
		w.linkTo(first, key)
		w.mustMerge(split, first)
		w.minutes(2)
		w.wantOn(later, key)
		w.checkReplies(w.withQuietRepeats(r, w.rows())[0])
	}, "dc")
}

func TestLinkFailsWhileAnUnlinkFromItsTicketIsUnfinished(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, id := w.remotes[0], w.reports(searchBug)
		key := w.ticket(id).Key
		fail(r.gate, "^POST .*/comments?$")
		w.unlink(id, "")
		for _, dry := range []bool{true, false} {
			w.inProcess(func(ctx context.Context) {
				result, err := w.engine.Link(ctx, []linkfile.Row{{Finding: id, Ticket: key}}, dry)
				w.must(err)
				if change := result.Changes[0]; !strings.Contains(change.Error, "still taking") || change.Note != "" {
					t.Errorf("link says %+v (dry run: %t)", change, dry)
				}
			})
		}
	}, "dc", "github")
}
