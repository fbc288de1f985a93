package plan

// This file decides which events a bug has, and which of them are news.
//
// An event's id comes from what the platform and the trackers show, so any state file gives it the same one. The
// state only remembers which ids have been dealt with. What was so before news began is old, and is never told.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	// dueSoonDays and riskNoticeDays are how long before its day a deadline, and the end of an accepted risk, is told of.
	dueSoonDays    = 3
	riskNoticeDays = 7
	// clockMargin is how far a remote's time may be from ours before it says by itself whether an event is old.
	clockMargin = 5 * time.Minute
	// longPast is beyond any error of a clock. What was that long before news began needs no record.
	longPast = 48 * time.Hour
)

// Happening is a fix, a regression or a failed retest in a bug's history.
type Happening struct {
	Kind model.News
	// Cause names it, whichever bug its findings are in.
	Cause string
	// At is the platform's time.
	At      time.Time
	Finding *record.Finding
	// Reported says that it is that finding's first report.
	Reported bool
}

// Ask is something that a ticket waits for a person to do.
type Ask struct {
	Kind  model.News
	Cause string
	At    time.Time
}

// Story is what can be told of a bug.
type Story struct {
	Bug *record.Bug
	// Findings are the oldest first.
	Findings   []*record.Finding
	Tickets    []*record.Ticket
	Happenings []Happening
	Asks       []Ask
}

// NewsCase is a bug's story, and what has been told.
type NewsCase struct {
	Story
	// Told looks up a key of NewsOutcome.Marks.
	Told func(key string) (done, known bool)
	// Filed reports whether a ticket has been created for a finding since the last look.
	Filed func(finding string) bool
	// Since and CatchingUp are those of record.News. AllOld says that nothing in the state has changed since then.
	Since              time.Time
	CatchingUp, AllOld bool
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
	// Marks is what to remember. False marks a finding as old while it still waits for its ticket.
	Marks map[string]bool
	// Wake is when time alone brings an event, or zero.
	Wake time.Time
}

// EventID makes an id that is fit for a header, and has no dot.
func EventID(kind model.News, cause ...string) string {
	return "msg_" + marker.Key(append([]string{string(kind)}, cause...)...)
}

func (s Story) event(kind model.News, at time.Time, cause ...string) record.Event {
	return record.Event{ID: EventID(kind, cause...), Kind: kind, At: at.UTC(), Bug: s.Bug.ID, Severity: s.Bug.Severity}
}

// findingKey marks a finding that has been seen in a bug, which is then no new bug, however its findings are regrouped.
func findingKey(f *record.Finding) string { return "f/" + f.ID }

// placed reports whether it is settled which bug a finding belongs to. Until it has a ticket, it may still prove a repeat.
func placed(f *record.Finding) bool { return len(f.Links) > 0 || f.Unrouted == string(NoRoute) }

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
	known := slices.ContainsFunc(c.Findings, t.knows)
	_, waited := c.Told(findingKey(first))
	t.oldBug = !known && (waited || t.isOld(first.Found.Add(-c.Skew)))
	filed := t.oldBug && slices.ContainsFunc(c.Findings, func(f *record.Finding) bool { return c.Filed(f.ID) })
	stale := slices.ContainsFunc(c.Findings, func(f *record.Finding) bool { return f.NeedsHistory })

	t.tellHappenings(stale)
	if stale || !known && !slices.ContainsFunc(c.Findings, placed) || t.oldBug && !filed && t.partlyRead() {
		t.rememberAsOld()
		return t.out
	}
	for _, f := range c.Findings {
		if placed(f) && !t.knows(f) {
			t.out.Marks[findingKey(f)] = true
		}
	}
	switch arrival := c.event(model.NewsNewBug, first.Found, c.Bug.ID); {
	case known, slices.ContainsFunc(t.out.Events, func(e record.Event) bool { return e.Kind == model.NewsRegression }):
	case !t.oldBug:
		t.out.Events = append(t.out.Events, arrival)
	case filed:
		t.out.Imported = &arrival
	}
	for _, e := range c.AskEvents() {
		t.tell(e, t.isOld(e.At))
	}
	deadlines, wake := c.Deadlines(c.Now)
	for _, e := range deadlines { // A higher severity can put a deadline in the past, so its time says nothing.
		t.tell(e, t.oldBug || c.AllOld || c.CatchingUp && e.At.Before(c.Since))
	}
	t.out.Wake = wake
	slices.SortStableFunc(t.out.Events, func(a, b record.Event) int { return a.At.Compare(b.At) })
	return t.out
}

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
		if t.oldBug && (t.CatchingUp || t.AllOld) && t.isOld(f.Found.Add(-t.Skew)) && f.Found.After(t.Since.Add(-longPast)) {
			t.out.Marks[findingKey(f)] = false
		}
	}
}

