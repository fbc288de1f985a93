package record

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/trackers"
)

// Ticket is a ticket as last read, and what was last agreed with it.
type Ticket struct {
	Seq    uint64 `json:"-"`
	Remote string `json:"remote"`
	ID     string `json:"id"`
	Key    string `json:"key"`
	URL    string `json:"url,omitempty"`
	Place  Place  `json:"place"`
	// FiledIn is the key of the place that it was filed or linked in.
	FiledIn string `json:"home,omitempty"`
	// MarkerPlace is what FiledIn was before the place got a new id, and what markers go on saying. It is usually empty.
	MarkerPlace string `json:"first_home,omitempty"`
	// StableKey is part of the keys of the ticket's events. It stays the same when the ticket moves to another place.
	StableKey string    `json:"birth,omitempty"`
	Route     string    `json:"route,omitempty"`
	Summary   bool      `json:"summary,omitempty"`
	Created   time.Time `json:"created,omitzero"`
	// CommandSet and Like are as in the ticket's marker.
	CommandSet int    `json:"release,omitempty"`
	Like       string `json:"like,omitempty"`
	// ByHand is set on a ticket that a person filed.
	ByHand bool `json:"by_hand,omitempty"`
	// TextKeys helps to recognise such a ticket. It is the result of TextKeys at the last read.
	TextKeys []string `json:"text_keys,omitempty"`
	// Displaced says that another ticket has taken this one's id. ID is then a stand-in, and Gone is set.
	Displaced bool `json:"displaced,omitempty"`

	// Version is the tracker's version as last read. A write of ours clears it, since
	// the version that our write returns may include a person's unread change.
	Version string `json:"version,omitempty"`
	// Read is zero until the ticket has been read once.
	Read time.Time `json:"read,omitzero"`
	// TimesListed is how often the rotation has taken the ticket for unchanged from a list, and moved Read, since it was last read itself.
	TimesListed int `json:"times_listed,omitempty"`
	// FiledHidden says that the read which followed its create did not find it, and that none has since.
	FiledHidden bool `json:"filed_hidden,omitempty"`
	// NeedsRead says that the tracker has a newer version than the one read.
	NeedsRead bool `json:"moved,omitempty"`
	// ListedAs is set until the next read if a feed has listed the id under another key. The ticket has moved, or another has its id.
	ListedAs *Listed `json:"listed_as,omitempty"`
	// HasNewMarkers says that the newer version may have markers that link findings.
	HasNewMarkers bool           `json:"marked,omitempty"`
	Gone          bool           `json:"gone,omitempty"`
	State         trackers.State `json:"state,omitempty"`
	// Labels has those of the ticket's labels that findingsync manages.
	Labels  []string `json:"labels,omitempty"`
	Log     []Entry  `json:"log,omitempty"`
	Members []Member `json:"members,omitempty"`
	Covers  []Cover  `json:"covers,omitempty"`
	// Dropped has the findings that an operator took off while the ticket was out of reach. It still shows them.
	Dropped []Member `json:"dropped,omitempty"`
	// Capped is the newest comment that was left out of Log because the ticket had had its replies for the hour.
	Capped *Capped `json:"capped,omitempty"`

	// MarkerKey is the key of the marker last seen in the ticket's text.
	MarkerKey string `json:"stamp,omitempty"`
	// Agreed is the revision that the ticket was last brought up to.
	Agreed marker.Revision `json:"agreed,omitzero"`
	// Baseline has a hash of each field as read back after our last write to it.
	Baseline map[trackers.Field]string `json:"base,omitempty"`
	// PeopleEdited has the fields that a person has changed.
	PeopleEdited []trackers.Field `json:"theirs,omitempty"`
	// TheirTitle is a hash of the title, while that is among them.
	TheirTitle string `json:"their_title,omitempty"`
	// OurLabels has the labels that we last applied, even if a person has removed them since.
	OurLabels []string `json:"applied,omitempty"`
	// PutBack has the managed labels that a person put on again, after someone or a move took them off. They are that person's.
	PutBack []string `json:"put_back,omitempty"`
	// TakenOff has when a person removed each managed label that nobody has touched since, by the tracker's clock.
	TakenOff map[string]time.Time `json:"taken_off,omitempty"`
	// LabelEvents is how many of our own label events are reflected in OurLabels.
	LabelEvents int `json:"labelings,omitempty"`

	Commenting *Intent `json:"commenting,omitempty"`
	// Refused has, by cause key, why the platform refused to change a finding's status.
	Refused map[string]string `json:"refused,omitempty"`
	// RefusedFor has the finding of each of those refusals. The first release did not store it.
	RefusedFor map[string]string `json:"refused_for,omitempty"`
	// RefusedAt is the platform's time of the latest of those refusals.
	RefusedAt time.Time `json:"refused_at,omitzero"`
	// Stuck is set while the tracker's workflow does not allow the state that the ticket should have.
	Stuck         *Stuck         `json:"stuck,omitempty"`
	PendingRetest *PendingRetest `json:"order,omitempty"`
	// DeployWait is set while a claim waits for its deployment. It becomes a PendingRetest only after that.
	DeployWait *DeployWait `json:"deploy_wait,omitempty"`
	// Request is set while a request waits for an approver, and Extension while one gives the ticket its deadline.
	Request   *Request   `json:"request,omitempty"`
	Extension *Extension `json:"extension,omitempty"`

	Due time.Time `json:"due,omitzero"`
	// Retry holds up all work on the ticket. The others hold up only comments, edits of fields, or changes of labels.
	Retry        *Retry    `json:"retry,omitempty"`
	CommentRetry *Retry    `json:"comment_retry,omitempty"`
	EditRetry    *Retry    `json:"edit_retry,omitempty"`
	LabelRetry   *Retry    `json:"label_retry,omitempty"`
	Attention    []Trouble `json:"attention,omitempty"`
	// Unsettled counts the findings that Agreed.Due applies to.
	Unsettled int `json:"unsettled,omitempty"`
}

