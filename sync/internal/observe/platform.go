// Package observe reads the platform and the trackers into the state, and marks what has
// changed as due for planning. It sends no write.
//
// A function named fetch makes requests, one named store puts a result in the
// state, and one named read does both.
package observe

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

const (
	day = 24 * time.Hour
	// sessionOverlap is how far each list of sessions reaches back before the last,
	// since the platform may commit a row after rows with later times.
	sessionOverlap = 5 * time.Minute
)

// Platform lists the sessions, and reads the findings of those that changed or are due for a recheck.
func Platform(c *cycle.Cycle) {
	readPlatform(c)
	raiseQuestions(c)
}

func readPlatform(c *cycle.Cycle) {
	if point := checkpoint(c); point.Config != c.Config.Digest {
		markAllDue(c, &point)
	}
	if c.Platform.Stopped() {
		return
	}
	c.Progress("listing sessions", 0, 0)
	defer c.Platform.WaitOutShortLimits()()
	began := cycle.Now()
	if !identifyAndList(c) {
		return
	}
	c.Platform.Done(plan.ListSessions)
	defer c.SessionPhase()()
	readDetails(c)
	countMissedPurchases(c, began)
	readDueSessions(c)
}

func checkpoint(c *cycle.Cycle) (point record.Checkpoint) {
	c.View(func(tx *ledger.Tx) { point, _ = ledger.Checkpoints.Get(tx, ledger.PlatformCheckpoint) })
	return point
}

// identifyAndList checks the key, and lists the sessions. If either fails it reports false, and the platform is down.
func identifyAndList(c *cycle.Cycle) bool {
	err := identify(c)
	if err == nil {
		err = listSessions(c, checkpoint(c))
	}
	if err != nil {
		c.Identity = nil
		// A key that was replaced since the last cycle has only now been identified.
		if trust(c).Account != "" {
			err = cmp.Or(checkAccount(c), err)
		}
		c.Platform.Down(err)
		return false
	}
	c.Platform.Succeeded()
	return true
}

// PlatformIsCurrent reports whether the state has all that the platform showed when the cycle began, apart from sessions whose reads fail.
func PlatformIsCurrent(c *cycle.Cycle) (current bool) {
	c.View(func(tx *ledger.Tx) {
		point, _ := ledger.Checkpoints.Get(tx, ledger.PlatformCheckpoint)
		current = c.Platform.HasDone(plan.ListSessions) && !slices.ContainsFunc(ledger.SessionsChanged.List(tx, "", ledger.NoLimit), func(seq uint64) bool {
			s := ledger.Sessions.At(tx, seq)
			return s.Retest == nil && s.Retry == nil && s.Read.Before(point.Since) // Our own writes mark a retest as changed.
		})
	})
	return current
}

// countMissedPurchases notes that the purchases which are still unanswered were not in the list of sessions that was asked for at began.
func countMissedPurchases(c *cycle.Cycle, began time.Time) {
	c.Update(func(tx *ledger.Tx) {
		buying := ledger.FindingsBuying.List(tx, "", ledger.NoLimit)
		if len(buying) == 0 || hasUnreadNewSession(c, tx) {
			return
		}
		for _, seq := range buying {
			ledger.Findings.Change(tx, seq, func(f *record.Finding) { f.Buying = f.Buying.Missed(began, record.PlatformLag) })
		}
	})
}

// identify checks the key, its account and its scopes before anything else, and again after every failure.
func identify(c *cycle.Cycle) error {
	if c.Identity != nil {
		return checkAccount(c) // A dry run may have asked, and stored the answer only in its copy of the state.
	}
	identity, err := c.Client.Me(c.Ctx)
	if err != nil {
		return err
	}
	if err := checkAccount(c); err != nil {
		return err
	}
	if missing := identity.Missing(c.Config.Scopes()...); len(missing) > 0 {
		return setup.MissingScopes(missing)
	}
	c.Identity = &identity
	return nil
}

