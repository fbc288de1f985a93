package platformsim

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

func TestEveryOperationNeedsTheKeyAndItsScope(t *testing.T) {
	simulate(t, Options{}, func(c caller) {
		ids := map[string]string{"projects": c.project, "sessions": c.session, "findings": c.finding, "documents": c.AddDocument(Document{Title: "Note"})}
		c.equal(len(routes), "22")
		for _, route := range routes {
			kind, _, _ := strings.Cut(route.path, "/")
			request := route.method + " /" + strings.Replace(route.path, "*", ids[kind], 1)
			status := map[string]string{"sessions": "queued", "findings": "IN_RETEST"}[kind]
			body := `{"name":"n","title":"t","address":"https://a.example","project_id":"{P}","reason":"r","status":"` + status + `"}`
			c.Set(func(o *Options) { o.Scopes = []string{} })
			c.want(401, request, body, "X-API-Key", "wrong")
			if kind != "me" {
				c.want(403, request, body)
			}
			c.Set(func(o *Options) { o.Scopes = []string{route.scope} })
			if r := c.send(request, body); r.status/100 != 2 {
				c.t.Errorf("%s: %v", request, r)
			}
		}
		c.Set(func(o *Options) { o.AuthHeader, o.AuthScheme = "Authorization", "Bearer" })
		c.want(401, "GET /me", "", "Authorization", Key)
		c.want(200, "GET /me", "", "Authorization", "Bearer "+Key)
	})
}

func TestRefusals(t *testing.T) {
	const transition, start = "POST /findings/{F}/transition", "PATCH /sessions/{S}/status"
	for _, tc := range []struct {
		opts          Options
		request, body string
		status        int
		says          string
	}{
		{Options{}, "POST /sessions", `{"scope":"secret"}`, 422, `"input":{"scope":"secret"},"loc":["body","address"]`},
		{Options{}, "POST /sessions", `{`, 422, "json_invalid"},
		{Options{}, "POST /sessions", `{"address":"shop"}`, 422, "url_parsing"},
		{Options{}, "POST /sessions", `{"address":"https://a.example","session_type":"scan"}`, 422, "enum"},
		{Options{}, "POST /sessions", `{"address":"https://a.example","project_id":""}`, 422, "uuid_parsing"},
		{Options{}, "POST /sessions", `{"address":"https://a.example","project_id":"{F}"}`, 404, "Project not found"},
		{Options{}, "PATCH /sessions/{S}", `{"scope":"new","session_time_limit_seconds":1.5}`, 422, "int_type"},
		{Options{}, "GET /sessions?status=done", "", 422, "enum"},
		{Options{}, "GET /sessions?skip=-1", "", 422, "greater_than_equal"},
		{Options{}, "GET /sessions?since=2000-01-01T00:00:00+00:00", "", 422, "datetime"},
		{Options{RefuseLargeLimit: true}, "GET /sessions?limit=101", "", 422, `"le":100`},
		{Options{}, "GET /findings/7", "", 422, "uuid_parsing"},
		{Options{}, "GET /findings/{S}", "", 404, "Finding not found"},
		{Options{}, "DELETE /findings/{F}", "", 405, "Method Not Allowed"},
		{Options{}, transition, `{"status":"in_retest","reason":"r"}`, 422, "enum"},
		{Options{}, transition, `{"status":"OPEN","reason":"r"}`, 409, "Cannot move"},
		{Options{RefusalStatus: 422}, transition, `{"status":"REMEDIATED","reason":"secret"}`, 422, "secret"},
		{Options{AllowMove: func(string, string) bool { return false }, RefusalStatus: 400}, transition, `{"status":"IN_RETEST","reason":"r"}`, 400, "Cannot move"},
		{Options{LifecycleOff: 501}, start, `{"status":"active"}`, 501, "detail"},
		{Options{LifecycleOff: 200}, start, `{"status":"active"}`, 200, `"status":"complete"`},
		{Options{NoBalanceOnStart: 402}, start, `{"status":"active_auto"}`, 402, "balance"},
		{Options{NoBalanceOnCreate: 422}, "POST /sessions", `{"address":"https://a.example"}`, 422, "balance"},
	} {
		simulate(t, tc.opts, func(c caller) {
			before := fmt.Sprint(c.Sessions(), c.Findings())
			if r := c.want(tc.status, tc.request, tc.body); !strings.Contains(r.body, tc.says) {
				c.t.Errorf("%s: %s lacks %s", tc.request, r.body, tc.says)
			}
			c.equal(fmt.Sprint(c.Sessions(), c.Findings()), before)
		})
	}
	simulate(t, Options{}, func(c caller) {
		c.want(422, "POST /projects", `{"name":"n"}`, "Content-Type", "text/plain")
		c.equal(c.want(200, "PATCH /findings/{F}", `{"status":"REMEDIATED"}`).at("status"), "OPEN")
	})
}

