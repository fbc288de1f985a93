package cmd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"

	"github.com/findingsync/findingsync/internal/demo"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/web"
)

// serveDemoPages serves the pages from the state file of a config.
func (a *app) serveDemoPages(ctx context.Context, configPath string) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:9785")
	if err != nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return "", nil, fmt.Errorf("serve the pages: %w", err)
	}
	demoApp := *a
	demoApp.configFlag = configPath
	for _, adapter := range demo.Adapters() {
		if _, known := a.adapter(adapter.Type); !known {
			demoApp.adapters = append(slices.Clip(demoApp.adapters), adapter)
		}
	}
	address, source := listener.Addr().String(), &demoSource{ctx: ctx, app: &demoApp}
	handler := web.Handler(web.Options{Listen: address, Version: currentVersion(), Status: source.Status, Bugs: source})
	return "http://" + address + "/", web.Serve(listener, nil, handler, a.log), nil
}

// demoSource asks as a command does. It has the state file only for each query, so that the user's own commands can use it too.
type demoSource struct {
	ctx        context.Context
	app        *app
	oneAtATime sync.Mutex
}

// pageQuery is one call of a pages.Source. With no member set, it asks for the names.
type pageQuery struct {
	Bugs   *report.BugQuery    `json:"bugs,omitempty"`
	Bug    string              `json:"bug,omitempty"`
	Report *report.ReportQuery `json:"report,omitempty"`
}

// pageAnswer has the result of a pageQuery. It also has the errors that the pages tell apart, since the socket carries only an error's text.
type pageAnswer struct {
	List   bugList
	Bug    report.BugDetail
	Report report.Report
	Names  report.Names

	Mistake               report.BadQuery
	NoSuchBug, NotCounted bool
}

func (o stateOwner) answerPage(q pageQuery) (a pageAnswer, err error) {
	switch {
	case q.Bugs != nil:
		a.List, err = o.listBugs(*q.Bugs)
	case q.Bug != "":
		a.Bug, err = o.engine.Bug(q.Bug)
	case q.Report != nil:
		a.Report, err = o.engine.Report(*q.Report)
	default:
		a.Names, err = o.engine.FilterNames()
	}
	a.NoSuchBug, a.NotCounted = errors.Is(err, report.ErrNoSuchBug), errors.Is(err, report.ErrNotCounted)
	if errors.As(err, &a.Mistake) || a.NoSuchBug || a.NotCounted {
		return a, nil
	}
	return a, err
}

func (s *demoSource) ask(q pageQuery) (pageAnswer, error) {
	s.oneAtATime.Lock()
	defer s.oneAtATime.Unlock()
	a, err := askOne[pageAnswer](s.ctx, s.app, request{Op: opPage, Page: q})
	switch {
	case a.Mistake != "":
		return a, a.Mistake
	case a.NoSuchBug:
		return a, report.ErrNoSuchBug
	case a.NotCounted:
		return a, report.ErrNotCounted
	}
	return a, err
}

func (s *demoSource) Status() (report.Status, error) {
	s.oneAtATime.Lock()
	defer s.oneAtATime.Unlock()
	return askOne[report.Status](s.ctx, s.app, request{Op: opStatus})
}

func (s *demoSource) Bugs(q report.BugQuery, visit func(report.Bug) error) (int, error) {
	a, err := s.ask(pageQuery{Bugs: &q})
	for i := 0; i < len(a.List.Bugs) && err == nil; i++ {
		err = visit(a.List.Bugs[i])
	}
	return a.List.Total, err
}

func (s *demoSource) Bug(id string) (report.BugDetail, error) {
	a, err := s.ask(pageQuery{Bug: id})
	return a.Bug, err
}

func (s *demoSource) Report(q report.ReportQuery) (report.Report, error) {
	a, err := s.ask(pageQuery{Report: &q})
	return a.Report, err
}

func (s *demoSource) FilterNames() (report.Names, error) {
	a, err := s.ask(pageQuery{})
	return a.Names, err
}
