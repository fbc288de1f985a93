package ledger

import (
	"slices"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// indexVersion numbers the set of indexes and counts in this file. Migrate
// rebuilds them in a state file that was last written with any other version.
//
// To add an index, name it below, list it in its table's indexes, add its
// entries in the table's index function, and raise indexVersion. To add a count,
// do the same, but list it in countTables. Never change an existing index or
// count: older releases still use it. Until Migrate has run, a new one is
// incomplete, which its readers can tell from Tx.indexesCurrent.
const indexVersion = 12

// The tables. Their names, and those of the indexes and counts, are part of the file's format.
var (
	Findings = Table[record.Finding]{
		name: "findings", index: indexFinding, mark: "f", grows: true,
		indexes: []Index{
			FindingsDue, FindingsToRead, FindingsChecked, FindingsRepeat, FindingsBacklog, FindingsCreating, FindingsBuying, FindingsTroubled,
			FindingsByReason, FindingsMissing, findingsByTerm, FindingsPast, findingsByItem,
		},
		seq: func(f *record.Finding) *uint64 { return &f.Seq },
		id:  func(f *record.Finding) string { return f.ID },
	}
	Tickets = Table[record.Ticket]{
		name: "tickets", index: indexTicket, mark: "t",
		indexes: []Index{
			TicketsDue, TicketsToRead, TicketsRotation, TicketsPendingRetest, TicketsTroubled, TicketsByReason, TicketsEmptied, TicketsCovering,
			TicketsAwaitingDeploy, ticketsByName,
		},
		seq: func(t *record.Ticket) *uint64 { return &t.Seq },
		id:  func(t *record.Ticket) string { return TicketID(t.Remote, t.ID) },
	}
	Sessions = Table[record.Session]{
		name: "sessions", index: indexSession, grows: true,
		indexes: []Index{
			SessionsChanged, SessionsDue, SessionsMarked, SessionsLive, SessionsTroubled, SessionsByReason, SessionsUndetailed, sessionsByHost, SessionsRunning,
			sessionsByItem,
		},
		seq: func(s *record.Session) *uint64 { return &s.Seq },
		id:  func(s *record.Session) string { return s.ID },
	}
)

// The small tables.
const (
	Projects     Shelf[record.Project]     = "projects"
	Destinations Shelf[record.Destination] = "destinations"
	Feeds        Shelf[record.Feed]        = "feeds"
	Healths      Shelf[record.Health]      = "health"
	Searches     Shelf[record.Search]      = "searches"
	Quotas       Shelf[record.Quota]       = "quotas"
	Checkpoints  Shelf[record.Checkpoint]  = "checkpoints"
	LastLinks    Shelf[time.Time]          = "last_links" // by remote and finding, when a link or join was last sent
	Placings     Shelf[record.Placings]    = "placings"
	trusts       Shelf[record.Trust]       = "trust"

	Deployments  Shelf[[]record.Deployment] = "deployments"   // by host, the oldest first
	UnknownHosts Shelf[time.Time]           = "unknown_hosts" // when each host that no session has was last reported as deployed
	Reporters    Shelf[record.Reporter]     = "reporters"     // by who reports deployments
)

// PlatformCheckpoint names the only record in Checkpoints.
const PlatformCheckpoint = "platform"

// AllTrackers names the only record in Placings.
const AllTrackers = "trackers"

// Trust returns the only record of its table.
func (tx *Tx) Trust() record.Trust {
	trust, _ := trusts.Get(tx, PlatformCheckpoint)
	return trust
}

// ChangeTrust changes that record.
func (tx *Tx) ChangeTrust(change func(*record.Trust)) { trusts.Change(tx, PlatformCheckpoint, change) }

// The indexes. Each comment says which records are listed, and by what key.
const (
	FindingsDue      Index = "findings.due"      // to be planned, by Due
	FindingsToRead   Index = "findings.stale"    // history to be read, by NextHistoryRead
	FindingsChecked  Index = "findings.checked"  // unsettled and on a ticket, by Checked
	FindingsRepeat   Index = "findings.repeat"   // by Repeat
	FindingsBacklog  Index = "findings.backlog"  // waiting for a ticket, by BacklogKey
	FindingsCreating Index = "findings.creating" // ticket requested with no answer yet, by remote and place key
	FindingsBuying   Index = "findings.buying"   // retest requested with no answer yet
	FindingsTroubled Index = "findings.troubled" // needing attention, by since when
	FindingsByReason Index = "findings.reason"   // needing attention, by ReasonKey, the newest first
	FindingsMissing  Index = "findings.missing"  // not found, and not yet taken for deleted, by Missing
	FindingsPast     Index = "findings.past"     // settled, with a history that has never been read
	findingsByTerm   Index = "findings.term"     // the first of a bug, by termKey, the newest first
	findingsByItem   Index = "findings.item"     // IN_RETEST for a claim, by the itemKey of awaitedItem

	TicketsDue            Index = "tickets.due"       // to be planned, by Due
	TicketsToRead         Index = "tickets.moved"     // changed in the tracker, by FeedKey and a slash
	TicketsRotation       Index = "tickets.read"      // read in turn, by remote and Read; see settledDelay
	TicketsPendingRetest  Index = "tickets.ordering"  // with a PendingRetest
	TicketsTroubled       Index = "tickets.troubled"  // needing attention, by since when
	TicketsByReason       Index = "tickets.reason"    // needing attention, by ReasonKey, the newest first
	TicketsEmptied        Index = "tickets.emptied"   // in reach and with no finding, keyed as a settled one in TicketsRotation
	TicketsCovering       Index = "tickets.covering"  // by the repeat key of each Cover
	TicketsAwaitingDeploy Index = "tickets.deploying" // with a DeployWait, by HostKey
	ticketsByName         Index = "tickets.name"      // by the nameKey of their Key, and of their URL

	SessionsChanged  Index = "sessions.changed"  // findings to be read, by Created
	SessionsDue      Index = "sessions.due"      // to be rechecked, by Due
	SessionsMarked   Index = "sessions.marked"   // our retests, by Created
	SessionsLive     Index = "sessions.live"     // our retests that have not ended
	SessionsTroubled Index = "sessions.troubled" // needing attention, by since when
	SessionsByReason Index = "sessions.reason"   // needing attention, by ReasonKey, the newest first
	SessionsRunning  Index = "sessions.running"  // our retests, of any shard, that may be running, by HostKey
	sessionsByHost   Index = "sessions.host"     // by HostKey
	sessionsByItem   Index = "sessions.item"     // our retests, by the itemKey of each of servedItems
	// SessionsUndetailed has those with NeedsDetails. The key is AwaitedDetails until a read has failed too often.
	SessionsUndetailed Index = "sessions.undetailed"

	trailByDay Index = "audit.day" // blocks of the audit trail, by each day on which they have a line
)

// The counts. One that ends in a slash is a prefix, and its comment says what follows.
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

	CountUnfiledDeadlines = "unfiled/" // day
)

