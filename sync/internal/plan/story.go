package plan

// This file says which events a bug has.
//
// An event's id comes from what the platform and the trackers show, so any state file gives it the same one.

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
)

// Happening is a fix, a regression or a failed retest in a bug's history.
type Happening struct {
	Kind model.News
	// Cause names it, whichever bug its findings are in.
	Cause string
	// Includes has the causes that it would have instead, if its finding were listed later or left the bug.
	Includes []string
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
	// Includes has the further causes that the same answer ends.
	Includes []string
	At       time.Time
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

// EventID makes an id that is fit for a header, and has no dot.
func EventID(kind model.News, cause ...string) string {
	return "msg_" + marker.Key(append([]string{string(kind)}, cause...)...)
}

func (s Story) event(kind model.News, at time.Time, cause ...string) record.Event {
	return record.Event{ID: EventID(kind, cause...), Kind: kind, At: at.UTC(), Bug: s.Bug.ID, Severity: s.Bug.Severity}
}

// AskEvents returns an event for each thing that the bug waits for a person to do.
func (s Story) AskEvents() (events []record.Event) {
	for _, ask := range s.Asks {
		events = append(events, s.askEvent(ask))
	}
	return events
}

func (s Story) askEvent(ask Ask) record.Event { return s.event(ask.Kind, ask.At, s.Bug.ID, ask.Cause) }

// Deadlines returns the events that the passing of time has brought and that still hold, and when the next comes, or zero.
// Of an unsettled bug it needs only s.Bug.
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
			events = append(events, s.event(model.NewsDueSoon, record.Latest(soon, b.Milestones[len(b.Milestones)-1].At), b.ID, formatDay(b.Due)))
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

// MayBeInDigest reports whether a bug may belong in a digest, which spares reading the story of any other.
func MayBeInDigest(b *record.Bug, now time.Time) bool {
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
