package e2e

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// The first two are one bug, the bundle is possibly that bug, and the last is another.
const (
	searchBug = "SQL injection in the product search"
	reworded  = "UNION-based SQLi via q on /api/products/search"
	bundle    = "SQL injection and reflected XSS in the product search"
	loginBug  = "SQL injection in the login form"
)

// pentest has a new session report one finding, whose text names no route.
func (w *world) pentest(title string) string {
	return w.platform.AddFinding(w.addSession(), platformsim.Finding{Title: title, Vector: high, Description: "It is broken.", PoC: "exploitcanary"})
}

// pentests runs a cycle after each pentest, and returns the findings.
func (w *world) pentests(titles ...string) (ids []string) {
	w.t.Helper()
	for _, title := range titles {
		ids = append(ids, w.pentest(title))
		w.once()
	}
	return ids
}

// wantBugs checks that export has just these groups of findings, each on one ticket and under the id of its first.
func (w *world) wantBugs(bugs ...[]string) {
	w.t.Helper()
	rows := decode[[]report.Finding](w, 0, "export")
	for _, f := range rows {
		i := slices.IndexFunc(bugs, func(bug []string) bool { return slices.Contains(bug, f.ID) })
		if i < 0 || f.Bug != bugs[i][0] || len(f.Tickets) != 1 || f.Tickets[0].Key != w.ticketOf(w.t, f.Bug).Key {
			w.t.Fatalf("want the bugs %q, got %+v", bugs, f)
		}
	}
	if want := len(slices.Concat(bugs...)); len(rows) != want {
		w.t.Fatalf("%d findings, want %d", len(rows), want)
	}
}

// wantRebuilt checks the bugs, loses the state file, and checks that a full cycle finds them again and writes nothing.
func (w *world) wantRebuilt(bugs ...[]string) {
	w.t.Helper()
	w.wantBugs(bugs...)
	w.loseState()
	w.writes()
	if out := w.run(0, "once", "--full"); w.writes() != 0 {
		w.t.Fatalf("a full cycle after losing the state file wrote:\n%s", out)
	}
	w.wantBugs(bugs...)
}

func TestRewordedRepeatSharesTheTicketAndAClaimRetestsBothWordings(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		first := w.pentests(searchBug)[0]
		key, again, login := w.ticketOf(t, first).Key, w.pentest(reworded), w.pentest(loginBug)
		wantContains(t, w.run(0, "plan"), key+", finding "+again+": the same bug in other words: SQL injection")
		w.once()
		w.wantTickets(2)
		w.wantComments(key, "taken for the same bug")
		wantContains(t, w.botComments(key)[0], again, "UNION-based", "exploitcanary")
		wantContains(t, w.run(0, "explain", again), "part of bug "+first, "the same bug in other words")
		w.wantRebuilt([]string{first, again}, []string{login})

		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.once()
		retest := w.retests(1)[0].ID
		if got := w.platform.Retested(retest); len(got) != 2 {
			t.Fatalf("retested %q, want both wordings", got)
		}
		w.platform.Conclude(retest, func(id string) platformsim.Outcome {
			if id == first {
				return platformsim.Fixed
			}
			return platformsim.Silent
		})
		w.once()
		w.wantStatus("IN_RETEST", again)
		w.wantWaiting(key, "needs-verification")
		w.approve(key, "/verified")
		w.wantStatus("REMEDIATED", first, again)
		w.wantRebuilt([]string{first, again}, []string{login})
	})
}

func TestTeamMemberMergesASuggestionAndAnOperatorSplitsAWrongJoin(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		ids := w.pentests(searchBug, reworded, bundle)
		first, again, maybe := ids[0], ids[1], ids[2]
		key, suggested := w.ticketOf(t, first).Key, w.ticketOf(t, maybe)
		wantContains(t, unescape(suggested.Body), "/duplicate "+key)
		wantContains(t, strings.Join(suggested.Labels, " "), "possible-duplicate")

		w.Comment(sandbox.Engineer, suggested.Key, "/duplicate "+key)
		w.once()
		w.wantClosed(suggested.Key, sandbox.Duplicate)
		wantAbsent(t, "the merged ticket's labels", strings.Join(w.Ticket(suggested.Key).Labels, " "), "possible-duplicate")
		w.wantRebuilt(ids)

		wantContains(t, w.run(1, "split", first), "not done", "split the other findings off", "Nothing was changed")
		wantContains(t, w.dryRun("split", again[:8]), again+" would be split off "+key)
		out := w.run(0, "split", again[:8])
		wantContains(t, out, "is split off "+key+"; it now has "+w.ticketOf(t, again).Key)
		w.wantRebuilt([]string{first, maybe}, []string{again})
		later := w.pentests(reworded)[0]
		w.wantRebuilt([]string{first, maybe}, []string{again, later})
		w.wantStatus("OPEN", ids...)
		w.retests(0)
	}, jiraCloud, jiraDC, gitHub, gitea)
}

