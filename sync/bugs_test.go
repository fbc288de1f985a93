package sync

// These tests are about the questions that a security team asks: lists, reports and the gate.

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

const aDay = 24 * time.Hour

func (w *world) bugs(q report.BugQuery) (bugs []report.Bug) {
	_, err := w.engine.Bugs(q, func(b report.Bug) error {
		bugs = append(bugs, b)
		return nil
	})
	w.must(err)
	return bugs
}

func (w *world) figures(q report.ReportQuery) report.Report {
	r, err := w.engine.Report(q)
	w.must(err)
	return r
}

// wantFigures fails the test unless the figures' JSON has each of the parts.
func wantFigures(t *testing.T, f report.Figures, parts string) {
	t.Helper()
	text, _ := json.Marshal(f)
	for part := range strings.FieldsSeq(parts) {
		name, value, _ := strings.Cut(part, "=")
		if !strings.Contains(string(text), fmt.Sprintf("%q:%s,", name, value)) {
			t.Errorf("want %s in %s", part, text)
		}
	}
}

func (w *world) wantGate(q report.GateQuery, result string) {
	w.t.Helper()
	q.Target, q.Severity, q.MaxAge = "WWW.shop.example", model.High, time.Hour
	if got, err := w.engine.Gate(q); err != nil || got.Result != result || got.Passed != (result == report.GatePassed) {
		w.t.Fatalf("want %s: %+v, %v", result, got, err)
	}
}

// The history is the same whether findingsync saw it happen, or came afterwards.
func TestReportOfAHistoryWorkedOutOnPaper(t *testing.T) {
	for _, installed := range []bool{true, false} {
		t.Run(fmt.Sprint("installed ", installed), func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				w.routeKeys, w.instant = ", sla: {high: 30}", true
				start, session := time.Now(), w.session()
				add := func(title string) string { return w.platform.AddFinding(session, finding(title)) }
				ids := []string{add("Issue 1"), add("Issue 2"), add("Issue 3"), add("Issue 4"), add("Issue 5"), add("Issue 6")}
				onDay := func(n int) {
					if installed {
						w.fullCycle()
					}
					time.Sleep(time.Until(start.Add(time.Duration(n) * aDay)))
				}
				for i, n := range []int{2, 10, 40} {
					onDay(n)
					w.platform.SetStatus(ids[i], "IN_RETEST", "tester", "")
					w.platform.SetStatus(ids[i], "REMEDIATED", "tester", "")
				}
				w.platform.SetStatus(ids[3], "ACCEPTED_RISK", "lead", "it is internal")
				w.platform.SetStatus(ids[4], "FALSE_POSITIVE", "tester", "")
				w.platform.AddFinding(w.session(), finding("Issue 6"))
				onDay(45)
				session = w.session()
				add("Issue 6")
				add("Issue 7")
				w.fullCycle()
				if got := w.figures(report.ReportQuery{}).UnreadHistories; (got == 5) == installed {
					t.Errorf("%d histories are unread", got)
				}
				w.step()
				for _, lose := range []bool{false, true} {
					if lose {
						w.loseState()
						w.minutes(2)
					}
					all := w.figures(report.ReportQuery{By: "month"})
					wantFigures(t, all.Totals, "opened=7 fixed=3 accepted=1 false_positive=1 open=2 overdue=1 median_days_to_fix=10 p90_days_to_fix=40 "+
						"fixed_within_sla_percent=66.7 retests=3 retest_pass_percent=100 regressions=0")
					if all.UnreadHistories > 0 || len(all.Groups) != 2 || all.Groups[0].Name != "2000-01" {
						t.Fatalf("%+v", all)
					}
					wantFigures(t, all.Groups[0].Figures, "opened=6 fixed=2 open=4 overdue=0 median_days_to_fix=6 fixed_within_sla_percent=100")
					wantFigures(t, w.figures(report.ReportQuery{Period: report.Period{From: start.Add(41 * aDay)}}).Totals, "opened=1 fixed=0 median_days_to_fix=null retest_pass_percent=null")
					open := w.bugs(report.BugQuery{})
					if len(open) != 2 || open[0].ID != ids[5] || open[0].Findings != 3 || !open[0].Overdue || w.status().Bugs.Open != 2 || w.status().Bugs.Overdue != 1 {
						t.Fatalf("%+v, %+v", open, w.status().Bugs)
					}
					if got, err := w.engine.Bug(ids[3]); err != nil || len(got.Settlements) != 1 || got.Settlements[0].By != "lead" {
						t.Errorf("%+v, %v", got, err)
					}
				}
			}, "cloud")
		})
	}
}

