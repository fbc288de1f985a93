package sync

// These tests import or restore a tracker at the same address, so that the stored ids lead elsewhere.

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/google/go-cmp/cmp"
)

var imports = map[string]sandbox.Import{
	"others have our ids":  {Tickets: sandbox.Reversed},
	"all ids are new":      {Tickets: sandbox.Fresh, Places: sandbox.Fresh, Events: sandbox.Fresh},
	"all ids are swapped":  {Tickets: sandbox.Reversed, Places: sandbox.Reversed, Events: sandbox.Reversed},
	"places are swapped":   {Places: sandbox.Reversed},
	"events have new ids":  {Events: sandbox.Fresh},
	"events swap their id": {Events: sandbox.Reversed},
}

func (r *remote) imported(how sandbox.Import) { r.Desk.(sandbox.Importer).Import(how) }

// usedSite has four findings whose tickets are known in different ways, and four tickets of other people.
type usedSite struct {
	*world
	*remote
	// The first finding has had a retest and a command, the third's ticket has lost its marker, and the fourth is linked.
	findings, keys []string
	others         []sandbox.Ticket
}

func (w *world) useSite() *usedSite {
	s := &usedSite{world: w, remote: w.remotes[0], findings: w.file(3)}
	for _, id := range s.findings {
		s.keys = append(s.keys, w.ticketsOf(id)[0].Key)
	}
	s.Close(sandbox.Engineer, s.keys[0], sandbox.Fixed)
	s.Comment(sandbox.Engineer, s.keys[0], "/accept-risk please")
	s.Desk.(interface{ RemoveMarker(actor, key string) }).RemoveMarker(sandbox.Engineer, s.keys[2])
	w.minutes(2)
	w.failRetest(s.findings[0])
	s.findings, s.keys = append(s.findings, w.add(w.session(), "Known")), append(s.keys, s.File(sandbox.Engineer, s.place, "Ours", "By hand."))
	w.linkTo(s.findings[3], s.keys[3])
	w.minutes(2)
	for _, place := range []string{s.place, s.other, s.place, s.other} {
		key := s.File(sandbox.Engineer, place, "Printer", "It is jammed.")
		s.Comment(sandbox.Approver, key, "/false-positive it works")
		s.Close(sandbox.Engineer, key, sandbox.Fixed)
		s.others = append(s.others, s.Ticket(key))
	}
	w.pass(15*time.Minute, 5*time.Minute)
	w.wantStarted(1)
	w.wantAttention()
	return s
}

// wantOthersUntouched also holds that the other people's tickets have settled nothing.
func (s *usedSite) wantOthersUntouched() {
	s.t.Helper()
	for _, before := range s.others {
		now := s.Ticket(before.Key)
		if len(now.Comments) != len(before.Comments) || len(now.Changes) != len(before.Changes) {
			s.t.Errorf("%s was written to: %+v", before.Key, now)
		}
	}
	if n := s.countWithStatus(s.findings, "FALSE_POSITIVE"); n > 0 {
		s.t.Errorf("%d findings took a stranger's command", n)
	}
}

// wantInStep holds that each finding still has its ticket, in both directions, and that new findings go where they should.
func (s *usedSite) wantInStep() {
	s.t.Helper()
	w := s.world
	for _, id := range s.findings[1:] {
		w.platform.SetStatus(id, "REMEDIATED", "tester", "Verified.")
	}
	s.Close(sandbox.Engineer, s.keys[0], sandbox.Fixed)
	session := w.session()
	w.add(session, "Fresh")
	repeat := w.add(session, w.platform.Finding(s.findings[0]).Title)
	w.minutes(15)
	w.wantStarted(2)
	for _, key := range s.keys[1:] {
		if got := s.Ticket(key); got.Closed != sandbox.Fixed {
			s.t.Errorf("%s was not closed: %+v", key, got)
		}
	}
	said := s.Ticket(s.keys[0]).Comments
	if !slices.ContainsFunc(said, func(c sandbox.Comment) bool { return strings.Contains(c.Body, repeat) }) {
		s.t.Errorf("the repeat did not join %s", s.keys[0])
	}
	w.wantTickets(s.remote, 9)
	if !slices.ContainsFunc(s.Tickets(), func(t sandbox.Ticket) bool { return strings.Contains(t.Title, "Fresh") && t.Place == s.place }) {
		s.t.Errorf("the new finding is not in %s", s.place)
	}
	s.wantOthersUntouched()
	w.wantAttention()
	w.checkQuiet()
	w.checkStateFile()
}

func TestAnImportMakesNoWriteAndEveryTicketIsFoundAgain(t *testing.T) {
	for name, how := range imports {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				s := w.useSite()
				s.imported(how)
				w.writes()
				w.fullCycle()
				w.minutes(2)
				if n := w.writes(); n > 0 {
					t.Errorf("%d writes", n)
				}
				w.wantAttention()
				s.wantInStep()
			})
		})
	}
}

