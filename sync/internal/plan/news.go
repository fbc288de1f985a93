package plan

// This file decides which of a bug's events are news.
//
// News begins when the config gets its first channel, or the state file is new. What was so before then is old, and is
// never told. Of the rest, the state remembers which ids have been dealt with.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	// clockMargin is how far a remote's time may be from ours before it says by itself whether an event is old.
	clockMargin = 5 * time.Minute
	// longPast is beyond any error of a clock. What was that long before news began needs no record.
	longPast = 48 * time.Hour
)

// NewsCase is a bug's story, and what has been told.
type NewsCase struct {
	Story
	// Told looks up a key of NewsOutcome.Marks.
	Told func(key string) (done, known bool)
	// Filed reports whether a ticket has been created for a finding since the last look.
	Filed func(finding string) bool
	// Since is when news began. CatchingUp is set until the state has all that the platform had then.
	Since      time.Time
	CatchingUp bool
	// AllOld is set for the look that is taken as news begins, when all that the state has is old whatever its time.
	AllOld bool
	// Skew is how far the platform's clock is ahead.
	Skew time.Duration
	Now  time.Time
}

// NewsOutcome is what to tell of a bug.
type NewsOutcome struct {
	// Events are the oldest first.
	Events []record.Event
	// Imported is the new_bug of an old bug that has only now got a ticket, or nil.
	Imported *record.Event
	// Marks is what to remember, by an event's id or a findingKey. True is dealt with, and false is an old finding that still waits for its ticket.
	Marks map[string]bool
	// Wake is when time alone brings an event, or zero.
	Wake time.Time
}

// findingKey marks a finding that has been seen in a bug. Only a split can still make a new bug of it.
func findingKey(f *record.Finding) string { return "f/" + f.ID }

// placed reports whether it is settled which bug a finding belongs to. Until it has had a ticket, it may still prove a repeat.
func placed(f *record.Finding) bool {
	return len(f.Links) > 0 || !f.LastFiled.IsZero() || f.Unrouted == string(NoRoute)
}

// teller works through one NewsCase.
type teller struct {
	NewsCase
	out NewsOutcome
	// oldBug says that the bug is from before news began, and is only now being taken in.
	oldBug bool
}

// BugNews returns a bug's events that have not been dealt with.
func BugNews(c NewsCase) NewsOutcome {
	t := &teller{NewsCase: c, out: NewsOutcome{Marks: map[string]bool{}}}
	first := c.Findings[max(0, slices.IndexFunc(c.Findings, func(f *record.Finding) bool { return f.ID == c.Bug.ID }))]
	// A bug with a ticket of its own is new even if known findings were moved onto that before this look.
	known := t.knows(first) || !c.hasTicketFor(first) && slices.ContainsFunc(c.Findings, t.knows)
	_, markedOld := c.Told(findingKey(first))
	t.oldBug = !known && (markedOld || t.isOld(first.Found.Add(-c.Skew)))
	filed := t.oldBug && slices.ContainsFunc(c.Findings, func(f *record.Finding) bool { return c.Filed(f.ID) })
	historyDue := slices.ContainsFunc(c.Findings, func(f *record.Finding) bool { return f.NeedsHistory })

	t.tellHappenings(historyDue)
	unplaced := !known && !slices.ContainsFunc(c.Findings, placed)
	if historyDue || unplaced || t.oldBug && !filed && t.partlyRead() { // The rest waits for the bug's next change.
		t.rememberAsOld()
		return t.out
	}
	for _, f := range c.Findings {
		if placed(f) && !t.knows(f) && (f == first || !c.isUnshown(f)) {
			t.out.Marks[findingKey(f)] = true
		}
	}
	switch arrival := c.event(model.NewsNewBug, first.Found, c.Bug.ID); {
	case slices.ContainsFunc(t.out.Events, func(e record.Event) bool { return e.Kind == model.NewsRegression }):
	case known && first.Split != "" && c.hasTicketFor(first): // It was taken for a repeat, so nobody has heard of it.
		found := first.Found.Add(-c.Skew)
		t.tell(arrival, t.isOld(found) || found.Before(c.Since))
	case known:
	case !t.oldBug:
		t.tell(arrival, false)
	case filed:
		t.out.Imported = &arrival
	}
	for _, ask := range c.Asks {
		told := t.markIncluded(ask.Includes, func(cause string) string { return EventID(ask.Kind, c.Bug.ID, cause) })
		t.tell(c.askEvent(ask), told || t.isOld(ask.At))
	}
	deadlines, wake := c.Deadlines(c.Now)
	for _, e := range deadlines { // A higher severity can put a deadline in the past, so its time says nothing.
		old := t.oldBug || c.AllOld || c.CatchingUp && e.At.Before(c.Since)
		if i := slices.IndexFunc(t.out.Events, isArrival); i >= 0 { // A bug is not due before it is there.
			e.At = record.Latest(e.At, t.out.Events[i].At)
		}
		t.tell(e, old)
	}
	t.out.Wake = wake
	slices.SortStableFunc(t.out.Events, func(a, b record.Event) int { return a.At.Compare(b.At) })
	return t.out
}

