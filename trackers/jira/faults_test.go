package jira

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
)

func recently() time.Time { return time.Now().Add(-time.Minute) }

func (s *site) wantCredential(err error) {
	s.Helper()
	if !s.wantError(err, trackers.Refused).Credential {
		s.Errorf("%v does not blame the credential", err)
	}
}

func TestDeadTokenAnswered200AndNothing(t *testing.T) {
	for _, opt := range []jirasim.Options{{}, {NoLoginReason: true}, {RejectBadTokens: true}} {
		eachDialect(t, opt, func(s *site) {
			ticket := s.create(draft(1))
			s.sim.Revoke(sandbox.Bot)
			s.wantCredential(s.poll(ticket.Place, recently()).Err)
			s.wantCredential(s.poll(ticket.Place, time.Time{}).Err)
			_, err := s.Get(s.Context(), []trackers.Ref{s.ref(ticket), s.ref(ticket)})
			s.wantCredential(err)
			s.wantCredential(s.try(draft(2))[0].Err)
			s.wantCredential(s.setState(ticket, trackers.Done))
		})
	}
}

func TestTokenExpiresMidCycle(t *testing.T) {
	eachDialect(t, jirasim.Options{NoLoginReason: true, PageSize: 2}, func(s *site) {
		place := s.create(drafts(6)...).Place
		for grace := range 4 {
			s.sim.RevokeAfter(sandbox.Bot, grace)
			s.wantCredential(s.poll(place, recently()).Err)
		}
	})
}

func TestRotatedTokenIsUsedAtOnce(t *testing.T) {
	s := newSite(t, jirasim.Options{DataCenter: true})
	account := sandbox.Bot
	s.Tracker = s.open(&settings{Token: func() (string, error) { return sandbox.Token(account), nil }}, s.memory)
	for _, account = range []string{sandbox.Bot, sandbox.Engineer} {
		report, err := s.Check(t.Context(), trackers.Probe{})
		s.must(err)
		s.want("account", report.Account.Login, account)
	}
}

func TestRejectedPasswordIsNotTriedIntoACaptcha(t *testing.T) {
	s := newSite(t, jirasim.Options{DataCenter: true})
	password := "wrong"
	s.Tracker = s.open(&settings{User: sandbox.Bot, Token: func() (string, error) { return password, nil }}, memory{})
	for range 5 {
		s.wantCredential(s.poll(trackers.Place{Name: "SEC"}, recently()).Err)
	}
	password = sandbox.Token(sandbox.Bot)
	s.create(draft(1))
}

func TestScopedTokenWorksOnlyThroughTheGateway(t *testing.T) {
	s := newSite(t, jirasim.Options{CloudID: "c-1", ScopedTokens: true})
	s.wantError(s.try(draft(1))[0].Err, trackers.Refused, "cloud_id")
	for _, user := range []string{sandbox.Bot + "@sandbox.example", ""} {
		keys := s.settings(sandbox.Token(sandbox.Bot))
		keys.User, keys.CloudID, keys.GatewayURL = user, "c-1", "http://"+gatewayHost+"/"
		s.Tracker = s.open(keys, memory{})
		ticket := s.create(draft(1))
		s.want("link", ticket.URL, "http://"+siteHost+"/browse/"+ticket.Key)
	}
	s.sim.Set(func(o *jirasim.Options) { o.MissingScopes = []string{"write:jira-work"} })
	s.wantError(s.try(draft(2))[0].Err, trackers.Refused, "write:jira-work")
}

func TestLoginPageIsNeverAnEmptyResult(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		ticket := s.create(draft(1))
		for _, body := range []string{"<html>Log in, canary</html>", "{}"} {
			s.gate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Answer(200, body) })
			s.wantError(s.poll(ticket.Place, recently()).Err, trackers.Transient)
			s.wantError(s.try(draft(2))[0].Err, trackers.Unknown)
		}
		s.gate.Inject(nil)
		s.sim.Set(func(o *jirasim.Options) { o.LoginRedirect = true })
		s.wantError(s.poll(ticket.Place, recently()).Err, trackers.Refused, "login page")
	})
}

