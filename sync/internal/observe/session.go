package observe

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// StoreSession stores a session as the platform gave it, and returns its record.
func StoreSession(c *cycle.Cycle, tx *ledger.Tx, got model.Session) *record.Session {
	s := ledger.Sessions.Get(tx, got.ID)
	known := s != nil
	if !known {
		s = &record.Session{ID: got.ID, Created: record.Earliest(record.Earliest(got.Created, got.Updated), c.Client.Now())}
	}
	project, _ := ledger.Projects.Get(tx, got.ProjectID)
	outside := !c.Config.Platform.Serves(project.Model(got.ProjectID))
	moved := s.Project != got.ProjectID || s.Address != got.Address || s.Outside != outside
	updated := known && !got.Updated.Equal(s.Updated)
	newStatus, wasQueued, wasRetest := s.Status != got.Status, s.Status == model.Queued, s.Retest != nil
	// If the platform gives whole seconds, a change in the same second as our read does not show.
	sameSecond := got.Updated.Nanosecond() == 0 && !got.Updated.IsZero() && s.Read.Before(got.Updated.Add(time.Second))
	if moved || updated && c.BeforeImport(s) {
		s.Digest = ""
	}
	if moved || updated {
		s.ScopeKey = ""
	}
	s.Changed = s.Changed || !known || moved || updated || newStatus || s.Retry == nil && (sameSecond || got.Status.Running())
	s.Project, s.Address, s.Status, s.Updated, s.Outside = got.ProjectID, got.Address, got.Status, got.Updated, outside
	if moved {
		moveFindings(tx, s)
	}
	if _, m, ok := marker.Cut(got.Scope, marker.Retest); ok && got.Type != "pentest" {
		storeRetestMarker(tx, s, m)
		if r := s.Retest; m.At.After(r.Written) { // Another state file has trimmed it, so that change was no person's.
			r.Written, r.Settings = m.At, ""
			if r.Run = m.Run && r.Started.IsZero() && plan.AsTrimmed(got, m) && plan.IsEcho(s, got.Updated); !r.Run {
				r.NoMoreStarts()
			}
			tx.WakeRetested(s)
		}
	}
	if s.Retest != nil {
		if wasQueued && newStatus {
			s.Retest.Dequeued = c.Client.Now()
		}
		s.Retest.TimeLimit = cmp.Or(got.TimeLimit, s.Retest.TimeLimit)
		edited := storeSettings(s.Retest, got)
		if touched := (updated || !wasRetest) && !plan.IsEcho(s, got.Updated); newStatus || touched || edited || !wasRetest {
			storeRetestStatus(c, s, wasRetest, touched || edited)
			tx.WakeRetested(s)
		}
		if updated && plan.StartInDoubt(s) {
			s.Retest.NoMoreStarts()
		}
	}
	ledger.Sessions.Put(tx, s)
	return s
}

// StoreOrigin is StoreSession for a session that was read by its id, and whose scope a retest is to take.
func StoreOrigin(c *cycle.Cycle, tx *ledger.Tx, got model.Session) {
	s := StoreSession(c, tx, got)
	s.ScopeKey = plan.ScopeKey(got)
	ledger.Sessions.Put(tx, s)
}

// moveFindings has a session's findings planned again, after its project, address or shard has changed.
func moveFindings(tx *ledger.Tx, s *record.Session) {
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

// storeRetestMarker notes that a session is a retest of ours, which also settles its unanswered purchase.
func storeRetestMarker(tx *ledger.Tx, s *record.Session, m marker.Marker) {
	if s.Retest == nil {
		s.Retest = &record.Retest{Budget: m.Budget, Run: m.Run}
	} else if s.Retest.Cut != nil || slices.Equal(s.Retest.Refs, m.Refs) {
		return
	}
	tx.WakeRetested(s) // the findings that it named before
	s.Retest.TrimmedClaims = plan.TrimmedClaims(s.Retest, m)
	s.Retest.Refs = m.Refs
	for _, ref := range m.Refs {
		if f := tx.Finding(ref.Finding); !slices.Contains(f.Retests, s.ID) {
			if f.Retests = append(f.Retests, s.ID); f.Buying != nil && plan.AnswersPurchase(m, ref, f.Buying.Cause) {
				f.Buying = nil
			}
			ledger.Findings.Put(tx, f)
		}
	}
	tx.WakeRetested(s)
}

// storeSettings notes a retest's settings, and reports whether someone has changed them.
func storeSettings(r *record.Retest, got model.Session) (edited bool) {
	before := r.Settings
	r.Settings = cmp.Or(plan.SettingsKey(got), before)
	return before != "" && r.Settings != before
}

// storeRetestStatus works out from a retest's new status whether it has been started.
// One that a person has touched is theirs to start.
func storeRetestStatus(c *cycle.Cycle, s *record.Session, known, touched bool) {
	r := s.Retest
	switch {
	case s.Status.Running():
		r.Ended = time.Time{}
		if r.Started.IsZero() && (known || s.Updated.IsZero()) {
			r.Started = c.Client.Now()
		}
	case s.Status == model.Halted && r.Starting == nil:
		if touched {
			r.NoMoreStarts()
		}
		return
	case s.Status == model.Halted && !touched:
		return
	}
	// It has been started, by us or by someone else, whatever has become of it since.
	r.Starting, r.Blocked = nil, nil
	r.NoMoreStarts()
	if r.Started.IsZero() {
		r.Started = record.Latest(s.Updated, s.Created)
	}
}

// storeRetestProgress settles an unanswered start, and notes the retest's end. It runs only
// after the session's findings were read, so that a verdict is never mistaken for silence.
func storeRetestProgress(tx *ledger.Tx, s *record.Session, got *fetchedSession) {
	r := s.Retest
	r.NotFound = got.gone
	if got.hasRun && s.AwaitsStart() {
		r.Started, r.Starting = record.Latest(s.Updated, s.Created), nil
		r.NoMoreStarts()
	}
	r.Starting = r.Starting.Missed(got.began, record.PlatformLag)
	if s.Status == model.Complete || s.Status == model.Failed || s.Status == model.Halted && !s.AwaitsStart() {
		r.Ended = s.Updated
		if s.Updated.Before(r.Started) {
			r.Ended = got.asOf
		}
		tx.Audit(record.Audit{Event: record.EventRetestEnded, Session: s.ID, Status: string(s.Status), Basis: string(plan.ByPlatform)})
		tx.WakeRetested(s)
	}
}
