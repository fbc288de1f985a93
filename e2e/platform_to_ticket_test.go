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

// keepInStep tests the main job, from the first import to a reopened ticket.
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
	w.once()
	if w.writes() != 0 {
		t.Fatal("a second cycle wrote")
	}
	edited, retitled, fixed := w.ticketOf(t, ids[0]).Key, w.ticketOf(t, ids[1]).Key, w.ticketOf(t, ids[findings-1]).Key
	wantContains(t, unescape(w.Ticket(edited).Body), "exploitcanary", "Bind the parameter")

	w.SetTitle(sandbox.Engineer, retitled, "Ours now")
	for _, id := range ids[:2] {
		w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Title, f.Impact = f.Title+" revised", "Worse than thought." })
	}
	w.platform.SetStatus(ids[findings-1], "REMEDIATED", "tester", "patched in release five")
	w.fullCycle()
	wantContains(t, w.Ticket(edited).Title+unescape(w.Ticket(edited).Body), "number 0 revised", "Worse than thought")
	if got := w.Ticket(retitled); got.Title != "Ours now" || !strings.Contains(unescape(got.Body), "Worse than thought") {
		t.Errorf("the title is %q, and the text:\n%s", got.Title, got.Body)
	}
	w.wantComments(edited)
	w.wantComments(retitled, "number 1 revised")
	w.wantClosed(fixed, sandbox.Fixed)

	w.platform.SetStatus(ids[findings-1], "OPEN", "tester", "the patch was rolled back")
	w.fullCycle()
	w.wantClosed(fixed, open)
	w.wantComments(fixed, "patched in release five", "the patch was rolled back")
	if strings.Contains(w.botComments(fixed)[1], "release five") {
		t.Error("a reason was told twice")
	}
	w.retests(0)
	w.wantNoMoreWrites()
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
		// One tracker per position is enough, because no adapter sees how the platform presents its data.
		t.Run(position.Name, func(t *testing.T) {
			each(t, func(t *testing.T, w *world) {
				w.platform.Set(position.Apply)
				keepInStep(t, w, 23) // more than the default page size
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
		wantContains(t, unescape(ticket.Body), "7.5", high, "www.shop.example", w.session)
		if !slices.Contains(ticket.Labels, "severity:high") || w.dialect != gitHub && ticket.Priority != "High" {
			t.Errorf("labels %q, priority %q", ticket.Labels, ticket.Priority)
		}
		w.wantWaiting(w.ticketOf(t, retesting).Key, "awaiting-retest")
		w.wantNoMoreWrites()
		w.wantComments(ticket.Key)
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
		w.fullCycle()
		w.ticketOf(t, lower)
		w.wantNoMoreWrites()
	})
}

func TestSettledWithNoTicketGetsNothing(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for _, status := range []string{"REMEDIATED", "FALSE_POSITIVE", "ACCEPTED_RISK"} {
			w.platform.AddFinding(w.session, platformsim.Finding{Title: status, Status: status})
		}
		w.once()
		if w.writes() != 0 {
			t.Error("a settled finding caused a write")
		}
	})
}

func TestEditedScoreMovesPriorityAndLabel(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Vector = critical })
		w.fullCycle()
		got := w.Ticket(key)
		if !slices.Contains(got.Labels, "severity:critical") || slices.Contains(got.Labels, "severity:high") || w.dialect != gitHub && got.Priority != "Highest" {
			t.Errorf("labels %q, priority %q", got.Labels, got.Priority)
		}
		w.wantComments(key)
		w.wantNoMoreWrites()
		// After the state file is lost, the fields that no person edited are still updated.
		w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Title, f.Vector = "Milder", high })
		w.fullCycle()
		if got := w.Ticket(key); got.Title != "Milder" || slices.Contains(got.Labels, "severity:critical") {
			t.Errorf("title %q, labels %q", got.Title, got.Labels)
		}
		w.wantComments(key)
	})
}

