package githubsim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestRefusals(t *testing.T) {
	long := func(n int) string { return strings.Repeat("é", n) }
	for _, tc := range []struct {
		name          string
		prepare       func(caller)
		request, body string
		status        int
		says          string
	}{
		{"trailing slash", nil, "GET " + issues + "/", "", 404, `"status":"404"`},
		{"broken JSON", nil, "POST " + issues, `{`, 400, "parsing JSON"},
		{"no title", nil, "POST " + issues, `{}`, 422, "title"},
		{"long title", nil, "POST " + issues, `{"title":"` + long(257) + `"}`, 422, "maximum is 256"},
		{"long body", nil, "POST " + issues, `{"title":"t","body":"` + long(65537) + `"}`, 422, "maximum is 65536"},
		{"long comment", nil, "POST " + issues + "/1/comments", `{"body":"` + long(65537) + `"}`, 422, "maximum is 65536"},
		{"long label", nil, "POST " + issues, `{"title":"t","labels":["` + long(51) + `"]}`, 422, `"resource":"Label"`},
		{"spaced label", nil, "POST " + issues + "/1/labels", `[" a"]`, 422, "invalid"},
		{"emoji label", nil, "POST /repos/acme/shop/labels", `{"name":"🔥"}`, 422, "invalid"},
		{"colour with #", nil, "POST /repos/acme/shop/labels", `{"name":"a","color":"#ff0000"}`, 422, "color"},
		{"label twice", func(c caller) { c.AddLabel(sandbox.Engineer, first, "Bug") }, "POST /repos/acme/shop/labels", `{"name":"bug"}`, 422, "already_exists"},
		{"absent label", nil, "DELETE " + issues + "/1/labels/a", "", 404, "Label does not exist"},
		{"stranger assigned", nil, "POST " + issues, `{"title":"t","assignees":["nobody"]}`, 422, "assignees"},
		{"unknown milestone", nil, "POST " + issues, `{"title":"t","milestone":1}`, 422, "milestone"},
		{"unknown type", nil, "POST " + issues, `{"title":"t","type":"Epic"}`, 422, "type"},
		{"unknown reason", nil, "PATCH " + issues + "/1", `{"title":"t","state":"closed","state_reason":"fixed"}`, 422, "state_reason"},
		{"bad since", nil, "GET " + issues + "?since=2000-01-01T00:00:00+01:00", "", 422, "since"},
		{"deep page", nil, "GET " + issues + "?page=100", "", 422, "cursor based"},
		{"deep events", nil, "GET " + issues + "/events?per_page=100&page=301", "", 422, "limited"},
		{"no access", func(c caller) { c.SetPermission(shop, sandbox.Bot, None) }, "GET /repos/acme/shop", "", 404, "Not Found"},
		{"reader edits", func(c caller) { c.SetPermission(shop, sandbox.Bot, Read) }, "PATCH " + issues + "/1", `{"title":"t"}`, 403, "rights"},
		{"revoked", func(c caller) { c.RevokeToken(sandbox.Bot) }, "GET /user", "", 401, "Bad credentials"},
		{"read-only token", func(c caller) { c.Set(func(o *Options) { o.ReadOnlyTokens = true }) }, "POST " + issues, `{"title":"t"}`, 403, "personal access token"},
		{"archived", func(c caller) { c.Archive(shop, true) }, "POST " + issues, `{"title":"t"}`, 403, "archived"},
		{"locked", func(c caller) {
			c.Lock(sandbox.Engineer, first)
			c.SetPermission(shop, sandbox.Bot, Triage)
		}, "POST " + issues + "/1/comments", `{"body":"b"}`, 403, "locked"},
		{"comment cap", func(c caller) {
			for range 2500 {
				c.Comment(sandbox.Engineer, first, "more")
			}
		}, "POST " + issues + "/1/comments", `{"body":"b"}`, 403, "2500"},
		{"deleted", func(c caller) { c.Delete(first) }, "GET " + issues + "/1", "", 410, "deleted"},
		{"issues off", func(c caller) { c.DisableIssues(shop, true) }, "POST " + issues, `{"title":"t"}`, 410, "disabled"},
		{"version ended", func(c caller) { c.Set(func(o *Options) { o.Sunset = time.Now() }) }, "GET /user", "", 410, "version"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			simulate(t, Options{}, func(c caller) {
				if tc.prepare != nil {
					tc.prepare(c)
				}
				before := fmt.Sprint(c.Tickets())
				if r := c.want(tc.status, tc.request, tc.body); !strings.Contains(r.body, tc.says) {
					c.t.Errorf("%s lacks %q", r.body, tc.says)
				}
				c.equal(c.Tickets(), before)
			})
		})
	}
}

