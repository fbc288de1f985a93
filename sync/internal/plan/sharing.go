package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file decides which ticket a finding belongs on, where that needs no guess. Guesses are in similar.go.

// KeepsFinding reports whether a finding that is on two tickets for one place stays on a rather than on b.
// One that it was merged into keeps it, and otherwise the older one, provided that it is known to show it.
func KeepsFinding(a, b *record.Ticket, finding string) bool {
	switch on := a.Member(finding); {
	case a.Gone || a.Read.IsZero() || on.Leaving != "" || on.Shown.IsZero():
		return false
	case MergedInto(a, b, finding):
		return true
	case MergedInto(b, a, finding):
		return false
	}
	return Older(a, b)
}

// Older reports whether ticket a was created before b.
func Older(a, b *record.Ticket) bool { return CompareAge(a, b) < 0 }

// CompareAge sorts tickets oldest first.
func CompareAge(a, b *record.Ticket) int {
	return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Key, b.Key))
}

// Sharing is all that bears on which ticket a finding shares with those that it repeats, in one place.
type Sharing struct {
	// Place has no Ticket.
	Place record.Link
	// Others has the findings with the same title, oldest first.
	Others []*record.Finding
	// Tickets has those of their tickets that serve the place and were not moved away, by sequence number.
	Tickets map[uint64]*record.Ticket
	// StartedBy has the finding that each of those was filed for.
	StartedBy map[uint64]*record.Finding
	// SplitFrom has the tickets that any of Others was split off, by sequence number.
	SplitFrom map[uint64]*record.Ticket
}

// ReportedApart reports whether a finding's own session started a ticket to which only the matcher's guess
// has brought a wording. That session reported two bugs, so the finding does not follow its title there.
func (s Sharing) ReportedApart(t *record.Ticket, wording string, f *record.Finding) bool {
	if started := s.StartedBy[t.Seq]; wording == "" || started == nil || started.Session != f.Session {
		return false
	}
	first := t.Member(wording)
	return first == nil || !first.Merged
}

// Share is a ticket that a finding is to join. The zero Share is none.
type Share struct {
	Ticket *record.Ticket
	// With is the finding on it that the new one repeats.
	With *record.Finding
	// Reason is the matcher's, and empty if their titles are equal.
	Reason string
}

// For returns the ticket that a finding is to share. If there is none, it reports
// whether one may exist, because a create for the same title has had no answer.
func (s Sharing) For(f *record.Finding) (share Share, mayExist bool) {
	var shares, ofSplits []Share
	tried := map[uint64]bool{}
	for _, other := range slices.Backward(s.Others) {
		if other.Session == f.Session {
			continue
		}
		mayExist = mayExist || other.BeingFiledIn(s.Place)
		for _, link := range other.Links {
			t := s.Tickets[link.Ticket]
			if t == nil || tried[t.Seq] || !link.SamePlace(s.Place) {
				continue
			}
			tried[t.Seq] = true
			split := s.splitThatStarted(t)
			// A finding that was split off joins only a ticket that its split led to, or one with the finding that it followed.
			keptApart := f.Split != "" && f.Split != split && (f.Split == f.ID || t.Member(f.Split) == nil) && !s.overtook(t, f)
			switch {
			case keptApart, !takes(t, other, f), s.ReportedApart(t, t.Member(other.ID).Wording, f):
			case split == "":
				shares = append(shares, Share{Ticket: t, With: other})
			default:
				ofSplits = append(ofSplits, Share{Ticket: t, With: other})
			}
		}
	}
	if len(shares) == 0 { // A split's ticket takes only the findings that the one which it was split off does not.
		shares = ofSplits
	}
	if len(shares) == 0 {
		return Share{}, mayExist
	}
	return s.choose(shares, f), false
}

// choose picks among several tickets with a finding's title, of which the first has the newest finding. A quiet repeat
// must get the same answer from a new state file years later, so what counts is which ticket had last been given the
// title when the finding was found. If none had, one that can have taken it with no comment comes first.
func (s Sharing) choose(shares []Share, f *record.Finding) Share {
	if len(shares) == 1 {
		return shares[0]
	}
	best, latest := shares[0], time.Time{}
	for _, share := range shares {
		if at := s.lastNamed(share.Ticket, f); at.After(latest) {
			best, latest = share, at
		}
	}
	if !latest.IsZero() {
		return best
	}
	for _, share := range shares {
		if cover := share.Ticket.CoverFor(f.Repeat); cover != nil && (latest.IsZero() || cover.Shown.Before(latest)) {
			best, latest = share, cover.Shown
		}
	}
	return best
}

// lastNamed returns when a ticket last named a finding with the title before f was found, or zero.
func (s Sharing) lastNamed(t *record.Ticket, f *record.Finding) (last time.Time) {
	for _, other := range s.Others {
		if !slices.ContainsFunc(other.Links, func(l record.Link) bool { return l.Ticket == t.Seq }) {
			continue
		}
		on := t.Member(other.ID)
		if at := record.Latest(on.Shown, t.Created); !on.Quiet && !on.Shown.IsZero() && at.Before(f.Found) {
			last = record.Latest(last, at)
		}
	}
	return last
}

