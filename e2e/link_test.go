package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
)

func (w *world) byHand(title string) string {
	return w.File(sandbox.Engineer, w.place, title, "In our own words.")
}

// dryRun returns the output of a command that must write nothing.
func (w *world) dryRun(args ...string) string {
	w.t.Helper()
	w.writes()
	state := w.contentOf("state.db")
	out := w.run(0, append(args, "--dry-run")...)
	if w.writes() != 0 || w.contentOf("state.db") != state {
		w.t.Errorf("a dry run of %v wrote", args)
	}
	return out
}

func TestLinkKeepsTheTicketsTextAndSurvivesALostStateFile(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.add("Injection"), w.byHand("Search is broken")
		before := w.Ticket(key)
		wantContains(t, w.dryRun("link", id, key), "goes to "+key)
		w.run(0, "link", id, key)
		wantContains(t, w.run(0, "link", id[:8], key), "linked already")
		w.wantComments(key, id)
		w.wantNoMoreWrites()
		w.wantTickets(1)
		if w.Ticket(key).Title != before.Title || w.Ticket(key).Body != before.Body {
			t.Errorf("now: %+v", w.Ticket(key))
		}
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.once()
		w.wantStatus("IN_RETEST", id)
		w.retests(1)
	})
}

func TestLinkedTicketsOldCloseStartsNoRetest(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.add("Injection"), w.byHand("Search is broken")
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		wantContains(t, w.run(0, "link", id, key), "starts no retest")
		w.once()
		w.wantNoMoreWrites()
		w.wantStatus("OPEN", id)
		w.wantTickets(1)
		w.retests(0)
	})
}

func TestLinkCSVTakesASpreadsheetsFileAndReportsEachBadRow(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		first, second, third, other := w.add("One"), w.add("Two"), w.add("Three"), w.add("Four")
		a, b := w.byHand("A"), w.byHand("B")
		url := w.url + "/browse/" + b
		if w.dialect == gitHub {
			url = w.url + "/acme/shop/issues/2"
		}
		w.put("old.csv", fmt.Sprintf("\uFEFFOld tickets;\r\n\r\nTicket;Finding\r\n%s;%s\r\n;\r\n%s;%s\r\n%[1]s;%[5]s\r\n%[1]s99;%[6]s\r\n", a, first, url, strings.ToUpper(second), third, other))
		wantContains(t, w.run(1, "link", "--csv", "old.csv"), "line 8: "+a+"99 does not exist")
		w.wantComments(b, second)
		wantContains(t, strings.Join(w.botComments(a), ""), first, third)
		w.wantTickets(2)
		w.loseState()
		w.once()
		w.ticketOf(t, other)
		w.wantTickets(3)
		w.wantNoMoreWrites()
	})
}

func TestLinkRefusesWhatCouldNotBeFoundAgainOrWouldDouble(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, own := w.addAndFile("Injection")
		wantContains(t, w.run(1, "link", id, w.File(sandbox.Engineer, w.other, "Elsewhere", "")), "no route leads")
		wantContains(t, w.run(1, "link", id, w.byHand("Same place")), own, "unlink")
		moved := w.byHand("Moved away")
		w.Move(sandbox.Engineer, moved, w.other)
		wantContains(t, w.run(1, "link", id, moved), "no route leads there")
		wantContains(t, w.run(1, "link", id, "no ticket"), "not the key or URL")
		w.wantNoMoreWritesWithState()
	}, jiraCloud)
}

func TestLinkIntoAPlaceThatGetsNoNewTicketsSurvivesALostStateFile(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routes = fmt.Sprintf("  - {into: %s, continue: true}\n  - {match: {project: none}, into: %s, hold: true}", w.place, w.other)
		id, key := w.add("Injection"), w.File(sandbox.Engineer, w.other, "Search is broken", "")
		if w.dialect == gitHub {
			w.github().SetVisibility(w.other, "public")
			wantContains(t, w.run(1, "link", id, key), "allow_public")
			w.github().SetVisibility(w.other, "private")
		}
		w.run(0, "link", id, key)
		w.wantNoMoreWrites()
		w.wantTickets(1)
	}, jiraCloud, gitHub)
}

