package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func asJSON(v any) string {
	text, _ := json.Marshal(v) // cannot fail: the values came from JSON
	return string(text)
}

// useProject adds a Jira project, and routes to it.
func (w *world) useProject(project jirasim.Project) {
	w.jira().AddProject(project)
	w.place = project.Key
}

func (w *world) settle(finding, status string) {
	w.t.Helper()
	w.platform.SetStatus(finding, status, "tester", "decided")
	w.fullCycle()
}

func (w *world) wantIn(key, status string) {
	w.t.Helper()
	if got := w.Ticket(key).Status; got != status {
		w.t.Fatalf("%s is in %q, want %q; comments: %q", key, got, status, w.botComments(key))
	}
}

func TestTicketShapeFollowsTheRouteAndInsertedTextStaysInert(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routeKeys = `, title: "[{{upper .Severity}}] {{.Title}}", body: "Please mend {{.Title}}\n\n{{.Remediation}}",` +
			` labels: [pentest, "repo-{{.Project.Metadata.repo}}"], assignee: engineer, priority: {high: Highest}`
		if w.dialect == gitHub {
			w.github().AddMilestone(w.place, "Backlog")
			w.routeKeys += ", milestone: Backlog"
		}
		w.run(0, "check")
		_, key := w.addAndFile("[x](https://evil.example) [~approver]")
		got := w.Ticket(key)
		wantContains(t, unescape(got.Title+got.Body), "[HIGH] [x]", "Please mend", "Bind the parameter")
		if strings.Contains(got.Body, "exploitcanary") || w.dialect != jiraCloud && strings.Contains(got.Body, " [x](https://evil.example) [~approver]") {
			t.Errorf("body:\n%s", got.Body)
		}
		if !slices.Contains(got.Labels, "repo-shop") || slices.Contains(got.Labels, "security") || got.Assignee != sandbox.Engineer || w.dialect != gitHub && got.Priority != "Highest" {
			t.Errorf("labels %q, assignee %q, priority %q", got.Labels, got.Assignee, got.Priority)
		}
		w.wantNoMoreWrites()
	})
}

func TestDepartedAssigneeNeverCostsTheTicket(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routeKeys = ", assignee: engineer"
		if w.dialect == gitHub {
			w.github().SetPermission(w.place, sandbox.Engineer, githubsim.None)
		} else {
			w.jira().SetProject(w.place, func(p *jirasim.Project) { p.Unassignable = []string{sandbox.Engineer} })
		}
		w.wantChecked(0, "warning", "assignee")
		if _, key := w.addAndFile("Injection"); w.Ticket(key).Assignee != "" {
			t.Error("the ticket is assigned")
		}
		w.wantNoMoreWrites()
	})
}

func TestCompanyManagedProjectWorksOnceCheckHasSaidWhatToAdd(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.useProject(jirasim.CompanyManaged("CORP"))
		parent := w.File(sandbox.Engineer, "CORP", "Pentest findings", "")
		w.routeKeys = ", security_level: Security, components: [AppSec]"
		w.wantChecked(1, "failure", "Team", "fields", "Payments", "Platform", "Storefront")
		w.wantChecked(1, "failure", "security_level", "Security Team")
		w.wantChecked(1, "warning", "components", "Backend")

		id := w.add("Injection")
		w.routeKeys = ", security_level: Security, fields: {Team: Payments}"
		w.run(1, "once")
		w.wantTickets(1) // with no such level, nothing is filed

		w.routeKeys = `, security_level: Security Team, issue_type: Task, components: [Security], parent: ` + parent +
			`, fields: {Team: "{{.Project.Name}}", Finding ID: "{{.ID}}", customfield_10313: "{{.Score}}", Category: Web > Injection}`
		w.run(0, "check")
		w.once()
		key := w.ticketOf(t, id).Key
		fields := w.jira().Fields(key)
		for field, want := range map[string]string{
			"security": "Security Team", "issuetype": "Task", "components": "Security",
			"customfield_10310": "Storefront", "customfield_10311": id, "customfield_10313": "7.5", "customfield_10316": "Injection",
		} {
			wantContains(t, asJSON(fields[field]), want)
		}
		w.settle(id, "REMEDIATED")
		w.wantClosed(key, sandbox.Fixed)
		w.settle(id, "OPEN")
		w.settle(id, "FALSE_POSITIVE")
		w.wantClosed(key, sandbox.NotPlanned)
		w.wantNoMoreWrites()
	}, jiraCloud, jiraDC)
}

func TestGermanTeamManagedProjectWorksOnceCheckHasSaidWhatToAdd(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.useProject(jirasim.TeamManagedGerman("SICH"))
		w.routeKeys = ", issue_type: Defect, workflow: {not_planned: Dropped}"
		w.wantChecked(1, "failure", "issue_type", "Fehler", "Aufgabe")
		w.wantChecked(1, "failure", "workflow.not_planned", "Wird nicht umgesetzt")
		w.routeKeys = ", issue_type: Fehler, workflow: {not_planned: Wird nicht umgesetzt, not_planned_on: [Wird nicht umgesetzt]}"
		w.run(0, "check")
		id, key := w.fileAndClaim("Injection")
		w.conclude(platformsim.StillOpen)
		w.once()
		w.wantIn(key, "Zu erledigen")
		w.settle(id, "ACCEPTED_RISK")
		w.wantIn(key, "Wird nicht umgesetzt")
		w.wantNoMoreWrites()
	}, jiraCloud)
}

func TestNoFittingTransitionIsSaidOnceAndAConfiguredPathIsWalked(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.useProject(jirasim.MultiHop("HOP"))
		id, key := w.addAndFile("Injection")
		w.wantChecked(1, "failure", "workflow.done", "In Progress")
		w.platform.SetStatus(id, "REMEDIATED", "tester", "patched")
		w.try("once", "--full")
		w.try("once", "--full")
		w.wantIn(key, "To Do")
		w.wantComments(key, "patched", "close it by hand")
		w.wantAttention("no_transition")
		wantContains(t, w.run(0, "status"), "In Progress", "workflow.done")
		w.loseState()
		w.try("once")
		w.wantComments(key, "patched", "close it by hand")

		w.routeKeys = ", workflow: {done: [In Progress, In Review, Done], reopened: Reopened}"
		w.once()
		w.wantClosed(key, sandbox.Fixed)
		w.wantAttention()
		w.settle(id, "OPEN")
		w.wantIn(key, "Reopened")
		w.retests(0)
		w.wantNoMoreWrites()
	}, jiraCloud, jiraDC)
}

func TestTransitionScreensAreFilledFromTheWorkflow(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		project := jirasim.Standard("FORM")
		project.Fields = []jirasim.Field{{ID: "customfield_1", Name: "Root Cause", Type: jirasim.Select, Options: []string{"Code", "Config"}}}
		closing := &project.Transitions[3]
		closing.Screen, closing.Required = []string{"resolution", "customfield_1"}, []string{"customfield_1"}
		w.useProject(project)
		id, key := w.addAndFile("Injection")
		w.wantChecked(1, "failure", "Root Cause", "workflow.fields", "Config")
		w.routeKeys = ", workflow: {fields: {Root Cause: Code}}"
		w.settle(id, "REMEDIATED")
		w.wantIn(key, "Done")
		wantContains(t, asJSON(w.jira().Fields(key)["customfield_1"]), "Code")
	}, jiraDC)
}
