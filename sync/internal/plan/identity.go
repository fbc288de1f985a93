package plan

// This file decides whether a ticket in a tracker is the one that a record describes. An id does not
// say so: after a site is imported or restored, the same id can belong to anybody's ticket.

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// Fetched is a ticket as its tracker has just shown it.
type Fetched struct {
	trackers.Ticket
	// ByUs says that our own account filed it.
	ByUs bool
}

// Is reports whether this is the ticket of a record, whatever its id.
func (got Fetched) Is(t *record.Ticket) bool {
	m, _ := marker.Parse(got.Marker)
	marked := m.Kind == marker.Ticket && m.Finding != ""
	named := marked && record.StableKeyIn(m) == t.StableKey
	another := marked && !named && got.ByUs
	sameKey := strings.EqualFold(got.Key, t.Key)
	proven := named || got.hasCommentOf(t)
	switch {
	case t.Created.IsZero() && !got.Created.IsZero(): // The record has only what a list or the reply to a create said.
		// A finding's other ticket in the same place has the same marker, so only a move explains another key.
		return named && got.ByUs && got.Place.Name != t.Place.Name || sameKey && !another && (got.ByUs || t.ByHand)
	case another && !got.hasOurText(t, trackers.Title, trackers.Body) && (!sameKey || got.sealedWithOtherText(t)):
		return false // It is another ticket of ours, and not this one with its marker altered.
	case !sameMoment(got.Created, t.Created): // A duplicate has the same marker, but never the same key.
		return proven && sameKey
	case proven:
		return true
	}
	// It has none of our markers. Many tickets can be made in one moment, so something more must agree.
	elsewhere := got.Place.Name != t.Place.Name
	sameOrMoved := sameKey || got.ID == t.ID && elsewhere
	if !t.ByHand {
		return got.hasOurText(t, trackers.Title) || got.hasOurText(t, trackers.Body) || got.ByUs && sameOrMoved
	}
	sameText := slices.ContainsFunc(record.TextKeys(got.Ticket), func(key string) bool { return slices.Contains(t.TextKeys, key) })
	hadOurComment := slices.ContainsFunc(t.Log, func(e record.Entry) bool { return e.Marker != "" })
	if sameText && elsewhere { // In some trackers a move changes the id as well as the key.
		return true
	}
	return sameOrMoved && (sameText || !hadOurComment || len(t.TextKeys) == 0)
}

// Redated reports whether the tracker now gives the ticket of a record another time of creation, as some imports do.
func (got Fetched) Redated(t *record.Ticket) bool {
	return !t.Created.IsZero() && !sameMoment(got.Created, t.Created)
}

// Findings returns the ids of the findings that the ticket's markers name, whoever wrote them.
func (got Fetched) Findings() (ids []string) {
	lines := []string{got.Marker}
	for _, event := range got.Events {
		lines = append(lines, event.Marker)
	}
	for _, line := range lines {
		if m, _ := marker.Parse(line); m.Finding != "" && !slices.Contains(ids, m.Finding) {
			ids = append(ids, m.Finding)
		}
	}
	return ids
}

func (got Fetched) hasCommentOf(t *record.Ticket) bool {
	return slices.ContainsFunc(got.Events, func(event trackers.Event) bool {
		return event.Marker != "" && slices.ContainsFunc(t.Log, func(e record.Entry) bool { return sameMarker(e, event) })
	})
}

func (got Fetched) hasOurText(t *record.Ticket, fields ...trackers.Field) bool {
	return !slices.ContainsFunc(fields, func(field trackers.Field) bool { return !t.MatchesBaseline(field, got.Values[field]) })
}

// sealedWithOtherText reports whether the body is as we wrote it, and yet is not what we wrote to this ticket.
func (got Fetched) sealedWithOtherText(t *record.Ticket) bool {
	return slices.Contains(got.Sealed, trackers.Body) && t.Baseline[trackers.Body] != "" && !got.hasOurText(t, trackers.Body)
}

// sameMoment compares two of a tracker's times. A database or an export may round them to whole seconds.
func sameMoment(a, b time.Time) bool {
	if a.Nanosecond() == 0 || b.Nanosecond() == 0 {
		return a.Sub(b).Abs() < time.Second
	}
	return a.Sub(b).Abs() < time.Millisecond
}

func reportUnreachable(p *planner) {
	switch t := p.Ticket; {
	case p.out.Unsettled == 0:
	case t.Created.IsZero():
		hidden := WhyHidden(t)
		p.needAttention(TicketGone, hidden.Detail, hidden.Remedy)
	case t.Displaced:
		p.needAttention(TicketGone, "another ticket has its id, as after an import or a restore of the tracker, and it was not found under a new one",
			"if it still exists, run `findingsync link` with the finding and its present key; otherwise file a new one with `findingsync refile`")
	default:
		p.needAttention(TicketGone, "the ticket is deleted or out of this account's reach", "restore access to it, or file a new one with `findingsync refile`")
	}
}

// WhyHidden describes a ticket that we filed and have never been able to read.
func WhyHidden(t *record.Ticket) record.Trouble {
	return record.Trouble{
		Reason: string(TicketGone), Detail: t.Key + " was filed, but this account cannot read it",
		Remedy: "give the account access to it, such as by adding it to the project's default security level, and filing goes on by itself; " +
			"if the ticket is deleted, run `findingsync unlink " + t.Members[0].Finding + "`",
	}
}