func TestRetest(t *testing.T) {
	for outcome, want := range []string{
		Fixed:         "REMEDIATED [integration agent] [] 1",
		StillOpen:     "OPEN [integration agent] [] 1",
		ReportedAgain: "IN_RETEST [integration] [OPEN] 2",
		ListedAgain:   "IN_RETEST [integration] [IN_RETEST] 1",
		Silent:        "IN_RETEST [integration] [] 1",
	} {
		simulate(t, Options{}, func(c caller) {
			other := c.AddFinding(c.session, Finding{})
			c.want(200, "POST /findings/{F}/transition", `{"status":"IN_RETEST","reason":"r"}`)
			scope := strings.ReplaceAll(`Retest {F}, {F} of {S} and 0{O}\nfindingsync/1 {O}`, "{O}", other)
			r := c.want(201, "POST /sessions", `{"address":"https://shop.example","session_type":"retest","scope":"`+scope+`"}`)
			c.equal(r.at("status"), "halted")
			id := r.at("id").(string)
			c.equal(c.Retested(id), "["+c.finding+"]")
			c.want(200, "PATCH /sessions/"+id+"/status", `{"status":"active_auto"}`)
			c.DeleteFinding(other)
			c.Conclude(id, func(string) Outcome { return Outcome(outcome) })
			n := c.Session(id)
			c.equal([]any{n.Status, n.Starts, n.ByAPI}, "[complete 1 true]")
			c.equal(c.get("/sessions/"+id+"/events").at("validate_finding_id"), "[<nil> "+c.finding+"]")
			c.equal(fmt.Sprintf("%s %v %v %d", c.Finding(c.finding).Status, c.get("/findings/{F}/history").at("actor_type"),
				c.get("/sessions/"+id+"/findings").at("status"), len(c.Findings())), want)
		})
	}
}

func TestDocuments(t *testing.T) {
	simulate(t, Options{}, func(c caller) {
		report := c.AddDocument(Document{Title: "Report", Type: "report"})
		c.want(403, "PATCH /documents/"+report, `{"title":"t"}`)
		const note = `{"title":"A (note","content":{"k":[1]}}`
		c.want(201, "POST /documents", note)
		id := c.want(201, "POST /documents", note).at("id").(string)
		c.equal(c.get("/documents?document_type=note").at("total"), "2")
		c.equal(c.Documents()[2].Content, "map[k:[1]]")

		file := c.get("/documents/" + id + "/view-pdf").body
		_, tail, _ := strings.Cut(file, "startxref\n")
		offset, _ := strconv.Atoi(strings.TrimSuffix(tail, "\n%%EOF\n"))
		for n, entry := range strings.Split(file[offset:], "\n")[3:8] {
			at, _ := strconv.Atoi(entry[:10])
			c.equal(file[at:at+7], fmt.Sprint(n+1, " 0 obj"))
		}
		c.equal(strings.Contains(file, `(A \(note) Tj`), "true")
	})
}
