// Package demo runs the real engine over loopback HTTP against the simulators,
// and reads back from them what it did.
package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/github"
	"github.com/findingsync/findingsync/trackers/jira"
)

const (
	repository = "acme/storefront"
	project    = "PAY"
)

const configFormat = `# To file these findings in your own tracker, change trackers and routes, and delete state.db.
platform: {url: %q, auth_header: X-API-Key, api_key: %s}
trackers:
  jira:
    type: jira
    url: %s
    user: %s@sandbox.example
    token: %s
    approvers: [%s]
  github:
    type: github
    url: %s
    token: %[5]s
    approvers: [%[6]s]
routes:
%[8]s
defaults:
  sla: {critical: 7, high: 30, medium: 90}
retest: {mode: run, delay: 0s, targets: ["*.example"]}
state: state.db
schedule: "@every 5s"
listen: off   # the demo serves the pages
`

// The routes of the config: for the built-in findings, and for a user's own.
const (
	storyRoutes = "  - {name: storefront, match: {project: Storefront}, tracker: github, into: " + repository + "}\n" +
		"  - {name: everything-else, tracker: jira, into: " + project + ", retest: {after: deploy}}"
	ownRoutes = "  - {name: everything, tracker: github, into: " + repository + "}"
)

// Adapters returns the types of tracker that the demo's config uses.
func Adapters() []trackers.Adapter { return []trackers.Adapter{jira.Adapter(), github.Adapter()} }

// World is a platform with findings and two empty trackers, served on
// loopback, and a temporary folder with a config that joins them.
type World struct {
	// ConfigPath is the file that holds Config.
	ConfigPath, Config string

	platform  *platformsim.Server
	jira      *jirasim.Server
	github    *githubsim.Server
	githubURL string
	gates     []*sandbox.Gate
	servers   []*http.Server
	// ids has the built-in findings' ids by title.
	ids map[string]string
}

// Start makes a world with the given findings, or with the built-in ones if there are none. The caller must close it.
func Start(own []OwnFinding) (*World, error) {
	folder, err := os.MkdirTemp("", "findingsync-demo-")
	if err != nil {
		return nil, fmt.Errorf("make a folder for the demo: %w; set TMPDIR to one that can be written", err)
	}
	w := &World{
		ConfigPath: filepath.Join(folder, "config.yaml"), ids: map[string]string{},
		platform: platformsim.New(platformsim.Options{}), jira: jirasim.New(jirasim.Options{}), github: githubsim.New(githubsim.Options{}),
	}
	w.jira.AddPlace(project)
	w.github.AddPlace(repository)
	routes := ownRoutes
	w.addOwn(own)
	if len(own) == 0 {
		routes = storyRoutes
		w.addPentest("Storefront", shopAddress, shopFindings)
		w.addPentest("Payments", paymentsAddress, paymentsFindings)
	}

	var urls [3]string
	for i, handler := range []http.Handler{w.platform, w.jira, w.github} {
		if urls[i], err = w.serve(handler); err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	w.githubURL = urls[2]
	w.Config = fmt.Sprintf(configFormat, urls[0], platformsim.Key, urls[1], sandbox.Bot, sandbox.Token(sandbox.Bot), sandbox.Approver, urls[2], routes)
	if err := os.WriteFile(w.ConfigPath, []byte(w.Config), 0o600); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func (w *World) addSession(projectID, address string) string {
	return w.platform.AddSession(platformsim.Session{ProjectID: projectID, Address: address, Scope: "All of " + address + ", with test accounts."})
}

func (w *World) addPentest(projectName, address string, findings []platformsim.Finding) {
	session := w.addSession(w.platform.AddProject(projectName, nil), address)
	for _, f := range findings {
		w.ids[f.Title] = w.platform.AddFinding(session, f)
	}
}

func (w *World) serve(handler http.Handler) (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("start a simulator on loopback: %w", err)
	}
	gate := sandbox.NewGate(handler)
	server := &http.Server{Handler: gate, ReadHeaderTimeout: 10 * time.Second}
	w.gates, w.servers = append(w.gates, gate), append(w.servers, server)
	go func() { _ = server.Serve(listener) }() // returns when the server is closed
	return "http://" + listener.Addr().String(), nil
}

// Close stops the simulators and removes the folder.
func (w *World) Close() (err error) {
	for _, server := range w.servers {
		err = errors.Join(err, server.Close())
	}
	return errors.Join(err, os.RemoveAll(filepath.Dir(w.ConfigPath)))
}

// CloseCommand returns a shell command with which an engineer closes the first
// open ticket on GitHub. If there is none yet, it is for the first to be filed.
func (w *World) CloseCommand() string {
	number := 1 + max(0, slices.IndexFunc(w.github.Tickets(), func(t sandbox.Ticket) bool { return t.Closed == "" }))
	return fmt.Sprintf(`curl -so /dev/null -X PATCH -H 'Authorization: Bearer %s' -d '{"state":"closed"}' %s/repos/%s/issues/%d`,
		sandbox.Token(sandbox.Engineer), w.githubURL, repository, number)
}

// PlayRetests concludes every retest within a few seconds of its start, until ctx ends.
func (w *World) PlayRetests(ctx context.Context) {
	for {
		select {
		case <-time.After(2 * time.Second):
			w.concludeRetests()
		case <-ctx.Done():
			return
		}
	}
}

// concludeRetests ends the running retests. Each confirms its fix, except the first retest of badlyFixed.
func (w *World) concludeRetests() {
	for _, session := range w.platform.Sessions() {
		if !session.ByAPI || session.Starts == 0 || session.Status == "complete" {
			continue
		}
		w.platform.Conclude(session.ID, func(id string) platformsim.Outcome {
			if id != w.ids[badlyFixed] || len(w.platform.Finding(id).History) > 1 {
				return platformsim.Fixed
			}
			event := forgottenRoute
			event.ValidateFindingID = id
			w.platform.AddEvent(session.ID, event)
			return platformsim.StillOpen
		})
	}
}
