package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

const critical = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"

// keepInStep is the main job, from the first import to a reopened ticket.
func keepInStep(t *testing.T, w *world, findings int) {
	var ids []string
	for i := range findings {
		if i%50 == 49 {
			w.session = w.addSession()
		}
		ids = append(ids, w.add(fmt.Sprint("Injection number ", i)))
	}
	w.once()
	if got := len(w.Tickets()); got != findings {
		t.Fatalf("%d tickets, want %d", got, findings)
	}
	w.writes()
	if w.once(); w.writes() != 0 {
		t.Fatal("a second cycle wrote")
	}
	edited, retitled, fixed := w.ticketOf(t, ids[0]).Key, w.ticketOf(t, ids[1]).Key, w.ticketOf(t, ids[findings-1]).Key
	wantContains(t, plain(w.Ticket(edited).Body), "exploitcanary", "Bind the parameter")

	w.SetTitle(sandbox.Engineer, retitled, "Ours now")
	for _, id := range ids[:2] {
		w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Title, f.Impact = f.Title+" revised", "Worse than thought." })
	}
	w.platform.SetStatus(ids[findings-1], "REMEDIATED", "tester", "patched in release five")
	w.sync()
	wantContains(t, w.Ticket(edited).Title+plain(w.Ticket(edited).Body), "number 0 revised", "Worse than thought")
	if got := w.Ticket(retitled); got.Title != "Ours now" || !strings.Contains(plain(got.Body), "Worse than thought") {
		t.Errorf("the title is %q, and the text:\n%s", got.Title, got.Body)
	}
	w.wantSaid(edited)
	w.wantSaid(retitled, "number 1 revised")
	w.wantClosed(fixed, sandbox.Fixed)

	w.platform.SetStatus(ids[findings-1], "OPEN", "tester", "the patch was rolled back")
	w.sync()
	w.wantClosed(fixed, open)
	w.wantSaid(fixed, "patched in release five", "the patch was rolled back")
	if strings.Contains(w.said(fixed)[1], "release five") {
		t.Error("a reason was told twice")
	}
	w.retests(0)
	w.quiet()
}

func TestTwoHundredFindingsStayInStep(t *testing.T) {
	each(t, func(t *testing.T, w *world) { keepInStep(t, w, 200) })
}

func TestEveryPositionOfThePlatformGivesTheSameResult(t *testing.T) {
	if testing.Short() {
		t.Skip("takes long")
	}
	t.Parallel()
	for i, position := range platformsim.Positions() {
		// The trackers take turns, since nothing about the platform reaches an adapter.
		t.Run(position.Name, func(t *testing.T) {
			each(t, func(t *testing.T, w *world) {
				w.platform.Set(position.Apply)
				keepInStep(t, w, 23) // over a default page
			}, simulated[i%len(simulated)])
		})
	}
}

func TestOpenOrInRetestIsCreatedAndEarlierHistoryIsNotReplayed(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		old, retesting := w.add("Old"), w.add("Retesting")
		w.platform.SetStatus(old, "FALSE_POSITIVE", "tester", "ancient history")
		w.platform.SetStatus(old, "OPEN", "tester", "ancient too")
		w.platform.SetStatus(retesting, "IN_RETEST", "tester", "by hand")
		w.once()
		ticket := w.ticketOf(t, old)
		wantContains(t, plain(ticket.Body), "7.5", high, "www.shop.example", w.session)
		if !slices.Contains(ticket.Labels, "severity:high") || w.dialect != gitHub && ticket.Priority != "High" {
			t.Errorf("labels %q, priority %q", ticket.Labels, ticket.Priority)
		}
		w.wantWaiting(w.ticketOf(t, retesting).Key, "awaiting-retest")
		w.quiet()
		w.wantSaid(ticket.Key)
	})
}

func TestUnknownSeverityPassesEveryMinimumAndAnEmptyTitleGetsAStandIn(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routeKeys = ", match: {min_severity: Critical}"
		blank := w.platform.AddFinding(w.session, platformsim.Finding{})
		lower := w.add("Only high")
		w.once()
		wantContains(t, w.ticketOf(t, blank).Title, "www.shop.example")
		if got := w.status().Unrouted; len(w.Tickets()) != 1 || got["no_route"] != 1 {
			t.Errorf("%d tickets, unrouted %v", len(w.Tickets()), got)
		}
		wantContains(t, w.run(0, "explain", lower[:8]), "no_route", "the severity is high")

		w.platform.EditFinding(lower, func(f *platformsim.Finding) { f.Vector = critical })
		w.sync()
		w.ticketOf(t, lower)
		w.quiet()
	})
}

func TestSettledWithNoTicketGetsNothing(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for _, status := range []string{"REMEDIATED", "FALSE_POSITIVE", "ACCEPTED_RISK"} {
			w.platform.AddFinding(w.session, platformsim.Finding{Title: status, Status: status})
		}
		if w.once(); w.writes() != 0 {
			t.Error("a settled finding caused a write")
		}
	})
}

