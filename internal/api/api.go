// Package api serves the daemon's routes under /api/, which pipelines call. Every request needs a token.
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
	// needs lists the rights that open the route. Any one of them will do.
	needs []config.Right
	// answer returns the body of a 200 reply. An error other than a *refusal is logged, and gives a 500.
	answer func(call) (any, error)
}

var routes = []route{
	{http.MethodPost, "/api/v1/deployments", []config.Right{config.RightDeploy}, postDeployment},
}

// call is a request whose token has the right to its route.
type call struct {
	*http.Request
	engine Engine
	// by is the token's name.
	by string
}

type tokenKey struct{}

// Handler answers any request as one under /api/. It checks the token before the path and the method,
// so that a caller without one learns nothing.
func Handler(opts Options) http.Handler {
	mux, methods := http.NewServeMux(), map[string][]string{}
	for _, rt := range routes {
		mux.Handle(rt.method+" "+rt.path, rt.handler(opts))
		methods[rt.path] = append(methods[rt.path], rt.method)
	}
	for pattern, allowed := range methods {
		mux.Handle(pattern, wrongMethod(strings.Join(allowed, ", ")))
	}
	unknown := unknownPath()
	mux.Handle("/", unknown)

	guard := newGuard(opts.Tokens, opts.Log)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, refused := guard.identify(r)
		switch {
		case refused != nil:
			refused.ServeHTTP(w, r)
		case path.Clean(r.URL.Path) != r.URL.Path:
			// The mux would redirect, and `curl --fail` takes a redirect for a success.
			unknown.ServeHTTP(w, r)
		default:
			mux.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), tokenKey{}, token)))
		}
	})
}

func (rt route) handler(opts Options) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token := r.Context().Value(tokenKey{}).(config.Token)
		if !slices.ContainsFunc(rt.needs, func(right config.Right) bool { return slices.Contains(token.Can, right) }) {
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
		} else {
			writeJSON(w, http.StatusOK, result)
		}
	}
}
