package pages

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/params"
	"github.com/findingsync/findingsync/internal/report"
)

const (
	// shortPeriod is the longest that is charted by week.
	shortPeriod = 120 * 24 * time.Hour
	// chartedYears is how far the charts over time reach back from the period's end.
	chartedYears = 5
)

type reportView struct {
	report.Report
	Fields  []field
	Presets []preset
	// LastDay is the last that the period includes, and Chosen the filter in words.
	LastDay time.Time
	Chosen  string
	// Empty says that no bug was open, or had anything happen to it, in the period.
	Empty bool
	// Unit is week or month. Cut says that the charts over time start later than the period.
	Unit       string
	Cut        bool
	Open, Flow columnChart
	Speed      speedChart
}

// preset is a link to a usual period.
type preset struct {
	anchor
	Current bool
}

func (s Site) report(r *http.Request) (page, error) {
	given, err := parameters(r)
	if err != nil {
		return page{}, err
	}
	q, queryErr := params.Report(given)
	names, namesErr := s.Source.FilterNames()
	status, err := s.Status()
	if err = cmp.Or(queryErr, namesErr, err); err != nil {
		return page{}, err
	}
	// A site tells its teams apart by project or by route, whichever it has more of.
	teams := "project"
	if len(names.Routes) > len(names.Projects) {
		teams = "route"
	}
	q.By = cmp.Or(q.By, teams)
	v := reportView{Chosen: describeFilter(q.Filter)}
	if v.Report, err = s.Source.Report(q); err != nil {
		return page{}, err
	}
	v.Fields = slices.Concat(
		[]field{dayField("from", given.Get("from")), dayField("to", given.Get("to")), menu("by", "Group by", q.By, optionsOf(report.Groupings)...)},
		filterFields(q.Filter, names))
	v.Presets, v.LastDay = presets(status.At.UTC(), valuesOf(v.Fields)), v.To.Add(-time.Second)
	t := v.Totals
	if v.Empty = t.Opened+t.Open+t.Fixed+t.Accepted+t.FalsePositive+t.Retests == 0; !v.Empty {
		err = s.addCharts(&v, q, teams, status.At)
	}
	return page{Title: "Report", Template: "report", Body: v, Status: status}, err
}

// addCharts asks for the groups that the charts need, unless the report has them. Two charts are by week or month.
// The chart of the time to fix follows the report's own grouping, or is by teams if the report is grouped by time.
func (s Site) addCharts(v *reportView, q report.ReportQuery, teams string, now time.Time) error {
	groups := func(by string, from time.Time) ([]report.Group, error) {
		if by == q.By && from.Equal(q.From) {
			return v.Groups, nil
		}
		other, err := s.Source.Report(report.ReportQuery{Filter: q.Filter, Period: report.Period{From: from, Before: q.Before}, By: by})
		return other.Groups, err
	}
	end, from := v.To, q.From
	if end.After(now) {
		end = now
	}
	switch {
	case q.By == "week" || q.By == "month":
		v.Unit = q.By
	case end.Sub(v.From) <= shortPeriod:
		v.Unit, teams = "week", q.By
	default:
		v.Unit, teams = "month", q.By
	}
	if earliest := time.Date(end.Year()-chartedYears, end.Month(), 1, 0, 0, 0, 0, time.UTC); v.From.Before(earliest) {
		from, v.Cut = earliest, true
	}
	overTime, timeErr := groups(v.Unit, from)
	byTeam, err := groups(teams, q.From)
	v.Open, v.Flow, v.Speed = openChart(v.Unit, overTime), flowChart(v.Unit, overTime), newSpeedChart(teams, byTeam)
	return cmp.Or(timeErr, err)
}

// dayField is a date picker, unless the address gives a time, which a picker would drop.
func dayField(name, value string) field {
	f := field{Name: name, Label: sentence(name), Type: "date", Value: value}
	if len(value) > len(time.DateOnly) {
		f.Type = "text"
	}
	return f
}

func presets(now time.Time, values url.Values) []preset {
	iso := func(t time.Time) string { return t.Format(time.DateOnly) }
	between := func(label, from, to string) preset {
		return preset{anchor{label, address("report", values, "from", from, "to", to)}, values.Get("from") == from && values.Get("to") == to}
	}
	quarter := time.Date(now.Year(), now.Month()-(now.Month()-1)%3, 1, 0, 0, 0, 0, time.UTC)
	return []preset{
		between("Last 30 days", iso(now.AddDate(0, 0, -29)), ""),
		between("This quarter", iso(quarter), ""),
		between("Last quarter", iso(quarter.AddDate(0, -3, 0)), iso(quarter.AddDate(0, 0, -1))),
		between("All time", "", ""),
	}
}
