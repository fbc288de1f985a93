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

// Overdue reports whether the whole of a due day has passed.
func Overdue(due, now time.Time) bool { return !due.IsZero() && day(now).After(due) }

// day returns the start of the day in UTC.
func day(t time.Time) time.Time { return t.UTC().Truncate(24 * time.Hour) }
