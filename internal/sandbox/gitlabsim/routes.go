package gitlabsim

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

const maxRequest = 16 << 20

type object = map[string]any

// call is the state of one request.
type call struct {
	*Server
	req    *http.Request
	header http.Header // of the reply
	query  url.Values
	body   []byte
	// site is the server's root, as the caller reaches it.
	site    string
	caller  *user // nil without a token
	project *project
	issue   *issue
}

// reply is the status and body of a response. A check that passes returns the zero value.
type reply struct {
	status int
	body   any
}

func ok(body any) reply { return reply{http.StatusOK, body} }

func fail(status int, what string) reply {
	return reply{status, object{"message": strconv.Itoa(status) + " " + what}}
}

func badParameter(what string) reply { return reply{http.StatusBadRequest, object{"error": what}} }

func forbidden() reply    { return fail(http.StatusForbidden, "Forbidden") }
func unauthorized() reply { return fail(http.StatusUnauthorized, "Unauthorized") }

func newRoutes(s *Server) *http.ServeMux {
	const issue = "/api/v4/projects/{project}/issues/{iid}"
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*call) reply{
		"GET /api/v4/user":                                  (*call).getUser,
		"GET /api/v4/users":                                 (*call).listUsers,
		"GET /api/v4/personal_access_tokens/self":           (*call).getToken,
		"GET /api/v4/issues/{id}":                           func(*call) reply { return forbidden() }, // for administrators only
		"GET /api/v4/projects/{project}":                    (*call).getProject,
		"GET /api/v4/projects/{project}/members/all/{user}": (*call).getMember,
		"GET /api/v4/projects/{project}/issues":             (*call).listIssues,
		"POST /api/v4/projects/{project}/issues":            (*call).createIssue,
		"GET " + issue:                                      func(c *call) reply { return ok(c.wireIssue(c.issue)) },
		"PUT " + issue:                                      (*call).updateIssue,
		"POST " + issue + "/move":                           (*call).moveIssue,
		"GET " + issue + "/notes":                           (*call).listNotes,
		"POST " + issue + "/notes":                          (*call).createNote,
		"GET " + issue + "/resource_state_events":           (*call).listStateEvents,
		"GET " + issue + "/resource_label_events":           (*call).listLabelEvents,
		"POST /api/graphql":                                 (*call).graphQL,
		"/":                                                 func(*call) reply { return reply{http.StatusNotFound, object{"error": "404 Not Found"}} },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, handle) })
	}
	return mux
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	unlock := s.lock()
	prefix := s.opts.Prefix
	unlock()
	http.StripPrefix(prefix, s.routes).ServeHTTP(w, r)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, handle func(*call) reply) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		http.Error(w, "Request Entity Too Large", http.StatusRequestEntityTooLarge)
		return
	}
	c := &call{Server: s, req: r, header: w.Header(), query: r.URL.Query(), body: body}
	answer := c.answer(handle)
	if text, plain := answer.body.(string); plain {
		http.Error(w, text, answer.status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.status)
	_ = json.NewEncoder(w).Encode(answer.body) // it fails only if the caller has gone
}

func (c *call) answer(handle func(*call) reply) reply {
	defer c.lock()()
	c.site = "http://" + c.req.Host + c.opts.Prefix
	if c.req.TLS != nil {
		c.site = "https://" + c.req.Host + c.opts.Prefix
	}
	c.header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
	for _, check := range []func() reply{c.authenticate, c.findProject, c.findIssue} {
		if refusal := check(); refusal.status != 0 {
			return refusal
		}
	}
	return handle(c)
}

func (c *call) writes() bool {
	return c.req.Method != http.MethodGet && c.req.URL.Path != "/api/graphql"
}

func (c *call) authenticate() reply {
	token := c.req.Header.Get("Private-Token")
	if token == "" {
		token = strings.TrimPrefix(c.req.Header.Get("Authorization"), "Bearer ")
	}
	if token == "" && !c.writes() {
		return reply{}
	}
	name, ours := strings.CutPrefix(token, sandbox.Token(""))
	u := c.users[name]
	switch {
	case !ours || u == nil || !u.expires.IsZero() && !time.Now().Before(u.expires):
		return unauthorized()
	case u.scope != "api" && (u.scope != "read_api" || c.writes()):
		return reply{http.StatusForbidden, object{
			"error": "insufficient_scope", "error_description": "The request requires higher privileges than provided by the access token.", "scope": "api",
		}}
	}
	c.caller = u
	return reply{}
}

func (c *call) hidden(what string) reply {
	if c.opts.ForbidsHidden {
		return forbidden()
	}
	return fail(http.StatusNotFound, what)
}

func (c *call) projectByID(id string) *project {
	for _, p := range c.projects {
		if strconv.FormatInt(p.id, 10) == id {
			return p
		}
	}
	return nil
}

func (c *call) findProject() reply {
	name := c.req.PathValue("project")
	if name == "" {
		return reply{}
	}
	byPath := c.projects[strings.ToLower(name)]
	if c.project = byPath; byPath == nil {
		c.project = c.projectByID(name)
	}
	switch {
	case c.project == nil:
		return fail(http.StatusNotFound, "Project Not Found")
	case !c.project.visibleTo(c.caller):
		return c.hidden("Project Not Found")
	case byPath != nil && !strings.EqualFold(byPath.path, name) && c.writes():
		return fail(http.StatusMethodNotAllowed, "Non GET methods are not allowed for moved projects")
	case byPath != nil && !strings.EqualFold(byPath.path, name):
		moved := *c.req.URL
		moved.Path, moved.RawPath = strings.Replace(moved.Path, name, strconv.FormatInt(byPath.id, 10), 1), ""
		c.header.Set("Location", c.site+moved.RequestURI())
		return reply{http.StatusMovedPermanently, "This resource has been moved permanently."}
	case strings.Contains(c.req.Pattern, "/issues") && !c.project.showsIssuesTo(c.caller), c.writes() && c.project.Archived:
		return forbidden()
	}
	return reply{}
}

func (c *call) findIssue() reply {
	if c.req.PathValue("iid") == "" {
		return reply{}
	}
	iid, _ := strconv.Atoi(c.req.PathValue("iid"))
	if iid < 1 || iid > len(c.project.issues) || c.project.issues[iid-1].deleted {
		return fail(http.StatusNotFound, "Not found")
	}
	if c.issue = c.project.issues[iid-1]; !c.issue.visibleTo(c.caller) {
		return c.hidden("Not found")
	}
	return reply{}
}
