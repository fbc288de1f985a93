package sync

// These tests hold that a state file which is behind the tickets gives no second one to a finding that has its ticket where its routes do not lead.

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// setbacks are the ways in which a state file comes to be behind.
var setbacks = map[string]func(*world){
	"restored": (*world).restoreState,
	"lost":     (*world).loseState,
	"restored to a new folder": func(w *world) {
		w.restoreState()
		w.loseMemo()
	},
}

// matchOnlyAPI keeps a tracker's route in the config, for none of the findings that reports adds.
func (w *world) matchOnlyAPI(r *remote) {
	w.amend = strings.NewReplacer("into: "+r.into+", continue: true", "into: "+r.into+", match: {address: [api.shop.example]}").Replace
}

// linkOffRoute takes a backup, and then links a finding to a ticket in the first tracker, though it is routed to the second.
func (w *world) linkOffRoute() (id, key string) {
	other := w.remotes[0]
	w.matchOnlyAPI(other)
	w.reports(cookieBug)
	w.changeHold()
	id = w.reports(searchBug)
	w.backUp()
	key = other.File(sandbox.Engineer, other.into, "Mine", "Filed by hand.")
	w.linkTo(id, key)
	w.changeHold()
	return id, key
}

func TestLinkedFindingWaitsForItsTrackerWhileNewOnesAreFiled(t *testing.T) {
	for name, setBack := range setbacks {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				other, routed := w.remotes[0], w.remotes[1]
				id, key := w.linkOffRoute()
				w.minutes(10)
				setBack(w)
				fail(other.gate, ".")
				w.minutes(3)
				w.wantTickets(routed, 1)
				w.reports(loginBug)
				w.stop()
				w.minutes(40)
				w.wantTickets(routed, 2)
				if got := w.status().Trackers; !slices.ContainsFunc(got, func(c report.Connection) bool { return c.Name == routed.name && c.State == report.Working }) {
					w.t.Errorf("the tracker that only waits is not working: %+v", got)
				}
				other.gate.Inject(nil)
				w.pass(2*time.Hour, 20*time.Minute)
				w.wantOn(id, key)
				w.wantTickets(routed, 2)
				w.checkQuiet()
			}, "github+dc", "dc+github")
		})
	}
}

func TestLinkedFindingWaitsUntilAnotherTrackersSearchCanShowTheLink(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.remotes[0].Desk.(*jirasim.Server).Set(func(o *jirasim.Options) { o.IndexLag = maxLag })
		id, key := w.linkOffRoute()
		w.loseState()
		w.minutes(10)
		w.wantOn(id, key)
	}, "cloud+github")
}

func TestBackupFromBeforeARouteMovedAwayAndBackWaitsForThePreviousPlace(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		away, home := w.remotes[0], w.remotes[1]
		routeTo := func(to, from *remote) {
			to.former, from.former = "", from.place
			w.routeOnlyTo(to)
		}
		routeTo(home, away)
		w.reports(cookieBug)
		w.backUp()
		routeTo(away, home)
		id := w.reports(searchBug)
		routeTo(home, away)
		w.minutes(10)
		w.restoreState()
		fail(away.gate, ".")
		w.minutes(3)
		away.gate.Inject(nil)
		w.minutes(10)
		w.wantOn(id, away.Tickets()[0].Key)
	}, "github+dc", "dc+github")
}

func TestBacklogWaitsForAnotherTrackerOnlyUntilItHasBeenSearchedOnce(t *testing.T) {
	for name, setBack := range setbacks {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				other, routed := w.remotes[0], w.remotes[1]
				w.linkOffRoute()
				w.changeHold()
				w.reports(loginBug)
				w.linkTo(w.reports(bundle), other.File(sandbox.Engineer, other.into, "Mine too", "Filed by hand."))
				setBack(w)
				w.minutes(5)
				w.stop()
				fail(other.gate, ".")
				other.into = other.other // No state file has searched this place.
				w.matchOnlyAPI(other)
				w.changeHold()
				w.step()
				w.wantTickets(routed, 2)
			}, "github+dc")
		})
	}
}