func TestEditedScoreMovesPriorityAndLabel(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.filed("Injection")
		w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Vector = critical })
		w.sync()
		got := w.Ticket(key)
		if !slices.Contains(got.Labels, "severity:critical") || slices.Contains(got.Labels, "severity:high") || w.dialect != gitHub && got.Priority != "Highest" {
			t.Errorf("labels %q, priority %q", got.Labels, got.Priority)
		}
		w.wantSaid(key)
		w.quiet()
		// The fields are still ours after the state file was lost.
		w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Title, f.Vector = "Milder", high })
		w.sync()
		if got := w.Ticket(key); got.Title != "Milder" || slices.Contains(got.Labels, "severity:critical") {
			t.Errorf("title %q, labels %q", got.Title, got.Labels)
		}
		w.wantSaid(key)
	})
}

func TestEditedContentGoesInACommentWhereAPersonChangedTheTicket(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.filed("Injection")
		w.AppendBody(sandbox.Engineer, key, "My own notes.")
		w.RemoveLabel(sandbox.Engineer, key, "severity:high")
		w.RemoveLabel(sandbox.Engineer, key, "security")
		if w.dialect != gitHub {
			w.jira().SetPriority(sandbox.Engineer, key, "Low")
		}
		before := w.Ticket(key)
		for _, impact := range []string{"First change.", "Second change.", "First change."} {
			w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Impact, f.Vector = impact, critical })
			w.sync()
		}
		w.wantSaid(key, "First change", "Second change", "First change")
		w.quiet()
		if after := w.Ticket(key); after.Body != before.Body || after.Priority != before.Priority || len(after.Labels) != 0 {
			t.Errorf("a person's edits did not stay: %+v", after)
		}
	})
}

func TestNewHistoryItemsShareOneCommentEvenWhenTheStatusChangesBack(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.filed("Injection")
		w.platform.SetStatus(id, "FALSE_POSITIVE", "first-tester", "looked harmless")
		w.platform.SetStatus(id, "OPEN", "second-tester", "it is not")
		w.sync()
		w.wantSaid(key, "looked harmless")
		wantContains(t, w.said(key)[0], "FALSE_POSITIVE", "first-tester", "it is not", "UTC")
		w.wantClosed(key, open)
		w.quiet()
	})
}

func TestRemediatedClosesAsDoneAndOpenReopens(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.filed("Injection")
		w.platformKeys = ", recheck: 1ms" // the session's updated_at does not move
		w.sync()
		w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
		w.once()
		w.wantClosed(key, sandbox.Fixed)
		w.quiet()
		w.platform.SetStatus(id, "OPEN", "tester", "back")
		w.sync()
		w.wantClosed(key, open)
		w.retests(0)
		w.quiet()
	})
}

func TestFalsePositiveAndAcceptedRiskCloseAsNotPlanned(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for _, status := range []string{"FALSE_POSITIVE", "ACCEPTED_RISK"} {
			id, key := w.filed(status)
			w.platform.SetStatus(id, status, "tester", "decided")
			w.sync()
			w.wantClosed(key, sandbox.NotPlanned)
			w.wantSaid(key, "decided")
		}
		w.quiet()
	})
}

func TestGoneFindingGetsOneCommentAndIsNeverClosed(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.filed("Injection")
		w.platform.DeleteFinding(id)
		w.sync()
		w.wantSaid(key, "no longer on the pentest platform")
		w.wantClosed(key, open)
		w.wantAttention("finding_gone")
		w.quietWithState()
		w.run(0, "unlink", id)
		w.wantAttention()
		w.quiet()
	})
}

func TestUnknownStatusChangesNothing(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.filed("Injection")
		w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Status = "TRIAGED" })
		w.sync()
		w.wantClosed(key, open)
		w.wantAttention("unknown_status")
		w.quiet()
	}, gitHub)
}

func TestMalformedFindingIsReportedAndStopsNoOther(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.platform.AddRawFinding(w.session, `{"id": 7.5, "status": ["OPEN"]}`)
		id := w.add("Sound")
		if got := decode[report.Summary](w, 1, "once"); got.Failed != 1 || got.Failures[0].Reason != "malformed_finding" {
			t.Errorf("failures: %+v", got.Failures)
		}
		w.ticketOf(t, id)
		w.wantAttention("malformed_finding")
	}, gitHub)
}

func TestChangedRoutesNeitherMoveNorAddTickets(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.filed("Injection")
		w.routes = fmt.Sprintf("  - {into: %s, continue: true}\n  - {into: %s}\n", w.other, w.place)
		w.quiet()
		w.routes = fmt.Sprintf("  - {into: %s}\n", w.other)
		w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
		w.sync()
		w.wantClosed(key, sandbox.Fixed)
		w.ticketOf(t, id)
	})
}

func TestPublicRepositoryIsRefusedWithoutAllowPublic(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		first, key := w.filed("First")
		for _, visibility := range []string{"public", "internal"} {
			w.github().SetVisibility(w.place, visibility)
			w.add("Found while " + visibility)
			w.platform.EditFinding(first, func(f *platformsim.Finding) { f.Impact = visibility })
			w.writes()
			wantContains(t, w.run(1, "once", "--full"), "allow_public")
			if w.writes() != 0 {
				t.Errorf("a %s repository was written to", visibility)
			}
		}
		w.routeKeys = ", allow_public: true"
		w.once()
		if wantContains(t, w.Ticket(key).Body, "internal"); len(w.Tickets()) != 3 {
			t.Errorf("%d tickets, want 3", len(w.Tickets()))
		}
		w.wantAttention()
	}, gitHub)
}