func TestUnlinkSurvivesALostStateFileAndMakesRoomForAnotherLink(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, filed := w.addAndFile("Injection")
		key := w.byHand("Search is broken")
		w.routeKeys = ", hold: true"
		wantContains(t, w.dryRun("unlink", id), "leaves "+filed)
		w.run(0, "unlink", id, filed)
		w.wantComments(filed, "no longer tracks")
		w.wantNoMoreWrites()
		w.wantUnrouted(map[string]int{"held": 1})
		w.run(0, "link", id, key)
		w.routeKeys = ""
		w.wantNoMoreWrites()
		w.settle(id, "REMEDIATED")
		w.wantClosed(key, sandbox.Fixed)
		w.wantClosed(filed, open)
	})
}

func TestUnlinkedFindingIsRoutedAgain(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.add("Injection"), w.byHand("The wrong one")
		w.run(0, "link", id, key)
		w.run(0, "unlink", id)
		w.once()
		w.ticketOf(t, id)
		w.wantNoMoreWrites()
		w.wantTickets(2)
	}, jiraDC, gitHub)
}

func TestRefileByRouteMovesTicketsAndSurvivesALostStateFile(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, old := w.addAndFile("Injection")
		_, stays := w.addAndFile("Weak cipher")
		w.routes = fmt.Sprintf("  - {name: moved, match: {title: inj*}, into: %s}\n  - {into: %s}", w.other, w.place)
		w.fullCycle()
		w.wantTickets(2)
		wantContains(t, w.dryRun("refile", "--route", "moved"), id, "leaves "+old, w.other)
		w.run(0, "refile", "--route", "moved")
		w.wantTickets(3)
		if w.Ticket(old).Closed == open || w.Ticket(old).Closed == sandbox.Fixed {
			t.Errorf("the old ticket is closed as %q", w.Ticket(old).Closed)
		}
		w.wantComments(stays)
		w.wantNoMoreWrites()
		wantContains(t, w.run(0, "refile", "--route", "moved"), "where the routes want")
		w.settle(id, "REMEDIATED")
		w.wantClosed(w.Tickets()[2].Key, sandbox.Fixed)
		w.wantComments(old, "filed again")
		w.retests(0)
	})
}

func TestRefileThereAndBackAgain(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, _ := w.addAndFile("Injection")
		for _, place := range []string{w.other, w.place} {
			w.place = place
			w.run(0, "refile", id)
			w.wantNoMoreWrites()
		}
		w.wantTickets(3)
		w.wantClosed(w.Tickets()[2].Key, open)
	}, jiraCloud, gitHub)
}

func TestRefileReplacesADeletedTicket(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.Delete(key)
		wantContains(t, w.dryRun("refile", id), "leaves "+key)
		w.run(0, "refile", id)
		w.ticketOf(t, id)
		w.wantAttention()
		w.wantNoMoreWrites()
	})
}

func TestRefileGivesUpNoTicketForADestinationThatCannotBeUsed(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		_, key := w.addAndFile("Injection")
		w.place = w.other
		w.github().SetVisibility(w.other, "public")
		wantContains(t, w.run(1, "refile", "--route", "to-github"), "allow_public")
		w.wantComments(key)
		w.wantTickets(1)
	}, gitHub)
}

func TestRefileGivesUpNoTicketWhereNoNewOneWouldBeFiled(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.useProject(jirasim.CompanyManaged("CORP"))
		wantContains(t, w.run(1, "refile", id), "Team")
		w.place, w.routeKeys = w.other, ", hold: true"
		wantContains(t, w.run(1, "refile", id), "on hold")
		w.routeKeys, w.platformKeys = "", ", import_since: "+inDays(2)
		wantContains(t, w.run(1, "refile", id), "import_since")
		w.wantComments(key)
		w.wantTickets(1)
	}, jiraCloud)
}

func TestTheURLOfNoTrackerIsNotTakenForANewFinding(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		const stranger, noTicket, noFinding = "https://other.example/acme/shop/issues/1", "is not the key or URL of a ticket in any configured tracker", "is a URL"
		id, key := w.addAndFile("Injection")
		for _, c := range []struct {
			args []string
			want string
		}{
			{[]string{"merge", stranger, key}, noTicket},
			{[]string{"merge", key, stranger}, noTicket},
			{[]string{"explain", stranger}, noTicket},
			{[]string{"link", id, stranger}, noTicket},
			{[]string{"unlink", id, stranger}, noTicket},
			{[]string{"link", stranger, id}, noFinding},
			{[]string{"split", stranger}, noFinding},
			{[]string{"refile", stranger}, noFinding},
		} {
			if r := w.try(c.args...); r.code != 1 || !strings.Contains(r.stdout+r.stderr, c.want) {
				t.Errorf("%v: %+v", c.args, r)
			}
		}
	}, gitLab)
}
