// Package gitlab has GitLab's own Go client judge the simulator: what the client sends
// must be understood, and each member that our adapter reads must be where the client expects it.
package gitlab

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	gitlab "gitlab.com/gitlab-org/api/client-go/v2"
)

const shop, vault = "acme/web/shop", "acme/vault"

func start(t *testing.T, opts gitlabsim.Options) (*gitlabsim.Server, *gitlab.Client) {
	sim := gitlabsim.New(opts)
	sim.AddPlace(shop)
	sim.AddPlace(vault)
	server := httptest.NewServer(sim)
	t.Cleanup(server.Close)
	client, err := gitlab.NewClient(sandbox.Token(sandbox.Bot), gitlab.WithBaseURL(server.URL+opts.Prefix), gitlab.WithoutRetries())
	if err != nil {
		t.Fatal(err)
	}
	return sim, client
}

// must panics on an error, which fails the test.
func must[T any](value T, _ *gitlab.Response, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// same compares values as they print.
func same(t *testing.T, want string, got ...any) {
	t.Helper()
	if printed := strings.TrimSpace(fmt.Sprintln(got...)); printed != want {
		t.Errorf("got %s, want %s", printed, want)
	}
}

func file(client *gitlab.Client, description string) *gitlab.Issue {
	return must(client.Issues.CreateIssue(shop, &gitlab.CreateIssueOptions{Title: new("Injection"), Description: &description, Confidential: new(true)}))
}

func TestAccountsAndProjects(t *testing.T) {
	sim, client := start(t, gitlabsim.Options{Prefix: "/gitlab"})
	sim.SetToken(sandbox.Bot, "api", time.Date(2999, time.March, 10, 0, 0, 0, 0, time.UTC))
	self, token := must(client.Users.CurrentUser()), must(client.PersonalAccessTokens.GetSinglePersonalAccessToken())
	same(t, "secbot true [api] true 2999-03-10", self.Username, self.Bot, token.Scopes, token.Active, token.ExpiresAt)

	sim.SetProject(shop, func(p *gitlabsim.Project) { p.Archived, p.DeletedOn = true, "2031-01-02" })
	p := must(client.Projects.GetProject(shop, nil))
	same(t, "acme/web/shop private enabled true 2031-01-02 20", p.PathWithNamespace, p.Visibility, p.IssuesAccessLevel, p.Archived, p.MarkedForDeletionOn, p.Permissions.ProjectAccess.AccessLevel)

	engineer := must(client.Users.ListUsers(&gitlab.ListUsersOptions{Username: new(sandbox.Engineer)}))[0]
	member := must(client.ProjectMembers.GetInheritedProjectMember(p.ID, engineer.ID))
	same(t, "engineer active true", member.Username, member.State, member.AccessLevel == gitlab.DeveloperPermissions)

	sim.Rename(shop, "acme/store")
	same(t, "acme/store", must(client.Projects.GetProject(shop, nil)).PathWithNamespace)
}

func TestAnIssuesLife(t *testing.T) {
	sim, client := start(t, gitlabsim.Options{})
	self, due := must(client.Users.CurrentUser()), gitlab.ISOTime(time.Date(2031, time.March, 9, 0, 0, 0, 0, time.UTC))
	made := must(client.Issues.CreateIssue(shop, &gitlab.CreateIssueOptions{
		Title: new("Injection"), Description: new("One\r\n/label ~quick\nTwo \n"), Confidential: new(true),
		Labels: &gitlab.LabelOptions{"security", "old"}, AssigneeIDs: &[]int64{self.ID}, DueDate: &due,
	}))
	same(t, "1 opened One\nTwo true [old quick security] secbot secbot 2031-03-09 acme/web/shop#1 https://gitlab.example/acme/web/shop/-/issues/1",
		made.IID, made.State, made.Description, made.Confidential, made.Labels, made.Author.Username, made.Assignees[0].Username, made.DueDate, made.References.Full, made.WebURL)

	closed := must(client.Issues.UpdateIssue(made.ProjectID, made.IID, &gitlab.UpdateIssueOptions{
		AddLabels: &gitlab.LabelOptions{"new"}, RemoveLabels: &gitlab.LabelOptions{"old", "quick"}, StateEvent: new("close"),
	}))
	same(t, "closed [new security] secbot true", closed.State, closed.Labels, closed.ClosedBy.Username, !closed.UpdatedAt.Before(*made.CreatedAt))
	sim.Reopen(sandbox.Engineer, made.References.Full)
	states := must(client.ResourceStateEvents.ListIssueStateEvents(shop, made.IID, nil))
	same(t, "2 true true engineer", len(states), states[0].State == gitlab.ClosedEventType, states[1].State == gitlab.ReopenedEventType, states[1].User.Username)
	labels := must(client.ResourceLabelEvents.ListIssueLabelEvents(shop, made.IID, nil))
	same(t, "6 remove old add new secbot", len(labels), labels[3].Action, labels[3].Label.Name, labels[5].Action, labels[5].Label.Name, labels[5].User.Username)

	posted := must(client.Notes.CreateIssueNote(shop, made.IID, &gitlab.CreateIssueNoteOptions{Body: new("Hello"), Internal: new(true)}))
	same(t, "Hello secbot true false true", posted.Body, posted.Author.Username, posted.Internal, posted.System, posted.CreatedAt.Equal(*posted.UpdatedAt))

	copied := must(client.Issues.MoveIssue(shop, made.IID, &gitlab.MoveIssueOptions{ToProjectID: new(sim.ProjectID(vault))}))
	original, notes := must(client.Issues.GetIssue(shop, made.IID)), must(client.Notes.ListIssueNotes(shop, made.IID, nil))
	same(t, "closed true opened 1 true moved to acme/vault#1", original.State, original.MovedToID == copied.ID, copied.State, copied.UserNotesCount, notes[0].System, notes[0].Body)

	var answer struct {
		Data struct {
			Project struct {
				Issue struct{ MovedTo struct{ IID string } }
			}
		}
	}
	query := `query($path: ID!, $iid: String!) { project(fullPath: $path) { issue(iid: $iid) { movedTo { iid projectId } } } }`
	_, err := client.GraphQL.Do(gitlab.GraphQLQuery{Query: query, Variables: map[string]any{"path": shop, "iid": "1"}}, &answer)
	same(t, "1 <nil>", answer.Data.Project.Issue.MovedTo.IID, err)
}

func TestPagesAndFilters(t *testing.T) {
	_, client := start(t, gitlabsim.Options{SparsePages: true})
	for range 30 {
		file(client, "")
	}
	count := func(opts gitlab.ListProjectIssuesOptions) int {
		issues, err := gitlab.ScanAndCollect(func(page gitlab.PaginationOptionFunc) ([]*gitlab.Issue, *gitlab.Response, error) {
			return client.Issues.ListProjectIssues(shop, &opts, page)
		})
		if err != nil {
			t.Fatal(err)
		}
		return len(issues)
	}
	earlier, later := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	same(t, "30 0 0 2",
		count(gitlab.ListProjectIssuesOptions{State: new("all"), OrderBy: new("created_at"), Sort: new("asc"), UpdatedAfter: &earlier, CreatedAfter: &earlier}),
		count(gitlab.ListProjectIssuesOptions{UpdatedAfter: &later}), count(gitlab.ListProjectIssuesOptions{CreatedAfter: &later}),
		count(gitlab.ListProjectIssuesOptions{IIDs: &[]int64{3, 29}}))
}

func TestErrors(t *testing.T) {
	_, client := start(t, gitlabsim.Options{})
	_, _, err := client.Issues.GetIssue(shop, 7)
	same(t, "true", errors.Is(err, gitlab.ErrNotFound))
	_, _, err = client.Issues.CreateIssue(shop, &gitlab.CreateIssueOptions{Title: new(" ")})
	if refusal, ok := errors.AsType[*gitlab.ErrorResponse](err); !ok || refusal.Message != "{message: {title: [can't be blank]}}" {
		t.Errorf("got %v", err)
	}
	_, reply, err := client.Notes.CreateIssueNote(shop, file(client, "").IID, &gitlab.CreateIssueNoteOptions{Body: new("/close")})
	same(t, "202 <nil>", reply.StatusCode, err)
}

func TestWebhooks(t *testing.T) {
	sim, client := start(t, gitlabsim.Options{})
	made, next := file(client, ""), sandbox.Subscribe(sim, "secret")
	receive := func(kind gitlab.EventType, into any) {
		header, body := next()
		req := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body))
		req.Header = header
		same(t, "secret "+string(kind), gitlab.HookEventToken(req), gitlab.HookEventType(req))
		if event, err := gitlab.ParseWebhook(kind, body); err != nil || fmt.Sprintf("%T", event) != fmt.Sprintf("%T", into) || json.Unmarshal(body, into) != nil {
			t.Fatalf("got %T, %v", event, err)
		}
	}
	sim.Comment(sandbox.Engineer, made.References.Full, "Fixed\n/close")
	var comment gitlab.IssueCommentEvent
	var change gitlab.IssueEvent
	receive(gitlab.EventConfidentialNote, &comment)
	receive(gitlab.EventConfidentialIssue, &change)
	same(t, "note true engineer", comment.ObjectKind, comment.Issue.ID == made.ID, comment.User.Username)
	same(t, "issue true close engineer", change.ObjectKind, change.ObjectAttributes.ID == made.ID, change.ObjectAttributes.Action, change.User.Username)
}
