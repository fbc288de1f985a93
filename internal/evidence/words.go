package evidence

// This file turns values into the document's words.

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/terminal"
)

var functions = template.FuncMap{
	"text": terminal.Clean, "day": day, "moment": moment, "figure": figure, "count": count, "link": link, "span": span,
	"period": period, "filters": filters, "standing": standing, "authority": authority, "reason": reason, "story": story,
	"severities": func() []string { return report.Severities },
	"deadline": func(days map[string]int, severity string) string {
		if n, given := days[severity]; given {
			return strconv.Itoa(n)
		}
		return nothing
	},
}

// nothing fills a cell that has no value.
const nothing = "–"

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func figure(value *float64, unit string) string {
	if value == nil {
		return nothing
	}
	return strconv.FormatFloat(*value, 'f', -1, 64) + unit
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func span(d time.Duration) string {
	if d%(24*time.Hour) == 0 {
		return count(int(d/(24*time.Hour)), "day")
	}
	return d.String()
}

// link returns a ticket's address without a user or password, or nothing if it is no web address.
func link(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return ""
	}
	u.User = nil
	return u.String()
}

// period names a period of whole days by its first and last day.
func period(p report.Period) string {
	if whole := func(t time.Time) bool { return t.Equal(t.Truncate(24 * time.Hour)) }; whole(p.From) && whole(p.Before) {
		return day(p.From) + " to " + day(p.Before.Add(-time.Second))
	}
	return moment(p.From) + " to " + moment(p.Before)
}

// filters lists those that were used. Of a target it gives only the host, since the rest of a URL may hold a password.
func filters(f report.Filter) (used []string) {
	for _, filter := range [][2]string{{"project", f.Project}, {"target", config.ASCIIHost(f.Target)}, {"route", f.Route}} {
		if filter[1] != "" {
			used = append(used, filter[0]+" "+terminal.Clean(filter[1]))
		}
	}
	if f.Severity != model.Unknown {
		used = append(used, "severity "+f.Severity.String()+" or worse, or unknown")
	}
	return used
}

var statusWords = map[model.Status]string{
	model.Open: "Open", model.Remediated: "Fixed", model.AcceptedRisk: "Risk accepted", model.FalsePositive: "False positive",
}

// standing says how a bug stood at the period's end.
func standing(b *report.EvidenceBug) string {
	switch status := model.Status(b.Status); {
	case b.Late && status == model.Open:
		return "Open, overdue"
	case b.Late:
		return "Fixed late"
	default:
		return statusWords[status]
	}
}

// authority says who settled a bug, and on what basis.
func authority(s report.EvidenceSettlement) string {
	by := terminal.Clean(cmp.Or(s.By, "someone whom the platform does not name"))
	switch {
	case s.Estimated:
		return "on the platform; who did so is not known, and the date is an estimate"
	case s.Basis == "approver" && s.AskedBy != "":
		return "by " + by + ", an approver, at the request of " + terminal.Clean(s.AskedBy)
	case s.Basis == "approver":
		return "by " + by + ", an approver"
	case s.Basis == "policy":
		return "by a rule, which carries the decision on an earlier report over to its repeat"
	case s.AfterRetest:
		return "by " + by + ", as the platform's verdict on a retest"
	}
	return "by " + by + ", on the platform"
}

// line is a line of a bug's story.
type line struct {
	At           time.Time
	What, Reason string
}

// story lists what happened to a bug after it was found, in order.
func story(b *report.EvidenceBug) (lines []line) {
	for _, x := range b.Extensions {
		lines = append(lines, line{At: x.At, What: fmt.Sprintf("Deadline extended from %s to %s by %s", day(x.From), day(x.To), terminal.Clean(cmp.Or(x.By, "an approver")))})
	}
	for _, r := range b.Retests {
		what := "Retest " + r.Verdict + ", requested on " + day(r.Requested)
		if r.Verdict == "" {
			what = "Retest requested, with no verdict"
		}
		if r.Session != "" {
			what += " (session " + terminal.Clean(r.Session) + ")"
		}
		lines = append(lines, line{At: cmp.Or(r.At, r.Requested), What: what})
	}
	for _, s := range b.Settlements {
		what := statusWords[model.Status(s.Status)]
		if s.Until != "" {
			what += " until " + s.Until
		}
		lines = append(lines, line{At: s.At, What: what + " " + authority(s), Reason: reason(s)})
	}
	for _, at := range b.Reopened {
		lines = append(lines, line{At: at, What: "Open again"})
	}
	slices.SortStableFunc(lines, func(a, b line) int { return a.At.Compare(b.At) })
	return lines
}