// listSessions lists the sessions that have changed, and once a day all of them.
func listSessions(c *cycle.Cycle, point record.Checkpoint) error {
	began, asOf := cycle.Now(), c.Client.Now()
	all := c.Reach == cycle.Everything || c.Focus == nil && began.Sub(point.FullList) >= day
	var since time.Time
	if !all {
		since = point.Since.Add(-sessionOverlap)
	}
	sessions, err := c.Client.Sessions(c.Ctx, since)
	if err != nil {
		// A full list that keeps failing must not hold up the short one, so it is put off for an hour.
		if all && c.Reach == cycle.Scheduled && !point.FullList.IsZero() {
			c.Update(func(tx *ledger.Tx) {
				ledger.Checkpoints.Change(tx, ledger.PlatformCheckpoint, func(p *record.Checkpoint) { p.FullList = began.Add(time.Hour - day) })
			})
		}
		return err
	}
	projectChanged, err := listProjects(c, &point, sessions)
	if err != nil {
		return err
	}
	for chunk := range slices.Chunk(sessions, cycle.Page) {
		c.Update(func(tx *ledger.Tx) {
			for _, s := range chunk {
				storeSessionRow(c, tx, s)
			}
		})
	}
	point.Since = asOf
	if all {
		point.FullList = began
	}
	c.Update(func(tx *ledger.Tx) { ledger.Checkpoints.Put(tx, ledger.PlatformCheckpoint, point) })
	if projectChanged {
		markAllDue(c, &point)
	}
	return nil
}

// listProjects reads the projects when sessions have changed, and otherwise hourly.
// It reports whether a known project's name or metadata has changed.
func listProjects(c *cycle.Cycle, point *record.Checkpoint, sessions []model.Session) (changed bool, err error) {
	needed := slices.Contains(c.Config.Scopes(), setup.ScopeProjects)
	granted := c.Identity.Scopes != nil && len(c.Identity.Missing(setup.ScopeProjects)) == 0
	if !needed && !granted {
		return false, nil
	}
	due := c.Reach == cycle.Everything || time.Since(point.Projects) >= time.Hour
	c.View(func(tx *ledger.Tx) {
		due = due || slices.ContainsFunc(sessions, func(got model.Session) bool {
			s := ledger.Sessions.Get(tx, got.ID)
			return s == nil || s.Project != got.ProjectID || got.Updated.After(s.Updated)
		})
	})
	if !due {
		return false, nil
	}
	projects, err := c.Client.Projects(c.Ctx)
	if err != nil && !needed {
		return false, nil // Only the project's name on tickets depends on the list.
	} else if err != nil {
		return false, err
	}
	c.Update(func(tx *ledger.Tx) {
		for i, got := range projects {
			p, known := ledger.Projects.Get(tx, got.ID)
			projects[i].FormerNames = plan.FormerNames(c.Config, p, got)
			if len(p.FormerNames) == 0 && len(projects[i].FormerNames) > 0 {
				p.Renamed = cycle.Now()
			}
			changed = changed || known && (p.Name != got.Name || !maps.Equal(p.Metadata, got.Metadata))
			p.Name, p.Metadata, p.FormerNames = got.Name, got.Metadata, projects[i].FormerNames
			ledger.Projects.Put(tx, got.ID, p)
		}
		if changed { // Forgetting the config's digest makes markAllDue run even after a crash.
			point.Config = ""
			ledger.Checkpoints.Change(tx, ledger.PlatformCheckpoint, func(p *record.Checkpoint) { p.Config = "" })
		}
	})
	unknown := map[string]time.Time{}
	for _, name := range plan.UnknownProjects(c.Config, projects) {
		unknown[name] = record.Earliest(point.UnknownProjects[name], cycle.Now())
	}
	point.Projects, point.UnknownProjects = cycle.Now(), unknown
	return changed, nil
}
