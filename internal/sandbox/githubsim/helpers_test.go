package githubsim

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/findingsync/findingsync/internal/sandbox"
)

const (
	origin = "http://127.0.0.1:1"
	shop   = "acme/shop"
	issues = "/repos/acme/shop/issues"
	first  = "acme/shop#1"
)

// caller sends requests as the bot and follows no redirect.
type caller struct {
	*Server
	t    testing.TB
	gate *sandbox.Gate
}

func newCaller(t testing.TB, opts Options) caller {
	s := New(opts)
	s.AddPlace(shop)
	return caller{s, t, sandbox.NewGate(s)}
}

// simulate runs a test on the virtual clock, with one issue of the engineer's.
func simulate(t *testing.T, opts Options, test func(caller)) {
	synctest.Test(t, func(t *testing.T) {
		c := newCaller(t, opts)
		c.File(sandbox.Engineer, shop, "First", "text")
		test(c)
	})
}

type response struct {
	status int
	header http.Header
	body   string
}

func (c caller) send(request, body string, header ...string) response {
	c.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequest(method, origin+strings.TrimPrefix(path, origin), strings.NewReader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+sandbox.Token(sandbox.Bot))
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := sandbox.Network{"127.0.0.1:1": c.gate}.RoundTrip(req)
	if err != nil {
		c.t.Fatal(err)
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return response{resp.StatusCode, resp.Header, string(text)}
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
	dec := json.NewDecoder(strings.NewReader(r.body))
	dec.UseNumber()
	var value any
	if err := dec.Decode(&value); err != nil {
		return err
	}
	for name := range strings.SplitSeq(path, ".") {
		value = descend(value, name)
	}
	return value
}

func descend(value any, name string) any {
	switch v := value.(type) {
	case object:
		return v[name]
	case []any:
		if n, err := strconv.Atoi(name); err == nil {
			return v[n]
		}
		return each(v, func(item any) any { return descend(item, name) })
	}
	return nil
}

var nextLink = regexp.MustCompile(`<([^>]+)>; rel="next"`)

func (r response) next() string {
	if match := nextLink.FindStringSubmatch(r.header.Get("Link")); match != nil {
		return match[1]
	}
	return ""
}

func (c caller) walk(path string) (numbers []any) {
	c.t.Helper()
	for path != "" {
		r := c.get(path)
		numbers, path = append(numbers, r.at("number").([]any)...), r.next()
	}
	return numbers
}
