// Package azure_test has Microsoft's own Go client judge the simulator of Azure Boards. The client finds
// each address through OPTIONS, builds the requests, and decodes the replies into the types of Microsoft's specification.
package azure_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/core"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/location"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/servicehooks"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/webapi"
	wit "github.com/microsoft/azure-devops-go-api/azuredevops/v7/workitemtracking"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
)

const project = "Web Shop"

type site struct {
	*testing.T
	sim        *azuresim.Server
	connection *azuredevops.Connection
	work       wit.Client
	// last is the body of the latest reply.
	last []byte
}

func newSite(t *testing.T, process azuresim.Process, opts azuresim.Options) *site {
	opts.Root = "/acme"
	s := &site{T: t, sim: azuresim.New(process, opts)}
	s.sim.AddPlace(project)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		s.sim.ServeHTTP(reply, r)
		s.last = reply.Body.Bytes()
		for name, values := range reply.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(reply.Code)
		_, _ = w.Write(s.last)
	}))
	t.Cleanup(server.Close)
	s.connection = azuredevops.NewPatConnection(server.URL+opts.Root, sandbox.Token(sandbox.Bot))
	var err error
	s.work, err = wit.NewClient(t.Context(), s.connection)
	s.must(err)
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// strictly fails if JSON has a member that Microsoft's type lacks. The client is older than multilineFieldsFormat.
func strictly[T any](s *site, data []byte) (value T) {
	s.Helper()
	decoder := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(data, []byte(`"multilineFieldsFormat":{},`), nil)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		s.Fatalf("%v in %s", err, data)
	}
	return value
}

// fits stops the test if a call failed, or if its reply is not wholly a T.
func fits[T any](s *site, err error) {
	s.Helper()
	s.must(err)
	strictly[T](s, s.last)
}

type collection[T any] struct {
	Count int
	Value []T
}

func set(field string, value any) webapi.JsonPatchOperation {
	return webapi.JsonPatchOperation{Op: &webapi.OperationValues.Add, Path: new("/fields/" + field), Value: value}
}

func at(rev int) webapi.JsonPatchOperation {
	return webapi.JsonPatchOperation{Op: &webapi.OperationValues.Test, Path: new("/rev"), Value: rev}
}

func (s *site) create(kind string) int {
	s.Helper()
	document := []webapi.JsonPatchOperation{set("System.Title", "SQL injection"), set("System.Tags", "b; a")}
	item, err := s.work.CreateWorkItem(s.Context(), wit.CreateWorkItemArgs{Project: new(project), Type: &kind, Document: &document})
	fits[wit.WorkItem](s, err)
	return *item.Id
}

func (s *site) update(id int, document ...webapi.JsonPatchOperation) (*wit.WorkItem, error) {
	return s.work.UpdateWorkItem(s.Context(), wit.UpdateWorkItemArgs{Id: &id, Document: &document})
}

func refusal(err error) (status int, typeKey string) {
	if e, ok := errors.AsType[azuredevops.WrappedError](err); ok && e.TypeKey != nil {
		return *e.StatusCode, *e.TypeKey
	}
	return 0, ""
}

