// Package params reads queries about bugs, and checks reports of deployments. A command's flags and a URL's
// parameters have the same names, so the commands, the API and the pages all read them here.
package params

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
)

// reader takes values out of a set, and keeps the first mistake.
type reader struct {
	values url.Values
	known  []string
	err    error
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = report.BadQuery(fmt.Sprintf(format, args...))
	}
}

// maxLength is the most bytes in a value.
const maxLength = 2000

// given returns the values of a name, which may be written with underscores for its hyphens.
func (r *reader) given(name string) []string {
	spellings := slices.Compact([]string{name, strings.ReplaceAll(name, "-", "_")})
	r.known = append(r.known, spellings...)
	var all []string
	for _, spelling := range spellings {
		all = append(all, r.values[spelling]...)
	}
	switch {
	case len(all) > 1:
		r.fail("%s is given twice; give it once", name)
	case len(all) == 1 && len(all[0]) > maxLength:
		r.fail("%s is over %d bytes long", name, maxLength)
	}
	return all
}

// text returns a value, or nothing. A form sends its empty fields, so an empty value is none.
func (r *reader) text(name string) string {
	if all := r.given(name); len(all) > 0 && r.err == nil {
		return strings.TrimSpace(all[0])
	}
	return ""
}

// flag is true for a name with no value too.
func (r *reader) flag(name string) bool {
	all := r.given(name)
	if len(all) == 0 {
		return false
	}
	on, err := strconv.ParseBool(cmp.Or(all[0], "true"))
	if err != nil {
		r.fail("%s is neither true nor false", name)
	}
	return on
}

func (r *reader) oneOf(name string, choices []string) string {
	value := strings.ToLower(r.text(name))
	if value != "" && !slices.Contains(choices, value) {
		r.fail("%s %q is not known; give one of %s", name, value, strings.Join(choices, ", "))
	}
	return value
}

func (r *reader) count(name string) int {
	n, err := strconv.ParseUint(cmp.Or(r.text(name), "0"), 10, 31)
	if err != nil {
		r.fail("%s is not a whole number from 0 up", name)
	}
	return int(n)
}

func (r *reader) duration(name string) *time.Duration {
	text := r.text(name)
	if text == "" {
		return nil
	}
	d, err := config.ParseDuration(text)
	if err != nil {
		r.fail("%s %q %v", name, text, err)
	}
	return &d
}

// lastYear is the last that JSON can hold in a time.
const lastYear = 9999

// DayOrTime reads the value of a flag or parameter as an RFC 3339 time, or as a date, which gives the start
// of that day in UTC. Empty text gives the zero time.
func DayOrTime(name, text string) (moment time.Time, isDay bool, err error) {
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day, true, nil
	}
	if moment, err = time.Parse(time.RFC3339, text); err != nil && text != "" {
		return moment, false, fmt.Errorf("%s %q is neither a day, as in 2026-01-31, nor a time, as in 2026-01-31T09:00:00Z", name, text)
	}
	return moment, false, nil
}

// moment reads a time in UTC, or a date, to which it adds timeOfDay.
func (r *reader) moment(name string, timeOfDay time.Duration) time.Time {
	text := r.text(name)
	moment, isDay, err := DayOrTime(name, text)
	moment = moment.UTC()
	if err != nil {
		r.fail("%v", err)
	} else if moment.Year() < 1 || moment.Year() > lastYear {
		r.fail("%s %q lies outside the years 1 to %d", name, text, lastYear)
	}
	if isDay {
		return moment.Add(timeOfDay)
	}
	return moment
}

// period reads from and to. The day that to names is included.
func (r *reader) period() report.Period {
	p := report.Period{From: r.moment("from", 0), Before: r.moment("to", 24*time.Hour)}
	if p.Before.Year() > lastYear { // People write 9999-12-31 for "no end".
		p.Before = time.Time{}
	}
	if !p.Before.IsZero() && !p.From.Before(p.Before) {
		r.fail("from must lie before to")
	}
	return p
}

func (r *reader) filter(severity model.Severity) report.Filter {
	f := report.Filter{Project: r.text("project"), Target: r.text("target"), Route: r.text("route"), Severity: severity}
	if text := r.text("severity"); text != "" {
		var ok bool
		if f.Severity, ok = model.ParseSeverity(text); !ok || f.Severity == model.Unknown {
			r.fail("severity %q is not known; give critical, high, medium, low or info", text)
		}
	}
	return f
}

// done refuses the names that nothing has read, since a misspelt filter would silently choose other bugs.
func (r *reader) done() error {
	for _, name := range slices.Sorted(maps.Keys(r.values)) {
		if !slices.Contains(r.known, name) {
			r.fail("there is no parameter %.40q; the nearest is %s", name, config.Nearest(name, r.known))
		}
	}
	return r.err
}

// Bugs reads the query of the list command. Like the others, it fails only with a [report.BadQuery].
func Bugs(values url.Values) (report.BugQuery, error) {
	r := reader{values: values}
	q := report.BugQuery{
		Filter: r.filter(model.Unknown), All: r.flag("all"), Overdue: r.flag("overdue"), DueWithin: r.duration("due-within"),
		Waiting: r.oneOf("waiting", report.Waits), Search: r.text("search"), Sort: r.oneOf("sort", report.Orders), Reverse: r.flag("reverse"),
		Offset: r.count("offset"), Limit: r.count("limit"),
	}
	return q, r.done()
}

// Report reads the query of the report command.
func Report(values url.Values) (report.ReportQuery, error) {
	r := reader{values: values}
	q := report.ReportQuery{Filter: r.filter(model.Unknown), Period: r.period(), By: r.oneOf("by", report.Groupings)}
	return q, r.done()
}

// Gate reads the query of the gate command.
func Gate(values url.Values) (report.GateQuery, error) {
	r := reader{values: values}
	q := report.GateQuery{Filter: r.filter(model.High), Overdue: r.flag("overdue"), Strict: r.flag("strict"), MaxAge: *cmp.Or(r.duration("max-age"), new(time.Hour))}
	if q.Target+q.Project+q.Route == "" {
		r.fail("give a target, a project or a route")
	}
	return q, r.done()
}