// hasTicketFor reports whether one of the bug's tickets was filed for a finding.
func (s Story) hasTicketFor(f *record.Finding) bool {
	return slices.ContainsFunc(s.Tickets, func(t *record.Ticket) bool {
		m := t.Member(f.ID)
		return m != nil && m.How == marker.Ticket
	})
}

// isUnshown reports whether a finding has joined the bug or been linked to it, and no ticket shows that yet.
// If it leaves before one does, nobody has heard of the finding, and its own ticket is news.
func (s Story) isUnshown(f *record.Finding) bool {
	return len(f.Links) > 0 && !slices.ContainsFunc(s.Tickets, func(t *record.Ticket) bool {
		m := t.Member(f.ID)
		return m != nil && !m.Shown.IsZero()
	})
}

// knows reports whether a finding has been seen in a bug before.
func (t *teller) knows(f *record.Finding) bool {
	done, _ := t.Told(findingKey(f))
	return done
}

// isOld reports whether something at a time is from before news began. Near that moment the clocks cannot say, and
// it is old if the state had it from the start.
func (t *teller) isOld(at time.Time) bool {
	return t.AllOld || at.Before(t.Since.Add(-clockMargin)) || (t.CatchingUp || t.oldBug) && at.Before(t.Since.Add(clockMargin))
}

// partlyRead reports whether a state file that is being rebuilt has still to learn of some of the bug's past.
func (t *teller) partlyRead() bool {
	return t.Bug.Status.Settled() && t.Bug.Unread > 0 || slices.ContainsFunc(t.Tickets, func(ticket *record.Ticket) bool { return ticket.Read.IsZero() && !ticket.Gone })
}

// rememberAsOld marks the findings that the state had from the start, and that their times may not show to be old.
func (t *teller) rememberAsOld() {
	for _, f := range t.Findings {
		if t.oldBug && !t.knows(f) && (t.CatchingUp || t.AllOld) && t.isOld(f.Found.Add(-t.Skew)) && f.Found.After(t.Since.Add(-longPast)) {
			t.out.Marks[findingKey(f)] = false
		}
	}
}

// tell marks an event as dealt with, and returns it as news unless it is old or was marked already.
func (t *teller) tell(e record.Event, old bool) {
	if done, _ := t.Told(e.ID); done || t.out.Marks[e.ID] {
		return
	}
	if t.out.Marks[e.ID] = true; !old {
		t.out.Events = append(t.out.Events, e)
	}
}

// tellHappenings leaves those that are not old for a later look while a history is unread, or a returned bug has no ticket.
func (t *teller) tellHappenings(historyDue bool) {
	for _, h := range t.Happenings {
		switch {
		case h.At.Before(t.Since.Add(-longPast)):
		case t.isOld(h.At.Add(-t.Skew)):
			t.tellOnce(h, true)
		case historyDue, h.Finding.PastUnread(), h.Kind == model.NewsRegression && !placed(h.Finding):
		default: // A merge can make a bug that was told of as new look like the return of a fixed one.
			t.tellOnce(h, h.Reported && t.knows(h.Finding))
		}
	}
}

// tellOnce deals with a happening under all its causes.
func (t *teller) tellOnce(h Happening, old bool) {
	told := t.markIncluded(h.Includes, func(cause string) string { return EventID(h.Kind, cause) })
	t.tell(t.event(h.Kind, h.At, h.Cause), old || told)
}

// markIncluded marks the ids that an event would have with its further causes. It reports
// whether one of them had been dealt with, in which case the event is no news.
func (t *teller) markIncluded(causes []string, idOf func(cause string) string) (told bool) {
	for _, cause := range causes {
		id := idOf(cause)
		if done, _ := t.Told(id); done || t.out.Marks[id] {
			told = true
		} else {
			t.out.Marks[id] = true
		}
	}
	return told
}
