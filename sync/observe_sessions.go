package sync

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

const (
	checkpoint = "platform"
	day        = 24 * time.Hour
	// sessionOverlap covers rows that commit after later ones.
	sessionOverlap = 5 * time.Minute
	scopeProjects  = "projects:read"
)

// platformLine is the line to the platform.
type platformLine struct {
	*line
	writer platformWriter
}

// platformWriter is the part of the platform's client that a plan replaces.
type platformWriter interface {
	Transition(ctx context.Context, id string, to model.Status, reason string) (model.Finding, error)
	CreateSession(ctx context.Context, session platform.NewSession) (model.Session, error)
	SetScope(ctx context.Context, id, scope string) (model.Session, error)
	Start(ctx context.Context, id string) (model.Session, error)
	SaveNote(ctx context.Context, note platform.Note) (platform.Note, error)
}

func (c *cycle) observePlatform() {
	var point record.Checkpoint
	c.view(func(tx *ledger.Tx) { point, _ = ledger.Checkpoints.Get(tx, checkpoint) })
	if point.Config != c.Digest {
		c.replanAll(&point)
	}
	if c.platform.closed() {
		return
	}
	c.progress("listing sessions", 0, 0)
	defer c.platform.walk(&c.patient)()
	err := c.identify()
	if err == nil {
		err = c.listSessions(point)
	}
	if err != nil {
		c.identity = nil
		c.platform.down(err)
		return
	}
	c.platform.worked()
	defer func(deadline time.Time) { c.deadline = deadline }(c.deadline)
	c.readDueSessions()
}

// identify asks who we are before anything else, and again after every failure.
func (c *cycle) identify() error {
	if c.identity != nil {
		return nil
	}
	identity, err := c.client.Me(c.ctx)
	if err != nil {
		return err
	}
	if missing := identity.Missing(c.Scopes()...); len(missing) > 0 {
		return missingScopes(missing)
	}
	c.identity = &identity
	return nil
}

func missingScopes(missing []string) *trackers.Error {
	remedy := "grant it to the integration on the platform"
	if slices.ContainsFunc(missing, func(scope string) bool { return strings.HasSuffix(scope, ":write") }) {
		remedy += ", or leave out what needs it: retests (retest.mode: off), approvers, platform.notes"
	}
	return &trackers.Error{Kind: trackers.Refused, Credential: true, Op: "check the API key", Detail: "it lacks the scope " + strings.Join(missing, ", "), Remedy: remedy}
}

func (c *cycle) listSessions(point record.Checkpoint) error {
	began, asOf := now(), c.client.Now()
	sweep := c.reach == everything || began.Sub(point.FullList) >= day
	var since time.Time
	if !sweep {
		since = point.Since.Add(-sessionOverlap)
	}
	sessions, err := c.client.Sessions(c.ctx, since)
	if err != nil {
		if sweep && c.reach == scheduled && !point.FullList.IsZero() { // the short list must not wait for the long one
			c.update(func(tx *ledger.Tx) {
				ledger.Checkpoints.Change(tx, checkpoint, func(stored *record.Checkpoint) { stored.FullList = began.Add(time.Hour - day) })
			})
		}
		return err
	}
	renamed, err := c.listProjects(&point, sessions)
	if err != nil {
		return err
	}
	for chunk := range slices.Chunk(sessions, page) {
		c.update(func(tx *ledger.Tx) {
			for _, s := range chunk {
				c.absorbSession(tx, s)
			}
		})
	}
	if point.Since = asOf; sweep {
		point.FullList = began
	}
	c.update(func(tx *ledger.Tx) {
		for _, seq := range ledger.FindingsBuying.List(tx, "", ledger.NoLimit) {
			ledger.Findings.Change(tx, seq, func(f *record.Finding) { f.Buying = f.Buying.Missed(began, record.PlatformLag) })
		}
		ledger.Checkpoints.Put(tx, checkpoint, point)
	})
	if renamed {
		c.replanAll(&point)
	}
	return nil
}

// listProjects reads the projects when sessions have changed, and else hourly.
// It reports whether one that was known has changed.
func (c *cycle) listProjects(point *record.Checkpoint, sessions []model.Session) (changed bool, err error) {
	needed := slices.Contains(c.Scopes(), scopeProjects)
	if !needed && (c.identity.Scopes == nil || len(c.identity.Missing(scopeProjects)) > 0) {
		return false, nil
	}
	due := c.reach == everything || time.Since(point.Projects) >= time.Hour
	c.view(func(tx *ledger.Tx) {
		due = due || slices.ContainsFunc(sessions, func(got model.Session) bool {
			s := ledger.Sessions.Get(tx, got.ID)
			return s == nil || s.Project != got.ProjectID || got.Updated.After(s.Updated)
		})
	})
	if !due {
		return false, nil
	}
	projects, err := c.client.Projects(c.ctx)
	if err != nil && !needed {
		return false, nil // only a name on tickets depends on it
	} else if err != nil {
		return false, err
	}
	c.update(func(tx *ledger.Tx) {
		for _, got := range projects {
			p, known := ledger.Projects.Get(tx, got.ID)
			changed = changed || known && (p.Name != got.Name || !maps.Equal(p.Metadata, got.Metadata))
			p.Name, p.Metadata = got.Name, got.Metadata
			ledger.Projects.Put(tx, got.ID, p)
		}
		if changed { // so that a crash before replanAll does not lose it
			ledger.Checkpoints.Change(tx, checkpoint, func(stored *record.Checkpoint) { stored.Config, point.Config = "", "" })
		}
	})
	point.Projects = now()
	return changed, nil
}