func TestOldTicketsAreLeftAloneUntilAReviewedListIsMerged(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routeKeys = ", dedupe: exact"
		ids := w.pentests(searchBug, "="+reworded, loginBug, loginBug+".")
		var keys []string
		for _, id := range ids {
			keys = append(keys, w.ticketOf(t, id).Key)
		}
		w.routeKeys = ""
		w.wantRebuilt(ids[:1], ids[1:2], ids[2:3], ids[3:])
		pairs := decode[[]map[string]string](w, 0, "duplicates")
		if len(pairs) != 2 || pairs[0]["ticket"] != keys[1] || pairs[0]["same_as"] != keys[0] || pairs[0]["reason"] == "" {
			t.Fatalf("duplicates: %q", pairs)
		}
		wantContains(t, w.run(0, "duplicates"), searchBug, reworded, "2 likely pairs", "findingsync merge "+keys[1]+" "+keys[0])

		// A person deletes the last row and turns the columns round, and the spreadsheet saves with semicolons.
		rows, err := csv.NewReader(strings.NewReader(w.run(0, "duplicates", "--csv"))).ReadAll()
		if err != nil || len(rows) != 3 || !slices.Contains(rows[1], "'="+reworded) {
			t.Fatalf("%q, %v", rows, err)
		}
		saved := "\uFEFF"
		for _, row := range rows[:2] {
			slices.Reverse(row)
			saved += `"` + strings.Join(row, `";"`) + "\"\r\n"
		}
		w.put("pairs.csv", saved)
		wantContains(t, w.dryRun("merge", "--csv", "pairs.csv"), keys[1]+" would be merged into "+keys[0])
		wantContains(t, w.run(0, "merge", "--csv", "pairs.csv"), keys[1]+" is merged into "+keys[0])
		w.wantClosed(keys[1], sandbox.Duplicate)
		w.wantRebuilt(ids[:2], ids[2:3], ids[3:])
		wantContains(t, w.run(0, "merge", "--csv", "pairs.csv"), "already", "Nothing needed writing")

		w.run(0, "merge", ids[3], keys[2])
		w.wantRebuilt(ids[:2], ids[2:])
		if out := w.run(0, "duplicates", "--json"); out != "[]\n" {
			t.Errorf("with no pair left: %q", out)
		}
	})
}

func TestRunningDaemonListsMergesAndSplits(t *testing.T) {
	w := gitHubWorld(t)
	ids := w.pentests(searchBug, bundle)
	into, from := w.ticketOf(t, ids[0]).Key, w.ticketOf(t, ids[1]).Key
	daemon := w.daemon()
	list := w.run(0, "duplicates", "--csv")
	w.writes()
	if out := w.run(0, "merge", from, into, "--dry-run"); w.writes() != 0 {
		t.Fatalf("a dry run wrote:\n%s", out)
	}

	w.wantRefused(2, "or --csv FILE", "merge", from)
	w.put("unclear.csv", "original,copy\n"+into+","+from+"\n")
	w.wantRefused(2, "do not say which ticket stays", "merge", "--csv", "unclear.csv")
	merge := w.command("merge", "--csv", "-")
	merge.Stdin = strings.NewReader(list + into + "," + into + "\n")
	out, _ := merge.Output()
	wantContains(t, string(out), from+" is merged into "+into, "line 3: a ticket cannot be merged into itself")
	if code := merge.ProcessState.ExitCode(); code != 1 {
		t.Errorf("a list with a refused row: exit code %d, want 1", code)
	}
	w.wantBugs(ids)

	w.run(0, "split", ids[1])
	wantContains(t, w.run(0, "duplicates"), "No two tickets look like one bug")
	daemon.terminate()
	w.wantTickets(3)
	w.wantNoMoreWrites()
}
