package setup

import (
	"context"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/trackers"
)

// ScopeProjects is the scope that the platform's key needs to list projects.
const ScopeProjects = "projects:read"

// PlatformReader is the part of the platform's client that changes nothing.
type PlatformReader interface {
	Now() time.Time
	Me(ctx context.Context) (platform.Identity, error)
	Account() string
	GuessAuth(ctx context.Context) (header, scheme string, ok bool)
	Projects(ctx context.Context) ([]model.Project, error)
	Sessions(ctx context.Context, since time.Time) ([]model.Session, error)
	Session(ctx context.Context, id string) (model.Session, error)
	Events(ctx context.Context, sessionID string) ([]model.Event, error)
	Findings(ctx context.Context, sessionID, known string) (platform.Listing, error)
	Finding(ctx context.Context, id string) (model.Finding, error)
	History(ctx context.Context, id string) ([]model.HistoryItem, error)
	Survey(ctx context.Context, sessionID string) (platform.Survey, error)
	Notes(ctx context.Context) ([]platform.Note, error)
}

// PlatformWriter has the engine's writes to the platform.
type PlatformWriter interface {
	Transition(ctx context.Context, id string, to model.Status, reason string) (model.Finding, error)
	CreateSession(ctx context.Context, session platform.NewSession) (model.Session, error)
	SetScope(ctx context.Context, id, scope string) (model.Session, error)
	Start(ctx context.Context, id string) (model.Session, error)
	SaveNote(ctx context.Context, note platform.Note) (platform.Note, error)
}

// TrackerReader is the part of [trackers.Tracker] that changes nothing.
type TrackerReader interface {
	Check(ctx context.Context, probe trackers.Probe) (trackers.Report, error)
	Changes(ctx context.Context, feeds []trackers.Feed) ([]trackers.FeedResult, error)
	Get(ctx context.Context, refs []trackers.Ref) ([]trackers.Result, error)
}

// Writers has the clients that can write. They are kept out of Setup, so that only cycle.Live can reach them.
type Writers struct {
	Platform PlatformWriter
	Trackers map[*Connection]trackers.Tracker
}
