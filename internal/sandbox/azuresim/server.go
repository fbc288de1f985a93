// Package azuresim simulates Azure Boards: the work items of an Azure DevOps organisation, with its service hooks.
// It follows Microsoft's documentation and other people's recordings, and has never been compared with the service.
package azuresim

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// Domain ends every sign-in address.
const Domain = "@sandbox.example"

// Server is one organisation. It is an http.Handler and a sandbox.Desk.
type Server struct {
	mu       sync.Mutex
	opts     Options
	process  Process
	origin   string // as the last request had it
	accounts []*account
	projects []*project
	items    []*item // an item's id is its index plus one
	// tags has the first spelling of each tag, by its lower case.
	tags         map[string]string
	commentIDs   int
	hookPassword string
	deliver      func(sandbox.Delivery)
}

type account struct{ name, id string }

var anonymous = &account{"Anonymous", "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"}

// New returns an organisation in which AddPlace makes projects of a process.
func New(process Process, opts Options) *Server {
	s := &Server{opts: opts, process: process, origin: "http://127.0.0.1", tags: map[string]string{}}
	for _, name := range []string{sandbox.Bot, sandbox.Engineer, sandbox.Approver, sandbox.Visitor} {
		s.account(name)
	}
	return s
}

// Set changes the options.
func (s *Server) Set(change func(*Options)) {
	defer s.lock()()
	change(&s.opts)
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func guid(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// account returns the account with a name, which it makes if need be.
func (s *Server) account(name string) *account {
	if found := find(s.accounts, func(a *account) bool { return a.name == name }); found != nil {
		return *found
	}
	s.accounts = append(s.accounts, &account{name, guid("account " + name)})
	return s.accounts[len(s.accounts)-1]
}

func (s *Server) login(a *account) string {
	if s.opts.BareLogins || a == anonymous {
		return a.name
	}
	return a.name + Domain
}

// signedInAs returns the account with a sign-in address, or nil.
func (s *Server) signedInAs(login string) *account {
	if found := find(s.accounts, func(a *account) bool { return strings.EqualFold(s.login(a), login) }); found != nil {
		return *found
	}
	return nil
}

func (s *Server) root() string { return s.origin + s.opts.Root }

func (s *Server) pageSize() int { return cmp.Or(s.opts.PageSize, 200) }

type object = map[string]any

// failure is an error reply.
type failure struct {
	status           int
	typeKey, message string
	properties       object
}

func fail(status int, typeKey, format string, args ...any) *failure {
	return &failure{status: status, typeKey: typeKey, message: fmt.Sprintf(format, args...)}
}

func unauthorized() *failure {
	return fail(http.StatusUnauthorized, "UnauthorizedRequestException", "TF400813: The user is not authorized to access this resource.")
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	s.origin = "http://" + r.Host
	user := s.authenticate(r)
	if user == nil {
		s.turnAway(w, r)
		return
	}
	if !s.opts.NoUserData {
		w.Header().Set("X-VSS-UserData", user.id+":"+s.login(user))
	}
	reply, failed := s.route(&call{Request: r, user: user, reply: w.Header()})
	answer(w, reply, failed)
}

func answer(w http.ResponseWriter, reply any, failed *failure) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	if failed != nil {
		w.WriteHeader(failed.status)
		reply = object{
			"$id": "1", "message": failed.message, "typeKey": failed.typeKey, "typeName": "Microsoft.TeamFoundation." + failed.typeKey,
			"errorCode": 0, "eventId": 3000, "customProperties": failed.properties,
		}
	}
	_ = json.NewEncoder(w).Encode(reply)
}

// EntraToken returns an account's credential in the form of a token from Microsoft Entra, which is sent as Bearer.
func EntraToken(account string) string {
	return "eyJ0eXAiOiJKV1QifQ." + sandbox.Token(account) + ".c2ln"
}

func (s *Server) authenticate(r *http.Request) *account {
	_, password, _ := r.BasicAuth()
	for _, a := range s.accounts {
		if password == sandbox.Token(a.name) || r.Header.Get("Authorization") == "Bearer "+EntraToken(a.name) {
			return a
		}
	}
	if s.opts.BadToken == Stranger && !sandbox.IsWrite(r) {
		return anonymous
	}
	return nil
}

func (s *Server) turnAway(w http.ResponseWriter, r *http.Request) {
	suppressed := s.opts.BadToken == Suppressible && r.Header.Get("X-TFS-FedAuthRedirect") == "Suppress"
	switch {
	case s.opts.BadToken == SignInRedirect:
		http.Redirect(w, r, s.origin+"/_signin?realm=dev.azure.com", http.StatusFound)
	case suppressed || r.Method == http.MethodPatch:
		answer(w, nil, unauthorized())
	default:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(http.StatusNonAuthoritativeInfo)
		_, _ = w.Write([]byte("<!DOCTYPE html><html><head><title>Azure DevOps Services | Sign In</title></head></html>"))
	}
}

func list[T any](values []T) object {
	return object{"count": len(values), "value": append([]T{}, values...)}
}

// stamp writes a time as the service does: in UTC, with up to three decimals.
func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.999Z") }

// wire returns a field's value as the API shows it.
func (s *Server) wire(value any) any {
	switch v := value.(type) {
	case *account:
		return object{"id": v.id, "displayName": v.name, "uniqueName": s.login(v), "descriptor": "aad." + v.id}
	case time.Time:
		return stamp(v)
	case *project:
		return v.name
	case node:
		return strings.TrimSuffix(v.project.name+`\`+v.path, `\`)
	}
	return value
}
