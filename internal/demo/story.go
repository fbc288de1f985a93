package demo

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
)

// Story is what happened in the demo, as read back from the simulators.
type Story struct {
	Steps []Step `json:"steps"`
	// Findings has the state of each finding at the end.
	Findings []Finding `json:"findings"`
}

// Step is something that people or the platform did, and the cycle after it.
type Step struct {
	Given string `json:"given"`
	// Reads and Writes count the cycle's requests, and Seen is what the simulators held after it.
	Reads  int      `json:"reads"`
	Writes int      `json:"writes"`
	Seen   []string `json:"seen"`
}

// Finding is a finding on the platform beside its ticket.
type Finding struct {
	ID       string `json:"finding"`
	Title    string `json:"title"`
	Status   string `json:"status"`
	Ticket   string `json:"ticket"`
	Severity string `json:"severity"`
	State    string `json:"ticket_state"`
}

// Play takes the built-in findings through their lifecycle. It closes the state file before it returns.
func (w *World) Play(ctx context.Context, log *slog.Logger) (story Story, err error) {
	engine, store, err := w.openEngine(log)
	if err != nil {
		return story, err
	}
	defer store.Close()
	var deployErr error
	deploy := func() string {
		var d report.Deployment
		d, deployErr = engine.RecordDeployment(paymentsAddress, "", "pipeline")
		return fmt.Sprintf("A pipeline reports that %s is deployed.", d.Target)
	}
	for _, scene := range []struct {
		act  func() string
		look func() []string
	}{
		{w.report, w.filed},
		{func() string { return "Nothing changes." }, func() []string { return []string{} }},
		{w.fix, func() []string { return append(w.retesting(reallyFixed), w.awaitingDeploy()...) }},
		{deploy, func() []string { return w.retesting(badlyFixed) }},
		{w.retest, w.verdicts},
		{w.acceptRisk, w.decision},
		{w.reportAgain, w.joined},
	} {
		step := Step{Given: scene.act()}
		if err := cmp.Or(deployErr, cycle(ctx, engine)); err != nil {
			return story, err
		}
		for _, gate := range w.gates {
			count := gate.Take()
			step.Reads, step.Writes = step.Reads+count.Requests-count.Writes, step.Writes+count.Writes
		}
		if story.Findings, err = w.currentFindings(); err != nil {
			return story, err
		}
		step.Seen = scene.look()
		story.Steps = append(story.Steps, step)
	}
	return story, nil
}

func (w *World) report() string {
	return fmt.Sprintf("%d pentests report %d findings.", len(w.platform.Sessions()), len(w.platform.Findings()))
}

func (w *World) filed() []string {
	const header = "X-Api-Key:"
	ticket := w.ticket(leaking)
	return []string{
		fmt.Sprintf("GitHub has %d tickets in %s, and Jira has %d in %s.", len(w.github.Tickets()), repository, len(w.jira.Tickets()), project),
		fmt.Sprintf("Evidence with %q reads %q in %s.", lineWith(w.platform.Finding(w.ids[leaking]).PoC, header), lineWith(ticket.Body, header), ticket.Key),
	}
}

func (w *World) fix() string {
	good, bad := w.ticket(reallyFixed).Key, w.ticket(badlyFixed).Key
	w.github.Close(sandbox.Engineer, good, sandbox.Fixed)
	w.jira.Close(sandbox.Engineer, bad, sandbox.Fixed)
	return fmt.Sprintf("Engineers close %s and %s as fixed.", good, bad)
}

func (w *World) retesting(title string) (seen []string) {
	f := w.platform.Finding(w.ids[title])
	for _, session := range w.platform.Sessions() {
		if slices.Contains(w.platform.Retested(session.ID), f.ID) {
			seen = append(seen, fmt.Sprintf("%s is %s; a %s of %s is %s.", w.ticket(title).Key, f.Status, session.Type, session.Address, session.Status))
		}
	}
	return seen
}

