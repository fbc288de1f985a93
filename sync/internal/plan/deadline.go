package plan

import (
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Deadline returns the day by which a finding is due, or zero.
func Deadline(sla config.SLA, severity model.Severity, since time.Time) time.Time {
	days, ok := sla.Days[severity]
	if !ok {
		return time.Time{}
	}
	return day(record.Latest(since, sla.NotBefore)).AddDate(0, 0, days)
}

// Deadline returns the day by which a finding with no ticket is due, or zero: the earliest that
// one of its routes gives, whether on hold or not. With no route, the defaults give it.
// A finding that import_since leaves out has none: its status is not even kept current.
func (c FindingCase) Deadline(defaults *config.Route) (due time.Time) {
	f := c.Finding
	if !f.Unfiled() || c.BeforeImport {
		return due
	}
	if len(c.MatchedRoutes) == 0 {
		return Deadline(defaults.SLA, f.Severity, f.Found)
	}
	for _, matched := range c.MatchedRoutes {
		due = record.Earliest(due, Deadline(matched.Route.SLA, f.Severity, f.Found))
	}
	return due
}

// Overdue reports whether the whole of a due day has passed.
func Overdue(due, now time.Time) bool { return !due.IsZero() && day(now).After(due) }

// day returns the start of the day in UTC.
func day(t time.Time) time.Time { return t.UTC().Truncate(24 * time.Hour) }