// absorbSession stores a session as the platform gave it.
func (c *cycle) absorbSession(tx *ledger.Tx, got model.Session) *record.Session {
	s := ledger.Sessions.Get(tx, got.ID)
	known := s != nil
	if !known {
		s = &record.Session{ID: got.ID, Created: record.Earliest(record.Earliest(got.Created, got.Updated), c.client.Now())}
	} else if got.Updated.Before(s.Updated) && !got.Updated.IsZero() {
		return s // a row older than what a direct read has told us
	}
	outside := c.outside(tx, got.ProjectID)
	relocated := s.Project != got.ProjectID || s.Address != got.Address || s.Outside != outside
	touched := known && !got.Updated.Equal(s.Updated)
	// With whole seconds, a second change in the second of our read leaves the time as it was.
	tied := got.Updated.Nanosecond() == 0 && !got.Updated.IsZero() && s.Read.Before(got.Updated.Add(time.Second))
	moved := s.Status != got.Status
	if relocated || touched && c.old(s) {
		s.Digest = ""
	}
	s.Changed = s.Changed || !known || relocated || touched || moved || s.Retry == nil && (tied || got.Status.Running())
	s.Project, s.Address, s.Status, s.Updated, s.Outside = got.ProjectID, got.Address, got.Status, got.Updated, outside
	if relocated {
		c.relocate(tx, s)
	}
	if _, m, ok := marker.Cut(got.Scope, marker.Retest); ok && got.Type != "pentest" {
		m.Run = m.Run && got.Updated.Sub(record.Earliest(got.Created, got.Updated)) <= time.Second // else someone has touched it
		c.absorbMarker(tx, s, m)
	}
	if s.Retest != nil && (moved || touched) {
		c.absorbRetestStatus(s, known, touched)
		tx.WakeRetested(s)
	}
	ledger.Sessions.Put(tx, s)
	return s
}

func (c *cycle) relocate(tx *ledger.Tx, s *record.Session) {
	for _, f := range ledger.Findings.All(tx, s.Findings) {
		if f.Session == s.ID {
			// Another shard may have acted on it in the meantime.
			f.NeedsHistory = f.NeedsHistory || f.Outside && len(f.Links) > 0
			f.Outside = s.Outside
			f.MarkDue()
			ledger.Findings.Put(tx, f)
			tx.WakeTickets(f)
		}
	}
}

// absorbMarker takes in that a session is a retest of ours, which also answers the intent to buy it.
func (c *cycle) absorbMarker(tx *ledger.Tx, s *record.Session, m marker.Marker) {
	if s.Retest == nil {
		s.Retest = &record.Retest{Budget: m.Budget, Run: m.Run}
	} else if slices.Equal(s.Retest.Refs, m.Refs) {
		return
	}
	tx.WakeRetested(s)
	s.Retest.Refs = m.Refs
	for _, order := range m.Refs {
		f := tx.Finding(order.Finding)
		if !slices.Contains(f.Retests, s.ID) {
			f.Retests, f.Buying = append(f.Retests, s.ID), nil
			ledger.Findings.Put(tx, f)
		}
	}
	tx.WakeRetested(s)
}

func (c *cycle) absorbRetestStatus(s *record.Session, known, touched bool) {
	r := s.Retest
	switch {
	case s.Status.Running():
		if r.Ended = (time.Time{}); r.Started.IsZero() && (known || s.Updated.IsZero()) {
			r.Started = c.client.Now()
		}
	case s.Status == model.Halted && r.Starting == nil:
		r.Run = r.Run && !touched
		return
	case s.Status == model.Halted && !touched:
		return
	}
	// It has been started, by us or by someone else, whatever has become of it since.
	if r.Starting, r.Blocked, r.Run = nil, nil, false; r.Started.IsZero() {
		r.Started = record.Latest(s.Updated, s.Created)
	}
}

// outside reports whether a project is not among platform.projects.
func (s *setup) outside(tx *ledger.Tx, project string) bool {
	if len(s.Platform.Projects) == 0 {
		return false
	}
	p, _ := ledger.Projects.Get(tx, project)
	return !listed(s.Platform.Projects, project) && !listed(s.Platform.Projects, p.Name)
}

// old reports whether import_since leaves a session out.
func (s *setup) old(session *record.Session) bool {
	return record.Latest(session.Updated, session.Created).Before(s.Platform.ImportSince)
}
