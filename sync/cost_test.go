package sync_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/internal/sandbox/workload"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/azure"
	"github.com/findingsync/findingsync/trackers/github"
	"github.com/findingsync/findingsync/trackers/gitlab"
	"github.com/findingsync/findingsync/trackers/jira"
)

// bill is the requests that were made, and how many of the tracker's were writes.
type bill struct{ platform, tracker, writes int }

// bills has one for each dialect.
type bills struct{ cloud, dataCenter, gitHub bill }

func (b bills) of(dialect workload.Dialect) bill {
	return map[workload.Dialect]bill{workload.JiraCloud: b.cloud, workload.JiraDataCenter: b.dataCenter, workload.GitHub: b.gitHub}[dialect]
}

// meter is an engine on a virtual clock, with every request noted.
type meter struct {
	*workload.Site
	t      *testing.T
	engine *sync.Engine
	// requests are the tracker's since the last bill.
	requests []string
}

// metered runs a test on each dialect, with so many findings that have no tickets yet.
func metered(t *testing.T, findings int, platformKeys string, test func(*meter)) {
	for _, dialect := range []workload.Dialect{workload.JiraCloud, workload.JiraDataCenter, workload.GitHub} {
		t.Run(string(dialect), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Second / 2) // a session that changed on a whole second is read twice
				m := &meter{Site: workload.New(dialect), t: t}
				// Reads side by side would race to learn how the platform pages.
				m.PlatformKeys = ", concurrency: 1" + platformKeys
				m.Fill("Storefront", findings)
				m.TrackerGate.Inject(func(r *http.Request) sandbox.Fault {
					line := r.Method + " " + r.URL.Path
					if r.Header.Get("If-None-Match") != "" {
						line += " (conditional)"
					}
					m.requests = append(m.requests, line)
					return nil
				})
				m.open()
				test(m)
			})
		})
	}
}

func (m *meter) open() {
	network, text := m.Network()
	path := filepath.Join(m.t.TempDir(), "config.yaml")
	m.must(os.WriteFile(path, []byte(text+"retest: {mode: request, delay: 0s}\n"), 0o600))
	cfg, err := config.Load(path, []trackers.Adapter{jira.Adapter(), github.Adapter(), gitlab.Adapter(), azure.Adapter()})
	m.must(err)
	store, err := state.Open(cfg.State, state.WithCommitHook(func() error { return nil }))
	m.must(err)
	m.t.Cleanup(func() { m.must(store.Close()) })
	m.engine, err = sync.New(cfg, store, sync.Options{Log: slog.New(slog.DiscardHandler), Transport: network})
	m.must(err)
}

func (m *meter) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// cycle makes one, and lets a minute pass.
func (m *meter) cycle() report.Summary {
	m.t.Helper()
	summary, err := m.engine.Once(m.t.Context(), false)
	m.must(err)
	// A claim's retest waits for someone to start it.
	if summary.Failed > 0 || summary.Deferred > 0 && m.claimed() == 0 {
		m.t.Fatalf("the cycle left work undone: %+v", summary)
	}
	time.Sleep(time.Minute)
	return summary
}

// settle imports the findings, and goes on until their tickets have left the overlap window.
func (m *meter) settle() {
	m.t.Helper()
	m.cycle()
	time.Sleep(11 * time.Minute)
	m.cycle()
	m.take()
}

func (m *meter) take() bill {
	m.t.Helper()
	m.requests = nil // The gate's lock, taken below, orders this before a running engine's next request.
	platform, tracker := m.PlatformGate.Take(), m.TrackerGate.Take()
	if platform.Writes > 0 {
		m.t.Errorf("%d writes to the platform", platform.Writes)
	}
	return bill{platform.Requests, tracker.Requests, tracker.Writes}
}

// wantOfCycle makes a cycle, and checks only its requests to the tracker.
func (m *meter) wantOfCycle(what string, requests, writes int) {
	m.t.Helper()
	m.cycle()
	if got := m.take(); got.tracker != requests || got.writes != writes {
		m.t.Errorf("%s cost %+v, want %d requests to the tracker, %d of them writes", what, got, requests, writes)
	}
}

func (m *meter) want(what string, want bill) {
	m.t.Helper()
	requests := strings.Join(m.requests[:min(len(m.requests), 40)], "\n")
	if got := m.take(); got != want {
		m.t.Errorf("%s cost %+v, want %+v; the tracker was asked:\n%s", what, got, want, requests)
	}
}

const noRecheck = ", recheck: 12h"

var idleBills = bills{bill{1, 2, 0}, bill{1, 2, 0}, bill{1, 1, 0}}

func (m *meter) wantOverIdle(what string, cycles int, want bills) {
	m.t.Helper()
	idle, extra := idleBills.of(m.Dialect), want.of(m.Dialect)
	m.want(what, bill{cycles*idle.platform + extra.platform, cycles*idle.tracker + extra.tracker, extra.writes})
}