func TestTheAccountProjectsAndTeams(t *testing.T) {
	s, ctx := newSite(t, azuresim.Agile, azuresim.Options{}), t.Context()
	data, err := location.NewClient(ctx, s.connection).GetConnectionData(ctx, location.GetConnectionDataArgs{})
	fits[location.ConnectionData](s, err)
	client, err := core.NewClient(ctx, s.connection)
	s.must(err)
	found, err := client.GetProject(ctx, core.GetProjectArgs{ProjectId: new(project)})
	fits[core.TeamProject](s, err)
	if *found.Visibility != core.ProjectVisibilityValues.Private || *found.State != core.ProjectStateValues.WellFormed {
		t.Errorf("the project is %s", s.last)
	}
	s.sim.AddPlace("Ops")
	first, err := client.GetProjects(ctx, core.GetProjectsArgs{Top: new(1)})
	fits[collection[core.TeamProjectReference]](s, err)
	if len(first.Value) != 1 || first.ContinuationToken == "" {
		t.Errorf("the first page of projects is %+v", first)
	}
	teams, err := client.GetTeams(ctx, core.GetTeamsArgs{ProjectId: new(found.Id.String())})
	fits[collection[core.WebApiTeam]](s, err)
	members, err := client.GetTeamMembersWithExtendedProperties(ctx, core.GetTeamMembersWithExtendedPropertiesArgs{ProjectId: new(project), TeamId: new((*teams)[0].Id.String())})
	fits[collection[webapi.TeamMember]](s, err)
	if !slices.ContainsFunc(*members, func(m webapi.TeamMember) bool { return *m.Identity.Id == data.AuthenticatedUser.Id.String() }) {
		t.Errorf("the account is not in %s", s.last)
	}
}

// Each transition that a type lists must be one that an update can take.
func TestEachTypesTransitionsCanBeTaken(t *testing.T) {
	for process, kinds := range map[azuresim.Process][]string{
		azuresim.Agile: {"Bug", "User Story", "Issue"}, azuresim.Scrum: {"Bug", "Product Backlog Item"}, azuresim.Basic: {"Issue"}, azuresim.CMMI: {"Bug"},
	} {
		s := newSite(t, process, azuresim.Options{})
		for _, name := range kinds {
			kind, err := s.work.GetWorkItemType(t.Context(), wit.GetWorkItemTypeArgs{Project: new(project), Type: &name})
			fits[wit.WorkItemType](s, err)
			for _, from := range *kind.States {
				for _, to := range *kind.States {
					id := s.create(name)
					s.sim.ChangeType(sandbox.Engineer, s.sim.Tickets()[id-1].Key, name, *from.Name)
					_, err := s.update(id, set("System.State", *to.Name))
					listed := slices.ContainsFunc((*kind.Transitions)[*from.Name], func(m wit.WorkItemStateTransition) bool { return *m.To == *to.Name })
					if _, typeKey := refusal(err); (err == nil) != listed || err != nil && typeKey != "RuleValidationException" {
						t.Errorf("%s %s from %s to %s: %v", process, name, *from.Name, *to.Name, err)
					}
				}
			}
		}
	}
}

func TestAWorkItemsLife(t *testing.T) {
	for _, version := range []string{"7.1", "6.0"} {
		s, ctx := newSite(t, azuresim.Agile, azuresim.Options{MaxVersion: version}), t.Context()
		id := s.create("Bug")
		item, err := s.update(id, at(1), set("System.State", "Resolved"), set("System.Tags", "c"))
		fits[wit.WorkItem](s, err)
		if fields := *item.Fields; *item.Rev != 2 || fields["System.Reason"] != "Fixed" || fields["System.Tags"] != "a; b; c" {
			t.Errorf("after an update: %s", s.last)
		}
		_, err = s.update(id, at(1), set("System.Title", "Late"))
		if status, typeKey := refusal(err); status != http.StatusPreconditionFailed || typeKey != "TestPatchOperationFailedException" {
			t.Errorf("a stale update: %v", err)
		}
		tried, err := s.work.UpdateWorkItem(ctx, wit.UpdateWorkItemArgs{Id: &id, ValidateOnly: new(true), Document: &[]webapi.JsonPatchOperation{set("System.State", "Closed")}})
		fits[wit.WorkItem](s, err)
		if (*tried.Fields)["System.Reason"] != "Verified" || s.sim.Tickets()[0].Status != "Resolved" {
			t.Errorf("a dry run: %s", s.last)
		}

		for _, text := range []string{"<!-- hidden --><b>One</b>", "Two"} {
			_, err := s.work.AddComment(ctx, wit.AddCommentArgs{Project: new(project), WorkItemId: &id, Request: &wit.CommentCreate{Text: &text}})
			fits[wit.Comment](s, err)
		}
		comments, err := s.work.GetComments(ctx, wit.GetCommentsArgs{Project: new(project), WorkItemId: &id, Top: new(1), Order: &wit.CommentSortOrderValues.Asc})
		fits[wit.CommentList](s, err)
		if *comments.TotalCount != 2 || comments.ContinuationToken == nil || *(*comments.Comments)[0].Text != "<b>One</b>" {
			t.Errorf("the first page of comments: %s", s.last)
		}

		updates, err := s.work.GetUpdates(ctx, wit.GetUpdatesArgs{Id: &id})
		fits[collection[wit.WorkItemUpdate]](s, err)
		if all := *updates; len(all) != 4 || (*all[1].Fields)["System.State"].OldValue != "New" || all[3].RevisedDate.Time.Year() != 9999 {
			t.Errorf("the updates: %s", s.last)
		}
		_, err = s.work.GetWorkItemField(ctx, wit.GetWorkItemFieldArgs{Project: new(project), FieldNameOrRefName: new("System.Description")})
		fits[wit.WorkItemField2](s, err)
	}
}

