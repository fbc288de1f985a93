package record

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
)

// Member is a finding on a ticket.
type Member struct {
	Finding string `json:"finding"`
	// How is marker.Ticket, marker.Join or marker.Link.
	How marker.Kind `json:"how"`
	// Since and Status are where the finding's history starts for this ticket.
	Since  time.Time    `json:"since"`
	Status model.Status `json:"status"`
	Spread
	// Shown is the time, in the ticket's log, from which people could see the
	// finding there. It is zero until the comment that names it is posted, or a Cover stands for it.
	Shown time.Time `json:"shown,omitzero"`
	// Quiet says that no comment names the finding, because a Cover stands for it.
	Quiet bool `json:"quiet,omitempty"`
	// WasQuiet says that a Cover stood for the finding from Since, until a comment named it at Shown.
	WasQuiet bool `json:"was_quiet,omitempty"`
	// FromDuplicate says that the finding's ticket was closed as a duplicate of this one, so it gets no new one if this is deleted.
	FromDuplicate bool `json:"from_duplicate,omitempty"`
	// Wording groups the members that share a verdict. It is empty for the ticket's first finding, for those linked
	// by hand, and for their repeats. Otherwise it is the finding that the matcher or a merge brought onto the ticket.
	Wording string `json:"wording,omitempty"`
	// Merged says that a person merged the finding's ticket into this one. Deadline is what that ticket had.
	Merged   bool      `json:"merged,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"`
	// Extended says that an approver had granted that deadline. It holds up to the severity ExtendedFor.
	Extended    bool           `json:"extended,omitempty"`
	ExtendedFor model.Severity `json:"extended_for,omitempty"`
	// Serves is the place that the finding was routed to, if a merge has taken its bug to a ticket in another.
	Serves string `json:"serves,omitempty"`
	// Reason is why the matcher joined the finding, or who merged it from where. It is kept until a comment has said so.
	Reason string `json:"reason,omitempty"`
	// Leaving is why a person has asked for the finding to be taken off.
	Leaving marker.Why `json:"leaving,omitempty"`
}

// MemberIn returns the member that a marker of the kind Ticket, Join or Link names.
func MemberIn(m marker.Marker, shown time.Time) Member {
	on := Member{
		Finding: m.Finding, How: m.Kind, Since: m.At, Status: m.Status, Spread: spreadIn(m), Shown: shown,
		Wording: m.Wording, Merged: m.Why == marker.Merged, Serves: m.Serves, WasQuiet: m.WasQuiet,
	}
	if on.Merged {
		on.Deadline = m.Due
	}
	if on.Merged && !m.Until.IsZero() {
		on.Extended, on.ExtendedFor = true, m.Severity
	}
	return on
}

// StartsWording reports whether the matcher or a merge brought this very finding, rather than one that it repeats.
func (m Member) StartsWording() bool { return m.Wording == m.Finding }

// Cover is a comment about a repeat that also stands for further findings with the same repeat key.
type Cover struct {
	// Member is the repeat, as the comment has it.
	Member
	Repeat   string         `json:"repeat"`
	Severity model.Severity `json:"severity,omitempty"`
}

// IsOwedComment reports whether a finding has come onto the ticket or left it, and the ticket does not say so yet.
func (t *Ticket) IsOwedComment() bool {
	return len(t.Dropped) > 0 || slices.ContainsFunc(t.Members, func(on Member) bool { return on.Shown.IsZero() })
}

// Member returns the ticket's entry for a finding, or nil.
func (t *Ticket) Member(finding string) *Member {
	for i := range t.Members {
		if t.Members[i].Finding == finding {
			return &t.Members[i]
		}
	}
	return nil
}

// MembersByID returns the ticket's entries by their findings' ids.
func (t *Ticket) MembersByID() map[string]*Member {
	members := make(map[string]*Member, len(t.Members))
	for i := range t.Members {
		members[t.Members[i].Finding] = &t.Members[i]
	}
	return members
}

// CoverFor returns the first cover for a repeat key, or nil.
func (t *Ticket) CoverFor(repeat string) *Cover {
	if i := slices.IndexFunc(t.Covers, func(c Cover) bool { return c.Repeat == repeat }); i >= 0 {
		return &t.Covers[i]
	}
	return nil
}

// LeadingCover returns the first cover for a repeat key among those that serve one place, or nil. A merge can
// give a ticket one title in two wordings, and a repeat that no marker names is then in this cover's.
func (t *Ticket) LeadingCover(repeat, serves string) *Cover {
	if i := slices.IndexFunc(t.Covers, func(c Cover) bool { return c.Repeat == repeat && c.Serves == serves }); i >= 0 {
		return &t.Covers[i]
	}
	return nil
}

// Drop takes a finding off the ticket.
func (t *Ticket) Drop(finding string) {
	t.dropWhere(func(m Member) bool { return m.Finding == finding })
}

// ApplyDeparture takes off the findings that a marker of the kind Unlink or Retire is about, and returns them.
func (t *Ticket) ApplyDeparture(m marker.Marker) (left []Member) {
	leaves := func(on Member) bool {
		return m.Kind == marker.Retire || on.Finding == m.Finding || m.Wording != "" && on.Wording == m.Wording
	}
	left = slices.DeleteFunc(slices.Clone(t.Members), func(on Member) bool { return !leaves(on) })
	t.dropWhere(leaves)
	return left
}

func (t *Ticket) dropWhere(leaves func(Member) bool) {
	t.Members, t.Dropped = slices.DeleteFunc(t.Members, leaves), slices.DeleteFunc(t.Dropped, leaves)
	t.Covers = slices.DeleteFunc(t.Covers, func(c Cover) bool { return leaves(c.Member) })
}

// Home returns a link to the ticket that serves the place it was filed in.
func (t *Ticket) Home() Link { return Link{Ticket: t.Seq, Remote: t.Remote, PlaceKey: t.FiledIn} }

// LinkFor returns the link that a member's finding has to the ticket.
func (t *Ticket) LinkFor(m Member) Link {
	link := t.Home()
	if remote, placeKey, elsewhere := strings.Cut(m.Serves, "."); elsewhere {
		link.Remote, link.PlaceKey = remote, placeKey
	}
	link.Joined = m.How == marker.Join && (!m.Merged || !m.StartsWording())
	return link
}
