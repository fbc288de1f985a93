package record

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
)

// Finding is a finding as last seen, and what has been done about it. Its long
// texts are stored apart, as Text.
type Finding struct {
	Seq uint64 `json:"-"`
	ID  string `json:"id"`
	// Session is empty while the finding is known only from a marker.
	Session  string         `json:"session,omitempty"`
	Title    string         `json:"title,omitempty"`
	Severity model.Severity `json:"severity,omitempty"`
	Score    float64        `json:"score,omitempty"`
	Vector   string         `json:"vector,omitempty"`
	Status   model.Status   `json:"status,omitempty"`
	// Row is a hash of the finding's row in its session's list, if that row is only a summary.
	Row string `json:"row,omitempty"`
	// NeedsContent says that this row has changed, so the finding is to be read by its id, along with History.
	NeedsContent bool `json:"needs_content,omitempty"`
	// Rev is a hash of the content.
	Rev     string    `json:"rev,omitempty"`
	Found   time.Time `json:"found,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
	// Seen is the platform's time just before Status was first read.
	Seen time.Time `json:"seen,omitzero"`
	// Repeat is shared by findings of the same project, target and title. It is
	// empty where the title is not unique in the session.
	Repeat string `json:"repeat,omitempty"`
	// Target is a hash of the session's project and address, and Terms has those under which the matcher looks for the finding.
	Target string `json:"target,omitempty"`
	Terms  []byte `json:"terms,omitempty"`
	// Split is set once a person has split the finding off a ticket. It is the finding that they named.
	Split string `json:"split,omitempty"`
	// SplitFrom has the tickets that it was split off, by sequence number.
	SplitFrom []uint64 `json:"split_from,omitempty"`
	// CopyOf is the finding that a retest reported again as this one.
	CopyOf string `json:"copy_of,omitempty"`
	Gone   bool   `json:"gone,omitempty"`
	// Missing is when a read last did not find the finding, while it is not yet taken for deleted, which is Gone.
	Missing time.Time `json:"missing,omitzero"`
	// Outside is set while the session belongs to another shard's projects.
	Outside bool `json:"outside,omitempty"`

	// Elsewhere is the last status read of a finding that belongs to another shard.
	Elsewhere *Elsewhere `json:"elsewhere,omitempty"`

	History []Item `json:"history,omitempty"`
	// NeedsHistory says that History must be read before anything is planned with it.
	NeedsHistory bool `json:"stale,omitempty"`
	// Checked is when History was last read, or the first ticket filed.
	Checked time.Time `json:"checked,omitzero"`
	// HistoryRead says that History has been read at least once.
	HistoryRead bool   `json:"heard,omitempty"`
	ReadRetry   *Retry `json:"reading,omitempty"`
	// Retests has the ids of our retest sessions that name the finding.
	Retests []string `json:"retests,omitempty"`
	// SettledByUs says that History has not been read since we settled the finding. It may lack a change that crossed ours.
	SettledByUs bool `json:"settled_by_us,omitempty"`
	// Transitioning is a status change, and Buying a retest, whose outcome on the platform is not known yet.
	Transitioning *Intent `json:"moving,omitempty"`
	Buying        *Intent `json:"buying,omitempty"`
	// Ordered is when a retest of the finding was last ordered, with whatever outcome.
	Ordered time.Time `json:"ordered,omitzero"`
	// Refused is the cause key of an expiry of accepted risk that the platform refused.
	Refused string `json:"refused,omitempty"`

	Links []Link `json:"links,omitempty"`
	Wants []Want `json:"wants,omitempty"`
	// Unanswered has, by FeedKey, when the first create was sent there that had no answer and was not found.
	// Its ticket may only have been hidden. It outlasts the want, which a hold or a change of status ends.
	Unanswered map[string]time.Time `json:"unanswered,omitempty"`
	// LastFiled is the creation time of the newest ticket that was filed for the finding and that it has since left.
	LastFiled time.Time `json:"last_filed,omitzero"`
	// TakenOff is when this state file last took a person's word to take the finding off a ticket.
	TakenOff time.Time `json:"taken_off,omitzero"`
	// Spread is what the routes gave the finding when it got its first ticket.
	Spread
	// Unrouted is why an unsettled finding has no ticket and will get none.
	Unrouted string `json:"unrouted,omitempty"`
	// Deadline is the day by which an unfiled finding is due, or zero. Once it has a ticket, that has the deadline.
	Deadline time.Time `json:"deadline,omitzero"`
	// Due is when the finding is next to be planned, or zero.
	Due       time.Time `json:"due,omitzero"`
	Attention []Trouble `json:"attention,omitempty"`
}

// Ours reports whether the finding has been read and is this shard's to act on.
func (f *Finding) Ours() bool { return f.Session != "" && !f.Outside }

// GoneUnread reports whether a ticket names the finding, but it was deleted before this state file could read it, or is another shard's and deleted.
func (f *Finding) GoneUnread() bool { return !f.Ours() && f.Elsewhere != nil && f.Elsewhere.Gone }

// NextStableKey returns the StableKey of the ticket that the finding gets next in a place. It differs from that of one which the finding
// has left: some trackers' event ids are made of the time, and closing both tickets at once would be one claim.
func (f *Finding) NextStableKey(placeKey string) string {
	if f.LastFiled.IsZero() {
		return StableKeyIn(marker.Marker{Finding: f.ID, PlaceKey: placeKey})
	}
	return marker.Key(f.ID, placeKey, f.LastFiled.Format(time.RFC3339Nano))
}

// Unfiled reports whether the finding is unsettled and has no ticket.
func (f *Finding) Unfiled() bool { return len(f.Links) == 0 && f.Status.Unsettled() && !f.Gone }

// PastUnread reports whether the finding is settled, and it is not known when or by whom.
func (f *Finding) PastUnread() bool { return f.Status.Settled() && !f.HistoryRead && !f.Gone }

// ActedOn reports whether a ticket's work depends on the finding: a retest of ours reported it, or we have changed its status, or may have.
func (f *Finding) ActedOn() bool {
	return f.CopyOf != "" || f.Transitioning != nil || slices.ContainsFunc(f.History, func(item Item) bool { return item.Marker != "" })
}

// MarkDue has the finding planned again as soon as possible.
func (f *Finding) MarkDue() { f.Due = longAgo }

// NextHistoryRead returns when the finding's history must be read next, or zero if it need not be.
func (f *Finding) NextHistoryRead() time.Time {
	switch {
	case f.NeedsHistory && f.ReadRetry != nil:
		return f.ReadRetry.At
	case f.NeedsHistory:
		return longAgo
	case f.Transitioning != nil:
		return f.Transitioning.NextSearch(PlatformLag)
	}
	return time.Time{}
}

// Places counts the places in which the finding has a ticket. A lost state file can leave two in one.
func (f *Finding) Places() int {
	places := map[[2]string]bool{}
	for _, link := range f.Links {
		places[[2]string{link.Remote, link.PlaceKey}] = true
	}
	return len(places)
}

// Want returns the outstanding ticket for a destination, or nil.
func (f *Finding) Want(destination string) *Want {
	if i := slices.IndexFunc(f.Wants, func(w Want) bool { return w.Destination() == destination }); i >= 0 {
		return &f.Wants[i]
	}
	return nil
}

// Elsewhere is what a shard knows of another shard's finding that is on one of its tickets.
type Elsewhere struct {
	// Gone says that the platform no longer has the finding.
	Gone bool `json:"gone,omitempty"`
	// Unsettled is unset for a finding that is settled or gone.
	Unsettled bool      `json:"unsettled,omitempty"`
	Asked     time.Time `json:"asked"`
}

// Text is the long part of a finding's content, already redacted.
type Text struct {
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	PoC         string `json:"poc,omitempty"`
	Impact      string `json:"impact,omitempty"`
	Remediation string `json:"remediation,omitempty"`
	Redacted    bool   `json:"redacted,omitempty"`
	// Edition is the redact.Edition of the release that stored the text.
	Edition int `json:"edition,omitempty"`
}

// Item is one change of status in a finding's history on the platform.
type Item struct {
	// Key names the item in markers. For our own transitions it comes from their
	// cause, so that it is known before the platform lists them.
	Key    string       `json:"key"`
	Status model.Status `json:"status"`
	At     time.Time    `json:"at"`
	Actor  string       `json:"actor,omitempty"`
	// Reason is the reason given, with our marker taken out and kept in Marker.
	Reason string `json:"reason,omitempty"`
	Marker string `json:"marker,omitempty"`
	// After is the local time of the last read of the history that did not have the item, if there was one.
	After time.Time `json:"after,omitzero"`
	// Unlisted is set on a transition of ours that the platform has confirmed but not yet listed.
	Unlisted bool `json:"unlisted,omitempty"`
}

// IndexOfItem returns the position of the item with a key, or -1.
func IndexOfItem(items []Item, key string) int {
	return slices.IndexFunc(items, func(item Item) bool { return item.Key == key })
}

// TransitionKey returns the Key of the history item that a transition with this marker makes.
func TransitionKey(m marker.Marker) string { return marker.Key("move", string(m.Why), m.Cause()) }

// ClaimedKey returns the key of the transitions to IN_RETEST that a claim causes.
func ClaimedKey(claim string) string {
	return TransitionKey(marker.Marker{Why: marker.Claimed, Causes: []string{claim}})
}

// Link is a ticket that carries a finding.
type Link struct {
	Ticket uint64 `json:"ticket"`
	// Remote and PlaceKey say which of the finding's places the ticket serves. Only after a merge can the ticket be in another.
	Remote   string `json:"remote"`
	PlaceKey string `json:"home"`
	// Joined says that the finding came onto the ticket as a repeat, so that new findings are not compared with it.
	Joined bool `json:"joined,omitempty"`
}

// SamePlace reports whether two links serve one place.
func (l Link) SamePlace(other Link) bool {
	return l.Remote == other.Remote && l.PlaceKey == other.PlaceKey
}

// PlaceName returns the link's place in the form of Member.Serves.
func (l Link) PlaceName() string { return l.Remote + "." + l.PlaceKey }

// LinkIn returns the finding's link that serves the same place as another, or nil.
func (f *Finding) LinkIn(place Link) *Link {
	if i := slices.IndexFunc(f.Links, place.SamePlace); i >= 0 {
		return &f.Links[i]
	}
	return nil
}

// BeingFiledIn reports whether a create for the finding has been sent to a place, and has had no answer.
func (f *Finding) BeingFiledIn(place Link) bool {
	return slices.ContainsFunc(f.Wants, func(w Want) bool {
		return w.Creating != nil && w.Remote == place.Remote && w.PlaceKey == place.PlaceKey
	})
}

// SharesTerm reports whether two findings have the same Target, and one of their Terms in common.
func (f *Finding) SharesTerm(other *Finding) bool {
	if f.Target != other.Target {
		return false
	}
	for ours := range slices.Chunk(f.Terms, TermSize) {
		for theirs := range slices.Chunk(other.Terms, TermSize) {
			if string(ours) == string(theirs) {
				return true
			}
		}
	}
	return false
}

// NoteUnanswered remembers a create that was sent to a feed's place, had no answer and was not found.
func (f *Finding) NoteUnanswered(feed string, sent time.Time) {
	if f.Unanswered == nil {
		f.Unanswered = map[string]time.Time{}
	}
	f.Unanswered[feed] = Earliest(f.Unanswered[feed], sent)
}

// TermSize is the length of each term in Finding.Terms.
const TermSize = 4

// Want is a ticket that is still to be filed.
type Want struct {
	Route  string `json:"route"`
	Remote string `json:"remote"`
	Into   string `json:"into"`
	// PlaceKey is the key of the place that Creating was sent to.
	PlaceKey string  `json:"home,omitempty"`
	Creating *Intent `json:"creating,omitempty"`
	Retry    *Retry  `json:"retry,omitempty"`
}

// Destination returns the key of the want's Destination record.
func (w Want) Destination() string { return DestinationKey(w.Remote, w.Into) }
