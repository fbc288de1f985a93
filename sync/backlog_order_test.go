package sync_test

import (
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/internal/sandbox/workload"
)

// A large batch is filled with milder findings, and a possible duplicate waits for the ticket that it is to name.
func TestMilderFindingsDoNotOvertakeOneThatWaitsForItsBatch(t *testing.T) {
	metered(t, 0, "", func(m *meter) {
		if m.Dialect != workload.JiraCloud {
			return
		}
		project, ended := m.Platform.AddProject("Weekly", nil), time.Now().Add(-time.Hour)
		report := func(address, vector string, numbers ...int) {
			session := m.Platform.AddSession(platformsim.Session{ProjectID: project, Address: address, Created: ended})
			for _, n := range numbers {
				m.Platform.AddFinding(session, platformsim.Finding{Title: workload.Finding(n).Title, Vector: vector})
			}
		}
		const high, low = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N", "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N"
		var many []int
		for n := range 60 {
			many = append(many, n)
		}
		report("https://a.example", high, many...)
		time.Sleep(time.Second)
		report("https://a.example", high, 0, 0)
		report("https://b.example", low, 100)
		m.cycle()
		tickets := m.Desk.Tickets()
		has := func(label string) int {
			return slices.IndexFunc(tickets, func(t sandbox.Ticket) bool { return slices.Contains(t.Labels, label) })
		}
		if waited, mild := has("possible-duplicate"), has("severity:low"); waited < 0 || mild != len(tickets)-1 {
			m.t.Errorf("of %d tickets, the first possible duplicate is at %d and the mild one at %d", len(tickets), waited, mild)
		}
	})
}