func TestRedirect301DoesNotTurnACloseIntoAGet(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		ticket := s.create(draft(1))
		s.fail("POST", "/transitions", sandbox.Answer(301, "", "Location", s.opt.ContextPath+"/rest/api/2/issue/"+ticket.ID+"/transitions"))
		s.wantError(s.setState(ticket, trackers.Done), trackers.Refused, "301")
	})
}

func TestRepeatedPageTokenOrTruncationFailsTheFeed(t *testing.T) {
	for _, opt := range []jirasim.Options{{RepeatToken: true, PageSize: 2}, {TruncateSearch: 3}} {
		s := newSite(t, opt)
		result := s.poll(s.create(drafts(7)...).Place, recently())
		s.wantError(result.Err, trackers.Transient)
		s.want("changes", len(result.Changes), 0)
	}
}

func TestPage100OfAList(t *testing.T) {
	eachDialect(t, jirasim.Options{ResultWindow: 50}, func(s *site) {
		place := s.create(drafts(120)...).Place
		s.sim.Set(func(o *jirasim.Options) { o.PageSize = 1 })
		result := s.poll(place, time.Time{})
		s.must(result.Err)
		s.want("changes", len(result.Changes), 120)
	})
}

func TestSearchRemoved410ForgetsAWrongDialect(t *testing.T) {
	s := newSite(t, jirasim.Options{})
	place := s.create(draft(1)).Place
	s.memory[dialectKey] = dialectDataCenter
	s.wantError(s.poll(place, recently()).Err, trackers.Refused, "410")
	s.want("changes", len(s.poll(place, recently()).Changes), 1)
}

func TestOneBrokenProjectFailsOnlyItsFeed(t *testing.T) {
	for _, opt := range []jirasim.Options{{}, {StrictJQL: true}} {
		eachDialect(t, opt, func(s *site) {
			ticket := s.create(draft(1))
			for _, since := range []time.Time{{}, recently()} {
				results, err := s.Changes(s.Context(), []trackers.Feed{
					{Place: s.place("OPS"), Since: since}, {Place: trackers.Place{ID: "404", Name: "GONE"}, Since: since}, {Place: trackers.Place{Name: "DO"}, Since: since},
				})
				s.must(err)
				s.must(results[0].Err)
				s.must(results[2].Err)
				s.wantError(results[1].Err, trackers.Refused, "GONE")
				s.want("changes", [2]int{len(results[0].Changes), len(results[2].Changes)}, [2]int{0, 1})
				s.want("key", ticket.Key, "DO-1")
			}
		}, jirasim.Standard("DO"), jirasim.Standard("OPS"))
	}
}

func TestCanaryIsNoChangeAndIsReplacedWhenDeleted(t *testing.T) {
	for _, opt := range []jirasim.Options{{}, {StrictJQL: true}} {
		onVirtualClock(t, opt, func(s *site) {
			first := s.create(drafts(2)...)
			time.Sleep(time.Hour)
			for _, before := range []func(){func() {}, func() { s.sim.Delete(first.Key) }} {
				before()
				s.must(s.poll(first.Place, recently()).Err)
				s.gate.Take()
				s.want("changes", len(s.poll(first.Place, recently()).Changes), 0)
				s.wantAtMost(2, "an idle poll")
			}
		})
	}
}

func TestIndexLagAndFlickerLoseNothing(t *testing.T) {
	onVirtualClock(t, jirasim.Options{IndexLag: time.Minute, Flicker: time.Second, StaleBulkFetch: true}, func(s *site) {
		start := time.Now()
		ticket := s.create(drafts(30)...)
		time.Sleep(5 * time.Minute)
		s.want("changes", len(s.poll(ticket.Place, start).Changes), 30)
		s.sim.Close(sandbox.Engineer, ticket.Key, sandbox.Fixed)
		results, err := s.Get(s.Context(), []trackers.Ref{s.ref(ticket), s.ref(ticket)})
		s.must(err)
		s.want("state", results[1].Ticket.State, trackers.Done)
	})
}

