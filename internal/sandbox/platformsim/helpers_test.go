package platformsim

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/findingsync/findingsync/internal/sandbox"
)

const vector = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"

// caller knows one project, session and finding, which requests name as {P}, {S} and {F}.
type caller struct {
	*Server
	t                         testing.TB
	project, session, finding string
}

func newCaller(t testing.TB, opts Options) caller {
	c := caller{Server: New(opts), t: t}
	c.project = c.AddProject("Shop", map[string]any{"team": "web"})
	c.session = c.AddSession(Session{ProjectID: c.project, Address: "https://shop.example"})
	c.finding = c.AddFinding(c.session, Finding{Title: "SQL injection", PoC: "' OR 1=1", Vector: vector})
	return c
}

func simulate(t *testing.T, opts Options, test func(caller)) {
	synctest.Test(t, func(t *testing.T) { test(newCaller(t, opts)) })
}

type response struct {
	status int
	body   string
}

func (c caller) send(request, body string, header ...string) response {
	c.t.Helper()
	ids := strings.NewReplacer("{P}", c.project, "{S}", c.session, "{F}", c.finding)
	method, path, _ := strings.Cut(ids.Replace(request), " ")
	req, err := http.NewRequest(method, "http://127.0.0.1:1/api/v1"+path, strings.NewReader(ids.Replace(body)))
	if err != nil {
		c.t.Fatal(err)
	}
	header = append([]string{"X-API-Key", Key, "Content-Type", "application/json"}, header...)
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := sandbox.Network{"127.0.0.1:1": c.Server}.RoundTrip(req)
	if err != nil {
		c.t.Fatal(err)
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return response{resp.StatusCode, string(text)}
}

func (c caller) want(status int, request, body string, header ...string) response {
	c.t.Helper()
	r := c.send(request, body, header...)
	if r.status != status {
		c.t.Fatalf("%s: status %d, want %d: %.300s", request, r.status, status, r.body)
	}
	return r
}

func (c caller) get(path string) response {
	c.t.Helper()
	return c.want(200, "GET "+path, "")
}

func (c caller) equal(got any, want string) {
	c.t.Helper()
	if fmt.Sprint(got) != want {
		c.t.Errorf("got %v, want %s", got, want)
	}
}

// at follows a dotted path into the body; a name applies to every item of an array.
func (r response) at(path string) any {
	var value any
	if err := json.Unmarshal([]byte(r.body), &value); err != nil {
		return err
	}
	for name := range strings.SplitSeq(path, ".") {
		value = descend(value, name)
	}
	return value
}

func descend(value any, name string) any {
	if items, isArray := value.([]any); isArray {
		for n := range items {
			items[n] = descend(items[n], name)
		}
		return items
	}
	members, _ := value.(object)
	return members[name]
}