func TestFindingThatAPersonTakesOffItsTicketWaitsForNoOtherTracker(t *testing.T) {
	for name, takeOff := range map[string]func(w *world, id string){
		"by a split":   func(w *world, id string) { w.remotes[1].Comment(sandbox.Approver, "SEC-1", "/split "+id) },
		"by an unlink": func(w *world, id string) { w.unlink(id, "") },
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				w.matchOnlyAPI(w.remotes[0])
				w.reports(searchBug)
				repeat := w.reports(searchBug)
				w.loseState()
				fail(w.remotes[0].gate, ".")
				w.minutes(5)
				takeOff(w, repeat)
				w.minutes(2)
				w.wantOn(repeat, "SEC-2")
			}, "github+dc")
		})
	}
}

func TestBacklogGoesOnOnceATemplatesPlaceHasStoppedFailing(t *testing.T) {
	for name, failing := range map[string]string{"its lookup": "/repos/acme/storefront$", "its list": "/repositories/.*/issues"} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				other, routed := w.remotes[0], w.remotes[1]
				other.AddPlace("acme/storefront")
				w.amend = strings.NewReplacer("into: "+other.into+", continue: true", `into: "acme/{{.Project.Name}}", match: {address: [api.shop.example]}`).Replace
				api := w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"})
				settled := w.platform.AddFinding(api, finding(loginBug))
				fail(routed.gate, "^POST .*/issue(/bulk)?$")
				w.reports(searchBug)
				w.platform.SetStatus(settled, "REMEDIATED", "tester", "Verified.")
				w.minutes(10)
				w.loseState()
				routed.gate.Inject(nil)
				fail(other.gate, failing)
				w.minutes(3)
				w.wantTickets(routed, 0)
				other.gate.Inject(nil)
				w.minutes(15)
				w.wantTickets(routed, 1)
			}, "github+dc")
		})
	}
}

func TestBackupJoinsNoCopyBeforeItHasListedThePlaceWhereThatWasLinked(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, original := w.remotes[0], w.reports(searchBug)
		w.claimFix(original)
		w.backUp()
		copied := w.reportedAgain()
		w.platform.SetStatus(copied, "FALSE_POSITIVE", "tester", "Not real.") // A settled copy joins no ticket.
		mine := r.File(sandbox.Engineer, r.into, "Mine", "Filed by hand.")
		w.linkTo(copied, mine)
		w.platform.SetStatus(copied, "OPEN", "tester", "It is real.")
		w.minutes(10)
		w.wantOn(copied, mine)
		w.restoreState()
		fail(r.gate, "GET .*/(issues/2|issue/20002)")
		w.minutes(3)
		r.gate.Inject(nil)
		w.pass(time.Hour, 10*time.Minute)
		w.wantOn(copied, mine)
	}, "dc", "github")
}

func TestGapStaysOpenUntilThePlatformHasShownWhichPlacesThereAre(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		other, routed := w.remotes[0], w.remotes[1]
		other.AddPlace("acme/storefront")
		w.amend = strings.NewReplacer("into: "+other.into+", continue: true", `into: "acme/{{.Project.Name}}", match: {address: [api.shop.example]}`).Replace
		w.platform.AddFinding(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"}), finding(loginBug))
		w.reports(cookieBug)
		w.changeHold()
		id := w.reports(searchBug)
		key := other.File(sandbox.Engineer, "acme/storefront", "Mine", "Filed by hand.")
		w.linkTo(id, key)
		w.changeHold()
		w.minutes(10)
		w.wantTickets(routed, 1)

		w.loseState()
		fail(w.platformGate, ".")
		w.minutes(3)
		w.platformGate.Inject(nil)
		fail(other.gate, ".")
		w.minutes(10)
		other.gate.Inject(nil)
		w.pass(time.Hour, 10*time.Minute)
		w.wantOn(id, key)
		w.wantTickets(routed, 1)
	}, "github+dc")
}