func (t *teller) tell(e record.Event, old bool) {
	if done, _ := t.Told(e.ID); done || t.out.Marks[e.ID] {
		return
	}
	if t.out.Marks[e.ID] = true; !old {
		t.out.Events = append(t.out.Events, e)
	}
}

func (t *teller) tellHappenings(stale bool) {
	for _, h := range t.Happenings {
		switch e := t.event(h.Kind, h.At, h.Cause); {
		case h.At.Before(t.Since.Add(-longPast)):
		case t.isOld(h.At.Add(-t.Skew)):
			t.tell(e, true)
		case stale, h.Finding.PastUnread(), h.Kind == model.NewsRegression && !placed(h.Finding):
		default: // A merge can make a bug that was told of as new look like the return of a fixed one.
			t.tell(e, h.Reported && t.knows(h.Finding))
		}
	}
}

// AskEvents returns an event for each thing that the bug waits for a person to do.
func (s Story) AskEvents() (events []record.Event) {
	for _, ask := range s.Asks {
		events = append(events, s.event(ask.Kind, ask.At, s.Bug.ID, ask.Cause))
	}
	return events
}

// Deadlines returns the events that the passing of time has brought and that still hold, and when the next comes, or zero.
func (s Story) Deadlines(now time.Time) (events []record.Event, wake time.Time) {
	b := s.Bug
	reached := func(at time.Time) bool {
		if at.After(now) {
			wake = record.Earliest(wake, at)
		}
		return !at.After(now)
	}
	if !b.Status.Settled() && !b.Due.IsZero() {
		if late := b.Due.AddDate(0, 0, 1); reached(late) {
			events = append(events, s.event(model.NewsOverdue, late, b.ID, formatDay(b.Due)))
		} else if soon := b.Due.AddDate(0, 0, -dueSoonDays); reached(soon) {
			events = append(events, s.event(model.NewsDueSoon, record.Latest(soon, b.Turns[len(b.Turns)-1].At), b.ID, formatDay(b.Due)))
		}
	}
	var until, accepted time.Time
	for _, f := range s.Findings {
		if n := len(f.History); n > 0 && f.Status == model.AcceptedRisk && b.Status.Settled() {
			mark, _ := marker.Parse(f.History[n-1].Marker)
			until, accepted = record.Earliest(until, mark.Until), record.Latest(accepted, f.History[n-1].At)
		}
	}
	if notice := until.AddDate(0, 0, -riskNoticeDays); until.After(now) && reached(notice) {
		e := s.event(model.NewsRiskExpiring, record.Latest(notice, accepted), b.ID, formatDay(until))
		e.Until = until
		events = append(events, e)
	}
	return events, wake
}

// Pressing reports whether a bug may belong in a digest, which spares reading the story of any other.
func Pressing(b *record.Bug, now time.Time) bool {
	return b.Waiting != "" || b.Status == model.AcceptedRisk || !b.Status.Settled() && !b.Due.IsZero() && !now.Before(b.Due.AddDate(0, 0, -dueSoonDays))
}

// gatherAsks adds to the decisions that the planned ticket waits for what its retest needs of a person.
func gatherAsks(p *planner) {
	if p.out.Standing.Verification {
		p.out.Asks = append(p.out.Asks, Ask{Kind: model.NewsNeedsVerification, Cause: p.retest.session.ID, At: p.retest.ended})
	}
	if order := p.out.Order; order != nil && order.Ready && order.Session != nil && slices.Contains([]Reason{WaitPerson, WaitTarget, WaitControl}, waitReason(p, order)) {
		p.out.Asks = append(p.out.Asks, Ask{Kind: model.NewsRetestWaiting, Cause: order.Session.ID, At: order.Session.Created})
	}
}

// waitForApprover has the ticket wait for a decision on something from a time.
func waitForApprover(p *planner, cause string, at time.Time) {
	p.needsDecision = true
	p.out.Asks = append(p.out.Asks, Ask{Kind: model.NewsNeedsDecision, Cause: cause, At: at})
}
