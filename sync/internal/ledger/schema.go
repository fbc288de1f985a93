package ledger

import (
	"slices"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// The tables. Their names, and those of the indexes and counts, are part of the file's format.
var (
	Findings = Table[record.Finding]{
		name: "findings", file: fileFinding, grows: true,
		seq: func(f *record.Finding) *uint64 { return &f.Seq },
		id:  func(f *record.Finding) string { return f.ID },
	}
	Tickets = Table[record.Ticket]{
		name: "tickets", file: fileTicket,
		seq: func(t *record.Ticket) *uint64 { return &t.Seq },
		id:  func(t *record.Ticket) string { return TicketID(t.Remote, t.ID) },
	}
	Sessions = Table[record.Session]{
		name: "sessions", file: fileSession, grows: true,
		seq: func(s *record.Session) *uint64 { return &s.Seq },
		id:  func(s *record.Session) string { return s.ID },
	}
)

// The shelves.
const (
	Projects     Shelf[record.Project]     = "projects"
	Destinations Shelf[record.Destination] = "destinations"
	Feeds        Shelf[record.Feed]        = "feeds"
	Healths      Shelf[record.Health]      = "health"
	Quotas       Shelf[record.Quota]       = "quotas"
	Checkpoints  Shelf[record.Checkpoint]  = "checkpoints"
)

// The indexes, with their keys.
const (
	FindingsDue      Index = "findings.due"      // time
	FindingsToRead   Index = "findings.stale"    // time of the next try
	FindingsChecked  Index = "findings.checked"  // time; those unsettled that have a ticket
	FindingsRepeat   Index = "findings.repeat"   // Repeat
	FindingsBacklog  Index = "findings.backlog"  // BacklogKey
	FindingsCreating Index = "findings.creating" // remote, home
	FindingsBuying   Index = "findings.buying"
	FindingsTroubled Index = "findings.troubled" // time

	TicketsDue           Index = "tickets.due"   // time
	TicketsToRead        Index = "tickets.moved" // remote, place id, slash
	TicketsRotation      Index = "tickets.read"  // remote, time, which for a settled one is settledRest later
	TicketsPendingRetest Index = "tickets.ordering"
	TicketsTroubled      Index = "tickets.troubled" // time

	SessionsChanged  Index = "sessions.changed" // time of creation
	SessionsDue      Index = "sessions.due"     // time
	SessionsMarked   Index = "sessions.marked"  // time of creation
	SessionsLive     Index = "sessions.live"
	SessionsTroubled Index = "sessions.troubled" // time
)

// The counts: whole keys, or prefixes with what follows them.
const (
	CountFindings  = "findings/"  // status/severity
	CountOpenSince = "open/"      // severity/day found
	CountUnrouted  = "unrouted/"  // reason
	CountBacklog   = "backlog/"   // destination
	CountAttention = "attention/" // reason
	CountDeadlines = "deadlines/" // day
	CountLabels    = "labels/"    // label
	CountTickets   = "tickets/"   // feed
	CountUnread    = "sessions/unread"
	CountRechecked = "sessions/unsettled"
)

// settledRest gives a ticket whose findings are all settled a later turn in the rotation.
const settledRest = 18 * time.Hour

// TicketID is a ticket's id in Tickets.
func TicketID(remote, id string) string { return remote + "/" + id }

// BacklogKey is the key of a destination's findings of one severity in FindingsBacklog.
func BacklogKey(destination string, severity model.Severity) string {
	return destination + "\x00" + strconv.Itoa(int(severity))
}

// FindingTroubles returns all that needs attention about a finding.
func FindingTroubles(f *record.Finding) []record.Trouble {
	if !f.Ours() {
		return nil
	}
	troubles := withRetry(f.Attention, f.ReadRetry)
	for _, want := range f.Wants {
		troubles = withRetry(troubles, want.Retry)
	}
	return troubles
}

// TicketTroubles returns all that needs attention about a ticket.
func TicketTroubles(t *record.Ticket) []record.Trouble {
	troubles := withRetry(t.Attention, t.Retry)
	if t.PendingRetest != nil && t.PendingRetest.Wait == "" { // a reason to wait is in Attention already
		troubles = withRetry(troubles, t.PendingRetest.Retry)
	}
	return troubles
}

// SessionTroubles returns all that needs attention about a session.
func SessionTroubles(s *record.Session) []record.Trouble {
	if s.Outside {
		return nil
	}
	return withRetry(s.Attention, s.Retry)
}

func withRetry(troubles []record.Trouble, retry *record.Retry) []record.Trouble {
	if retry == nil {
		return troubles
	}
	return append(slices.Clip(troubles), retry.Trouble)
}

func (f *filing) troubles(index Index, troubles []record.Trouble) {
	var since time.Time
	for _, trouble := range troubles {
		f.count(CountAttention + trouble.Reason)
		since = record.Earliest(since, trouble.Since)
	}
	if len(troubles) > 0 {
		f.list(index, timeKey(since))
	}
}

func fileFinding(f *record.Finding, in *filing) {
	if !f.Ours() {
		return
	}
	if !f.Due.IsZero() {
		in.list(FindingsDue, timeKey(f.Due))
	}
	switch next := f.NextHistoryRead(); {
	case !next.IsZero():
		in.list(FindingsToRead, timeKey(next))
	case len(f.Links) > 0 && !f.Status.Settled() && !f.Gone:
		in.list(FindingsChecked, timeKey(f.Checked))
	}
	if f.Repeat != "" {
		in.list(FindingsRepeat, f.Repeat)
	}
	if f.Buying != nil {
		in.list(FindingsBuying, "")
	}
	for _, want := range f.Wants {
		in.count(CountBacklog + want.Destination())
		if want.Creating != nil {
			in.list(FindingsCreating, want.Remote+want.PlaceKey)
		} else {
			in.list(FindingsBacklog, BacklogKey(want.Destination(), f.Severity))
		}
	}
	in.troubles(FindingsTroubled, FindingTroubles(f))
	if f.Gone {
		return
	}
	in.count(CountFindings + string(f.Status) + "/" + f.Severity.String())
	if f.Status.Unsettled() {
		in.count(CountOpenSince + f.Severity.String() + "/" + f.Found.UTC().Format(time.DateOnly))
	}
	if f.Unrouted != "" {
		in.count(CountUnrouted + f.Unrouted)
	}
}

func fileTicket(t *record.Ticket, in *filing) {
	if !t.Due.IsZero() {
		in.list(TicketsDue, timeKey(t.Due))
	}
	if t.NeedsRead {
		in.list(TicketsToRead, record.FeedKey(t.Remote, t.Place.ID)+"/")
	}
	in.troubles(TicketsTroubled, TicketTroubles(t))
	if len(t.Members) == 0 {
		return
	}
	if !t.Gone {
		in.count(CountTickets + record.FeedKey(t.Remote, t.Place.ID))
	}
	switch {
	case t.NeedsRead:
	case t.Unsettled > 0:
		in.list(TicketsRotation, t.Remote+timeKey(t.Read))
	case !t.Gone:
		in.list(TicketsRotation, t.Remote+timeKey(t.Read.Add(settledRest)))
	}
	if t.PendingRetest != nil {
		in.list(TicketsPendingRetest, "")
	}
	if !t.Agreed.Due.IsZero() {
		for range t.Unsettled {
			in.count(CountDeadlines + t.Agreed.Due.Format(time.DateOnly))
		}
	}
	for _, label := range t.OurLabels {
		if !t.Gone {
			in.count(CountLabels + label)
		}
	}
}

func fileSession(s *record.Session, in *filing) {
	if s.Retest != nil {
		in.list(SessionsMarked, timeKey(s.Created))
	}
	if s.Outside {
		return
	}
	if s.Changed {
		in.list(SessionsChanged, timeKey(s.Created))
	} else if !s.Due.IsZero() {
		in.list(SessionsDue, timeKey(s.Due))
	}
	if s.Read.IsZero() && s.Retry.Count() < 5 { // one that keeps failing is not waited for
		in.count(CountUnread)
	}
	if s.Unsettled {
		in.count(CountRechecked)
	}
	if s.Retest != nil && s.Retest.Ended.IsZero() && len(s.Retest.Refs) > 0 {
		in.list(SessionsLive, "")
	}
	in.troubles(SessionsTroubled, SessionTroubles(s))
}