func TestLabelsAndSilentDrops(t *testing.T) {
	simulate(t, Options{SilentOversizePatch: true}, func(c caller) {
		c.AddPullRequest(sandbox.Engineer, shop, "Fix", "")
		c.AddMilestone(shop, "v1")
		const draft = `{"title":"t","labels":["Bug","a#b/c"],"assignees":["engineer"],"milestone":1,"type":"bug"}`
		summary := func(r response) []any {
			return []any{r.at("number"), r.at("labels.name"), r.at("assignees.login"), r.at("milestone.title"), r.at("type.name")}
		}
		c.equal(summary(c.want(201, "POST "+issues, draft)), "[3 [Bug a#b/c] [engineer] v1 Bug]")
		c.equal(c.want(200, "POST "+issues+"/3/labels", `{"labels":["BUG","new"]}`).at("name"), "[Bug a#b/c new]")
		c.equal(c.want(200, "DELETE "+issues+"/3/labels/a%23b%2Fc", "").at("name"), "[Bug new]")
		c.equal(summary(c.want(200, "PATCH "+issues+"/3", `{"labels":["new"],"assignees":[],"milestone":null}`)), "[3 [new] [] <nil> Bug]")
		c.equal(c.want(201, "POST "+issues+"/3/assignees", `{"assignees":["nobody","approver"]}`).at("assignees.login"), "[approver]")
		c.equal(c.want(200, "PATCH "+issues+"/1", `{"body":"`+strings.Repeat("x", 70000)+`"}`).at("body"), "text")
		c.SetPermission(shop, sandbox.Bot, Triage)
		c.equal(summary(c.want(201, "POST "+issues, draft)), "[4 [] [] <nil> <nil>]")
		r := c.get("/repos/acme/shop/collaborators/secbot/permission")
		c.equal([]any{r.at("permission"), r.at("role_name")}, "[read triage]")
		c.equal(len(c.Tickets()), "3")
	})
}

func TestStateAndTimeline(t *testing.T) {
	simulate(t, Options{NoClosedByInLists: true}, func(c caller) {
		c.Close(sandbox.Engineer, first, sandbox.NotPlanned)
		c.equal(c.want(200, "PATCH "+issues+"/1", `{"state":"closed","state_reason":"completed"}`).at("state_reason"), "not_planned")
		c.equal(c.get(issues).body, "[]\n")
		c.Comment(sandbox.Approver, first, "why?")
		r := c.want(200, "PATCH "+issues+"/1", `{"state":"open"}`)
		c.equal([]any{r.at("closed_by.login"), r.at("closed_at"), r.at("state_reason")}, "[engineer <nil> reopened]")
		c.equal(strings.Contains(c.get(issues).body, "closed_by"), "false")
		c.CrossReference(sandbox.Engineer, first)
		c.want(200, "PATCH "+issues+"/1", `{"state":"closed"}`)
		c.equal(c.Ticket(first).Closed, "fixed")
		r = c.get(issues + "/1/timeline")
		c.equal(r.at("event"), "[closed commented reopened cross-referenced closed]")
		c.equal(r.at("3.id"), "<nil>")
		c.equal(c.get(issues+"/1/events").at("state_reason"), "[not_planned reopened completed]")
		c.DeleteAccount(sandbox.Engineer)
		c.equal(c.get(issues+"/events").at("actor.login"), "[secbot secbot <nil>]")
	})
}

