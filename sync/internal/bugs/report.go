package bugs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// maxPeriods is how many months or weeks a report can have.
const maxPeriods = 600

// noGroup names the group of the bugs that have no project, target or route.
const noGroup = "(none)"

// clockSlack lets a report that ends now count what a platform with a fast clock has dated ahead.
const clockSlack = 24 * time.Hour

// Report returns a period's figures.
func Report(s *setup.Setup, store *state.Store, q report.ReportQuery) (r report.Report, err error) {
	now := time.Now().UTC()
	r = report.Report{From: q.From, To: cmp.Or(q.Before, now.Truncate(time.Second)), By: q.By, Groups: []report.Group{}}
	whole := report.Period{From: q.From, Before: cmp.Or(q.Before, now.Add(clockSlack))}
	if !whole.From.Before(whole.Before) {
		return r, report.BadQuery("from lies in the future; give an earlier day")
	}
	var mistake error
	err = view(s, store, q.Filter, func(tx *ledger.Tx, f filter) {
		var totals tally
		groups := map[string]*tally{}
		tx.EachBug(func(b *record.Bug) {
			if !f.chooses(b) || !b.Found.Before(whole.Before) {
				return
			}
			totals.add(b, whole, now)
			r.UnreadHistories += b.Unread
			if q.From.IsZero() {
				r.From = record.Earliest(r.From, b.Found)
			}
			if key, grouped := groupOf(b, q.By); grouped {
				if groups[key] == nil {
					groups[key] = &tally{}
				}
				groups[key].add(b, whole, now)
			}
		})
		r.Totals = totals.figures()
		if q.By == "month" || q.By == "week" {
			r.Groups, mistake = byTime(tx, f, q.By, report.Period{From: r.From, Before: whole.Before}, now)
		} else {
			r.Groups = append(r.Groups, named(tx, groups, q.By)...)
		}
	})
	return r, cmp.Or(err, mistake)
}

// groupOf returns the key of a bug's group. A bug is in one group only, so that the groups add up to the totals.
func groupOf(b *record.Bug, by string) (key string, grouped bool) {
	switch by {
	case "project":
		return b.Projects[0], true
	case "target":
		return b.Hosts[0], true
	case "route":
		return firstRoute(b), true
	case "severity":
		return b.Severity.String(), true
	}
	return "", false
}

// named returns the groups in order: the worst severity first, and others by name.
func named(tx *ledger.Tx, tallies map[string]*tally, by string) (groups []report.Group) {
	for _, key := range slices.Sorted(maps.Keys(tallies)) {
		name := key
		if by == "project" {
			name = projectName(tx, key)
		}
		groups = append(groups, report.Group{Name: cmp.Or(name, noGroup), Figures: tallies[key].figures()})
	}
	slices.SortStableFunc(groups, func(a, b report.Group) int {
		if by == "severity" {
			first, _ := model.ParseSeverity(a.Name)
			second, _ := model.ParseSeverity(b.Name)
			return cmp.Compare(second, first)
		}
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	return groups
}

// byTime returns a group for each month or week of a period, up to the present one.
func byTime(tx *ledger.Tx, f filter, unit string, whole report.Period, now time.Time) ([]report.Group, error) {
	groups := []report.Group{}
	var periods []report.Period
	for start := whole.From; !start.IsZero() && start.Before(whole.Before); start = periods[len(periods)-1].Before {
		if len(periods) == maxPeriods {
			return nil, report.BadQuery(fmt.Sprintf("the period has over %d %ss; give a later from", maxPeriods, unit))
		}
		name, next := calendar(start, unit)
		if next.After(now) || next.After(whole.Before) {
			next = whole.Before
		}
		groups, periods = append(groups, report.Group{Name: name}), append(periods, report.Period{From: start, Before: next})
	}
	tallies := make([]tally, len(periods))
	tx.EachBug(func(b *record.Bug) {
		if !f.chooses(b) {
			return
		}
		last := b.Milestones[len(b.Milestones)-1]
		for i, p := range periods {
			if over := last.Status != model.Open && last.At.Before(p.From); !over && b.Found.Before(p.Before) {
				tallies[i].add(b, p, now)
			}
		}
	})
	for i := range groups {
		groups[i].Figures = tallies[i].figures()
	}
	return groups, nil
}

// calendar returns the name of the month or week that has a time, in UTC, and when the next begins. A week is named by its Monday.
func calendar(t time.Time, unit string) (name string, next time.Time) {
	t = t.UTC()
	if unit == "month" {
		return t.Format("2006-01"), time.Date(t.Year(), t.Month()+1, 1, 0, 0, 0, 0, time.UTC)
	}
	monday := t.Truncate(24*time.Hour).AddDate(0, 0, -(int(t.Weekday())+6)%7)
	return monday.Format(time.DateOnly), monday.AddDate(0, 0, 7)
}