func (w *World) awaitingDeploy() (seen []string) {
	ticket := w.ticket(badlyFixed)
	if label := "awaiting-deploy"; slices.Contains(ticket.Labels, label) {
		seen = append(seen, fmt.Sprintf("%s stays %s, labelled %s: its route waits for the deployment.", ticket.Key, w.platform.Finding(w.ids[badlyFixed]).Status, label))
	}
	return seen
}

func (w *World) retest() string {
	w.concludeRetests()
	return "The retests end: one fix holds, and one does not."
}

func (w *World) verdicts() []string {
	return slices.Concat(w.outcome(reallyFixed), w.outcome(badlyFixed, "Retest", "curl", "still routed"))
}

func (w *World) acceptRisk() string {
	const command = "/accept-risk Old terminals need it."
	key := w.ticket(accepted).Key
	w.jira.Comment(sandbox.Approver, key, command)
	return fmt.Sprintf("An approver comments %q on %s.", command, key)
}

func (w *World) decision() []string {
	seen := w.outcome(accepted)
	for _, item := range w.platform.Finding(w.ids[accepted]).History {
		seen = append(seen, "  | "+lineWith(item.Reason, ""))
	}
	return seen
}

func (w *World) reportAgain() string {
	first := w.platform.Sessions()[0]
	w.ids[rewording.Title] = w.platform.AddFinding(w.addSession(first.ProjectID, first.Address), rewording)
	return fmt.Sprintf("A new pentest reports %q.", rewording.Title)
}

func (w *World) joined() []string {
	ticket := w.ticket(rewording.Title)
	seen := []string{fmt.Sprintf("Its ticket is %s, %q.", ticket.Key, ticket.Title)}
	for _, comment := range ticket.Comments {
		line := lineWith(comment.Body, "taken for")
		seen = append(seen, "  | … "+line[max(0, strings.Index(line, "taken for")):])
	}
	return seen
}

// outcome describes a finding and its ticket, and quotes the lines of the ticket's last comment that have the given words.
func (w *World) outcome(title string, words ...string) []string {
	ticket := w.ticket(title)
	seen := []string{fmt.Sprintf("%s is %s, and its finding is %s.", ticket.Key, stateOf(ticket), w.platform.Finding(w.ids[title]).Status)}
	for _, word := range words {
		if last := len(ticket.Comments) - 1; last >= 0 {
			seen = append(seen, "  | "+lineWith(ticket.Comments[last].Body, word))
		}
	}
	return seen
}

func (w *World) currentFindings() (all []Finding, err error) {
	for _, f := range w.platform.Findings() {
		ticket := w.ticket(f.Title)
		if ticket.Key == "" {
			return nil, fmt.Errorf("the demo's finding %s got no ticket", f.ID)
		}
		row := Finding{ID: f.ID, Title: f.Title, Status: f.Status, Ticket: ticket.Key, State: stateOf(ticket)}
		for _, label := range ticket.Labels {
			if severity, ok := strings.CutPrefix(label, "severity:"); ok {
				row.Severity = severity
			}
		}
		all = append(all, row)
	}
	return all, nil
}

// ticket returns the ticket whose text or comments show a finding's id, or the zero value.
func (w *World) ticket(title string) sandbox.Ticket {
	for _, ticket := range slices.Concat(w.github.Tickets(), w.jira.Tickets()) {
		shows := func(c sandbox.Comment) bool { return strings.Contains(c.Body, w.ids[title]) }
		if strings.Contains(ticket.Body, w.ids[title]) || slices.ContainsFunc(ticket.Comments, shows) {
			return ticket
		}
	}
	return sandbox.Ticket{}
}

func stateOf(ticket sandbox.Ticket) string {
	switch {
	case ticket.Closed != "":
		return "closed as " + string(ticket.Closed)
	case slices.ContainsFunc(ticket.Changes, func(c sandbox.Change) bool { return c.Field == "state" && c.Value == "open" }):
		return "reopened"
	}
	return "open"
}

var stripMarkup = strings.NewReplacer("**", "", "`", "", `\`, "").Replace

// lineWith returns the first line of text that has a word, without its markup.
func lineWith(text, word string) string {
	for line := range strings.Lines(text) {
		if strings.Contains(line, word) {
			return stripMarkup(strings.TrimSpace(line))
		}
	}
	return ""
}