func TestBugThatCameBackIsOneBugWithARegression(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		old := w.platform.AddFinding(w.session(), finding(searchBug))
		time.Sleep(5 * aDay)
		w.platform.SetStatus(old, "REMEDIATED", "tester", "")
		time.Sleep(20 * aDay)
		back := w.reports(searchBug)
		time.Sleep(3 * aDay)
		w.claimFix(back)
		w.retestEnds(map[string]platformsim.Outcome{back: platformsim.Fixed})
		wantFigures(t, w.figures(report.ReportQuery{}).Totals, "opened=1 fixed=1 open=0 regressions=1 median_days_to_fix=3 retests=1")
		if got := w.rows()[old].Bug; got != back {
			t.Errorf("export puts the old finding in bug %s", got)
		}
	}, "github")
}

func TestListFollowsMergesAndSplitsAndSaysWhatBugsWaitFor(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		want := func(q report.BugQuery, want string) {
			t.Helper()
			var got []string
			for _, b := range w.bugs(q) {
				got = append(got, fmt.Sprint(b.Findings, b.Waiting))
			}
			if strings.Join(got, " ") != want || !q.All && q.Waiting == "" && w.status().Bugs.Open != len(got) {
				t.Fatalf("got %q, want %q; status has %+v", got, want, w.status().Bugs)
			}
		}
		first, again, login := w.reports(searchBug), w.reports(reworded), w.reports(loginBug)
		want(report.BugQuery{}, "2 1")
		w.mustMerge(login, first)
		want(report.BugQuery{}, "3")
		w.says(sandbox.Engineer, first, "/split %s", again)
		w.claimFix(again)
		want(report.BugQuery{}, "2 1retest")
		w.retestEnds(nil)
		want(report.BugQuery{Waiting: report.WaitsVerification}, "1verification")
		w.says(sandbox.Approver, again, "/verified")
		want(report.BugQuery{}, "2")
		want(report.BugQuery{All: true, Search: "union SQLi"}, "1")
		want(report.BugQuery{All: true, Search: w.ticket(first).Key}, "2")
		if got, _ := w.engine.Bug(again); got.Settlements[0].By != sandbox.Approver || got.Settlements[0].Basis != "approver" || got.Retests[0].Verdict != "" {
			t.Errorf("%+v", got)
		}
	}, "cloud+github")
}

func TestGateThroughOneBugsLife(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.start()
		w.wantGate(report.GateQuery{}, report.GateUnknown)
		id := w.reports(searchBug)
		w.wantGate(report.GateQuery{}, report.GateBlocked)
		w.wantGate(report.GateQuery{Overdue: true}, report.GatePassed)
		for _, outcome := range []platformsim.Outcome{platformsim.StillOpen, platformsim.Silent} {
			w.claimFix(id)
			w.wantGate(report.GateQuery{}, report.GatePassed)
			w.wantGate(report.GateQuery{Strict: true}, report.GateBlocked)
			w.retestEnds(map[string]platformsim.Outcome{id: outcome})
			w.wantGate(report.GateQuery{}, report.GateBlocked)
		}
		w.says(sandbox.Approver, id, "/verified")
		w.wantGate(report.GateQuery{Strict: true}, report.GatePassed)
		w.platformGate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Answer(http.StatusBadGateway, "") })
		w.pass(70*time.Minute, 10*time.Minute)
		w.wantGate(report.GateQuery{}, report.GateUnknown)
	}, "dc")
}

