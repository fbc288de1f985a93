// Package platformsim simulates the pentest platform's integration API. Its Server also has methods
// that do what the platform's users and its pentest agent do.
package platformsim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	accountID  = "7f3c1a52-9d04-4b6e-8a17-c25e90b4d6f1"
	clientID   = "2b8e6d90-41af-4c35-9e72-0a6d3f81c5b4"
	userID     = "c94a07e3-5b21-48d8-b3f6-7e1d82a05c39"
	clientName = "sandbox-integration"
	maxRequest = 16 << 20
)

var allScopes = []string{
	"projects:read", "projects:write", "sessions:read", "sessions:write",
	"findings:read", "findings:write", "documents:read", "documents:write",
}

// Server is one platform with one account, serving under /api/v1. It is safe
// for concurrent use. Its methods panic on an id that it does not know.
type Server struct {
	mu        sync.Mutex
	opts      Options
	projects  table[project]
	sessions  table[session]
	findings  table[finding]
	documents table[document]
	addresses map[string]bool // of all sessions
	sorted    []*session      // in opts.Order; nil after a change
	rowsMoved int
	lastID    uint64
	lastEvent int
	jobs      []job // earliest first
}

// New returns an empty platform.
func New(opts Options) *Server {
	return &Server{opts: opts, addresses: map[string]bool{}, lastID: uint64(crc32.ChecksumIEEE([]byte(opts.AccountID))) << 32}
}

// Set changes the switches of a running server.
func (s *Server) Set(change func(*Options)) {
	defer s.lock()()
	change(&s.opts)
	s.sorted = nil
}

// now is the time on the platform's clock. The caller holds the lock.
func (s *Server) now() time.Time { return time.Now().Add(s.opts.ClockOffset) }

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	s.catchUp()
	return s.mu.Unlock
}

// newID returns a version 4 UUID made from a counter by the SplitMix64 mixer.
func (s *Server) newID() string {
	random := func() uint64 {
		s.lastID++
		z := s.lastID * 0x9e3779b97f4a7c15
		z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		return z ^ z>>31
	}
	hi, lo := random(), random()
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", hi>>32, hi>>16&0xffff, hi&0xfff, lo>>50|0x8000, lo&(1<<48-1))
}

type object = map[string]any

// call is one request.
type call struct {
	*Server
	req      *http.Request
	query    url.Values
	raw      []byte
	body     map[string]json.RawMessage
	id       string   // from the path
	problems []object // what validation has found so far
}

// reply is the status and body of a response. The body is encoded after the lock is released, so it
// must not refer to data that can change.
type reply struct {
	status int
	body   any
}

func ok(body any) reply { return reply{http.StatusOK, body} }

func fail(status int, detail string) reply { return reply{status, object{"detail": detail}} }

func (c *call) created(body any) reply {
	return reply{cmp.Or(c.opts.CreateStatus, http.StatusCreated), body}
}

var routes = []struct {
	method, path, scope string
	serve               func(*call) reply
}{
	{"GET", "me", "", (*call).getMe},
	{"GET", "projects", "projects:read", (*call).listProjects},
	{"POST", "projects", "projects:write", (*call).createProject},
	{"GET", "projects/*", "projects:read", onProject((*call).getProject)},
	{"PATCH", "projects/*", "projects:write", onProject((*call).editProject)},
	{"GET", "sessions", "sessions:read", (*call).listSessions},
	{"POST", "sessions", "sessions:write", (*call).createSession},
	{"GET", "sessions/*", "sessions:read", onSession((*call).getSession)},
	{"PATCH", "sessions/*", "sessions:write", onSession((*call).editSession)},
	{"GET", "sessions/*/events", "sessions:read", onSession((*call).listEvents)},
	{"PATCH", "sessions/*/status", "sessions:write", onSession((*call).editSessionStatus)},
	{"PATCH", "sessions/*/project", "sessions:write", onSession((*call).editSessionProject)},
	{"GET", "sessions/*/findings", "findings:read", onSession((*call).listFindings)},
	{"GET", "findings/*", "findings:read", onFinding((*call).getFinding)},
	{"PATCH", "findings/*", "findings:write", onFinding((*call).editFinding)},
	{"GET", "findings/*/history", "findings:read", onFinding((*call).listHistory)},
	{"POST", "findings/*/transition", "findings:write", onFinding((*call).transition)},
	{"GET", "documents", "documents:read", (*call).listDocuments},
	{"POST", "documents", "documents:write", (*call).createDocument},
	{"GET", "documents/*", "documents:read", onDocument((*call).getDocument)},
	{"PATCH", "documents/*", "documents:write", onDocument((*call).editDocument)},
	{"GET", "documents/*/view-pdf", "documents:read", onDocument((*call).viewPDF)},
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	raw, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	answer := fail(http.StatusRequestEntityTooLarge, "Request Entity Too Large")
	if err == nil {
		answer = (&call{Server: s, req: r, query: r.URL.Query(), raw: raw}).serve()
	}
	unlock := s.lock()
	w.Header().Set("Date", s.now().UTC().Format(http.TimeFormat))
	unlock()
	var buf bytes.Buffer
	if file, isPDF := answer.body.(pdf); isPDF {
		w.Header().Set("Content-Type", "application/pdf")
		w.Header().Set("Content-Disposition", `inline; filename="document.pdf"`)
		buf.Write(file)
	} else {
		w.Header().Set("Content-Type", "application/json")
		encode(&buf, answer.body)
	}
	w.WriteHeader(answer.status)
	_, _ = w.Write(buf.Bytes())
}

func (c *call) serve() reply {
	defer c.lock()()
	refusal := fail(http.StatusNotFound, "Not Found")
	path, found := strings.CutPrefix(c.req.URL.Path, "/api/v1/")
	if !found {
		return refusal
	}
	segments := strings.Split(path, "/")
	if len(segments) > 1 && segments[1] != "" {
		c.id, segments[1] = strings.ToLower(segments[1]), "*"
	}
	path = strings.Join(segments, "/")
	for _, route := range routes {
		switch {
		case route.path != path:
		case route.method != c.req.Method:
			refusal = fail(http.StatusMethodNotAllowed, "Method Not Allowed")
		case !c.authenticated():
			return fail(http.StatusUnauthorized, "Invalid or missing API key")
		case route.scope != "" && !slices.Contains(c.scopes(), route.scope):
			return fail(http.StatusForbidden, "Missing required scope: "+route.scope)
		case route.method != http.MethodGet && !c.parseBody():
			return c.invalid()
		default:
			return route.serve(c)
		}
	}
	return refusal
}

func (c *call) authenticated() bool {
	want := strings.TrimSpace(c.opts.AuthScheme + " " + cmp.Or(c.opts.APIKey, Key))
	return c.req.Header.Get(cmp.Or(c.opts.AuthHeader, "X-API-Key")) == want
}

func (c *call) scopes() []string {
	if c.opts.Scopes == nil {
		return allScopes
	}
	return slices.Clone(c.opts.Scopes)
}

func (c *call) getMe() reply {
	return ok(c.withUnknownMembers(object{
		"account_id": cmp.Or(c.opts.AccountID, accountID), "api_client_id": clientID, "client_name": clientName,
		"delegated_user_id": userID, "roles": []string{"member"}, "scopes": c.scopes(),
	}))
}