// splitThatStarted returns the Split of the finding that a ticket was filed for.
func (s Sharing) splitThatStarted(t *record.Ticket) string {
	if i := slices.IndexFunc(s.Others, func(f *record.Finding) bool { return f.ID == t.Members[0].Finding }); i >= 0 {
		return s.Others[i].Split
	}
	return ""
}

// overtook reports whether a ticket is the one that f's split calls for, though it was filed for a later finding
// with f's title. That one was to follow f, and had its turn first. A ticket serves only one split.
func (s Sharing) overtook(t *record.Ticket, f *record.Finding) bool {
	started := s.StartedBy[t.Seq]
	ofAnotherSplit := func(other *record.Finding) bool {
		return other.Split != "" && other.Split != f.Split && t.Member(other.ID) != nil
	}
	if started == nil || started.Repeat != f.Repeat || !f.Status.Unsettled() || slices.ContainsFunc(s.Others, ofAnotherSplit) {
		return false
	}
	return slices.ContainsFunc(f.SplitFrom, func(seq uint64) bool {
		from := s.SplitFrom[seq]
		return from != nil && from.Remote == t.Remote && slices.ContainsFunc(splitsOn(from), func(comment splitComment) bool {
			return comment.Finding == f.Split && comment.takesOff(started) && !t.Created.Before(comment.posted.Truncate(time.Second))
		})
	})
}

// Narrowed returns the same Sharing without the findings that make no difference to For, which is then quick.
func (s Sharing) Narrowed() Sharing {
	var kept []*record.Finding
	seen, named := map[uint64]bool{}, map[string]bool{}
	for _, t := range s.Tickets {
		if t != nil && len(s.Tickets) > 1 {
			for _, on := range t.Members {
				named[on.Finding] = named[on.Finding] || !on.Quiet && !on.Shown.IsZero()
			}
		}
	}
	for _, other := range slices.Backward(s.Others) {
		matters := other.Split != "" || named[other.ID] || BeingFiled(other)
		for _, link := range other.Links {
			if link.SamePlace(s.Place) {
				matters, seen[link.Ticket] = matters || !seen[link.Ticket], true
			}
		}
		if matters {
			kept = append(kept, other)
		}
	}
	slices.Reverse(kept)
	s.Others = kept
	return s
}

// takes reports whether f can join a ticket as a repeat of one of its findings.
func takes(t *record.Ticket, with, f *record.Finding) bool {
	// A finding from before the settled one is no regression of it.
	predates := f.Found.Before(with.Found) && with.Status.Settled() && t.CoverFor(f.Repeat) == nil
	return !t.Gone && !predates && !keptOff(t, f) && t.Member(with.ID).Leaving == ""
}

// Member returns the entry with which a finding joins the ticket.
func (s Share) Member(f *record.Finding, spread record.Spread) record.Member {
	with := s.Ticket.Member(s.With.ID)
	on := NewMember(f, marker.Join, spread)
	on.Wording, on.Serves = with.Wording, with.Serves
	if s.Reason != "" {
		on.Wording, on.Reason = f.ID, s.Reason
	} else if cover := s.Ticket.LeadingCover(f.Repeat, on.Serves); cover != nil && f.CopyOf == "" {
		on.Wording = cover.Wording
	}
	return on
}

// NewMember returns the entry for a finding that comes onto a ticket now.
func NewMember(f *record.Finding, how marker.Kind, spread record.Spread) record.Member {
	return record.Member{Finding: f.ID, How: how, Since: f.Seen, Status: f.Status, Spread: spread}
}

// JoinsOriginal reports whether a finding is a retest's copy that is to go on the
// tickets of the finding that it copies, whatever the routes say.
func JoinsOriginal(f *record.Finding) bool {
	return f.CopyOf != "" && f.Split == "" && len(f.Links) == 0 && f.Status.Unsettled() && !f.Gone && !BeingFiled(f)
}

// TakesCopy reports whether a retest's copy can join a ticket now. One with unread
// comments must wait, since they may say that the copy has joined it already.
func TakesCopy(t *record.Ticket, f *record.Finding) bool {
	return !t.Gone && !t.Read.IsZero() && !t.HasNewMarkers && !keptOff(t, f)
}

// BugID returns the id of the bug that a finding with some tickets belongs to: that of the ticket's first finding.
// Routes can group findings differently in each place, so of several tickets the same one always counts.
func BugID(f *record.Finding, tickets []*record.Ticket) string {
	if len(tickets) == 0 {
		return f.ID
	}
	t := slices.MinFunc(tickets, func(a, b *record.Ticket) int { return cmp.Compare(a.Home().PlaceName(), b.Home().PlaceName()) })
	return t.Members[0].Finding
}