func TestPaging(t *testing.T) {
	for _, paging := range []Paging{CursorAndPage, CursorOnly, PageNumbers} {
		simulate(t, Options{Paging: paging, DeepPage: 2}, func(c caller) {
			for range 4 {
				c.File(sandbox.Engineer, shop, "More", "")
			}
			time.Sleep(1500 * time.Millisecond)
			c.Comment(sandbox.Engineer, "acme/shop#4", "b")
			c.SetTitle(sandbox.Engineer, "acme/shop#2", "Changed")
			c.equal(c.walk(issues+"?per_page=2"), "[5 4 3 2 1]")
			c.equal(c.walk(issues+"?per_page=2&sort=updated"), "[4 2 5 3 1]")
			c.equal(c.walk(issues+"?per_page=2&sort=updated&direction=asc"), "[1 3 5 2 4]")
			c.equal(c.walk(issues+"?per_page=2&sort=comments"), "[4 5 3 2 1]")
			c.equal(c.walk(issues+"?sort=updated&since=2000-01-01T00:00:01Z"), "[4 2]")
			r := c.get(issues + "?per_page=2")
			c.equal(strings.Contains(r.next(), "/repositories/"), "true")
			c.equal(strings.Contains(r.header.Get("Link"), `rel="last"`), fmt.Sprint(paging == PageNumbers))
			c.equal(strings.Contains(r.next(), "&page=2") || strings.Contains(r.next(), "?page=2"), fmt.Sprint(paging != CursorOnly))
			c.Set(func(o *Options) { o.SinceExclusive = true })
			c.equal(c.walk(issues+"?since=2000-01-01T00:00:01Z"), "[]")
		})
	}
}

func TestListsLagButReadsDoNot(t *testing.T) {
	simulate(t, Options{ListLag: time.Minute}, func(c caller) {
		c.equal(c.walk(issues), "[]")
		time.Sleep(time.Minute)
		c.SetTitle(sandbox.Engineer, first, "Second")
		c.Comment(sandbox.Engineer, first, "b")
		lists := func() []any {
			return []any{c.get(issues).at("title"), c.get(issues + "?sort=updated").at("title"), c.get(issues + "/comments").at("body")}
		}
		c.equal(lists(), "[[First] [First] []]")
		c.equal(c.get(issues+"/1").at("title"), "Second")
		time.Sleep(time.Minute)
		c.equal(lists(), "[[Second] [Second] [b]]")
	})
}

func TestAnEditedCommentComesAgain(t *testing.T) {
	simulate(t, Options{}, func(c caller) {
		id := c.Comment(sandbox.Engineer, first, "a")
		c.Comment(sandbox.Engineer, first, "b")
		time.Sleep(time.Minute)
		c.EditComment(sandbox.Approver, first, id, "c")
		const since = "?since=2000-01-01T00:01:00Z"
		c.equal(c.get(issues+"/comments"+since).at("body"), "[c]")
		c.equal(c.get(issues+"/comments?direction=desc").at("body"), "[c b]")
		c.equal(c.get(issues+"/comments?sort=updated").at("body"), "[b c]")
		c.equal(c.walk(issues+since), "[]")
	})
}

func TestTransferAndRename(t *testing.T) {
	simulate(t, Options{}, func(c caller) {
		c.AddPlace("acme/ops")
		c.AddLabel(sandbox.Engineer, first, "only-here")
		c.Comment(sandbox.Engineer, first, "b")
		id := c.get(issues + "/1").at("id")
		c.equal(c.Move(sandbox.Engineer, first, "acme/ops"), "acme/ops#1")
		c.want(301, "PATCH "+issues+"/1", `{"state":"closed"}`)
		c.want(404, "GET "+issues+"/1/comments", "")
		c.equal([]any{c.walk(issues), c.get(issues + "/comments").at("id")}, "[[] []]")
		moved := c.get(c.want(301, "GET "+issues+"/1", "").header.Get("Location"))
		c.equal([]any{moved.at("id") == id, moved.at("labels"), moved.at("comments"), moved.at("state")}, "[false [] 1 open]")
		c.equal(c.get("/repos/acme/ops/issues/1/timeline").at("event"), "[labeled commented transferred]")
		c.SetPermission("acme/ops", sandbox.Bot, None)
		c.want(404, "GET "+issues+"/1", "")

		c.Rename(shop, "acme/store")
		c.want(301, "GET "+issues, "")
		again := c.want(307, "POST "+issues, `{"title":"t"}`).header.Get("Location")
		c.equal(c.want(201, "POST "+again, `{"title":"t"}`).at("repository_url"), origin+"/repos/acme/store")
		c.AddPlace(shop)
		c.equal(c.walk(issues), "[]")
	})
}

func BenchmarkTouchAndWalk100000(b *testing.B) {
	for b.Loop() {
		c := newCaller(b, Options{})
		body := strings.Repeat("x", 4096)
		for range 100_000 {
			c.Comment(sandbox.Engineer, c.File(sandbox.Bot, shop, "t", body), "b")
		}
		for path := issues + "?sort=updated&per_page=100"; path != ""; {
			path = c.get(path).next()
		}
	}
}
