package e2e

import (
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestJiraSiteWithAppsAndValidators(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.jira().Set(func(o *jirasim.Options) {
			o.AppFields, o.OddMembers, o.TransitionsNeedComment, o.CommentErrorInMessages, o.UserSearch401 = true, true, true, true, true
		})
		w.jira().SetProject(w.place, func(p *jirasim.Project) {
			p.Fields = []jirasim.Field{{ID: "customfield_1", Name: "Account", Type: jirasim.AppSelect, Required: true, Options: []string{"Upkeep", "Security"}}}
			p.Transitions[4].Screen, p.Transitions[4].Required = []string{"customfield_1"}, []string{"customfield_1"}
		})
		w.wantChecked(1, "failure", `fields: {"Account": "Upkeep"}`)
		w.routeKeys = ", fields: {Account: 9}, assignee: " + sandbox.Engineer
		w.run(0, "check")

		_, key := w.fileAndClaim("Injection")
		w.conclude(platformsim.StillOpen)
		w.once()
		w.wantClosed(key, open)
		w.wantAttention()
		w.wantNoMoreWrites()
		w.retests(1)
	}, jiraCloud, jiraDC)
}

func TestTokenWithoutTheWriteScopeFailsCheck(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.jira().Set(func(o *jirasim.Options) {
			o.CloudID, o.ScopedTokens, o.MissingScopes = "c10ud", true, []string{"write:jira-work"}
		})
		_, gateway := serve(t, w.jira())
		w.keys += ", cloud_id: c10ud, gateway_url: " + gateway
		w.wantChecked(1, "failure", "lacks the scope write:jira-work")
		w.jira().Set(func(o *jirasim.Options) { o.MissingScopes = nil })
		w.run(0, "check")
		w.wantTickets(0)
	}, jiraCloud)
}

func TestUnreadableJiraTicketIsListedAndUnlinkReplacesIt(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		finding, key := w.addAndFile("Injection")
		w.jira().Set(func(o *jirasim.Options) { o.Garbled = map[string]map[string]string{key: {"resolution": "true"}} })
		w.Comment(sandbox.Engineer, key, "Looking into it.")
		other := w.add("Open redirect")
		w.try("once")
		w.ticketOf(t, other)
		wantContains(t, w.try("status").stdout, key, "findingsync unlink")

		w.try("unlink", finding)
		w.once()
		w.wantTickets(3)
		w.Comment(sandbox.Engineer, key, "Still looking.")
		w.once()
		w.wantAttention()
		if shown := w.run(0, "export"); strings.Contains(shown, key) {
			t.Errorf("the finding is still on %s:\n%s", key, shown)
		}
	}, jiraCloud, jiraDC)
}
