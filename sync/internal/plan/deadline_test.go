package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestDeadlineOfAFindingWithNoTicket(t *testing.T) {
	within := func(days int) *config.Route {
		return &config.Route{Hold: true, SLA: config.SLA{Days: map[model.Severity]int{model.High: days}}}
	}
	after := func(days int) time.Time { return day(noon).AddDate(0, 0, days) }
	for name, c := range map[string]struct {
		finding record.Finding
		matches []MatchedRoute
		want    time.Time
	}{
		"the earliest route":  {record.Finding{Status: model.Open}, []MatchedRoute{{Route: within(30)}, {Route: &config.Route{}}, {Route: within(7)}}, after(7)},
		"a route with no sla": {record.Finding{Status: model.Open}, []MatchedRoute{{Route: &config.Route{}}}, time.Time{}},
		"no route":            {record.Finding{Status: model.InRetest}, nil, after(90)},
		"settled":             {record.Finding{Status: model.Remediated}, nil, time.Time{}},
		"deleted":             {record.Finding{Status: model.Open, Gone: true}, nil, time.Time{}},
		"on a ticket":         {record.Finding{Status: model.Open, Links: []record.Link{{}}}, nil, time.Time{}},
	} {
		c.finding.Severity, c.finding.Found = model.High, noon
		if got := (FindingCase{Finding: &c.finding, MatchedRoutes: c.matches}).Deadline(within(90)); !got.Equal(c.want) {
			t.Errorf("%s: %v", name, got)
		}
		if got := (FindingCase{Finding: &c.finding, MatchedRoutes: c.matches, BeforeImport: true}).Deadline(within(90)); !got.IsZero() {
			t.Errorf("%s, left out by import_since: %v", name, got)
		}
	}
}