func TestGateLetsAClaimThroughWhileItsRetestWaitsForAPersonAndNotOnceThatIsDeleted(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.retest = "mode: request, delay: 0s"
		w.claimFix(w.reports(searchBug))
		w.wantGate(report.GateQuery{}, report.GatePassed)
		w.wantGate(report.GateQuery{Strict: true}, report.GateBlocked)
		w.platform.DeleteSession(w.bought()[0].ID)
		w.fullCycle()
		w.wantGate(report.GateQuery{}, report.GateBlocked)
	}, "cloud")
}

// Nobody can settle a finding that the platform lacks, so it would block for ever.
func TestGateIsNotBlockedByADeletedFindingWhichNeedsAttentionInstead(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		id := w.reports(searchBug)
		w.wantGate(report.GateQuery{}, report.GateBlocked)
		w.platform.DeleteFinding(id)
		w.fullCycle()
		w.attentionFor("finding_gone")
		w.wantGate(report.GateQuery{Strict: true}, report.GatePassed)
	}, "cloud")
}

func TestGateTakesNoClaimWithRetestsOffAndCannotTellWhileASessionIsUnreadable(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.retest = "mode: off"
		id := w.reports(searchBug)
		w.claimFix(id)
		w.wantGate(report.GateQuery{}, report.GateBlocked)
		w.says(sandbox.Approver, id, "/accept-risk for now")
		w.wantGate(report.GateQuery{}, report.GatePassed)
		fail(w.platformGate, w.session()+"/findings")
		w.minutes(2)
		w.wantGate(report.GateQuery{}, report.GateUnknown)
	}, "cloud")
}

func TestGateCannotTellWhileTheKeyMayNotSeeTheTargetsFindings(t *testing.T) {
	for name, blind := range map[string]func(*world){
		"most findings vanish": func(w *world) {
			for _, f := range w.platform.Findings() {
				w.platform.DeleteFinding(f.ID)
			}
			w.wantQuestion("findings_vanished")
		},
		"a new session's address cannot be read": func(w *world) {
			w.platform.Set(func(o *platformsim.Options) { o.SessionRows = platformsim.BareRows })
			session := w.session()
			w.platform.AddFinding(session, finding(searchBug))
			fail(w.platformGate, session+"$")
			w.minutes(2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				w.fileSpread(1, 10)
				w.wantGate(report.GateQuery{Overdue: true}, report.GatePassed)
				blind(w)
				w.wantGate(report.GateQuery{Overdue: true}, report.GateUnknown)
			}, "github")
		})
	}
}

func TestTargetOfAnotherProjectIsAMistakeAndNeverAPass(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.platform.AddSession(platformsim.Session{ProjectID: w.platform.AddProject("Bank", nil), Address: "https://bank.example"})
		w.reports(searchBug)
		g, err := w.engine.Gate(report.GateQuery{Filter: report.Filter{Project: "Bank", Target: "www.shop.example"}, MaxAge: time.Hour})
		if !errors.As(err, new(report.BadQuery)) || !strings.Contains(err.Error(), `in project "Storefront"`) {
			t.Errorf("%+v, %v", g, err)
		}
	}, "github")
}

func TestBugInTwoPlacesCountsUnderItsFirstRouteWhicheverTicketCameFirst(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.remotes[0].gate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Answer(http.StatusBadGateway, "") })
		id := w.reports(searchBug)
		w.remotes[0].gate.Inject(nil)
		w.pass(30*time.Minute, 5*time.Minute)
		if b := w.bugs(report.BugQuery{})[0]; b.Route != "#1" || len(b.Tickets) != 2 || b.Tickets[0].Key != w.ticket(id).Key {
			t.Errorf("%+v", b)
		}
	}, "cloud+github")
}