// Listed is where a feed has listed a ticket.
type Listed struct {
	Key   string `json:"key"`
	Place Place  `json:"place"`
}

// MarkDue has the ticket planned again as soon as possible.
func (t *Ticket) MarkDue() { t.Due = longAgo }

// SetState stores the ticket's state. A write that one state forbids may work in another, so a change lifts those back-offs.
func (t *Ticket) SetState(state trackers.State) {
	if state != t.State {
		t.CommentRetry.Lift()
		t.EditRetry.Lift()
		t.LabelRetry.Lift()
	}
	t.State = state
}

// StableKeyIn returns the StableKey of the ticket that we filed with a marker.
func StableKeyIn(m marker.Marker) string {
	return cmp.Or(m.StableKey, marker.Key(m.Finding, m.PlaceKey))
}

// EntryKey returns the key in Log of one of the ticket's events.
func (t *Ticket) EntryKey(eventID string) string { return marker.Key(t.StableKey, eventID) }

// IgnoreLog is for a ticket that gets its first finding by a link: what happened on it before asks for nothing.
func (t *Ticket) IgnoreLog() {
	for i := range t.Log {
		t.Log[i].Ignored = true
	}
}

// Ref names the ticket for its tracker. Options are those of its route.
func (t *Ticket) Ref(options any) trackers.Ref {
	if t.Displaced {
		return t.RefByKey(options)
	}
	return trackers.Ref{ID: t.ID, Key: t.Key, Place: trackers.Place(t.Place), Options: options}
}

// RefByKey names the ticket as a person would, without any id.
func (t *Ticket) RefByKey(options any) trackers.Ref {
	return trackers.Ref{Key: t.Key, Place: trackers.Place{Name: t.Place.Name}, Options: options}
}

// TextKeys returns short hashes of a ticket's title and, unless it is empty, of its body.
func TextKeys(t trackers.Ticket) []string {
	keys := []string{fingerprint(t.Values[trackers.Title])}
	if body := t.Values[trackers.Body]; body != "" {
		keys = append(keys, fingerprint(body))
	}
	return keys
}

// StateName returns the ticket's state as people are shown it.
func (t *Ticket) StateName() string {
	if t.Gone {
		return "unreachable"
	}
	return string(t.State)
}

// SetOurLabel adds a label to OurLabels, or removes it.
func (t *Ticket) SetOurLabel(label string, on bool) {
	t.OurLabels = slices.DeleteFunc(t.OurLabels, func(l string) bool { return l == label })
	if on {
		t.OurLabels = append(t.OurLabels, label)
		slices.Sort(t.OurLabels)
	}
}

