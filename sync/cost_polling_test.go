package sync_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/workload"
	"github.com/findingsync/findingsync/sync/internal/plan"
)

// claimed returns how many findings the close of a ticket has moved on the platform.
func (m *meter) claimed() (n int) {
	for _, id := range m.Findings {
		if status := m.Platform.Finding(id).Status; status != "OPEN" && status != "REMEDIATED" {
			n++
		}
	}
	return n
}

func (m *meter) setLag(lag time.Duration) {
	switch sim := m.Desk.(type) {
	case *jirasim.Server:
		sim.Set(func(o *jirasim.Options) { o.IndexLag, o.StaleBulkFetch = lag, true })
	case *githubsim.Server:
		sim.Set(func(o *githubsim.Options) { o.ListLag = lag })
	}
}

// Jira is asked for one usual page, and for the other tickets' versions by the thousand.
func TestCostInsideTheOverlapWindow(t *testing.T) {
	if testing.Short() {
		t.Skip("it imports hundreds of findings")
	}
	metered(t, 320, noRecheck, func(m *meter) {
		m.cycle()
		m.cycle()
		m.take()
		m.cycle()
		if got, want := m.take().tracker, (bills{bill{tracker: 4}, bill{tracker: 3}, bill{tracker: 1}}).of(m.Dialect).tracker; got != want {
			m.t.Errorf("the third cycle made %d requests, want %d", got, want)
		}
		m.setLag(150 * time.Second)
		m.Desk.Close(sandbox.Engineer, m.Desk.Tickets()[300].Key, sandbox.Fixed)
		for range 4 {
			m.cycle()
		}
		if got := m.claimed(); got != 1 {
			m.t.Errorf("a close that was listed late moved %d findings", got)
		}
	})
}

func TestRotationNoticesWhatNoFeedListsAndNothingElse(t *testing.T) {
	metered(t, 12, noRecheck, func(m *meter) {
		m.settle()
		tickets := m.Desk.Tickets()
		wantGone := []string{tickets[0].Key}
		m.Desk.Delete(tickets[0].Key)
		if sim, ok := m.Desk.(*jirasim.Server); ok {
			sim.Hide(tickets[1].Key, true)
			sim.Archive(tickets[2].Key) // It leaves search, and can still be read.
			wantGone = append(wantGone, tickets[1].Key)
		}
		other := map[bool]string{true: "acme/ops", false: "OPS"}[m.Dialect == workload.GitHub]
		m.Desk.AddPlace(other)
		moved := m.Desk.Move(sandbox.Engineer, tickets[3].Key, other)
		time.Sleep(6 * time.Hour)
		for range 3 {
			m.cycle()
		}
		status, err := m.engine.Status()
		m.must(err)
		var gone []string
		for _, item := range status.Attention {
			if item.Reason == string(plan.TicketGone) {
				gone = append(gone, item.Subject)
			}
		}
		if slices.Sort(gone); !slices.Equal(gone, wantGone) {
			m.t.Errorf("status lists %q, want %q", gone, wantGone)
		}
		m.take()
		m.cycle()
		if got := m.take().tracker; got > 2 {
			m.t.Errorf("with the rotation done, a cycle made %d requests", got)
		}
		m.Desk.Close(sandbox.Engineer, moved, sandbox.Fixed)
		m.cycle()
		if got := m.claimed(); got != 1 {
			m.t.Errorf("the close of the moved ticket moved %d findings", got)
		}
	})
}

// manyRepositories runs the daemon's engine over quiet repositories with a ticket each. The test starts between two cycles.
func manyRepositories(t *testing.T, count int, opts githubsim.Options, test func(*meter, *githubsim.Server)) {
	synctest.Test(t, func(t *testing.T) {
		m := &meter{Site: workload.New(workload.GitHub), t: t}
		hub := m.Desk.(*githubsim.Server)
		hub.Set(func(o *githubsim.Options) { *o = opts })
		m.Into, m.PlatformKeys = "acme/{{.Project.Name}}", noRecheck
		for n := range count {
			hub.AddPlace(fmt.Sprint("acme/repo", n))
			m.Fill(fmt.Sprint("repo", n), 1)
		}
		m.TrackerGate.Inject(func(r *http.Request) sandbox.Fault {
			m.requests = append(m.requests, r.Method+" "+r.URL.Path)
			return nil
		})
		m.open()
		m.cycle()
		m.settle()
		time.Sleep(2 * time.Hour)
		ctx, stop := context.WithCancel(t.Context())
		go m.engine.Run(ctx)
		m.pass(90 * time.Second)
		m.take()
		test(m, hub)
		stop()
		synctest.Wait()
	})
}