func TestWorkThatComesBeforeAnImportIsNoticedReachesOnlyOurTickets(t *testing.T) {
	for name, how := range imports {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				s := w.useSite()
				s.imported(how)
				s.wantInStep()
				refusals := slices.DeleteFunc(s.Ticket(s.keys[0]).Comments, func(c sandbox.Comment) bool {
					return c.Author != sandbox.Bot || !strings.Contains(c.Body, "approver")
				})
				if len(refusals) != 1 {
					t.Errorf("the old command has these replies: %+v", refusals)
				}
			})
		})
	}
}

func TestImportThatShiftsEveryTimeRepeatsNothing(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		s := w.useSite()
		s.imported(imports["all ids are new"])
		s.Desk.(*jirasim.Server).ShiftTimes(10 * time.Minute)
		s.SetTitle(sandbox.Engineer, s.keys[0], "Urgent")
		w.writes()
		for range 2 {
			w.fullCycle()
		}
		if n := w.writes(); n > 0 {
			t.Errorf("%d writes", n)
		}
		// Nothing shows any more that the ticket without a marker is ours, until a person says so.
		w.wantAttention("ticket_unreachable")
		w.linkTo(s.findings[2], s.keys[2])
		time.Sleep(10 * time.Minute)
		s.wantInStep()
	}, "cloud", "dc")
}

func TestOurTicketsFromOneMomentThatSwapIDsKeepTheirFindings(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.instant = true
		ids, r := w.file(4), w.remotes[0]
		w.pass(15*time.Minute, 5*time.Minute)
		r.imported(sandbox.Import{Tickets: sandbox.Reversed})
		w.platform.SetStatus(ids[0], "REMEDIATED", "tester", "Verified.")
		r.Close(sandbox.Engineer, w.ticketsOf(ids[1])[0].Key, sandbox.Fixed)
		w.minutes(6)
		var got []string
		for _, id := range ids {
			got = append(got, w.platform.Finding(id).Status+" "+string(w.ticketsOf(id)[0].Closed))
		}
		if diff := cmp.Diff([]string{"REMEDIATED fixed", "IN_RETEST fixed", "OPEN ", "OPEN "}, got); diff != "" {
			t.Error(diff)
		}
		w.wantTickets(r, 4)
		w.wantAttention()
		w.checkStateFile()
	})
}

func TestStateFileOfTheFirstReleaseSurvivesAnImport(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.tellStory()
		want, _ := w.exported()
		w.stop()
		w.must(os.WriteFile(w.statePath(), w.fixture("db", nil), 0o600))
		r := w.remotes[0]
		r.Close(sandbox.Engineer, r.File(sandbox.Engineer, r.place, "Printer", "It is jammed."), sandbox.Fixed)
		r.imported(imports["all ids are swapped"])
		w.writes()
		w.fullCycle()
		w.minutes(2)
		got, _ := w.exported()
		if diff, writes := cmp.Diff(want, got), w.writes(); diff != "" || writes > 0 {
			t.Errorf("%d writes\n%s", writes, diff)
		}
		w.checkStateFile()
	}, "cloud", "github")
}

// replaceSite puts an empty site at a tracker's address, with the places named.
func (w *world) replaceSite(r *remote, places ...string) {
	if r.Desk = githubsim.New(githubsim.Options{}); r.name != "github" {
		r.Desk = jirasim.New(jirasim.Options{DataCenter: r.name == "dc"})
	}
	for _, place := range places {
		r.AddPlace(place)
	}
	r.gate = w.serve(strings.TrimPrefix(r.url, "http://"), r.Desk.(http.Handler))
}

func (w *world) refile(finding, route string) {
	w.t.Helper()
	change, ok := w.command(func(ctx context.Context, dry bool) (report.Changes, error) {
		return w.engine.Refile(ctx, finding, route, dry)
	})
	if !ok {
		w.t.Fatalf("refile: %+v\n%s", change, &w.story)
	}
}

func TestTicketsThatAnImportLeftOutAreListedAndCanBeRefiled(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.instant = true // The strangers' tickets are made in the same moment as ours, and get the same keys.
		r := w.remotes[0]
		linked, key := w.add(w.session(), "Known"), r.File(sandbox.Engineer, r.place, "Ours", "By hand.")
		w.linkTo(linked, key)
		ids := []string{linked, w.add(w.session(), "Injection")}
		w.cycle()
		w.replaceSite(r, r.place, r.other)
		for range 2 {
			r.Close(sandbox.Engineer, r.File(sandbox.Engineer, r.place, "Printer", "It is jammed."), sandbox.Fixed)
		}
		for _, id := range ids {
			w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Description = "Worse." })
		}
		w.writes()
		w.minutes(5)
		if n := w.writes(); n > 0 {
			t.Errorf("%d writes", n)
		}
		w.wantAttention("ticket_unreachable", "ticket_unreachable")
		for _, id := range ids {
			w.refile(id, "")
		}
		w.minutes(2)
		w.wantTickets(r, 4)
		w.wantAttention()
		w.checkStateFile()
	})
}

