package githubsim

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// transcript returns the replies to a series of requests on which every boolean switch has an effect.
func transcript(t *testing.T, opts Options) string {
	var all strings.Builder
	simulate(t, opts, func(c caller) {
		note := func(request, body string, header ...string) {
			time.Sleep(time.Second)
			fmt.Fprintln(&all, c.send(request, body, header...))
		}
		c.AddPlace("acme/ops")
		c.AddMilestone(shop, "v1")
		c.SetVisibility(shop, "internal")
		c.RegisterApp(App{ID: 7, Slug: "sync"})
		c.installationTokens["ghs_7"] = installationToken{bot: c.account("sync[bot]"), expires: time.Now().Add(time.Hour)}
		delivered := sandbox.Subscribe(c.Server, "secret")
		id := c.Comment(sandbox.Engineer, first, "a\nb")
		header, _ := delivered()
		fmt.Fprintln(&all, header.Get("Content-Type"))
		note("GET /repos/acme/shop", "")
		note("GET /repos/acme/shop/collaborators/engineer/permission", "")
		note("GET /orgs/acme/teams/security/members", "")
		note("GET /users/sync[bot]", "")
		note("POST /graphql", `{"query":"{ nodes(ids: $ids) { ... on IssueComment { lastEditedAt } } }","variables":{"ids":["IC_`+id+`"]}}`)
		note("GET "+issues+"?since=2000-01-01T00:00:00Z", "")
		c.EditComment(sandbox.Engineer, first, id, "c\nd")
		note("POST "+issues, `{"title":"t","body":" b ","labels":["a,b"]}`)
		note("POST "+issues, `{"title":"t","milestone":9}`)
		note("GET "+issues+"/1", "")
		note("POST "+issues+"/1/labels", `["x"]`)
		note("GET "+issues+"/1", "")
		note("POST "+issues+"/1/comments", `{"body":"b"}`)
		note("POST "+issues+"/1/assignees", `{"assignees":["nobody"]}`)
		note("PATCH "+issues+"/1", `{"state":"closed"}`)
		note("PATCH "+issues+"/1", `{"body":"`+strings.Repeat("x", 70000)+`"}`)
		note("GET "+issues+"/1/events", "")
		c.Lock(sandbox.Engineer, first)
		note("POST "+issues+"/1/comments", `{"body":"b"}`, "Authorization", "token ghs_7")
		c.Move(sandbox.Engineer, first, "acme/ops")
		note("PATCH "+issues+"/1", `{}`)
		note("GET "+issues+"/1/events", "")
		note("GET /repos/acme/ops/issues/1", "")
		note("GET /repos/acme/ops/issues/1/timeline", "")
		c.SetPermission(shop, sandbox.Bot, Read)
		note("POST "+issues, `{"title":"t","milestone":1}`)
		c.DisableIssues(shop, true)
		note("GET "+issues, "")
		for range 80 {
			c.send("PATCH /repos/acme/ops/issues/1", `{}`)
		}
		for range 81 {
			fmt.Fprintln(&all, c.send("POST /repos/acme/ops/labels", `{}`))
		}
		tag := c.get("/user").header.Get("ETag")
		for range 900 {
			c.send("GET /user", "", "If-None-Match", tag)
		}
		note("GET /user", "")
	})
	return all.String()
}

func TestEachSwitchChangesTheRepliesDeterministically(t *testing.T) {
	base := Options{EnforceLimits: true}
	plain := transcript(t, base)
	if transcript(t, base) != plain {
		t.Fatal("two runs differ")
	}
	for n, field := range reflect.VisibleFields(reflect.TypeOf(base)) {
		if field.Type.Kind() != reflect.Bool {
			continue
		}
		opts := base
		value := reflect.ValueOf(&opts).Elem().Field(n)
		value.SetBool(!value.Bool())
		if transcript(t, opts) == plain {
			t.Errorf("%s changes no reply", field.Name)
		}
	}
}

func TestTheDeskRecordsEveryChange(t *testing.T) {
	simulate(t, Options{}, func(c caller) {
		c.want(201, "POST "+issues, `{"title":"t","body":"b","labels":["a"]}`)
		const key = "acme/shop#2"
		c.AppendBody(sandbox.Engineer, key, "more")
		c.equal(c.Ticket(c.Clone(sandbox.Approver, key)).Body, "b\n\nmore")
		c.RemoveLabel(sandbox.Engineer, key, "A")
		c.Assign(sandbox.Engineer, key, "dev")
		c.CloseByCommit("dev", key)
		c.Close(sandbox.Engineer, key, sandbox.NotPlanned)
		c.ChangeClosure(sandbox.Approver, key, sandbox.Duplicate)
		c.Reopen(sandbox.Engineer, key)
		c.Reopen(sandbox.Engineer, key)
		changes := each(c.Ticket(key).Changes, func(ch sandbox.Change) any { return ch.Actor + ":" + ch.Field + ":" + ch.Value })
		c.equal(changes, "[engineer:body: engineer:label-:a engineer:assignee:dev dev:state:fixed approver:state:duplicate engineer:state:open]")
		for query, want := range map[string]string{"labels=A": "[3]", "labels=a,b": "[]", "assignee=dev": "[2]", "assignee=none": "[3 1]", "creator=secbot": "[2]"} {
			c.equal(c.walk(issues+"?"+query), want)
		}
	})
}
