package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

const deployTimeout = 14 * 24 * time.Hour

func (s *scene) afterDeploy() {
	s.Route.Retest.After, s.Route.Retest.DeployTimeout = config.AfterDeploy, deployTimeout
}

// awaitingDeploy has the ticket closed under after: deploy, and told that it waits.
func (s *scene) awaitingDeploy() {
	s.afterDeploy()
	s.close(developer)
	s.sync()
}

func (s *scene) deploy(host, version string) {
	s.wait(time.Minute)
	if s.Deployments == nil {
		s.Deployments = map[string][]record.Deployment{}
	}
	s.Deployments[host] = AddDeployment(s.Deployments[host], record.Deployment{At: s.Now, Version: version}, nil)
}

// forgetDeployments drops what a lost state file knew of them.
func (s *scene) forgetDeployments() {
	s.Deployments, s.Ticket.DeployWait, s.Ticket.PendingRetest = nil, nil, nil
	for i := range s.Ticket.Log {
		s.Ticket.Log[i].Release = nil
	}
}

var (
	beginsToWait = []string{"comment (awaiting_deploy)", "edit +awaiting-deploy (labels_changed)"}
	stopsWaiting = []string{"edit -awaiting-deploy (labels_changed)", "retest f1 after the delay"}
	goesAhead    = []string{"f1 to IN_RETEST by ticket (claim)", "edit +awaiting-retest (labels_changed)", "retest f1"}
)

func TestAClaimWaitsForItsDeployment(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name:  "a close is told what it waits for, and how to skip that",
			given: func(s *scene) { s.afterDeploy(); s.close(developer); s.wait(24 * time.Hour) },
			want:  beginsToWait, says: "of shop.example, until 2027-03-15 12:02 UTC at the latest.\nIf the fix is live already, a team member can comment /deployed",
		},
		{
			name:  "an earlier deployment does not count",
			given: func(s *scene) { s.afterDeploy(); s.deploy("shop.example", ""); s.close(developer) },
			want:  beginsToWait,
		},
		{
			name:  "nor does that of another host",
			given: func(s *scene) { s.awaitingDeploy(); s.deploy("www.shop.example", "") },
		},
		{
			name:  "its own ends the wait without a comment",
			given: func(s *scene) { s.awaitingDeploy(); s.deploy("shop.example", "") },
			want:  stopsWaiting,
		},
		{
			name:  "a version is shown, with the end of the delay",
			given: func(s *scene) { s.awaitingDeploy(); s.wait(5 * time.Hour); s.deploy("shop.example", "**2.4**") },
			want:  append([]string{"comment (deployed)"}, stopsWaiting...), says: "version **2.4** of shop.example. The retest goes ahead at 2027-03-01 18:04 UTC.",
		},
		{
			name: "a close that is read after its deployment never waits",
			given: func(s *scene) {
				s.afterDeploy()
				closed := s.close(developer)
				s.deploy("shop.example", "")
				s.wait(time.Hour)
				closed.Seen = s.Now
			},
			want: goesAhead,
		},
		{
			name: "a later deployment does not push the delay back, even once the first is dropped",
			given: func(s *scene) {
				s.awaitingDeploy()
				s.deploy("shop.example", "")
				s.sync()
				s.wait(59 * time.Minute)
				s.Deployments = nil
				s.deploy("shop.example", "")
			},
			want: goesAhead,
		},
		{
			name:  "at the timeout it goes ahead, and says so",
			given: func(s *scene) { s.awaitingDeploy(); s.Now = s.out.Wake },
			want:  []string{goesAhead[0], "comment (deploy_timeout)", "edit +awaiting-retest -awaiting-deploy (labels_changed)", "retest f1"},
			says:  "No deployment was reported by 2027-03-15 12:02 UTC",
		},
		{
			name:  "reopening takes it back",
			given: func(s *scene) { s.awaitingDeploy(); s.reopen(developer); s.deploy("shop.example", "") },
			want:  stopsWaiting[:1],
		},
		{
			name: "a new close waits for a new deployment",
			given: func(s *scene) {
				s.awaitingDeploy()
				s.deploy("shop.example", "")
				s.reopen(developer)
				s.close(developer)
			},
			want: beginsToWait[:1],
		},
		{
			name:  "/retest does not wait",
			given: func(s *scene) { s.awaitingDeploy(); s.comment(approver, "/retest") },
			want:  []string{goesAhead[0], "edit +awaiting-retest -awaiting-deploy (labels_changed)", "retest f1"},
		},
		{
			name:  "a pentest that finds the old code again does not reopen the ticket",
			given: func(s *scene) { s.awaitingDeploy(); s.add("f2", marker.Join) },
			want:  []string{"comment (repeat)"},
		},
		{
			name:  "a switch to deploy leaves an accepted claim alone",
			given: func(s *scene) { s.claimed(); s.afterDeploy(); s.wait(deployTimeout) },
			want:  []string{"retest f1"},
		},
		{
			name: "after a failed retest, a new claim waits again",
			given: func(s *scene) {
				s.ends(s.retestRunning(), model.Failed)
				s.sync()
				s.reopen(developer)
				s.afterDeploy()
				s.close(developer)
			},
			want: append(beginsToWait[:2:2], "attention (retest_failed)"),
		},
		{
			name: "a ticket in a place that nobody vouched for gets no host",
			given: func(s *scene) {
				s.afterDeploy()
				s.MovedAway = true
				s.close(developer)
			},
			want: append(beginsToWait[:2:2], "attention (ticket_moved)"), neverSays: "shop.example",
		},
	})
}