func TestNothingIsFiledInAStrangersPlaceThatHasOurID(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", name: main"
		r := w.remotes[0]
		w.file(1)
		w.replaceSite(r, r.other, r.place)
		w.file(1)
		w.minutes(3)
		w.wantTickets(r, 0)
		if list := w.status().Attention; !slices.ContainsFunc(list, func(a report.Attention) bool { return strings.Contains(a.Remedy, "refile --route") }) {
			t.Fatalf("status lists %+v", list)
		}
		w.refile("", "main")
		w.minutes(2)
		w.wantTickets(r, 2)
		if slices.ContainsFunc(r.Tickets(), func(t sandbox.Ticket) bool { return t.Place != r.place }) {
			t.Errorf("tickets: %+v", r.Tickets())
		}
		w.wantAttention()
	})
}

func TestRestoredSiteThatGivesOutOurIDsAgain(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		ids, r := w.file(2), w.remotes[0]
		commented, settled := w.ticketsOf(ids[0])[0].Key, w.ticketsOf(ids[1])[0].Key
		restore := r.Desk.(*jirasim.Server).BackUp()
		r.Comment(sandbox.Engineer, commented, "/accept-risk please")
		w.platform.SetStatus(ids[1], "REMEDIATED", "tester", "Verified.")
		lost := w.file(1)[0]
		w.minutes(5)
		restore()

		r.Comment(sandbox.Approver, commented, "/accept-risk fine") // It gets the id of the first command.
		w.file(1)                                                   // Its ticket gets the id of the lost one.
		w.minutes(2)
		w.fullCycle()
		if status, closed := w.platform.Finding(ids[0]).Status, r.Ticket(settled).Closed; status != "ACCEPTED_RISK" || closed != sandbox.Fixed {
			t.Errorf("the command led to %s, and the ticket that we had closed is closed as %q", status, closed)
		}
		w.wantAttention("ticket_unreachable")
		w.refile(lost, "")
		w.wantTickets(r, 4)
		w.checkQuiet()
		w.checkStateFile()
	}, "cloud", "dc")
}

func TestStatusThatHasTheOldIDOfDoneIsNoClaim(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		ids, site := w.file(2), w.remotes[0].Desk.(*jirasim.Server)
		w.platform.SetStatus(ids[0], "REMEDIATED", "tester", "Verified.")
		w.minutes(15)
		site.SwapStatusIDs("Done", "In Progress")
		key := w.ticketsOf(ids[1])[0].Key
		site.Transition(sandbox.Engineer, key, "In Progress", "")
		site.Transition(sandbox.Engineer, key, "Ready for Retest", "")
		w.minutes(2)
		_, events := w.exported()
		if slices.ContainsFunc(events, func(e report.Event) bool { return e.Event == "ticket_closed_fixed" }) {
			t.Errorf("the audit trail has a close: %+v", events)
		}
	}, "cloud", "dc")
}

func TestStateFileLostAfterAnImportMeansNoSecondTicketOrRetest(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		id, r := w.file(1)[0], w.remotes[0]
		key := w.closeFirst()
		r.Comment(sandbox.Approver, key, "/retest")
		w.minutes(2)
		w.failRetest(id)
		w.minutes(2)
		r.imported(imports["all ids are new"])
		w.loseState()
		w.minutes(5)
		w.wantTickets(r, 1)
		w.wantStarted(1)
		w.wantAttention()
	})
}

func TestFeedThatListsAnotherPlacesTicketsLeadsToOursAtOnce(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		w.file(1)
		w.pass(15*time.Minute, 5*time.Minute)
		r.imported(imports["places are swapped"])
		w.closeFirst()
		r.File(sandbox.Engineer, r.other, "Printer", "It is jammed.")
		w.minutes(2)
		w.wantStarted(1)
	})
}

func TestEmptyPlaceWithANewIDIsListedUntilRefile(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.routeKeys = ", name: main"
		w.cycle()
		w.remotes[0].imported(imports["all ids are new"])
		w.pass(time.Hour, 10*time.Minute)
		w.wantListed(w.remotes[0].place, "refile --route")
		w.inProcess(func(ctx context.Context) {
			_, err := w.engine.Refile(ctx, "", "main", false)
			w.must(err)
		})
		w.wantAttention()
		w.file(1)
		w.wantTickets(w.remotes[0], 1)
	}, "dc", "github") // Until a ticket exists, a poll of Jira Cloud cannot tell an unknown project from a quiet one.
}

func TestOlderStateFileFollowsAPlaceWhoseNewIDHasOurTickets(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.cycle()
		w.backUp()
		w.file(1)
		w.remotes[0].imported(imports["all ids are new"])
		w.restoreState()
		w.file(1)
		w.minutes(15)
		w.wantTickets(w.remotes[0], 2)
		w.wantAttention()
	})
}
