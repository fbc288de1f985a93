package sync

// This file reads from a simulated tracker which findings are on which tickets,
// by the markers that findingsync wrote there. It never asks the engine.

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/sandbox"
)

var (
	// plain takes out the escapes that keep text from being read as markup.
	plain      = strings.NewReplacer("\\", "", "\u200b", "").Replace
	markerText = regexp.MustCompile(`findingsync/1 [a-z]+( [a-z]+=[A-Za-z0-9.,%-]+)*`)
)

func markerIn(text string) marker.Marker {
	m, _ := marker.Parse(markerText.FindString(plain(text)))
	return m
}

// ticketID names a ticket by its tracker and its first key, which a move does not change.
type ticketID struct{ tracker, key string }

// trackedTicket is a ticket that findingsync has filed, or has linked a finding to.
type trackedTicket struct {
	sandbox.Ticket
	id      ticketID
	remote  *remote
	deleted bool
	// filedIn is its place before any move.
	filedIn string
	// awaySince is when it was deleted or moved to where no route leads, or zero.
	awaySince time.Time
	// stays has every finding that it has carried, oldest first.
	stays []stay
	// text is all that findingsync wrote on it.
	text string
}

// stay is the time that a finding spends on a ticket.
type stay struct {
	finding string
	// how is marker.Ticket, marker.Join or marker.Link.
	how   marker.Kind
	since time.Time
	// until is zero while the finding is on the ticket. endedBy is the marker that took it off.
	until   time.Time
	endedBy marker.Marker
	// wording is empty for that of the ticket's first finding. merged says that a merge brought the finding.
	wording string
	merged  bool
	// covers is the key of the title whose other findings need no comment of their own, if any. quiet is set on those.
	covers string
	quiet  bool
}

// isEndedBy reports whether a marker takes the finding off: by name, with its wording, or with all others.
func (s stay) isEndedBy(m marker.Marker) bool {
	return m.Kind == marker.Retire || m.Kind == marker.Unlink && (m.Finding == s.finding || m.Wording != "" && m.Wording == s.wording)
}

// away reports whether no scan of the routes' places can find the ticket.
func (t trackedTicket) away() bool { return !t.awaySince.IsZero() }

// hiddenAt reports whether a security level hid the ticket from findingsync at a time. The tickets
// that findingsync files in the first place have that level from the first such spell on.
func (t trackedTicket) hiddenAt(at time.Time) bool {
	spells := t.remote.shutOuts
	hasLevel := len(spells) > 0 && t.Author == sandbox.Bot && t.filedIn == t.remote.place && !t.Created.Before(spells[0].from)
	return hasLevel && slices.ContainsFunc(spells, func(p period) bool { return !at.Before(p.from) && (p.to.IsZero() || at.Before(p.to)) })
}

// current returns the stays of the findings that are on the ticket now.
func (t trackedTicket) current() []stay {
	return slices.DeleteFunc(slices.Clone(t.stays), func(s stay) bool { return !s.until.IsZero() })
}

func (t trackedTicket) carries(finding string) bool {
	return slices.ContainsFunc(t.current(), func(s stay) bool { return s.finding == finding })
}

func (t trackedTicket) everCarried(finding string) bool {
	return slices.ContainsFunc(t.stays, func(s stay) bool { return s.finding == finding })
}

// named reports whether a key is the ticket's, or was before it was moved.
func (t trackedTicket) named(key string) bool { return key == t.Key || key == t.id.key }

// lastStateChange returns the last close or reopening, or the zero value.
func (t trackedTicket) lastStateChange() sandbox.Change {
	for _, c := range slices.Backward(t.Changes) {
		if c.Field == "state" {
			return c
		}
	}
	return sandbox.Change{}
}

// ourWrites returns the times of findingsync's comments and changes.
func ourWrites(ticket sandbox.Ticket) (times []time.Time) {
	for _, c := range ticket.Comments {
		if c.Author == sandbox.Bot {
			times = append(times, c.Created)
		}
	}
	for _, c := range ticket.Changes {
		if c.Actor == sandbox.Bot {
			times = append(times, c.At)
		}
	}
	return times
}

// tracked returns the tickets that carry a finding or have done so, the deleted ones last.
func (r *remote) tracked() (tickets []trackedTicket) {
	if r.final != nil {
		return slices.Clone(r.final)
	}
	live := r.Tickets()
	for i, ticket := range slices.Concat(live, r.deleted) {
		t := trackedTicket{Ticket: ticket, id: ticketID{r.name, ticket.Key}, remote: r, deleted: i >= len(live), filedIn: ticket.Place}
		if left, ok := r.departures[ticket.Key]; ok {
			t.id.key, t.filedIn, t.awaySince = left.key, left.place, left.at
		}
		if ticket.Author == sandbox.Bot {
			t.stays = []stay{{finding: markerIn(ticket.Body).Finding, how: marker.Ticket, since: ticket.Created}}
			t.text = plain(ticket.Body)
		}
		for _, c := range t.ourComments() {
			t.readOurComment(c)
		}
		if len(t.stays) > 0 {
			tickets = append(tickets, t)
		}
	}
	return tickets
}

func (t trackedTicket) ourComments() []sandbox.Comment {
	return slices.DeleteFunc(slices.Clone(t.Comments), func(c sandbox.Comment) bool { return c.Author != sandbox.Bot })
}

func (t *trackedTicket) readOurComment(c sandbox.Comment) {
	t.text += plain(c.Body)
	m := markerIn(c.Body)
	if m.Kind == marker.Join || m.Kind == marker.Link {
		t.stays = append(t.stays, stay{finding: m.Finding, how: m.Kind, since: c.Created, wording: m.Wording, merged: m.Why == marker.Merged, covers: m.Repeat})
	}
	for i, s := range t.stays {
		if s.isEndedBy(m) && s.until.IsZero() {
			t.stays[i].until, t.stays[i].endedBy = c.Created, m
		}
	}
}

// tracked returns the tracked tickets of all trackers.
func (w *world) tracked() (tickets []trackedTicket) {
	for _, r := range w.remotes {
		tickets = append(tickets, r.tracked()...)
	}
	return tickets
}

// ticketsOf returns the tickets that a finding is on, deleted ones included.
func (w *world) ticketsOf(finding string) []trackedTicket {
	return slices.DeleteFunc(w.tracked(), func(t trackedTicket) bool { return !t.carries(finding) })
}
