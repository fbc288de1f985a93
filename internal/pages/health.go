package pages

import (
	"net/http"
	"time"

	"github.com/findingsync/findingsync/internal/report"
)

// expiryNotice is how long before a credential expires the page warns of it. The alert rules use the same time.
const expiryNotice = 14 * 24 * time.Hour

// statusView is a status with the totals that the overview and the health page show.
type statusView struct {
	report.Status
	Connections             []report.Connection
	AttentionTotal, Backlog int
}

func newStatusView(status report.Status) statusView {
	status.Platform.Name = report.Platform
	v := statusView{Status: status, Connections: append([]report.Connection{status.Platform}, status.Trackers...), AttentionTotal: report.Sum(status.AttentionBy)}
	for _, tracker := range status.Trackers {
		v.Backlog += tracker.Backlog
	}
	return v
}

// moment is a time, with words such as "2 hours ago" that count from when the status was read.
type moment struct {
	Time     time.Time
	Relative string
}

// When prepares a time for the template "time".
func (v statusView) When(t time.Time) moment { return moment{t, relative(t, v.At)} }

// Expiring reports whether a credential expires soon, or has expired.
func (v statusView) Expiring(end time.Time) bool { return end.Sub(v.At) < expiryNotice }

type healthView struct {
	statusView
	Headline      headline
	AgeTable      ageTable
	Statuses      []statusTotal
	UnroutedTotal int
}

type statusTotal struct {
	Status string
	Count  int
}

func (s Site) health(*http.Request) (page, error) {
	status, err := s.Status()
	if err != nil {
		return page{}, err
	}
	v := healthView{statusView: newStatusView(status), AgeTable: newAgeTable(status.Ages), UnroutedTotal: report.Sum(status.Unrouted)}
	v.Headline = syncHeadline(v.statusView, "The sync is working")
	for _, row := range report.ByStatus(status.Findings) {
		if total := report.Sum(row.BySeverity); total > 0 || row.Status != report.OtherStatus {
			v.Statuses = append(v.Statuses, statusTotal{row.Status, total})
		}
	}
	return page{Title: v.Headline.Text, Template: "health", Body: v, Live: true, Status: status}, nil
}