func TestCreateThatCommitsAndThenFailsIsUnknown(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		for i, fault := range []sandbox.Fault{sandbox.Drop, sandbox.Answer(502, "<html>"), sandbox.Answer(503, "", "Retry-After", "5")} {
			s.fail("POST", "/issue/bulk", sandbox.AfterEffect(fault))
			s.wantError(s.try(draft(i))[0].Err, trackers.Unknown)
			s.want("marker", s.poll(s.place("SEC"), recently()).Changes[i].Marker, draft(i).Marker)
		}
		s.want("tickets", len(s.sim.Tickets()), 3)
	})
}

func TestReadFailsJustAfterASuccessfulCreate(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		s.create(draft(0))
		for _, fault := range []sandbox.Fault{sandbox.Drop, sandbox.Answer(404, "{}"), sandbox.Answer(429, ""), sandbox.Answer(401, "")} {
			s.gate.Inject(func(r *http.Request) sandbox.Fault {
				return map[bool]sandbox.Fault{false: fault}[sandbox.IsWrite(r)]
			})
			for _, result := range append(s.try(draft(1)), s.try(drafts(2)...)...) {
				s.wantError(result.Err, trackers.Unknown)
			}
		}
		s.want("tickets", len(s.sim.Tickets()), 13)
	})
}

func TestPartialBulkIsMatchedByMarker(t *testing.T) {
	project := jirasim.Standard("SEC")
	project.Required, project.Unassignable = []string{"assignee"}, []string{"left"}
	eachDialect(t, jirasim.Options{ReverseBulk: true}, func(s *site) {
		all := drafts(4)
		for i := range all {
			all[i].Assignee = []string{sandbox.Engineer, "left"}[i%2]
		}
		for i, result := range s.try(all...) {
			if i%2 == 1 {
				s.wantError(result.Err, trackers.Refused, "correct assignee")
			} else {
				s.want("title", s.sim.Ticket(result.Ticket.Key).Title, all[i].Title)
			}
		}
	}, project)
}

func TestProxyLimitSplitsABulkRequest(t *testing.T) {
	s := newSite(t, jirasim.Options{DataCenter: true})
	s.gate.Inject(func(r *http.Request) sandbox.Fault {
		return map[bool]sandbox.Fault{true: sandbox.Answer(413, "<html>")}[r.ContentLength > 2000]
	})
	s.create(drafts(20)...)
	s.want("tickets", len(s.sim.Tickets()), 20)
}

func TestLabelWithASpace(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		d := draft(1)
		d.Labels = []string{"web shop", " web\u00a0shop ", ""}
		s.want("labels", s.create(d).Labels, []string{"web-shop"})
	})
}

func TestErrorsQuoteNothingThatWasSent(t *testing.T) {
	s := newSite(t, jirasim.Options{})
	s.fail("POST", "/issue/bulk", sandbox.Answer(400, `{"errorMessages":["canary"],"errors":{"summary":"canary","a canary":""}}`))
	if err := s.wantError(s.try(draft(1))[0].Err, trackers.Refused, "summary"); strings.Contains(err.Detail+err.Remedy, "canary") {
		t.Error(err)
	}
}

func TestRateLimitsSayHowLongToWait(t *testing.T) {
	onVirtualClock(t, jirasim.Options{}, func(s *site) {
		ticket := s.create(draft(1))
		theirs := time.Now().Add(72 * time.Hour).UTC()
		for want, header := range map[time.Duration][]string{
			time.Second:      {"Retry-After", "1", "RateLimit-Reason", "jira-burst-based"},
			2 * time.Second:  {"Retry-After", "2", "RateLimit-Reason", "jira-per-issue-on-write"},
			time.Hour:        {"Retry-After", "3600", "RateLimit-Reason", "jira-quota-global-based"},
			30 * time.Minute: {"Date", theirs.Format(http.TimeFormat), "X-RateLimit-Reset", theirs.Add(30 * time.Minute).Format("2006-01-02T15:04Z")},
		} {
			s.fail("POST", "/comment", sandbox.Answer(429, "<html>", header...))
			_, err := s.Comment(s.Context(), s.ref(ticket), prose("Hello"), "")
			s.want("wait", time.Until(s.wantError(err, trackers.Wait).Until), want)
		}
	})
}

