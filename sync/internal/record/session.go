package record

import (
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
)

// Session is a session as last seen. Its scope is not kept: it may hold credentials.
type Session struct {
	Seq     uint64              `json:"-"`
	ID      string              `json:"id"`
	Project string              `json:"project,omitempty"`
	Address string              `json:"address,omitempty"`
	Status  model.SessionStatus `json:"status,omitempty"`
	Created time.Time           `json:"created,omitzero"`
	Updated time.Time           `json:"updated,omitzero"`
	Outside bool                `json:"outside,omitempty"`
	// ScopeKey is a hash of the scope without a retest's own lines. It is empty unless
	// the session was read for the purchase of a retest, and has not changed since.
	ScopeKey string `json:"scope_key,omitempty"`

	// NeedsDetails says that the session's row in the list did not say enough, so it is to be read by its id.
	NeedsDetails bool   `json:"needs_details,omitempty"`
	DetailsRetry *Retry `json:"details_retry,omitempty"`

	// EarlierAccount says that the account has changed since the session was last read, so its findings may well be gone.
	EarlierAccount bool `json:"earlier_account,omitempty"`

	// Changed says that the session's findings are to be read in the next cycle.
	Changed bool `json:"changed,omitempty"`
	// Read is the platform's time just before they were last read.
	Read time.Time `json:"read,omitzero"`
	// Due is the local time of the next recheck.
	Due    time.Time `json:"due,omitzero"`
	Digest string    `json:"digest,omitempty"`
	// Findings has the sequence numbers of the findings that belong to this session.
	Findings  []uint64  `json:"findings,omitempty"`
	Unsettled bool      `json:"unsettled,omitempty"`
	Retry     *Retry    `json:"retry,omitempty"`
	Attention []Trouble `json:"attention,omitempty"`

	// Retest is set on a session that has our marker.
	Retest *Retest `json:"retest,omitempty"`
}

// Retest is what is known of a retest session of ours.
type Retest struct {
	Refs []marker.RetestRef `json:"orders,omitempty"`
	// TrimmedClaims has the claims that bought the session, and whose findings have all been trimmed out of Refs.
	// Where a claim's findings were IN_RETEST before it, the key of that history item is there too.
	TrimmedClaims []string `json:"trimmed_claims,omitempty"`
	// NotFound has the findings that the platform did not have when the session was last read.
	NotFound []string `json:"not_found,omitempty"`
	// Budget is the key of the route whose own retest budget paid for the session, if any.
	Budget string `json:"budget,omitempty"`
	// Run is set while the session may be started unattended: it was made for
	// that, and nobody else has touched it.
	Run      bool      `json:"run,omitempty"`
	Starting *Intent   `json:"starting,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	// TimeLimit is zero if the platform does not say.
	TimeLimit time.Duration `json:"time_limit,omitempty"`
	// Dequeued is when the session was last seen to leave the platform's queue, or zero.
	Dequeued time.Time `json:"dequeued,omitzero"`
	// Written is the platform's time of our last write to the session, and Settings a hash of its settings since.
	Written  time.Time `json:"written,omitzero"`
	Settings string    `json:"settings,omitempty"`
	// Blocked is why the last start was refused.
	Blocked *Retry `json:"blocked,omitempty"`
	// Cut is set if the platform has cut the scope short, so that its marker says nothing.
	Cut *Trouble `json:"cut,omitempty"`
	// StartRetry is the back-off of a start that keeps failing without being refused.
	StartRetry *Retry `json:"start_retry,omitempty"`
	// Asked is the key of the last /retest for which a start was tried.
	Asked string `json:"asked,omitempty"`
	// AskStands is set while that start, which was refused, is to be tried again: nobody else has touched the session since.
	AskStands bool `json:"ask_stands,omitempty"`
	// Ended is set only once the session has ended and all its results have been read.
	Ended time.Time `json:"ended,omitzero"`
	// Copies maps a retested finding's id to the id under which the retest reported it again.
	Copies map[string]string `json:"copies,omitempty"`
	// Likely is the same for a finding that the retest has possibly reported again.
	Likely map[string]string `json:"likely,omitempty"`
}

// NoMoreStarts notes that the session has been started, or is left to a person. Only a new /retest has us start it then.
func (r *Retest) NoMoreStarts() { r.Run, r.AskStands = false, false }

// SessionTries is how often a session's read may fail before other work stops waiting for it.
const SessionTries = 5

// AwaitsDetails reports whether the session's findings are not to be read yet, because
// what they mean depends on whether it is a retest of ours.
func (s *Session) AwaitsDetails() bool {
	return s.NeedsDetails && s.DetailsRetry.Count() < SessionTries
}

// AwaitsStart reports whether the session is one of ours that has never been started.
func (s *Session) AwaitsStart() bool {
	return s.Retest != nil && s.Status == model.Halted && s.Retest.Started.IsZero()
}

// MayBeRunning reports whether the session is one of ours that has been started, perhaps
// without an answer, and is not known to have stopped.
func (s *Session) MayBeRunning() bool {
	switch r := s.Retest; {
	case r == nil || s.Status == model.Complete || s.Status == model.Failed:
		return false
	case s.Status == model.Halted: // The answer to a start may still say so. Another shard's session is not read again.
		return r.Starting != nil || !r.Started.IsZero() && r.Ended.IsZero() && !s.Outside
	default:
		return s.Status.Running() || !r.Started.IsZero()
	}
}

// Project is a project as last seen.
type Project struct {
	Name     string            `json:"name,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
	// FormerNames has the earlier names by which the config still knows the project, and Renamed is since when.
	FormerNames []string  `json:"former_names,omitempty"`
	Renamed     time.Time `json:"renamed,omitzero"`
	// Note is the platform note that lists the project's tickets.
	Note         string  `json:"note,omitempty"`
	NoteDigest   string  `json:"note_digest,omitempty"`
	CreatingNote *Intent `json:"noting,omitempty"`
}

// Model returns the project as routes and templates see it.
func (p Project) Model(id string) model.Project {
	return model.Project{ID: id, Name: p.Name, Metadata: p.Metadata, FormerNames: p.FormerNames}
}

// Checkpoint records how far the platform has been read.
type Checkpoint struct {
	// Since is the platform's time before the last complete list of sessions.
	Since time.Time `json:"since,omitzero"`
	// FullList and Projects are when all sessions, and the projects, were last listed.
	FullList time.Time `json:"swept,omitzero"`
	Projects time.Time `json:"projects,omitzero"`
	// UnknownProjects has the entries of platform.projects that name no project, and since when.
	UnknownProjects map[string]time.Time `json:"unknown_projects,omitempty"`
	// NotesConfig is the config digest under which the platform's notes are current, or empty.
	NotesConfig string `json:"noted,omitempty"`
	// Config is the digest of the config that everything was last planned with.
	Config string `json:"config,omitempty"`
}