func TestDeployedCommand(t *testing.T) {
	says := func(s *scene) *record.Entry {
		e := s.comment(developer, "/deployed")
		e.Team = true
		return e
	}
	refused := []string{"comment (command_refused)"}
	runTicketCases(t, []ticketCase{
		{
			name:  "a team member's releases the close before it",
			given: func(s *scene) { s.awaitingDeploy(); says(s) },
			want:  append([]string{"comment (command_reply)"}, stopsWaiting...), says: "deployed, as dev says. The retest goes ahead at 2027-03-01 13:04 UTC.",
		},
		{
			name:  "anyone else's does not",
			given: func(s *scene) { s.awaitingDeploy(); says(s).Team = false },
			want:  refused, says: "only a team member",
		},
		{
			name:  "nor does an edited one",
			given: func(s *scene) { s.awaitingDeploy(); says(s).Edited = true },
			want:  refused,
		},
		{
			name: "one that is edited after it has counted is not said to have failed",
			given: func(s *scene) {
				s.awaitingDeploy()
				e := says(s)
				Keep(s.Ticket, Ticket(s.Case), time.Minute, s.Now)
				e.Edited = true
			},
			want: append([]string{"comment (command_reply)"}, stopsWaiting...), says: "as first written",
		},
		{
			name:  "one before the close does not count for it",
			given: func(s *scene) { s.afterDeploy(); says(s); s.close(developer) },
			want:  append(refused, beginsToWait...), says: "no earlier close",
		},
		{
			name:  "a second changes nothing",
			given: func(s *scene) { s.awaitingDeploy(); says(s); s.sync(); says(s) },
			want:  append(refused, "retest f1 after the delay"), says: "not waiting for a deployment",
		},
	})
}

func TestAReleaseOutlivesTheStateFile(t *testing.T) {
	for name, release := range map[string]func(*scene){
		"by the comment about its version": func(s *scene) { s.deploy("shop.example", "2.4"); s.sync() },
		"by the reply to /deployed":        func(s *scene) { s.comment(approver, "/deployed"); s.sync() },
		"by the label that came off": func(s *scene) {
			s.deploy("shop.example", "")
			s.sync()
			s.event("", trackers.Unlabeled, LabelDeploy).Ignored = true
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.awaitingDeploy()
			release(s)
			s.forgetDeployments()
			equal(t, s.sync(), []string{"retest f1 after the delay"})
			s.wait(time.Hour)
			equal(t, s.sync(), goesAhead)
		})
	}
}

func TestALabelThatAnotherShardTakesOffReleasesNothing(t *testing.T) {
	s := newScene(t)
	s.awaitingDeploy()
	s.event("", trackers.Unlabeled, LabelDeploy).Ignored = true
	s.Ticket.SetOurLabel(LabelDeploy, false)
	if s.sync(); s.Ticket.DeployWait == nil || s.Ticket.PendingRetest != nil {
		t.Errorf("the claim has gone ahead: %+v", s.out)
	}
}

func TestAFloodOfDeploymentsKeepsThoseThatMatter(t *testing.T) {
	// The claim at noon is known. That of 13:30 is unread, and its deployment is the only one for hours.
	waiting, unread := []time.Time{noon}, noon.Add(90*time.Minute)
	times := []time.Time{noon.Add(time.Second), noon.Add(time.Second + time.Microsecond), noon.Add(2 * time.Hour)}
	for i := range 3 * maxDeployments {
		times = append(times, noon.Add(5*time.Hour+time.Duration(i)*time.Second))
	}
	var kept []record.Deployment
	for _, at := range times {
		kept = AddDeployment(kept, record.Deployment{At: at}, waiting)
	}
	equal(t, len(kept), maxDeployments)
	equal(t, []time.Time{FirstDeploymentAfter(kept, noon).At, FirstDeploymentAfter(kept, unread).At, kept[len(kept)-1].At}, []time.Time{times[0], times[2], times[len(times)-1]})
}

func TestTheOrderOfACloseAndADeployment(t *testing.T) {
	const ms = time.Millisecond
	// Times count from noon on our clock. The tracker's is ahead by offset.
	for _, c := range []struct {
		name                                   string
		closed, offset, absent, seen, deployed time.Duration
		releases                               bool
	}{
		{"read long after both", 0, 0, -time.Minute, time.Hour, 2 * time.Second, true},
		{"deployed a moment earlier", 5 * ms, 0, -time.Minute, time.Second, 4 * ms, false},
		{"one second: the report's poll finds the close", 0, 0, -time.Minute, 700 * ms, 600 * ms, true},
		{"one second: the close was read before the report", 0, 0, 100 * ms, 300 * ms, 600 * ms, true},
		{"one second: the report's poll misses the close", 0, 0, 210 * ms, 900 * ms, 200 * ms, false},
		{"one second: no read came in time to tell", 0, 0, -time.Minute, time.Minute, 600 * ms, false},
		{"a lagging list does not move the close out of its second", 0, 0, time.Minute, time.Minute + ms, 2 * time.Second, true},
		{"the tracker is ahead", 0, 5 * time.Minute, -time.Hour, time.Hour, time.Minute, true},
		{"the tracker is behind", 0, -5 * time.Minute, -time.Hour, time.Hour, -time.Minute, false},
	} {
		local := LocalTime(noon.Add(c.closed+c.offset), c.offset, noon.Add(c.absent), noon.Add(c.seen))
		if got := noon.Add(c.deployed).After(local); got != c.releases {
			t.Errorf("%s: released is %t", c.name, got)
		}
	}
}

func TestClockOffset(t *testing.T) {
	began := noon.Add(900 * time.Millisecond)
	for asOf, want := range map[time.Duration]time.Duration{0: 0, time.Second: 0, time.Minute: 59 * time.Second, -time.Minute: -60900 * time.Millisecond} {
		equal(t, ClockOffset(noon.Add(asOf), began, noon.Add(time.Second)), want)
	}
}