func TestQueriesAndBatches(t *testing.T) {
	s, ctx := newSite(t, azuresim.Basic, azuresim.Options{}), t.Context()
	ids := []int{s.create("Issue"), s.create("Issue")}
	s.sim.Delete("Web+Shop#1")
	query := &wit.Wiql{Query: new("SELECT [System.Id] FROM WorkItems WHERE [System.ChangedDate] >= '2001-02-03T04:05:06Z' ORDER BY [System.Id]")}
	if _, err := s.work.QueryByWiql(ctx, wit.QueryByWiqlArgs{Wiql: query}); err == nil {
		t.Error("a time of day needs no timePrecision")
	}
	found, err := s.work.QueryByWiql(ctx, wit.QueryByWiqlArgs{Wiql: query, TimePrecision: new(true), Top: new(10)})
	fits[wit.WorkItemQueryResult](s, err)
	if items := *found.WorkItems; len(items) != 1 || *items[0].Id != 2 || time.Since(found.AsOf.Time) > time.Hour {
		t.Errorf("the query found %s", s.last)
	}
	batch := &wit.WorkItemBatchGetRequest{Ids: &ids}
	_, err = s.work.GetWorkItemsBatch(ctx, wit.GetWorkItemsBatchArgs{WorkItemGetRequest: batch})
	if status, _ := refusal(err); status != http.StatusNotFound {
		t.Errorf("a batch with a deleted item: %v", err)
	}
	batch.ErrorPolicy = &wit.WorkItemErrorPolicyValues.Omit
	items, err := s.work.GetWorkItemsBatch(ctx, wit.GetWorkItemsBatchArgs{WorkItemGetRequest: batch})
	fits[collection[wit.WorkItem]](s, err)
	if (*items)[0].Id != nil || *(*items)[1].Id != 2 {
		t.Errorf("the batch is %s", s.last)
	}
}

func TestAWrongTokenGetsNoData(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{})
	for suppress, want := range map[bool]string{true: "TF400813", false: "invalid character '<'"} {
		connection := azuredevops.NewPatConnection(s.connection.BaseUrl, "wrong")
		connection.SuppressFedAuthRedirect = suppress
		if _, err := wit.NewClient(t.Context(), connection); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with the sign-in page suppressed (%t): %v", suppress, err)
		}
	}
}

func TestServiceHooksAreEvents(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{})
	next := sandbox.Subscribe(s.sim, "secret")
	s.create("Bug")
	s.sim.Comment(sandbox.Engineer, "Web+Shop#1", "Hello")
	s.sim.Delete("Web+Shop#1")
	for _, want := range []string{"workitem.created", "workitem.updated", "workitem.commented", "workitem.deleted"} {
		_, body := next()
		if event := strictly[servicehooks.Event](s, body); *event.EventType != want {
			t.Errorf("%s came in place of %s", *event.EventType, want)
		}
	}
}
