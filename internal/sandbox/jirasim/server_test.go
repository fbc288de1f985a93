package jirasim

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

type client struct {
	*Server
	t *testing.T
}

// start gives a site with SEC-1 (id 20001) and the projects CO and DE.
func start(t *testing.T, opt Options) client {
	s := New(opt)
	s.AddPlace("SEC")
	s.AddProject(CompanyManaged("CO"))
	s.AddProject(TeamManagedGerman("DE"))
	s.File(sandbox.Engineer, "SEC", "first", "text")
	return client{s, t}
}

// want sends "METHOD version/path body" and checks that the reply's headers or body hold each part.
func (c client) want(request string, status int, parts ...string) []byte {
	c.t.Helper()
	fields := strings.SplitN(request+" ", " ", 3)
	r := httptest.NewRequest(fields[0], "http://127.0.0.1"+c.opt.ContextPath+"/rest/api/"+fields[1], strings.NewReader(fields[2]))
	r.Header.Set("Content-Type", "application/json")
	r.SetBasicAuth(sandbox.Bot+mailDomain, sandbox.Token(sandbox.Bot))
	if c.opt.DataCenter {
		r.Header.Set("Authorization", "Bearer "+sandbox.Token(sandbox.Bot))
	}
	w := httptest.NewRecorder()
	c.ServeHTTP(w, r)
	got := fmt.Sprint(w.Header(), w.Body)
	for _, part := range append(parts, "") {
		if w.Code != status || !strings.Contains(got, part) {
			c.t.Fatalf("%.200s: want %d with %q, got %d %.900s", request, status, part, w.Code, got)
		}
	}
	return w.Body.Bytes()
}

func (c client) finds(jql string, count int) {
	c.t.Helper()
	c.want(fmt.Sprintf(`POST 3/search/approximate-count {"jql":%q}`, jql), 200, fmt.Sprintf(`"count":%d}`, count))
}

func TestCreateIsStrict(t *testing.T) {
	c := start(t, Options{})
	create := func(project, fields string) string {
		return `POST 3/issue {"fields":{"project":{"key":"` + project + `"},"issuetype":{"name":"Bug"},"summary":"s"` + fields + `}}`
	}
	text := func(s string) string {
		return `,"description":{"type":"doc","version":1,"content":[{"type":"paragraph","content":[{"type":"text","text":"` + s + `"}]}]}`
	}
	c.want(create("SEC", text("")), 400, "INVALID_INPUT")
	c.want(create("SEC", text(strings.Repeat("😀", 16384))), 400, "too long")
	c.want(create("SEC", `,"labels":["a b"]`), 400, "contains spaces")
	c.want(create("SEC", `,"components":[]`), 400, "appropriate screen")
	c.want(create("CO", ""), 400, "Team is required")
	c.want(strings.Replace(create("DE", `,"priority":{"id":"2"}`), "Bug", "Fehler", 1), 400, "Das Feld 'priority'")
	c.want(create("CO", text("hi")+`,"customfield_10310":{"value":"Payments"},"customfield_10316":{"value":"Web","child":{"value":"XSS"}}`), 201, "CO-1")
	c.want(`PUT 3/issue/CO-1 {"update":{"labels":[{"add":"x"},{"add":"y"},{"remove":"x"}]}}`, 204)
	c.want("GET 2/issue/co-1", 200, `"labels":["y"]`, `"description":"hi"`, `"value":"XSS"`)
	c.want(`POST 3/issue/bulk {"issueUpdates":[{},`+strings.TrimPrefix(create("SEC", ""), "POST 3/issue ")+`]}`, 201, `"failedElementNumber":0`, "SEC-2")
}

func TestWorkflowAndLifecycle(t *testing.T) {
	c := start(t, Options{TransitionConflicts: 1})
	const move = `POST 3/issue/20001/transitions {"transition":{"id":"%s"},"fields":{%s}}`
	const duplicate = `"resolution":{"name":"Duplicate"}`
	c.want(fmt.Sprintf(move, "11", ""), 409)
	c.want(fmt.Sprintf(move, "51", ""), 400, "not valid")
	c.want(fmt.Sprintf(move, "11", duplicate), 400, "appropriate screen")
	key := c.Move(sandbox.Engineer, "SEC-1", "CO")
	c.want(fmt.Sprintf(move, "41", ""), 400, "Resolution is required")
	c.want(fmt.Sprintf(move, "41", duplicate), 204)
	if got := c.Ticket(key).Closed; got != sandbox.Duplicate {
		t.Errorf("closed as %q", got)
	}
	c.want(fmt.Sprintf(move, "51", ""), 204)
	c.want("GET 3/issue/SEC-1?expand=changelog,transitions.fields,editmeta", 200, `"key":"CO-1"`, `"resolution":null`, `"toString":"Duplicate"`)
	if f := c.Fields(c.Clone(sandbox.Approver, key)); f["creator"].(object)["accountId"] != sandbox.Approver || f["reporter"].(object)["accountId"] != sandbox.Engineer {
		t.Errorf("clone has %v", f)
	}
	for range 21 {
		c.Comment(sandbox.Engineer, key, "hello")
	}
	c.want(`POST 3/issue/bulkfetch {"issueIdsOrKeys":["20001"],"fields":["comment"]}`, 200, `"maxResults":20,"startAt":1,"total":21`)
	c.Archive(key)
	c.want(fmt.Sprintf(move, "11", ""), 400, "archived")
	c.Hide(key, true)
	c.want("GET 3/issue/20001", 404)
}