func TestReportThatWouldStartAfterItsEndIsAMistake(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.reports(searchBug)
		if _, err := w.engine.Report(report.ReportQuery{Period: report.Period{From: time.Now().AddDate(1, 0, 0)}}); !errors.As(err, new(report.BadQuery)) {
			t.Error(err)
		}
	}, "github")
}

func TestNameThatIsNotKnownIsAMistakeAndNeverAnEmptyList(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.reports(searchBug)
		for filter, nearest := range map[report.Filter]string{{Project: "storfront"}: "Storefront", {Target: "https://ww.shop.example/"}: "www.shop.example", {Route: "#7"}: "#1"} {
			_, err := w.engine.Report(report.ReportQuery{Filter: filter})
			if bad, ok := errors.AsType[report.BadQuery](err); !ok || !strings.Contains(string(bad), fmt.Sprintf("%q", nearest)) {
				t.Errorf("%+v: %v", filter, err)
			}
		}
		known := report.Filter{Project: "storefront", Target: "https://www.shop.example:8443/x", Route: "#1"}
		if len(w.bugs(report.BugQuery{Filter: known})) != 1 || len(w.bugs(report.BugQuery{Filter: report.Filter{Severity: model.Critical}})) != 0 {
			t.Error("the filters choose wrongly")
		}
	}, "cloud")
}

func TestGateBlocksForARepeatOfUnknownSeverityOnAMildBug(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		mild := w.platform.AddFinding(w.session(), platformsim.Finding{Title: searchBug, Severity: "low"})
		w.step()
		w.wantGate(report.GateQuery{}, report.GatePassed)
		unrated := w.platform.AddFinding(w.session(), platformsim.Finding{Title: searchBug})
		w.step()
		w.wantBugs([]string{mild, unrated})
		w.wantGate(report.GateQuery{}, report.GateBlocked)
	}, "github")
}

// Each tracker takes its turn at keeping the wordings apart, since only one of them decides what counts as a bug.
func TestClaimOpensTheGateOnlyForTheFindingsOnItsTicket(t *testing.T) {
	for apart := range 2 {
		overTime(t, func(_ *testing.T, w *world) {
			r := w.remotes[apart]
			w.amend = strings.NewReplacer("{tracker: "+r.name+",", "{tracker: "+r.name+", dedupe: exact,").Replace
			w.retest = "mode: run, delay: 1h"
			first, again := w.reports(searchBug), w.reports(reworded)
			r.Close(sandbox.Engineer, w.ticketIn(r, first).Key, sandbox.Fixed)
			w.step()
			w.wantGate(report.GateQuery{}, report.GateBlocked)
			r.Close(sandbox.Engineer, w.ticketIn(r, again).Key, sandbox.Fixed)
			w.step()
			w.wantGate(report.GateQuery{}, report.GatePassed)
		}, "cloud+github")
	}
}

func TestBugIsInTheRouteOfEachOfItsFindings(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		w.onHold = true
		w.amend = strings.NewReplacer("routes:\n", "routes:\n  - {name: urgent, tracker: "+r.name+", into: "+r.other+", hold: true, match: {min_severity: critical}}\n").Replace
		w.reports(searchBug)
		w.platform.AddFinding(w.session(), platformsim.Finding{Title: searchBug, Vector: vectors[0]})
		w.step()
		if got := w.bugs(report.BugQuery{Filter: report.Filter{Route: "urgent"}}); len(got) != 1 || got[0].Findings != 2 {
			t.Errorf("the route of the critical repeat has %+v", got)
		}
	}, "github")
}

func TestGateBlocksAgainWhenTheClaimIsTakenBackDuringItsRetest(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		id := w.reports(searchBug)
		w.claimFix(id)
		w.wantGate(report.GateQuery{}, report.GatePassed)
		w.remotes[0].Reopen(sandbox.Engineer, w.ticket(id).Key)
		w.step()
		w.wantGate(report.GateQuery{}, report.GateBlocked)
		w.claimFix(id)
		w.wantGate(report.GateQuery{}, report.GatePassed)
	}, "cloud+github")
}