// countTables has the table that stores each count. Give a new count a table
// other than "counts": the first release's `state verify` and `state restore`
// refuse a file that has a count there which they do not know.
var countTables = map[string]string{
	CountFindings: "counts", CountOpenSince: "counts", CountUnrouted: "counts", CountBacklog: "counts", CountAttention: "counts",
	CountDeadlines: "counts", CountLabels: "counts", CountTickets: "counts", CountUnread: "counts", CountRechecked: "counts",
	CountUnfiledDeadlines: "counts.unfiled",
}

// AwaitedDetails is the key in SessionsUndetailed of the sessions that other work waits for.
const AwaitedDetails = "awaited"

// settledDelay is added to the key in TicketsRotation of a ticket whose findings are all settled, so that it is read less often.
const settledDelay = 18 * time.Hour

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
	troubles := withRetry(withRetry(s.Attention, s.Retry), s.DetailsRetry)
	if s.AwaitsStart() && len(s.Retest.Refs) > 0 {
		troubles = withRetry(troubles, s.Retest.StartRetry)
		if s.Retest.Cut != nil {
			troubles = append(slices.Clip(troubles), *s.Retest.Cut)
		}
	}
	return troubles
}

func withRetry(troubles []record.Trouble, retry *record.Retry) []record.Trouble {
	if retry == nil {
		return troubles
	}
	return append(slices.Clip(troubles), retry.Trouble)
}

// ReasonKey is the prefix of one reason's entries in the indexes by reason.
func ReasonKey(reason string) string { return reason + "\x00" }

// troubles counts and lists each trouble by its reason, and lists the record under the time of the oldest.
func (k *indexKeys) troubles(index, byReason Index, troubles []record.Trouble) {
	var since time.Time
	for _, trouble := range troubles {
		k.count(CountAttention + trouble.Reason)
		since = record.Earliest(since, trouble.Since)
		k.listOnce(byReason, ReasonKey(trouble.Reason)+newestFirstKey(trouble.Since))
	}
	if len(troubles) > 0 {
		k.list(index, timeKey(since))
	}
}

