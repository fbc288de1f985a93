package plan

import (
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
)

const extension = "/extend until 2027-06-01 the vendor's patch is late"

// overdue has the ticket a day past its deadline of 2027-03-08.
func (s *scene) overdue() {
	s.Route.SLA = config.SLA{Days: map[model.Severity]int{model.Critical: 2, model.High: 7, model.Low: 200}}
	s.wait(8 * 24 * time.Hour)
	s.sync()
}

func (s *scene) extended() {
	s.comment(approver, extension)
	s.sync()
}

func TestTheDeadlineAfterAnExtension(t *testing.T) {
	const first, granted = "2027-03-08", "2027-06-01"
	merge := func(s *scene, deadline time.Time, extended bool) {
		s.add("f2", marker.Join).Found = noon
		on := s.Ticket.Member("f2")
		on.Merged, on.Wording, on.Deadline, on.Extended, on.ExtendedFor = true, "f2", deadline, extended, model.High
	}
	for _, c := range []struct {
		name      string
		given     func(*scene)
		due, says string
	}{
		{"granted", func(s *scene) { s.comment(approver, extension) }, granted, "from 2027-03-08 to 2027-06-01, as sec decided"},
		{"only requested", func(s *scene) { s.comment(developer, extension) }, first, "asks for /extend until 2027-06-01"},
		{"approved", func(s *scene) { s.requested(extension); s.comment(approver, "/approve") }, granted, "dev asked and sec approved"},
		{"in place of a request", func(s *scene) { s.requested(riskRequest); s.comment(approver, extension) }, granted, "ends the request by dev"},
		{"capped", func(s *scene) { s.Route.AcceptRiskMax = 10 * 24 * time.Hour; s.comment(approver, extension) }, "2027-03-19", "longest"},
		{"without a date", func(s *scene) { s.comment(approver, "/extend a while") }, first, `needs "until`},
		{"into the past", func(s *scene) { s.comment(approver, "/extend until 2027-03-09 x") }, first, "not in the future"},
		{"to an earlier day", func(s *scene) { s.extended(); s.comment(approver, "/extend until 2027-05-01 x") }, granted, "is 2027-06-01 already"},
		{"requested for an earlier day", func(s *scene) { s.extended(); s.comment(developer, "/extend until 2027-05-01 x") }, granted, "is 2027-06-01 already"},
		{"with no deadline", func(s *scene) { s.Route.SLA.Days = nil; s.comment(approver, extension) }, "0001-01-01", "has no deadline"},
		{"it covers a later repeat", func(s *scene) { s.extended(); s.add("f2", marker.Join) }, granted, ""},
		{"a higher severity ends it", func(s *scene) { s.extended(); s.Findings["f1"].Severity = model.Critical }, "2027-03-03", ""},
		{"a lower one may give more time", func(s *scene) { s.extended(); s.Findings["f1"].Severity = model.Low }, "2027-09-17", ""},
		{"a regression ends it", func(s *scene) { s.extended(); s.settled(model.Remediated); s.becomes("f1", model.Open) }, "2027-03-16", ""},
		{"also under a new id", func(s *scene) { s.extended(); s.settled(model.Remediated); s.add("f2", marker.Join) }, "2027-03-16", ""},
		{"a bug that is merged in keeps its deadline", func(s *scene) { s.extended(); merge(s, day(noon).AddDate(0, 0, 7), false) }, first, ""},
		{"and its own extension", func(s *scene) { s.extended(); merge(s, day(noon).AddDate(0, 2, 0), true) }, "2027-05-01", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScene(t)
			s.overdue()
			c.given(s)
			s.sync()
			if due := formatDay(s.Ticket.Agreed.Due); due != c.due || !strings.Contains(s.text, c.says) {
				t.Errorf("due on %s; want %s, and %q in:\n%s", due, c.due, c.says, s.text)
			}
		})
	}
}

func TestAnExtensionLiftsOverdueUntilItsDay(t *testing.T) {
	s := newScene(t)
	s.overdue()
	s.comment(approver, extension)
	equal(t, s.sync(), []string{"comment (extended)", "edit body due -overdue (finding_edited)"})
	equal(t, s.out.Wake, time.Date(2027, 6, 2, 0, 0, 0, 0, time.UTC))
}
