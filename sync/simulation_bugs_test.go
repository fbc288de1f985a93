package sync

// This file is what the simulation does about bugs: pentests repeat and reword them, and people merge and split them.

import (
	"context"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// correction is a wish that a ticket be merged into another, or that a finding be split off.
// It may have been refused, or have been carried out only in part.
type correction struct {
	// ticket is the one to be merged, and finding the one to be split off.
	ticket  ticketID
	finding string
	by      string
	at      time.Time
}

const anOperator = "an operator"

// drawTitle picks a new finding's title.
func (w *world) drawTitle() string {
	if w.rewords {
		return pick(w, searchBug, searchBug, searchBug, reworded, reworded, rewordedToo, bundle, loginBug)
	}
	return pick(w, "Injection", "Injection", "Traversal", w.token("Issue"))
}

// regroup now and then has a pentest repeat a finding, and someone correct which findings are one bug.
func (w *world) regroup() {
	if !w.rewords {
		return
	}
	if w.chance(0.25) {
		w.repeat()
	}
	if w.chance(0.3) {
		time.Sleep(pick(w, 5*time.Millisecond, 1100*time.Millisecond))
		pick(w, w.mergeAny, w.splitAny, w.sayDuplicate, w.sayDuplicate, w.saySplit, w.saySplit, w.sayNotDuplicate)()
		time.Sleep(5 * time.Millisecond)
	}
}

// repeat has a new session report an earlier finding's title and score.
func (w *world) repeat() {
	findings := w.platform.Findings()
	if len(findings) >= 9 {
		return
	}
	f := pick(w, findings...)
	session := w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: w.platform.Session(f.SessionID).Address, Scope: "The shop."})
	again := finding(f.Title)
	again.Vector = f.Vector
	w.tell("finding %.8s %q repeats %.8s", w.platform.AddFinding(session, again), f.Title, f.ID)
	time.Sleep(time.Second)
}

// rewordInRetest now and then has a retest report a finding that may be one under test, in other words.
func (w *world) rewordInRetest(s platformsim.Session) {
	if w.rewords && w.chance(0.25) {
		title := w.drawTitle()
		w.tell("session %.8s reports finding %.8s %q", s.ID, w.add(s.ID, title), title)
	}
}

// ticketInUse picks a ticket of a tracker, mostly one that has a finding and is where a route leads.
func (w *world) ticketInUse(r *remote, other ticketID) (trackedTicket, bool) {
	all := slices.DeleteFunc(r.tracked(), func(t trackedTicket) bool { return t.deleted })
	inUse := slices.DeleteFunc(slices.Clone(all), func(t trackedTicket) bool { return t.away() || len(t.current()) == 0 || t.id == other })
	switch {
	case len(inUse) > 0 && w.chance(0.85):
		return pick(w, inUse...), true
	case len(all) > 0:
		return pick(w, all...), true
	}
	return trackedTicket{}, false
}

func (w *world) twoTickets() (from, into trackedTicket, ok bool) {
	r := pick(w, w.remotes...)
	from, _ = w.ticketInUse(r, ticketID{})
	into, ok = w.ticketInUse(r, from.id)
	return from, into, ok
}

func (w *world) anyCommenter() string {
	return pick(w, sandbox.Engineer, sandbox.Engineer, sandbox.Approver, sandbox.Visitor)
}

func (w *world) comment(actor string, t trackedTicket, text string) {
	t.remote.Comment(actor, t.Key, text)
	w.tell("%s says %q on %s", actor, text, t.Key)
}

func (w *world) mergeAny() {
	from, into, ok := w.twoTickets()
	if !ok {
		return
	}
	w.corrections = append(w.corrections, correction{ticket: from.id, by: anOperator, at: time.Now()})
	w.tell("an operator merges %s into %s", from.Key, into.Key)
	w.command(func(ctx context.Context, dry bool) (report.Changes, error) {
		return w.engine.Merge(ctx, []linkfile.Pair{{From: from.URL, Into: into.URL}}, dry)
	})
}

func (w *world) sayDuplicate() {
	if from, into, ok := w.twoTickets(); ok {
		actor := w.anyCommenter()
		w.corrections = append(w.corrections, correction{ticket: from.id, by: actor, at: time.Now()})
		w.comment(actor, from, "/duplicate "+into.Key)
	}
}

func (w *world) sayNotDuplicate() {
	suggested := slices.DeleteFunc(w.tracked(), func(t trackedTicket) bool { return t.deleted || markerIn(t.Body).Like == "" })
	if len(suggested) > 0 {
		w.comment(w.anyCommenter(), pick(w, suggested...), "/not-duplicate")
	}
}

// anyRepeat picks a finding that may be on a ticket, with that ticket. Mostly the ticket was filed for another.
func (w *world) anyRepeat() (finding string, on trackedTicket, ok bool) {
	findings := w.platform.Findings()
	for range 4 {
		finding = pick(w, findings...).ID
		tickets := slices.DeleteFunc(w.ticketsThatMayCarry(finding), func(t trackedTicket) bool { return t.deleted })
		if ok = len(tickets) > 0; ok {
			if on = pick(w, tickets...); on.stays[0].finding != finding {
				break
			}
		}
	}
	return finding, on, ok
}

func (w *world) splitAny() {
	finding, _, _ := w.anyRepeat()
	w.corrections = append(w.corrections, correction{finding: finding, by: anOperator, at: time.Now()})
	w.tell("an operator splits %.8s off", finding)
	w.command(func(ctx context.Context, dry bool) (report.Changes, error) { return w.engine.Split(ctx, finding, dry) })
}

func (w *world) saySplit() {
	if finding, on, ok := w.anyRepeat(); ok {
		actor := w.anyCommenter()
		w.corrections = append(w.corrections, correction{finding: finding, by: actor, at: time.Now()})
		w.comment(actor, on, "/split "+finding[:8])
	}
}