func TestSearch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t, Options{Zone: time.FixedZone("east", 3600)})
		c.want("GET 3/search", 410, "CHANGE-2046")
		c.want(`POST 3/search/jql {"jql":"order by id"}`, 400, "Unbounded")
		c.want(`POST 3/search/jql {"jql":"project = DO"}`, 400, "reserved")
		c.want(`POST 3/search/jql {"jql":"project = SEC","nextPageToken":null}`, 400)
		c.want(`POST 3/search/jql {"jql":"project = SEC"}`, 200, `[{"id":"20001"}]`)
		c.finds("this is not jql", 0)
		c.finds("resolution != Done", 0)
		c.finds(`(resolution is EMPTY OR resolution != Done) AND NOT creator = currentUser() AND id in (20001, 9)`, 1)
		c.finds(`updated >= "2000-01-01 01:00"`, 1)
		c.Set(func(o *Options) { o.IndexLag = time.Minute })
		c.AddLabel(sandbox.Engineer, "SEC-1", "x")
		c.finds("labels = x", 0)
		c.finds("labels is EMPTY", 1)
		c.want("GET 3/issue/SEC-1", 200, `["x"]`)
		time.Sleep(time.Minute)
		c.finds("labels is EMPTY", 0)
	})
}

func TestPagingSeesEveryIssue(t *testing.T) {
	c := start(t, Options{PageSize: 2, EmptyPages: true})
	for range 4 {
		c.File(sandbox.Engineer, "SEC", "more", "")
	}
	var ids []string
	for next := ""; ; {
		var got struct {
			Issues        []struct{ ID string }
			NextPageToken string
		}
		if err := json.Unmarshal(c.want("GET 3/search/jql?jql=project%3DSEC+order+by+id"+next, 200), &got); err != nil {
			t.Fatal(err)
		}
		ids = append(ids, fmt.Sprint(got.Issues))
		next = "&nextPageToken=" + got.NextPageToken
		if got.NextPageToken == "" {
			break
		}
	}
	if got := strings.Join(ids, ""); got != "[][{20001} {20002}][][{20003} {20004}][][{20005}]" {
		t.Errorf("pages are %s", got)
	}
}

func TestDataCenter(t *testing.T) {
	c := start(t, Options{DataCenter: true, ContextPath: "/jira", RequestsPerMinute: 100})
	c.File(sandbox.Engineer, "SEC", "second", "")
	c.want("GET 2/serverInfo", 200, `"Server"`, "Retry-After:[0]")
	c.want("GET 3/myself", 404)
	c.want("GET 2/issue/createmeta/SEC/issuetypes", 200, `"values"`)
	c.want(`POST 2/search {"jql":"key in (SEC-1, SEC-9)"}`, 400, "SEC-9")
	c.want(`POST 2/search {"jql":"project = SEC","properties":["k"]}`, 400)
	c.want("GET 2/search?jql="+url.QueryEscape("project = SEC AND id > 20001 ORDER BY id"), 200, `"total":1`, "SEC-2")
	c.want(`PUT 2/issue/SEC-1?notifyUsers=false {"fields":{}}`, 403)
}

func TestBadTokensAndLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t, Options{})
		c.RevokeAfter(sandbox.Bot, 1)
		c.want("GET 3/myself", 200)
		c.want("GET 3/myself", 401)
		c.want(`POST 3/search/jql {"jql":"project = SEC"}`, 200, `"issues":[]`, "AUTHENTICATED_FAILED")
		c.Restore(sandbox.Bot)
		c.Set(func(o *Options) { o.HourlyPoints = 2 })
		c.want("GET 3/issue/SEC-1", 200)
		c.want("GET 3/issue/SEC-1", 429, "jira-quota-global-based", "Retry-After:[3600]")
	})
}
