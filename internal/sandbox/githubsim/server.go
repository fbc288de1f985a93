// Package githubsim simulates the part of GitHub's REST API that concerns
// issues, with its redirects, silent drops, paging and rate limits.
package githubsim

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

const (
	oldVersion = "2022-11-28"
	newVersion = "2026-03-10"
	maxRequest = 16 << 20
)

// Server is one GitHub. It is safe for concurrent use.
type Server struct {
	inFlight atomic.Int32

	mu                 sync.Mutex
	opts               Options
	accounts           map[string]*account // by lower-case login
	repos              map[string]*repo    // by lower-case name, former names included
	reposByID          map[string]*repo
	tickets            []*issue
	teams              map[string]*team // by @owner/name, in lower case
	apps               map[string]*app  // by id
	installationTokens map[string]installationToken
	anonymous          usage
	limited            int
	hook               webhook
	// last has the latest id of each kind. The sequences are separate, so ids cannot tell whether a
	// comment came before an event.
	last struct{ request, repo, issue, comment, event, label, token int64 }
}

// New returns a GitHub with the sandbox's accounts and no repository.
func New(opts Options) *Server {
	s := &Server{
		opts:               opts,
		accounts:           map[string]*account{},
		repos:              map[string]*repo{},
		reposByID:          map[string]*repo{},
		teams:              map[string]*team{},
		apps:               map[string]*app{},
		installationTokens: map[string]installationToken{},
	}
	s.last.repo, s.last.issue, s.last.comment = 700_000_000, 3_000_000_000, 4_000_000_000
	s.last.label, s.last.event = 8_000_000_000, 20_000_000_000
	for _, login := range []string{sandbox.Bot, sandbox.Engineer, sandbox.Approver} {
		s.account(login)
	}
	return s
}

// Set changes the switches of a running server.
func (s *Server) Set(change func(*Options)) {
	defer s.lock()()
	change(&s.opts)
}

// SetWebhook implements sandbox.Webhook.
func (s *Server) SetWebhook(secret string, deliver func(sandbox.Delivery)) {
	defer s.lock()()
	s.hook = webhook{secret: secret, deliver: deliver}
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return func() {
		defer s.mu.Unlock()
		s.hook.flush(s)
	}
}

func next(sequence *int64) int64 {
	*sequence++
	return *sequence
}

type object = map[string]any

// call is the state of one request.
type call struct {
	*Server
	req    *http.Request
	header http.Header // of the reply
	query  url.Values
	body   []byte
	now    time.Time
	api    string   // the API's root, as the caller reaches it
	path   []string // escaped segments, with "repo" in place of the repository's address
	arg    string   // the last wildcard of the route

	token    string
	readOnly bool     // the token may not write issues
	user     *account // nil for an anonymous caller and for a JWT
	app      *app     // set for a JWT
	repo     *repo
	renamed  bool // the request used a former name of the repository
	issue    *issue
}

// reply is the status and body of a response. A check that passes returns the zero value.
type reply struct {
	status int
	body   any
}

func (r reply) refused() bool { return r.status != 0 }

func ok(body any) reply { return reply{http.StatusOK, body} }

func fail(status int, message string) reply {
	return reply{status, object{
		"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(status),
	}}
}

func notFound() reply { return fail(http.StatusNotFound, "Not Found") }

func invalid(resource, field, code string, more ...string) reply {
	detail := object{"resource": resource, "field": field, "code": code}
	for i := 0; i < len(more); i += 2 {
		detail[more[i]] = more[i+1]
	}
	r := fail(http.StatusUnprocessableEntity, "Validation Failed")
	r.body.(object)["errors"] = []object{detail}
	return r
}

func malformed(what string) reply {
	return fail(http.StatusUnprocessableEntity, "Invalid request.\n\n"+what)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.inFlight.Add(1)
	defer s.inFlight.Add(-1)
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		http.Error(w, "Request Entity Too Large", http.StatusRequestEntityTooLarge)
		return
	}
	c := &call{Server: s, req: r, header: w.Header(), query: r.URL.Query(), body: body}
	status, payload := c.serve()
	w.WriteHeader(status)
	_, _ = w.Write(payload)
}

