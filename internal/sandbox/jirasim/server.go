// Package jirasim simulates Jira Cloud and Jira Data Center, as strictly as
// their documentation and their users describe them.
//
// Cloud takes Basic <account>@sandbox.example:<token>. Data Center takes the
// token as Bearer, or Basic <account>:<token>. Tokens come from sandbox.Token.
package jirasim

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// Server is one Jira site. It is safe for concurrent use.
type Server struct {
	mu     sync.Mutex
	opt    Options
	origin string // of the latest request

	projects []*project
	ids      map[named]string
	accounts map[string]*account
	groups   map[string][]string // members, by the group's name
	clients  map[string]Client
	grants   map[string]grant
	windows  map[string]*window

	issues        []*issue          // by id - firstIssueID
	byKey         map[string]*issue // also by former keys
	journal       []write           // oldest first
	serial        int               // the last id given to a comment, a changelog entry, a search or an access token
	revision      int               // rises with whatever may change the result of a search
	cached        cachedSearch
	pagedSearches []pagedSearch
	hook          webhook
}

// named identifies a status, priority, option or the like.
type named struct{ kind, name string }

// New returns a site with no projects.
func New(opt Options) *Server {
	return &Server{
		opt: opt, origin: "https://jira.sandbox.example", serial: 50000,
		ids:      map[named]string{},
		accounts: map[string]*account{sandbox.Bot: {}, sandbox.Engineer: {}, sandbox.Approver: {}},
		groups:   map[string][]string{},
		clients:  map[string]Client{},
		grants:   map[string]grant{},
		windows:  map[string]*window{},
		byKey:    map[string]*issue{},
	}
}

// Set changes switches while the site runs.
func (s *Server) Set(change func(*Options)) {
	defer s.lockForChange()()
	change(&s.opt)
}

// SetWebhook implements sandbox.Webhook.
func (s *Server) SetWebhook(secret string, deliver func(sandbox.Delivery)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = webhook{server: s, secret: secret, deliver: deliver}
}

// lockForChange locks the server for a change made outside the API, and invalidates the cached search.
// It returns the function that unlocks.
func (s *Server) lockForChange() func() {
	s.mu.Lock()
	s.revision++
	return s.mu.Unlock
}

var stockIDs = map[named]string{
	{"priority", "Highest"}: "1", {"priority", "High"}: "2", {"priority", "Medium"}: "3",
	{"priority", "Low"}: "4", {"priority", "Lowest"}: "5",
}

// id returns the id of a named thing, which it gets on first use.
func (s *Server) id(kind, name string) string {
	key := named{kind, name}
	id := cmp.Or(s.ids[key], stockIDs[key])
	if id == "" && name != "" {
		id = strconv.Itoa(10000 + len(s.ids))
		s.ids[key] = id
	}
	return id
}

func (s *Server) nextSerial() string {
	s.serial++
	return strconv.Itoa(s.serial)
}

func (s *Server) zone() *time.Location { return cmp.Or(s.opt.Zone, time.UTC) }

func (s *Server) site() string { return cmp.Or(s.opt.BaseURL, s.origin+s.opt.ContextPath) }

// call is the state of one request.
type call struct {
	*Server
	r       *http.Request
	header  http.Header // of the reply
	query   url.Values
	args    []string // what the wildcards of the route matched
	body    []byte
	caller  string // empty if anonymous
	root    string // the API's root URL, for self links
	v3      bool
	gateway bool // the request came through /ex/jira/<CloudID>
	german  bool // error messages are in German
	points  int  // what the request costs of the hourly quota
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{Server: s, r: r, header: w.Header(), query: r.URL.Query()}
	if r.Body != nil {
		var err error
		if c.body, err = io.ReadAll(r.Body); err != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
	}
	// A reply refers only to values that never change, so it is encoded without the lock.
	answer := c.serve()
	switch body := answer.body.(type) {
	case nil:
		w.WriteHeader(answer.status)
	case htmlPage:
		w.Header().Set("Content-Type", "text/html;charset=UTF-8")
		w.WriteHeader(answer.status)
		_, _ = io.WriteString(w, string(body))
	default:
		w.Header().Set("Content-Type", "application/json;charset=UTF-8")
		w.WriteHeader(answer.status)
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(body)
	}
}

var deadLink = reply{http.StatusNotFound, htmlPage("<html><body>Oops, you've found a dead link.</body></html>")}

func (c *call) serve() reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.german = c.opt.German
	origin := "http://" + c.r.Host
	if c.r.TLS != nil || c.r.URL.Scheme == "https" {
		origin = "https://" + c.r.Host
	}
	prefix := c.opt.ContextPath
	if gateway := "/ex/jira/" + c.opt.CloudID; c.opt.CloudID != "" && strings.HasPrefix(c.r.URL.Path, gateway+"/") {
		prefix, c.gateway = gateway, true
	} else {
		c.origin = origin
	}
	path, ok := strings.CutPrefix(c.r.URL.EscapedPath(), prefix)
	if !ok {
		return deadLink
	}
	if answer, ok := c.serveOutsideAPI(path); ok {
		return answer
	}
	rest, _ := strings.CutPrefix(path, "/rest/api/")
	version, rest, _ := strings.Cut(rest, "/")
	c.v3 = version == "3" && !c.opt.DataCenter
	if !c.v3 && version != "2" && version != "latest" {
		return deadLink
	}
	c.root = origin + prefix + "/rest/api/" + version
	route, refusal := c.match(rest)
	if route == nil {
		return refusal
	}
	for _, check := range []func(*call, *endpoint) reply{(*call).authenticate, (*call).throttle, (*call).checkMedia} {
		if refusal := check(c, route); refusal.failed() {
			return refusal
		}
	}
	defer c.chargePoints()
	answer := route.handle(c)
	if c.opt.OddMembers && answer.body != nil {
		answer.body = addOddMembers(answer.body)
	}
	return answer
}

func (c *call) checkMedia(route *endpoint) reply {
	needed := route.method == "POST" || route.method == "PUT"
	if needed && !strings.HasPrefix(c.r.Header.Get("Content-Type"), "application/json") {
		return reply{status: http.StatusUnsupportedMediaType}
	}
	return reply{}
}

// list returns the values of a query parameter that may be repeated or hold commas.
func (c *call) list(name string) []string { return splitCommas(c.query[name]...) }

func splitCommas(values ...string) []string {
	var all []string
	for _, value := range values {
		for part := range strings.SplitSeq(value, ",") {
			all = append(all, strings.TrimSpace(part))
		}
	}
	return slices.DeleteFunc(all, func(s string) bool { return s == "" })
}

func (c *call) number(name string, fallback int) int {
	if n, err := strconv.Atoi(c.query.Get(name)); err == nil && n >= 0 {
		return n
	}
	return fallback
}

func (s *Server) timestamp(at time.Time) any {
	if at.IsZero() {
		return nil
	}
	return at.In(s.zone()).Format(stampLayout)
}

// localName returns the name of a status, type, priority, resolution or transition in the caller's language.
func (s *Server) localName(name string) string {
	if s.opt.German {
		return cmp.Or(inGerman[name], name)
	}
	return name
}