// Jira takes a write per 50 tickets and a read per 100, GitHub a write each, and
// the platform a read per session and a sample or two of the findings: no history is read before a ticket exists.
func TestCostOfTheFirstImport(t *testing.T) {
	if testing.Short() {
		t.Skip("it imports hundreds of findings")
	}
	for _, size := range []struct {
		findings int
		want     bills
	}{
		{40, bills{bill{8, 15, 4}, bill{8, 14, 4}, bill{8, 44, 40}}},
		{240, bills{bill{19, 17, 6}, bill{19, 16, 6}, bill{19, 244, 240}}},
	} {
		t.Run(fmt.Sprint(size.findings), func(t *testing.T) {
			metered(t, size.findings, "", func(m *meter) {
				m.cycle()
				m.want("the import", size.want.of(m.Dialect))
				if got := len(m.Desk.Tickets()); got != size.findings {
					m.t.Errorf("%d tickets for %d findings", got, size.findings)
				}
			})
		})
	}
}

func TestCostOfAnIdleCycleDoesNotGrow(t *testing.T) {
	if testing.Short() {
		t.Skip("it imports hundreds of findings")
	}
	for _, findings := range []int{20, 120} {
		t.Run(fmt.Sprint(findings), func(t *testing.T) {
			metered(t, findings, noRecheck, func(m *meter) {
				m.settle()
				for range 3 {
					m.cycle()
					if m.Dialect == workload.GitHub && !strings.HasSuffix(m.requests[0], "(conditional)") {
						m.t.Errorf("%s has no If-None-Match", m.requests[0])
					}
					m.wantOverIdle("an idle cycle", 1, bills{})
				}
			})
		})
	}
}

// With every session, history and ticket overdue, a cycle still reads only so many.
func TestCostOfRecheckAndRotationIsCapped(t *testing.T) {
	if testing.Short() {
		t.Skip("it imports hundreds of findings")
	}
	for _, findings := range []int{80, 120} {
		t.Run(fmt.Sprint(findings), func(t *testing.T) {
			metered(t, findings, ", recheck: 1m, recheck_limit: 4", func(m *meter) {
				m.settle()
				time.Sleep(25 * time.Hour)
				m.cycle() // lists all sessions, and the projects
				m.take()
				for range 2 {
					m.cycle()
					m.want("a cycle at the cap", bills{bill{5, 3, 0}, bill{5, 4, 0}, bill{5, 2, 0}}.of(m.Dialect))
				}
			})
		})
	}
}

// A write comes back as a change, and the ticket is read once more: a person
// may have changed it in the same moment. That echo is billed apart.
func TestCostOfOneChange(t *testing.T) {
	const overlapCycles = 13
	for _, change := range []struct {
		name   string
		make   func(*workload.Site)
		writes []string
		// Both are over idle.
		cycle, echo bills
	}{
		{
			"new", func(s *workload.Site) { s.Platform.AddFinding(s.Sessions[1], workload.Finding(len(s.Findings))) },
			[]string{"create"}, bills{bill{2, 5, 1}, bill{2, 5, 1}, bill{2, 2, 1}}, bills{},
		},
		{
			"edited", func(s *workload.Site) {
				s.Platform.EditFinding(s.Findings[30], func(f *platformsim.Finding) { f.Impact += " Invoices too." })
			},
			[]string{"edit"}, bills{bill{3, 4, 1}, bill{3, 4, 1}, bill{3, 5, 1}}, bills{bill{0, 1, 0}, bill{0, 1, 0}, bill{0, 2, 0}},
		},
		{
			"remediated", func(s *workload.Site) { s.Platform.SetStatus(s.Findings[30], "REMEDIATED", "tester", "Verified.") },
			[]string{"comment", "close"}, bills{bill{5, 5, 2}, bill{5, 5, 2}, bill{5, 5, 2}}, bills{bill{0, 1, 0}, bill{0, 1, 0}, bill{0, 3, 0}},
		},
	} {
		t.Run(change.name, func(t *testing.T) {
			metered(t, 40, noRecheck, func(m *meter) {
				m.settle()
				change.make(m.Site)
				totals := m.cycle().Totals
				for _, kind := range change.writes {
					if len(totals) != 1 || totals[0].Actions[kind] != 1 {
						m.t.Errorf("want one %s, got %+v", kind, totals)
					}
				}
				m.wantOverIdle("the change", 1, change.cycle)
				for range overlapCycles {
					m.cycle()
				}
				m.wantOverIdle("its echo", overlapCycles, change.echo)
				m.cycle()
				m.wantOverIdle("the next cycle", 1, bills{})
			})
		})
	}
}

func TestCostOfStatusIsNoRequest(t *testing.T) {
	metered(t, 20, "", func(m *meter) {
		m.settle()
		status, err := m.engine.Status()
		m.must(err)
		if got := m.take(); status.Tickets != 20 || got != (bill{}) {
			m.t.Errorf("status counts %d of 20 tickets, and cost %+v", status.Tickets, got)
		}
	})
}
