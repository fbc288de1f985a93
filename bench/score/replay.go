package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/demo"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync"
)

const repository = "acme/app"

const configFormat = `platform: {url: %q, auth_header: X-API-Key, api_key: %s}
trackers:
  github: {type: github, url: %q, token: %s}
routes:
  - {name: everything, tracker: github, into: %s}
state: state.db
`

// replay reports each of a target's runs as a session, makes a cycle after each, and notes where the findings ended up.
func replay(ctx context.Context, t *target) error {
	platform, tracker := platformsim.New(platformsim.Options{}), githubsim.New(githubsim.Options{})
	tracker.AddPlace(repository)
	platformServer, trackerServer := httptest.NewServer(platform), httptest.NewServer(tracker)
	defer platformServer.Close()
	defer trackerServer.Close()

	text := fmt.Sprintf(configFormat, platformServer.URL, platformsim.Key, trackerServer.URL, sandbox.Token(sandbox.Bot), repository)
	return withEngine(text, func(engine *sync.Engine) error {
		project, byID := platform.AddProject("App", nil), map[string]*finding{}
		for _, run := range t.runs {
			session := platform.AddSession(platformsim.Session{ProjectID: project, Address: "https://app.example"})
			for _, f := range run {
				byID[platform.AddFinding(session, f.OnPlatform())] = f
			}
			if err := cycle(ctx, engine); err != nil {
				return err
			}
		}
		return readTickets(engine, tracker.Tickets(), byID)
	})
}

// withEngine runs work on an engine with a config and an empty state, both in a folder that it removes afterwards.
func withEngine(configText string, work func(*sync.Engine) error) error {
	folder, err := os.MkdirTemp("", "findingsync-score-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "config.yaml")
	if err := os.WriteFile(path, []byte(configText), 0o600); err != nil {
		return err
	}
	cfg, err := config.Load(path, demo.Adapters())
	if err != nil {
		return err
	}
	store, err := state.Open(cfg.State)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := sync.Upgrade(store); err != nil {
		return err
	}
	engine, err := sync.New(cfg, store, sync.Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	return work(engine)
}

func cycle(ctx context.Context, engine *sync.Engine) error {
	summary, err := engine.Once(ctx, false)
	if err == nil && summary.Failed > 0 {
		err = fmt.Errorf("a cycle failed: %s: %s", summary.Failures[0].Subject, summary.Failures[0].Detail)
	}
	return cmp.Or(err, ctx.Err())
}

// mergeCommand is in the first paragraphs of a possible duplicate, and names the other ticket.
var mergeCommand = regexp.MustCompile(`/duplicate (` + repository + `#\d+)`)

// readTickets takes the joins from what export says, and the suggestions from the tickets' text.
func readTickets(engine *sync.Engine, tickets []sandbox.Ticket, byID map[string]*finding) error {
	firstOn, placed := map[string]*finding{}, 0
	err := engine.Findings(func(row report.Finding) error {
		if len(row.Tickets) > 0 {
			byID[row.ID].first, firstOn[row.Tickets[0].Key] = byID[row.Bug], byID[row.Bug]
			placed++
		}
		return nil
	})
	if err != nil {
		return err
	}
	if placed < len(byID) {
		return fmt.Errorf("%d of %d findings got no ticket, so the figures would mislead", len(byID)-placed, len(byID))
	}
	for _, ticket := range tickets {
		if named := mergeCommand.FindStringSubmatch(ticket.Body); named != nil && slices.Contains(ticket.Labels, "possible-duplicate") {
			firstOn[ticket.Key].like = firstOn[named[1]]
		}
	}
	return nil
}
