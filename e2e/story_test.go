package e2e

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// storyTrackers are the trackers that the other tests leave out, for the time that it would take.
// Each goes through the whole lifecycle here.
var storyTrackers = []dialect{
	gitLab,
	azure,
}

// story is what the steps of the whole lifecycle hand on to each other.
type story struct {
	*world
	// retested, accepted and merged are findings, and keys has the ticket of each.
	retested, accepted, merged string
	keys                       map[string]string
}

func TestWholeStoryOnEachFurtherTracker(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		s := &story{world: w, keys: map[string]string{}}
		for _, step := range []struct {
			name string
			run  func()
		}{
			{"init and check", s.setUp}, {"file", s.file}, {"edit", s.edit}, {"close", s.claim}, {"reopen with the evidence", s.failRetest},
			{"a webhook", s.claimByWebhook}, {"pass the retest", s.passRetest}, {"accept a risk", s.acceptRisk}, {"merge", s.merge},
			{"a lost reply", s.loseReplies}, {"a lost state file", s.rebuild},
		} {
			t.Log(step.name)
			step.run()
			w.writes()
			if out := w.run(0, "once"); w.writes() != 0 {
				t.Fatalf("after %s, one more cycle wrote:\n%s", step.name, out)
			}
		}
		w.wantNoMoreWritesWithState()
		w.wantAttention()
	}, storyTrackers...)
}

func (s *story) setUp() {
	s.put("token", sandbox.Token(sandbox.Bot))
	s.env = []string{"PLATFORM_API_KEY=" + platformsim.Key}
	s.run(0, s.initArgs("--token-file", "token")...)
	wantContains(s.t, s.run(0, "check", "-c", "etc/new.yaml"), "tickets can be filed")
}

func (s *story) file() {
	s.retested, s.accepted, s.merged = s.add("SQL injection in search"), s.add("Open redirect after login"), s.add("Stack trace on the error page")
	s.once()
	for _, id := range []string{s.retested, s.accepted, s.merged} {
		s.keys[id] = s.ticketOf(s.t, id).Key
	}
	s.wantTickets(3)
	wantContains(s.t, s.Ticket(s.keys[s.retested]).Body, "exploitcanary")
}

// edit changes a finding whose ticket a person has given a title of their own.
func (s *story) edit() {
	key := s.keys[s.retested]
	s.SetTitle(sandbox.Engineer, key, "Fix the search")
	s.platform.EditFinding(s.retested, func(f *platformsim.Finding) { f.Impact = "Invoices can be read too." })
	s.fullCycle()
	if got := s.Ticket(key); got.Title != "Fix the search" || !strings.Contains(got.Body, "Invoices can be read too") {
		s.t.Fatalf("after the edit, the ticket is %+v", got)
	}
}

func (s *story) claim() {
	s.Close(sandbox.Engineer, s.keys[s.retested], sandbox.Fixed)
	s.once()
	s.wantStatus("IN_RETEST", s.retested)
	s.wantWaiting(s.keys[s.retested], "awaiting-retest")
	s.retests(1)
}

func (s *story) failRetest() {
	key := s.keys[s.retested]
	s.conclude(platformsim.StillOpen)
	s.once()
	s.wantStatus("OPEN", s.retested)
	s.wantClosed(key, open)
	wantContains(s.t, strings.Join(s.botComments(key), "\n"), evidence)
}

func (s *story) claimByWebhook() {
	keys, extra, hook := s.tracker.keys, s.extra, s.Desk.(sandbox.Webhook)
	p, url := s.hookedDaemon()
	hook.SetWebhook(hookSecret, sandbox.PostTo(url))
	s.Close(sandbox.Engineer, s.keys[s.retested], sandbox.Fixed)
	p.logged("edit", 1)
	p.logged("wake-up", 1)
	s.wantStatus("IN_RETEST", s.retested)
	if s.retests(2); len(p.records("cycle")) != 1 {
		s.t.Errorf("the close waited for a cycle: %v", p.records("cycle"))
	}
	hook.SetWebhook("", nil)
	p.terminate()
	s.tracker.keys, s.extra = keys, extra
}

func (s *story) passRetest() {
	s.conclude(platformsim.Fixed)
	s.once()
	s.wantStatus("REMEDIATED", s.retested)
	s.wantClosed(s.keys[s.retested], sandbox.Fixed)
	s.wantWaiting(s.keys[s.retested])
}

// acceptRisk has an engineer ask, and an approver answer. The full stop keeps GitLab from taking /approve for its own.
func (s *story) acceptRisk() {
	key := s.keys[s.accepted]
	s.Comment(sandbox.Engineer, key, "/accept-risk behind the VPN")
	s.once()
	s.wantStatus("OPEN", s.accepted)
	if got := sandbox.LastMentions(s, key); len(got) != 1 || !strings.HasPrefix(got[0], sandbox.Approver) {
		s.t.Errorf("the request notifies %q", got)
	}
	s.approve(key, "/approve.")
	s.wantStatus("ACCEPTED_RISK", s.accepted)
	s.wantClosed(key, sandbox.NotPlanned)
}

func (s *story) merge() {
	into, key := s.addAndFile("Verbose errors in the API")
	s.Comment(sandbox.Engineer, s.keys[s.merged], "/duplicate "+key)
	s.once()
	if closed := s.Ticket(s.keys[s.merged]).Closed; closed == open || closed == sandbox.Fixed {
		s.t.Errorf("the merged ticket is closed as %q", closed)
	}
	wantContains(s.t, strings.Join(s.botComments(key), "\n"), s.merged)
	s.wantClosed(key, open)
	s.wantStatus("OPEN", s.merged, into)
	s.retests(2)
}

// loseReplies lets a create and a comment take effect, and drops the reply to each.
func (s *story) loseReplies() {
	lose := func() {
		s.gate.Inject(func(r *http.Request) sandbox.Fault {
			if sandbox.IsWrite(r) {
				return sandbox.AfterEffect(sandbox.Drop)
			}
			return nil
		})
		s.run(1, "once")
		s.gate.Inject(nil)
		s.fullCycle()
	}
	id := s.add("Weak TLS ciphers")
	lose()
	key := s.ticketOf(s.t, id).Key
	s.Comment(sandbox.Engineer, key, "/help")
	lose()
	s.wantComments(key, "Commands")
	s.wantTickets(5)
}

func (s *story) rebuild() {
	before := s.links()
	s.loseState()
	s.writes()
	if out := s.run(0, "once", "--full"); s.writes() != 0 {
		s.t.Fatalf("a cycle after losing the state file wrote:\n%s", out)
	}
	if after := s.links(); !maps.Equal(after, before) {
		s.t.Errorf("the findings were on %v, and are now on %v", before, after)
	}
}

// links returns each finding's tickets, as export has them.
func (s *story) links() map[string]string {
	links := map[string]string{}
	for _, f := range decode[[]report.Finding](s.world, 0, "export") {
		for _, ticket := range f.Tickets {
			links[f.ID] += ticket.Key + " "
		}
	}
	return links
}
