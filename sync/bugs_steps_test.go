package sync

// This file has the steps of the tests about bugs: wordings, merges and quiet repeats.

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/google/go-cmp/cmp"
)

// The first three are one bug. The bundle is possibly that bug, and the last two are others.
const (
	searchBug   = "SQL injection in the product search"
	reworded    = "UNION-based SQLi via q on /api/products/search"
	rewordedToo = "Blind SQL injection in GET /api/products/search"
	bundle      = "SQL injection and reflected XSS in the product search"
	loginBug    = "SQL injection in the login form"
	cookieBug   = "Session cookie lacks the Secure flag"
)

func finding(title string) platformsim.Finding {
	return platformsim.Finding{Title: title, Vector: vectors[1], Description: "It is broken.", PoC: exploit}
}

// reports has a new pentest report one finding, and makes a cycle.
func (w *world) reports(title string) (id string) {
	id = w.platform.AddFinding(w.session(), finding(title))
	w.step()
	return id
}

// step makes a cycle, apart in time from what people do before and after it.
func (w *world) step() {
	time.Sleep(2 * time.Second)
	w.cycle()
	time.Sleep(2 * time.Second)
}

// rows returns what export says of each finding, by its id.
func (w *world) rows() map[string]report.Finding {
	rows := map[string]report.Finding{}
	w.inProcess(func(context.Context) {
		w.must(w.engine.Findings(func(f report.Finding) error {
			rows[f.ID] = f
			return nil
		}))
	})
	return rows
}

// ticketIn returns a finding's only ticket in a tracker.
func (w *world) ticketIn(r *remote, id string) sandbox.Ticket {
	w.t.Helper()
	tickets := slices.DeleteFunc(w.rows()[id].Tickets, func(t report.Placed) bool { return t.Tracker != r.name })
	if len(tickets) != 1 {
		w.t.Fatalf("finding %.8s has the tickets %+v in %s\n%s", id, tickets, r.name, &w.story)
	}
	return r.Ticket(tickets[0].Key)
}

func (w *world) ticket(id string) sandbox.Ticket {
	w.t.Helper()
	return w.ticketIn(w.remotes[0], id)
}

// wantBugs fails the test unless the findings of each group share a ticket, and no two groups do.
func (w *world) wantBugs(groups ...[]string) {
	w.t.Helper()
	for _, r := range w.remotes {
		var keys []string
		for _, group := range groups {
			key := w.ticketIn(r, group[0]).Key
			for _, id := range group {
				if got := w.ticketIn(r, id).Key; got != key || slices.Contains(keys, key) || w.rows()[id].Bug != group[0] {
					w.t.Fatalf("finding %.8s of the group on %s is on %s, as bug %.8s; others are on %q", id, key, got, w.rows()[id].Bug, keys)
				}
			}
			keys = append(keys, key)
		}
	}
}

func (w *world) wantStatus(status string, ids ...string) {
	w.t.Helper()
	for _, id := range ids {
		if got := w.platform.Finding(id); got.Status != status {
			w.t.Fatalf("%q is %s, want %s", got.Title, got.Status, status)
		}
	}
}

// wantTicket checks whether a ticket is open, and the labels that say what it waits for.
func (w *world) wantTicket(t sandbox.Ticket, open bool, labels ...string) {
	w.t.Helper()
	got := slices.DeleteFunc(slices.Clone(t.Labels), func(l string) bool { return l == "security" || strings.HasPrefix(l, "severity:") })
	if (t.Closed == "") != open || !slices.Equal(got, labels) {
		w.t.Fatalf("%s is closed as %q with %q; want open %t with %q\n%+v", t.Key, t.Closed, got, open, labels, t.Comments)
	}
}

// wantSaid fails the test unless one comment on a ticket has all the parts.
func (w *world) wantSaid(t sandbox.Ticket, parts ...string) {
	w.t.Helper()
	for _, c := range t.Comments {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(strings.ReplaceAll(c.Body, `\`, ""), part) }) {
			return
		}
	}
	w.t.Fatalf("no comment on %s has %q: %+v", t.Key, parts, t.Comments)
}

// retestEnds concludes the latest retest. It says nothing of the findings that have no outcome.
func (w *world) retestEnds(outcomes map[string]platformsim.Outcome) {
	bought := w.bought()
	w.platform.Conclude(bought[len(bought)-1].ID, func(id string) platformsim.Outcome {
		if outcome, given := outcomes[id]; given {
			return outcome
		}
		return platformsim.Silent
	})
	w.step()
}

func (w *world) claimFix(id string) {
	w.remotes[0].Close(sandbox.Engineer, w.ticket(id).Key, sandbox.Fixed)
	w.step()
}

func (w *world) says(actor, id, format string, args ...any) {
	w.remotes[0].Comment(actor, w.ticket(id).Key, fmt.Sprintf(format, args...))
	w.step()
}

// merges has an operator merge two bugs, and returns the refusal, if any.
func (w *world) merges(from, into string) (refusal string) {
	w.inProcess(func(ctx context.Context) {
		result, err := w.engine.Merge(ctx, []linkfile.Pair{{From: from, Into: into}}, false)
		w.must(err)
		refusal = result.Changes[0].Error
	})
	time.Sleep(2 * time.Second)
	return refusal
}

func (w *world) mustMerge(from, into string) {
	w.t.Helper()
	if refusal := w.merges(from, into); refusal != "" {
		w.t.Fatal(refusal)
	}
}

// wantRebuilt fails the test unless nothing is left to write, also after the loss of the state file, and every link is found again.
func (w *world) wantRebuilt() {
	w.t.Helper()
	links := func() map[string]string {
		all := map[string]string{}
		for id, f := range w.rows() {
			var keys []string
			for _, t := range f.Tickets {
				keys = append(keys, t.Key)
			}
			slices.Sort(keys)
			all[id] = fmt.Sprint(f.Bug, keys, f.Due)
		}
		return all
	}
	before := links()
	w.writes()
	for _, lose := range []bool{false, true, false} {
		if lose {
			w.loseState()
		}
		summary := w.fullCycle()
		if n := w.writes(); n > 0 || summary.Failed > 0 {
			w.t.Fatalf("with the state file lost (%t), %d writes: %+v\n%s", lose, n, summary, &w.story)
		}
	}
	if diff := cmp.Diff(before, links()); diff != "" {
		w.t.Fatalf("links before and after the loss:\n%s", diff)
	}
	time.Sleep(2 * time.Second)
}
