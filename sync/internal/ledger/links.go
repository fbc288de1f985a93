package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Finding returns the finding with an id. One that has not been seen yet comes
// back as a new record with only that id, because a marker can name a finding before it is read.
func (tx *Tx) Finding(id string) *record.Finding {
	if f := Findings.Get(tx, id); f != nil {
		return f
	}
	return &record.Finding{ID: id}
}

// PutTicket stores a ticket, and adds or removes its findings' links to match
// its members. A finding that gains a link is marked to have its history read,
// unless justFiled says that the ticket was just created for it.
func (tx *Tx) PutTicket(t *record.Ticket, justFiled bool) {
	old := cmp.Or(Tickets.At(tx, t.Seq), &record.Ticket{})
	Tickets.Put(tx, t)
	before, after := old.MembersByID(), t.MembersByID()
	for _, m := range t.Members {
		switch was := before[m.Finding]; {
		case was == nil:
			tx.link(t, m, justFiled)
		case was.Serves != m.Serves || old.LinkFor(*was).Joined != t.LinkFor(m).Joined: // It left and came back.
			tx.unlink(t, m)
			tx.link(t, m, false)
		case old.Read.IsZero() && !t.Read.IsZero():
			tx.confirmLink(t, m)
		}
	}
	for _, m := range old.Members {
		if after[m.Finding] == nil {
			tx.unlink(t, m)
		}
	}
}

func (tx *Tx) unlink(t *record.Ticket, m record.Member) {
	f := tx.Finding(m.Finding)
	f.Links = slices.DeleteFunc(f.Links, func(l record.Link) bool { return l.Ticket == t.Seq })
	if m.How == marker.Ticket {
		f.LastFiled = record.Latest(f.LastFiled, t.Created)
	}
	f.MarkDue()
	Findings.Put(tx, f)
	tx.WakeTickets(f)
}

func (tx *Tx) link(t *record.Ticket, m record.Member, justFiled bool) {
	f := tx.Finding(m.Finding)
	if !justFiled {
		f.NeedsHistory = true
		f.MarkDue()
		tx.WakeTickets(f) // the new ticket may duplicate one of them
	}
	f.Links = append(f.Links, t.LinkFor(m))
	// A ticket known only from a feed may be one that the finding has left, so an unanswered create stays until it is read.
	confirmed := justFiled || !t.Read.IsZero()
	f.Wants = slices.DeleteFunc(f.Wants, func(w record.Want) bool { return fulfils(t.LinkFor(m), w) && (confirmed || w.Creating == nil) })
	f.Spread, f.Unrouted, f.Deadline = f.AtLeast(m.Spread).AtLeast(record.Spread{Fanout: 1}), "", time.Time{}
	if f.Checked.IsZero() {
		f.Checked = time.Now().UTC().Truncate(time.Second)
	}
	Findings.Put(tx, f)
}

// confirmLink ends the wait for an unanswered create, once a ticket's first read shows that the finding is still on it.
func (tx *Tx) confirmLink(t *record.Ticket, m record.Member) {
	f := tx.Finding(m.Finding)
	if i := slices.IndexFunc(f.Wants, func(w record.Want) bool { return fulfils(t.LinkFor(m), w) && !predates(t, w.Creating) }); i >= 0 {
		f.Wants = slices.Delete(f.Wants, i, i+1)
		f.MarkDue()
		Findings.Put(tx, f)
	}
}

// predates reports whether a ticket is too old to be the result of a create, allowing for the request and for the
// tracker's clock. That create's own ticket may still turn up, which matters if the finding leaves this one.
func predates(t *record.Ticket, create *record.Intent) bool {
	return create != nil && !t.Created.IsZero() && create.Sent.Sub(t.Created) > time.Minute
}

// fulfils reports whether a link serves the place in which a finding wants a ticket.
func fulfils(link record.Link, w record.Want) bool {
	return w.Remote == link.Remote && w.PlaceKey == link.PlaceKey
}

// Rehome gives a ticket, and its findings' links, the new key of the place that it was filed in. The caller saves the ticket.
func (tx *Tx) Rehome(t *record.Ticket, placeKey string) {
	home := t.Home()
	t.MarkerPlace, t.FiledIn = cmp.Or(t.MarkerPlace, t.FiledIn), placeKey
	for _, f := range tx.FindingsOn(t) {
		for i, link := range f.Links {
			if link.Ticket == t.Seq && link.SamePlace(home) {
				f.Links[i].PlaceKey = placeKey
			}
		}
		f.MarkDue()
		Findings.Put(tx, f)
	}
}

// WakeTickets makes a finding's tickets due.
func (tx *Tx) WakeTickets(f *record.Finding) {
	for _, link := range f.Links {
		tx.WakeTicket(link.Ticket)
	}
}

// WakeTicket makes a ticket due. It does not decode one that is, since each of a thousand repeats may ask.
func (tx *Tx) WakeTicket(seq uint64) {
	var woken record.Ticket
	woken.MarkDue()
	if tx.tx.Get(string(TicketsDue), entry{TicketsDue, timeKey(woken.Due)}.storedKey(seq)) == nil {
		Tickets.Change(tx, seq, (*record.Ticket).MarkDue)
	}
}

// WakeRetested makes the tickets of a retest session's findings due, and of those that wait for it.
func (tx *Tx) WakeRetested(s *record.Session) {
	for _, f := range findingsAwaiting(tx, s.Retest) {
		tx.WakeTickets(f)
	}
	for _, ref := range s.Retest.Refs {
		for _, link := range tx.Finding(ref.Finding).Links {
			// The ticket's other findings take over this one's verdict, and may have other tickets too.
			for _, m := range Tickets.At(tx, link.Ticket).Members {
				tx.WakeTickets(tx.Finding(m.Finding))
			}
		}
	}
}

// TicketsOf returns the tickets that carry a finding.
func (tx *Tx) TicketsOf(f *record.Finding) (tickets []*record.Ticket) {
	for _, link := range f.Links {
		tickets = append(tickets, Tickets.At(tx, link.Ticket))
	}
	return tickets
}

// FindingsOn returns the findings that a ticket carries.
func (tx *Tx) FindingsOn(t *record.Ticket) (findings []*record.Finding) {
	for _, m := range t.Members {
		findings = append(findings, tx.Finding(m.Finding))
	}
	return findings
}

// CarriesOurs reports whether one of a ticket's findings is this shard's to act on.
func (tx *Tx) CarriesOurs(t *record.Ticket) bool {
	return slices.ContainsFunc(t.Members, func(m record.Member) bool { return tx.Finding(m.Finding).Ours() })
}

// MarkActive notes that we are writing in a place, which is then polled as an active one.
func (tx *Tx) MarkActive(remote string, place record.Place, now time.Time) {
	Feeds.Change(tx, record.FeedKey(remote, place.ID), func(feed *record.Feed) { feed.Active = now.UTC() })
}