func (c *call) serve() (int, []byte) {
	defer c.lock()()
	c.now = time.Now()
	scheme := "http://"
	if c.req.TLS != nil {
		scheme = "https://"
	}
	c.api = cmp.Or(c.opts.Origin, scheme+c.req.Host) + c.opts.Prefix
	c.header.Set("Date", c.now.UTC().Format(http.TimeFormat))
	c.header.Set("X-GitHub-Request-Id", fmt.Sprintf("C0DE:%08X", next(&c.last.request)))
	if r := cmp.Or(c.checkHeaders(), c.authenticate()); r.refused() {
		return c.encode(r)
	}
	if c.isGraphQL() {
		return c.encode(c.graphQL())
	}
	route := c.match()
	defer c.rateHeaders()
	if r := c.checkLimits(route); r.refused() {
		c.limited++
		return c.encode(r)
	}
	status, payload := c.encode(c.dispatch(route))
	if status == http.StatusOK && c.req.Method == http.MethodGet && c.unchanged(payload) {
		status, payload = http.StatusNotModified, nil
	}
	c.charge(route, status)
	return status, payload
}

func (c *call) checkHeaders() reply {
	// A request over sandbox.Network has no RemoteAddr, and is excused: no transport has added Go's
	// default User-Agent to it.
	if c.req.UserAgent() == "" && c.req.RemoteAddr != "" {
		return fail(http.StatusForbidden, "Request forbidden by administrative rules. Please make sure your request has a User-Agent header.")
	}
	accept := c.req.Header.Get("Accept")
	if accept != "" && !strings.Contains(accept, "json") && !strings.Contains(accept, "vnd.github") && !strings.Contains(accept, "*") {
		return fail(http.StatusUnsupportedMediaType, "Unsupported 'Accept' header. Must accept 'application/json'.")
	}
	switch version := c.version(); {
	case version != oldVersion && version != newVersion:
		return fail(http.StatusBadRequest, "The version you specified in the \"X-GitHub-API-Version\" request header is not supported.")
	case version == newVersion || c.opts.Sunset.IsZero():
	case c.now.Before(c.opts.Sunset):
		c.header.Set("Deprecation", c.opts.Sunset.AddDate(-2, 0, 0).UTC().Format(http.TimeFormat))
		c.header.Set("Sunset", c.opts.Sunset.UTC().Format(http.TimeFormat))
	default:
		return fail(http.StatusGone, "This API version is no longer supported.")
	}
	return reply{}
}

func (c *call) version() string {
	return cmp.Or(c.req.Header.Get("X-GitHub-Api-Version"), oldVersion)
}

func (c *call) encode(r reply) (int, []byte) {
	if r.body == nil {
		return r.status, nil
	}
	c.header.Set("Content-Type", "application/json; charset=utf-8")
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(r.body); err != nil {
		panic(err)
	}
	return r.status, buf.Bytes()
}

// unchanged sets the ETag, which depends on the token, and compares it with the caller's.
func (c *call) unchanged(payload []byte) bool {
	sum := sha256.New()
	sum.Write([]byte(c.token))
	sum.Write(payload)
	tag := fmt.Sprintf(`"%x"`, sum.Sum(nil))
	c.header.Set("ETag", "W/"+tag)
	c.header.Set("Cache-Control", "private, max-age=60, s-maxage=60")
	return strings.Contains(c.req.Header.Get("If-None-Match"), tag)
}

func (c *call) decode(into any) reply {
	if !json.Valid(c.body) {
		return fail(http.StatusBadRequest, "Problems parsing JSON")
	}
	if json.Unmarshal(c.body, into) != nil {
		return malformed("A value does not have the type that the schema requires.")
	}
	return reply{}
}

func (c *call) writes() bool { return c.req.Method != http.MethodGet }