func TestEditedContentGoesInACommentWhereAPersonChangedTheTicket(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.AppendBody(sandbox.Engineer, key, "My own notes.")
		w.RemoveLabel(sandbox.Engineer, key, "severity:high")
		w.RemoveLabel(sandbox.Engineer, key, "security")
		if w.dialect != gitHub {
			w.jira().SetPriority(sandbox.Engineer, key, "Low")
		}
		before := w.Ticket(key)
		for _, impact := range []string{"First change.", "Second change.", "First change."} {
			w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Impact, f.Vector = impact, critical })
			w.fullCycle()
		}
		w.wantComments(key, "First change", "Second change", "First change")
		w.wantNoMoreWrites()
		if after := w.Ticket(key); after.Body != before.Body || after.Priority != before.Priority || len(after.Labels) != 0 {
			t.Errorf("a person's edits did not stay: %+v", after)
		}
	})
}

func TestNewHistoryItemsShareOneCommentEvenWhenTheStatusChangesBack(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.platform.SetStatus(id, "FALSE_POSITIVE", "first-tester", "looked harmless")
		w.platform.SetStatus(id, "OPEN", "second-tester", "it is not")
		w.fullCycle()
		w.wantComments(key, "looked harmless")
		wantContains(t, w.botComments(key)[0], "FALSE_POSITIVE", "first-tester", "it is not", "UTC")
		w.wantClosed(key, open)
		w.wantNoMoreWrites()
	})
}

func TestRemediatedClosesAsDoneAndOpenReopens(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.platformKeys = ", recheck: 1ms" // the session's updated_at does not move
		w.fullCycle()
		w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
		w.once()
		w.wantClosed(key, sandbox.Fixed)
		w.wantNoMoreWrites()
		w.platform.SetStatus(id, "OPEN", "tester", "back")
		w.fullCycle()
		w.wantClosed(key, open)
		w.retests(0)
		w.wantNoMoreWrites()
	})
}

func TestFalsePositiveAndAcceptedRiskCloseAsNotPlanned(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for _, status := range []string{"FALSE_POSITIVE", "ACCEPTED_RISK"} {
			id, key := w.addAndFile(status)
			w.platform.SetStatus(id, status, "tester", "decided")
			w.fullCycle()
			w.wantClosed(key, sandbox.NotPlanned)
			w.wantComments(key, "decided")
		}
		w.wantNoMoreWrites()
	})
}

func TestGoneFindingGetsOneCommentAndIsNeverClosed(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.platform.DeleteFinding(id)
		w.fullCycle()
		w.wantComments(key, "no longer on the pentest platform")
		w.wantClosed(key, open)
		w.wantAttention("finding_gone")
		w.wantNoMoreWritesWithState()
		w.run(0, "unlink", id)
		w.wantAttention()
		w.wantNoMoreWrites()
	})
}

func TestUnknownStatusChangesNothing(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Status = "TRIAGED" })
		w.fullCycle()
		w.wantClosed(key, open)
		w.wantAttention("unknown_status")
		w.wantNoMoreWrites()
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
		id, key := w.addAndFile("Injection")
		w.routes = fmt.Sprintf("  - {into: %s, continue: true}\n  - {into: %s}\n", w.other, w.place)
		w.wantNoMoreWrites()
		w.routes = fmt.Sprintf("  - {into: %s}\n", w.other)
		w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
		w.fullCycle()
		w.wantClosed(key, sandbox.Fixed)
		w.ticketOf(t, id)
	})
}

// The body template stands for an earlier release, which worded the same finding otherwise.
func TestNewWordingIsForNewTicketsOnly(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routeKeys = `, body: "Earlier wording. {{.PoC}}"`
		old, _ := w.addAndFile("Injection")
		w.routeKeys = ""
		w.wantNoMoreWrites()
		added, _ := w.addAndFile("Traversal")
		wantContains(t, w.ticketOf(t, old).Body, "Earlier wording")
		wantContains(t, w.ticketOf(t, added).Body, "Proof of concept")
	})
}

func TestPublicRepositoryIsRefusedWithoutAllowPublic(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		first, key := w.addAndFile("First")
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
		wantContains(t, w.Ticket(key).Body, "internal")
		if len(w.Tickets()) != 3 {
			t.Errorf("%d tickets, want 3", len(w.Tickets()))
		}
		w.wantAttention()
	}, gitHub)
}