func indexFinding(f *record.Finding, keys *indexKeys) {
	if !f.Ours() {
		return
	}
	if !f.Due.IsZero() {
		keys.list(FindingsDue, timeKey(f.Due))
	}
	switch next := f.NextHistoryRead(); {
	case !next.IsZero():
		keys.list(FindingsToRead, timeKey(next))
	case len(f.Links) > 0 && !f.Status.Settled() && !f.Gone:
		keys.list(FindingsChecked, timeKey(f.Checked))
	}
	if f.Repeat != "" {
		keys.list(FindingsRepeat, f.Repeat)
	}
	keys.terms(f)
	if item := awaitedItem(f); item != "" {
		keys.list(findingsByItem, itemKey(item))
	}
	if f.PastUnread() && !f.NeedsHistory && f.Missing.IsZero() {
		keys.list(FindingsPast, "")
	}
	if !f.Missing.IsZero() {
		keys.list(FindingsMissing, timeKey(f.Missing))
	}
	if f.Buying != nil {
		keys.list(FindingsBuying, "")
	}
	for _, want := range f.Wants {
		keys.count(CountBacklog + want.Destination())
		if want.Creating != nil {
			keys.list(FindingsCreating, want.Remote+want.PlaceKey)
		} else {
			keys.list(FindingsBacklog, BacklogKey(want.Destination(), f.Severity))
		}
	}
	keys.troubles(FindingsTroubled, FindingsByReason, FindingTroubles(f))
	if f.Gone {
		return
	}
	keys.count(CountFindings + string(f.Status) + "/" + f.Severity.String())
	if f.Status.Unsettled() {
		keys.count(CountOpenSince + f.Severity.String() + "/" + f.Found.UTC().Format(time.DateOnly))
	}
	if f.Unfiled() && !f.Deadline.IsZero() {
		keys.count(CountUnfiledDeadlines + f.Deadline.Format(time.DateOnly))
	}
	if f.Unrouted != "" {
		keys.count(CountUnrouted + f.Unrouted)
	}
}

func indexTicket(t *record.Ticket, keys *indexKeys) {
	keys.names(t)
	if !t.Due.IsZero() {
		keys.list(TicketsDue, timeKey(t.Due))
	}
	if t.NeedsRead {
		keys.list(TicketsToRead, record.FeedKey(t.Remote, t.Place.ID)+"/")
	}
	keys.troubles(TicketsTroubled, TicketsByReason, TicketTroubles(t))
	if len(t.Members)+len(t.Dropped) == 0 {
		if !t.Gone && !t.NeedsRead {
			keys.list(TicketsEmptied, t.Remote+timeKey(t.Read.Add(settledDelay)))
		}
		return
	}
	if !t.Gone {
		keys.count(CountTickets + record.FeedKey(t.Remote, t.Place.ID))
	}
	switch {
	case t.NeedsRead:
	case t.Unsettled > 0:
		keys.list(TicketsRotation, t.Remote+timeKey(t.Read))
	case !t.Gone || t.IsOwedComment():
		keys.list(TicketsRotation, t.Remote+timeKey(t.Read.Add(settledDelay)))
	}
	if t.PendingRetest != nil {
		keys.list(TicketsPendingRetest, "")
	}
	if t.DeployWait != nil {
		keys.list(TicketsAwaitingDeploy, HostKey(t.DeployWait.Host))
	}
	for _, cover := range t.Covers {
		keys.listOnce(TicketsCovering, cover.Repeat)
	}
	if !t.Agreed.Due.IsZero() {
		for range t.Unsettled {
			keys.count(CountDeadlines + t.Agreed.Due.Format(time.DateOnly))
		}
	}
	for _, label := range t.OurLabels {
		if !t.Gone {
			keys.count(CountLabels + label)
		}
	}
}

func indexSession(s *record.Session, keys *indexKeys) {
	if s.Retest != nil {
		keys.list(SessionsMarked, timeKey(s.Created))
		for _, item := range servedItems(s.Retest) {
			keys.list(sessionsByItem, itemKey(item))
		}
	}
	if host := config.ASCIIHost(s.Address); host != "" {
		keys.list(sessionsByHost, HostKey(host))
		if s.MayBeRunning() {
			keys.list(SessionsRunning, HostKey(host))
		}
	}
	if s.AwaitsDetails() {
		keys.list(SessionsUndetailed, AwaitedDetails)
	} else if s.NeedsDetails {
		keys.list(SessionsUndetailed, "")
	}
	if s.Outside {
		return
	}
	if s.Changed {
		keys.list(SessionsChanged, timeKey(s.Created))
	} else if !s.Due.IsZero() {
		keys.list(SessionsDue, timeKey(s.Due))
	}
	if s.Read.IsZero() && s.Retry.Count() < record.SessionTries {
		keys.count(CountUnread)
	}
	if s.Unsettled {
		keys.count(CountRechecked)
	}
	if s.Retest != nil && s.Retest.Ended.IsZero() && len(s.Retest.Refs) > 0 {
		keys.list(SessionsLive, "")
	}
	keys.troubles(SessionsTroubled, SessionsByReason, SessionTroubles(s))
}