func TestLimitWithNoRetryAfter(t *testing.T) {
	// Every success under this limit carries Retry-After: 0.
	onVirtualClock(t, jirasim.Options{RequestsPerMinute: 8, NoRetryAfter: true}, func(s *site) {
		place := s.create(draft(1)).Place
		s.must(s.poll(place, recently()).Err)
		s.want("until", s.wantError(s.poll(place, recently()).Err, trackers.Wait).Until, time.Time{})
	})
}

func TestHiddenIsGoneAndArchivedIsReadOnly(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		hidden, archived := s.create(draft(1)), s.create(draft(2))
		s.sim.Hide(hidden.Key, true)
		s.sim.Archive(archived.Key)
		results, err := s.Get(s.Context(), []trackers.Ref{s.ref(hidden), s.ref(archived)})
		s.must(err)
		s.want("gone and key", []any{results[0].Gone, results[1].Ticket.Key}, []any{true, archived.Key})
		_, err = s.Edit(s.Context(), s.ref(archived), trackers.Edit{AddLabels: []string{"x"}})
		s.wantError(err, trackers.Refused, "archived")
	})
}

func TestMovedTicketIsFoundInAProjectThatNoFeedNames(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		ticket := s.create(draft(1))
		moved := s.sim.Move(sandbox.Engineer, ticket.Key, "OPS")
		s.sim.File(sandbox.Engineer, "OPS", "Not ours", "")
		for _, since := range []time.Time{{}, recently()} {
			changes := s.poll(ticket.Place, since).Changes
			if len(changes) != 1 || changes[0].Key != moved || changes[0].Place.Name != "OPS" || changes[0].Marker != ticket.Marker {
				s.Errorf("changes since %v = %+v; want only %s", since, changes, moved)
			}
		}
	}, jirasim.Standard("SEC"), jirasim.Standard("OPS"))
}

func TestFieldThatFailsToLoadIsNotReadAsEmpty(t *testing.T) {
	s := newSite(t, jirasim.Options{})
	ticket := s.create(draft(1))
	for _, id := range []string{"resolution", "description", "labels", "creator", "comment"} {
		s.sim.Set(func(o *jirasim.Options) { o.FailingFields = []string{id} })
		results, err := s.Get(t.Context(), []trackers.Ref{s.ref(ticket), s.ref(ticket)})
		s.must(err)
		s.wantError(results[0].Err, trackers.Transient)
	}
	s.sim.Set(func(o *jirasim.Options) { o.FailingFields = []string{"creator"} })
	s.wantError(s.poll(ticket.Place, recently()).Err, trackers.Transient)
}

func TestDataCenterThatComparesIDsWithinOneProject(t *testing.T) {
	s := newSite(t, jirasim.Options{DataCenter: true, PageSize: 3}, jirasim.Standard("ONE"), jirasim.Standard("TWO"))
	var feeds []trackers.Feed
	projectOf := map[string]string{}
	for _, s.into.Name = range []string{"ONE", "TWO"} {
		for _, result := range s.try(drafts(5)...) {
			projectOf[result.Ticket.ID] = s.into.Name
		}
		feeds = append(feeds, trackers.Feed{Place: s.place(s.into.Name)})
	}
	s.fail("POST", "/search", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(regexp.MustCompile(`id \\u003e \d+`).ReplaceAllStringFunc(string(body), func(clause string) string {
			return clause + " AND project = " + projectOf[strings.Fields(clause)[2]]
		})))
		next.ServeHTTP(w, r)
	})
	results, err := s.Changes(t.Context(), feeds)
	s.must(err)
	s.want("changes", [2]int{len(results[0].Changes), len(results[1].Changes)}, [2]int{5, 5})
}
