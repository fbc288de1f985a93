// Package api serves the daemon's routes under /api/, which pipelines and dashboards call, and has the
// client of the commands that take --server. Every request needs a token.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
)

// Engine is what the routes ask of the sync engine.
type Engine interface {
	Deployed(ctx context.Context, target, version, by string) (report.Deployment, error)
	Bugs(q report.BugQuery, visit func(report.Bug) error) (total int, err error)
	Bug(id string) (report.BugDetail, error)
	Report(q report.ReportQuery) (report.Report, error)
	Gate(q report.GateQuery) (report.Gate, error)
}

// Options is what [Handler] serves from. All are required.
type Options struct {
	// Tokens is called for each request, so that a reload applies at once.
	Tokens func() []config.Token
	Engine Engine
	Log    *slog.Logger
}

// route is one method on one path.
type route struct {
	// path is a pattern of [http.ServeMux], and so may have wildcards.
	method, path string
	// needs lists the rights that open the route. Any one of them will do. With none, any valid token does.
	needs []config.Right
	// answer returns a reply, or just the body of a 200 one. An error other than a *refusal is logged, and gives a 500.
	answer func(call) (any, error)
}

// The paths that are named outside the table of routes too.
const (
	bugsPath        = "/api/v1/bugs"
	gatePath        = "/api/v1/gate"
	deploymentsPath = "/api/v1/deployments"
	documentPath    = "/api/v1/openapi.json"
)

var routes = []route{
	{http.MethodGet, bugsPath, []config.Right{config.RightRead}, getBugs},
	{http.MethodGet, bugsPath + "/{id}", []config.Right{config.RightRead}, getBug},
	{http.MethodGet, "/api/v1/report", []config.Right{config.RightRead}, getReport},
	{http.MethodGet, gatePath, []config.Right{config.RightGate, config.RightRead}, getGate},
	{http.MethodPost, deploymentsPath, []config.Right{config.RightDeploy}, postDeployment},
	{http.MethodGet, documentPath, nil, getDocument},
}

// call is a request whose token has the right to its route.
type call struct {
	*http.Request
	engine Engine
	// by is the token's name.
	by string
}

// Handler answers any request as one under /api/. Every answer, also that to a wrong path
// or method, is behind the guard, so that a caller without a token learns nothing.
func Handler(opts Options) http.Handler {
	guard := newGuard(opts.Tokens, opts.Log)
	mux, methods := http.NewServeMux(), map[string][]string{}
	for _, rt := range routes {
		mux.Handle(rt.method+" "+rt.path, guard.admit(rt.handler(opts)))
		methods[rt.path] = append(methods[rt.path], rt.method)
	}
	for pattern, allowed := range methods {
		mux.Handle(pattern, guard.refuse(wrongMethod(strings.Join(allowed, ", "))))
	}
	unknown := guard.refuse(unknownPath())
	mux.Handle("/", unknown)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Clean(r.URL.Path) != r.URL.Path {
			// The mux would redirect, and `curl --fail` takes a redirect for a success.
			unknown(w, r)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func (rt route) handler(opts Options) tokenHandler {
	return func(w http.ResponseWriter, r *http.Request, token config.Token) {
		if len(rt.needs) > 0 && !slices.ContainsFunc(rt.needs, func(right config.Right) bool { return slices.Contains(token.Can, right) }) {
			lacksRight(token.Name, rt.needs[0]).ServeHTTP(w, r)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		result, err := rt.answer(call{r, opts.Engine, token.Name})
		if refused, ok := errors.AsType[*refusal](err); ok {
			refused.ServeHTTP(w, r)
		} else if err != nil {
			opts.Log.Error("an API call failed", "route", r.Pattern, "by", token.Name, "error", err.Error())
			failed.ServeHTTP(w, r)
		} else if whole, ok := result.(reply); ok {
			whole.write(w)
		} else {
			reply{http.StatusOK, nil, result}.write(w)
		}
	}
}