func TestLinkedRepeatJoinsNoTicketOfItsTitleDuringTheGap(t *testing.T) {
	for name, setBack := range setbacks {
		for _, earlier := range []int{1, 3} { // With three, the ticket has a cover for the title.
			t.Run(fmt.Sprintf("%s, after %d", name, earlier), func(t *testing.T) {
				overTime(t, func(t *testing.T, w *world) {
					other := w.remotes[0]
					w.matchOnlyAPI(other)
					for range earlier {
						w.reports(searchBug)
					}
					id, key := w.linkOffRoute()
					w.minutes(10)
					setBack(w)
					fail(other.gate, ".")
					w.minutes(3)
					newer := w.reports(searchBug)
					w.minutes(3)
					if got := w.exportOf(newer).Tickets; len(got) != 1 {
						t.Errorf("a repeat from after the gap is on %v, want one ticket", got)
					}
					other.gate.Inject(nil)
					w.pass(time.Hour, 10*time.Minute)
					if got := w.exportOf(id).Tickets; len(got) != 1 || got[0].Key != key {
						t.Errorf("the linked repeat is on %v, want only %s", got, key)
					}
					w.checkQuiet()
				}, "github+dc", "dc+github")
			})
		}
	}
}

// exportOf returns a finding's row of the export. Unlike the tickets' markers, that shows where a quiet repeat is.
func (w *world) exportOf(finding string) report.Finding {
	findings, _ := w.exported()
	return findings[slices.IndexFunc(findings, func(f report.Finding) bool { return f.ID == finding })]
}

func TestFindingThatWaitsForASearchSaysWhere(t *testing.T) {
	for name, holdUp := range map[string]func(*world) (finding string){
		"after a restore": func(w *world) string {
			id, _ := w.linkOffRoute()
			w.restoreState()
			fail(w.remotes[0].gate, ".")
			return id
		},
		"after its route has moved": func(w *world) string {
			from, to := w.remotes[0], w.remotes[1]
			w.routeOnlyTo(from)
			w.reports(cookieBug)
			fail(from.gate, ".")
			from.former = from.place
			w.routeOnlyTo(to)
			return w.reports(searchBug)
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				id := holdUp(w)
				w.minutes(5)
				if got := w.exportOf(id).NoTicket; got != "search_pending" {
					t.Errorf("the export's reason is %q", got)
				}
				x, err := w.engine.Explain(id)
				w.must(err)
				if want := "a ticket is to be filed in SEC, after a search of " + w.remotes[0].into + ", where it may have one already"; !slices.Contains(x.Next, want) {
					t.Errorf("explain says %q, want %q", x.Next, want)
				}
			}, "github+dc")
		})
	}
}

func TestPlanOfAHealthyStateFileOpensNoGap(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.matchOnlyAPI(w.remotes[0])
		w.reports(cookieBug)
		w.stop()
		w.platform.AddFinding(w.session(), finding(searchBug))
		time.Sleep(time.Minute)
		fail(w.remotes[0].gate, ".")
		if got := w.planned(); !slices.ContainsFunc(got, func(a report.Action) bool { return a.Kind == "create" }) {
			t.Errorf("the plan files nothing in the tracker that works: %+v", got)
		}
	}, "github+dc")
}

func TestPlanLeavesTheGapToTheFirstCycle(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.linkOffRoute()
		w.minutes(10)
		w.restoreState()
		fail(w.remotes[0].gate, ".")
		w.planned()
		w.minutes(3)
		w.wantTickets(w.remotes[1], 1)
	}, "github+dc")
}

// planned returns the actions of a dry run.
func (w *world) planned() (actions []report.Action) {
	w.inProcess(func(ctx context.Context) {
		plan, err := w.engine.Plan(ctx)
		w.must(err)
		actions = plan.Actions
	})
	return actions
}
