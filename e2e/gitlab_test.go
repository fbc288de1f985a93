package e2e

import (
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestGitLabKeepsAProofFromGuestsUntilTheRouteSaysOtherwise(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		lab := w.Desk.(*gitlabsim.Server)
		lab.SetProject(w.place, func(p *gitlabsim.Project) { p.Visibility = "internal" })
		first := w.add("Injection")
		if r := w.try("once"); r.code != 1 || !strings.Contains(r.stdout+r.stderr, "allow_public") || len(w.Tickets()) > 0 {
			t.Fatalf("in an internal project: %+v, and %d tickets", r, len(w.Tickets()))
		}
		w.routeKeys = ", allow_public: true"
		w.fullCycle()
		wantAbsent(t, "what a guest sees", lab.ShownTo(sandbox.Visitor, w.ticketOf(t, first).Key), "exploitcanary")
		w.routeKeys += ", confidential: false"
		_, key := w.addAndFile("Open redirect")
		wantContains(t, lab.ShownTo(sandbox.Visitor, key), "exploitcanary")
	}, gitLab)
}

func TestGitLabRunsNoQuickActionOfOursAndAMoveBuysNoRetest(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		lab, text := w.Desk.(*gitlabsim.Server), "/close\n/move "+w.other+"\n/assign @engineer"
		id := w.platform.AddFinding(w.session, platformsim.Finding{Title: text, Vector: high, Description: text, PoC: "```\n" + text, Impact: ">>>\n" + text})
		w.once()
		key := w.ticketOf(t, id).Key
		w.platform.SetStatus(id, "FALSE_POSITIVE", "tester", "Harmless.\n"+text)
		w.fullCycle()
		w.wantClosed(key, sandbox.NotPlanned)
		w.wantComments(key, "/move "+w.other)

		id, key = w.addAndFile("Open redirect")
		key = lab.Move(sandbox.Engineer, key, w.other)
		w.once()
		w.wantStatus("OPEN", id)
		w.retests(0)
		w.wantNoMoreWrites()
		wantContains(t, w.run(0, "export"), key)
		if ran := lab.QuickActions(); len(ran) > 0 {
			t.Errorf("GitLab ran %v", ran)
		}
	}, gitLab)
}

func TestNoLaterRunSendsAFindingAfterGitLabLeftOneInTheOpen(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		lab := w.Desk.(*gitlabsim.Server)
		lab.Set(func(o *gitlabsim.Options) { o.IgnoresConfidential = true })
		w.add("Injection")
		w.once()
		second := w.add("Open redirect")
		for range 2 {
			w.run(1, "once", "--full")
			w.wantTickets(1)
			wantContains(t, w.try("status").stdout, "may set confidentiality")
			w.loseState()
		}
		lab.Set(func(o *gitlabsim.Options) { o.IgnoresConfidential = false })
		w.fullCycle()
		w.wantTickets(2)
		wantAbsent(t, "what a guest sees", lab.ShownTo(sandbox.Visitor, w.ticketOf(t, second).Key), "exploitcanary")
		w.wantNoMoreWrites()
	}, gitLab)
}