func (m *meter) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestCostOfManyRepositories(t *testing.T) {
	manyRepositories(t, 30, githubsim.Options{}, func(m *meter, hub *githubsim.Server) {
		m.pass(10 * time.Minute)
		m.want("ten cycles", bill{10, 10, 0})
		hub.Close(sandbox.Engineer, "acme/repo29#1", sandbox.Fixed)
		hub.Comment(sandbox.Approver, "acme/repo28#1", "/status")
		m.pass(time.Minute)
		if claimed, comments := m.claimed(), len(hub.Ticket("acme/repo28#1").Comments); claimed != 1 || comments != 2 {
			m.t.Errorf("a minute after a close and a command, %d findings have moved and there are %d comments", claimed, comments)
		}
	})
}

func TestWithoutGraphQLQuietRepositoriesArePolledEveryTenMinutes(t *testing.T) {
	manyRepositories(t, 8, githubsim.Options{NoGraphQL: true}, func(m *meter, hub *githubsim.Server) {
		m.pass(20 * time.Minute)
		if slices.ContainsFunc(m.requests, func(line string) bool { return strings.HasSuffix(line, "graphql") }) {
			m.t.Error("GraphQL was asked again")
		}
		m.want("twenty cycles", bill{20, 16, 0})
		hub.Close(sandbox.Engineer, "acme/repo3#1", sandbox.Fixed)
		if m.pass(10 * time.Minute); m.claimed() != 1 {
			m.t.Error("the close was not seen")
		}
	})
}

func TestWhatGraphQLCannotShowIsPolledAllTheSame(t *testing.T) {
	manyRepositories(t, 30, githubsim.Options{CommentsKeepUpdatedAt: true}, func(m *meter, hub *githubsim.Server) {
		comments := func(key string) int { return len(hub.Ticket(key).Comments) }
		hub.AddLabel(sandbox.Engineer, "acme/repo9#1", "triaged")
		m.pass(time.Minute)
		hub.Comment(sandbox.Approver, "acme/repo9#1", "/status")
		hub.Comment(sandbox.Approver, "acme/repo8#1", "/status")
		if m.pass(10 * time.Minute); comments("acme/repo9#1") != 2 {
			m.t.Error("a repository was not polled once more after its last change")
		}
		if m.pass(30 * time.Minute); comments("acme/repo8#1") != 2 {
			m.t.Error("a quiet repository had no turn")
		}
	})
}

func TestWithoutGraphQLTheRotationReadsFiveIssuesACycle(t *testing.T) {
	metered(t, 12, noRecheck, func(m *meter) {
		if hub, ok := m.Desk.(*githubsim.Server); ok {
			hub.Set(func(o *githubsim.Options) { o.NoGraphQL = true })
			m.settle()
			time.Sleep(6 * time.Hour)
			for _, requests := range []int{1 + 1 + 10, 1 + 10, 1 + 4, 1} {
				m.cycle()
				if got := m.take().tracker; got != requests {
					m.t.Errorf("a cycle made %d requests, want %d", got, requests)
				}
			}
		}
	})
}

// Data Center's index can miss a change for good. The rotation finds it all the same, whichever ticket it is on.
func TestRotationFindsAChangeThatNeverReachesTheIndex(t *testing.T) {
	const tickets = 5
	metered(t, tickets, noRecheck, func(m *meter) {
		if m.Dialect != workload.JiraDataCenter {
			return
		}
		m.settle()
		lap := func() {
			time.Sleep(6 * time.Hour)
			m.cycle()
		}
		for range 2 {
			m.take()
			if lap(); m.take().tracker != 4 {
				m.t.Error("a cycle with a rotation did not make 4 requests")
			}
		}
		m.setLag(1000 * time.Hour)
		for _, ticket := range m.Desk.Tickets() {
			m.Desk.Close(sandbox.Engineer, ticket.Key, sandbox.Fixed)
		}
		for range tickets {
			lap()
		}
		if got := m.claimed(); got != tickets {
			m.t.Errorf("%d of %d closes were seen", got, tickets)
		}
	})
}