// SetBaseline remembers a field's value as one that we wrote.
func (t *Ticket) SetBaseline(field trackers.Field, value string) {
	if t.Baseline == nil {
		t.Baseline = map[trackers.Field]string{}
	}
	t.Baseline[field] = fingerprint(value)
}

// MatchesBaseline reports whether a field still has the value that we last wrote.
func (t *Ticket) MatchesBaseline(field trackers.Field, value string) bool {
	return t.Baseline[field] == fingerprint(value)
}

func fingerprint(value string) string { return marker.Key(value)[:10] }

// Entry is a ticket event that matters to the planner.
type Entry struct {
	Key  string             `json:"key"`
	Kind trackers.EventKind `json:"kind"`
	// At is the tracker's time, moved later where needed, so that each entry is later
	// than the one before it, and than everything that our earlier comments reported.
	At time.Time `json:"at"`
	// Seen is the local time of the first read that had it.
	Seen  time.Time `json:"seen"`
	Login string    `json:"login,omitempty"`
	Name  string    `json:"name,omitempty"`
	Own   bool      `json:"own,omitempty"`
	// Team says that the tracker named the author of a command a team member, when the command was first read.
	Team bool `json:"team,omitempty"`
	// InGroup says that the actor was in a group of approvers when the event was first read.
	// GroupsUnknown says that the tracker has not answered that yet.
	InGroup       bool `json:"in_group,omitempty"`
	GroupsUnknown bool `json:"groups_unknown,omitempty"`
	// OverCap is set on a command that came over the cap on replies while GroupsUnknown. It asks
	// for nothing, unless the tracker's answer makes its author an approver, which clears this.
	OverCap bool `json:"over_cap,omitempty"`
	// Digest is a hash of a comment's words as first read. Only a comment that can become a request has one.
	Digest string `json:"digest,omitempty"`
	// Deleted says that the last read did not have such a comment.
	Deleted bool `json:"deleted,omitempty"`
	// Answers, on /approve and /deny, is the key of the request that we had last announced when it was written.
	Answers string `json:"answers,omitempty"`
	// Ignored is set on an event that asks for nothing: that of an ignored actor,
	// one from before the ticket was linked, or a claim made while retests were off.
	Ignored bool   `json:"inert,omitempty"`
	Text    string `json:"text,omitempty"`
	Edited  bool   `json:"edited,omitempty"`
	Marker  string `json:"marker,omitempty"`
	// Local, on a claim, is its time on our clock, and Release is what ended its wait for a deployment.
	Local   time.Time `json:"local,omitzero"`
	Release *Release  `json:"release,omitempty"`
	// Alias names the event after an import has changed its time. It is usually empty.
	Alias string `json:"alias,omitempty"`
}

// Capped names a comment by its key and the tracker's time.
type Capped struct {
	Key string    `json:"key"`
	At  time.Time `json:"at"`
}

// Request is a command that waits for an approver.
type Request struct {
	// Key is that of its entry in the log.
	Key   string    `json:"key"`
	Verb  string    `json:"verb"`
	Login string    `json:"login"`
	At    time.Time `json:"at"`
	// Until is the date that it names, or zero.
	Until time.Time `json:"until,omitzero"`
}

// Extension is a later deadline that an approver has granted.
type Extension struct {
	// Cause names it in markers.
	Cause string    `json:"cause"`
	Until time.Time `json:"until"`
	// At is when it was asked for, and Severity is what the ticket had when it was granted.
	At       time.Time      `json:"at"`
	Severity model.Severity `json:"severity,omitempty"`
}

// Stuck is a change of state that the tracker refused.
type Stuck struct {
	State trackers.State `json:"state"`
	Retry
}

// PendingRetest is a claim of a fix on this ticket whose retest has not started yet.
type PendingRetest struct {
	Claim string `json:"claim"`
	// Wait is why there is no session yet.
	Wait  string `json:"wait,omitempty"`
	Retry *Retry `json:"retry,omitempty"`
	// Deferred is when the purchase began to wait for a claim on another of the bug's tickets, or zero.
	Deferred time.Time `json:"deferred,omitzero"`
}
