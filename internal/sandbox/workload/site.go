// Package workload fills the simulators with findings in bulk, for measuring what a sync costs.
package workload

import (
	"fmt"
	"net/http"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// Dialect is a kind of simulated tracker.
type Dialect string

// The dialects.
const (
	JiraCloud      Dialect = "Jira Cloud"
	JiraDataCenter Dialect = "Jira Data Center"
	GitHub         Dialect = "GitHub"
	GitLab         Dialect = "GitLab"
	AzureBoards    Dialect = "Azure Boards"
)

// Dialects lists every Dialect.
var Dialects = []Dialect{JiraCloud, JiraDataCenter, GitHub, GitLab, AzureBoards}

// PerSession is how many findings Fill puts in a session.
const PerSession = 20

// Site is a simulated platform and a simulated tracker, each behind a sandbox.Gate.
type Site struct {
	Dialect                   Dialect
	Platform                  *platformsim.Server
	Desk                      sandbox.Desk
	PlatformGate, TrackerGate *sandbox.Gate
	// Findings has the ids of all that were added, and Sessions those of their sessions.
	Findings, Sessions []string

	// Into is the route's destination. PlatformKeys and TrackerKeys are extra keys for the config's
	// platform and tracker, such as ", recheck: 1ms"; each starts with a comma.
	Into, PlatformKeys, TrackerKeys string

	connection string
}

// New returns a site with one destination and no findings. On its platform, a
// change of a finding moves its session's updated_at.
func New(dialect Dialect) *Site {
	s := &Site{Dialect: dialect, Platform: platformsim.New(platformsim.Options{FindingsTouchSession: true}), Into: "SEC"}
	var tracker interface {
		sandbox.Desk
		http.Handler
	}
	switch dialect {
	case JiraCloud:
		tracker, s.connection = jirasim.New(jirasim.Options{}), "type: jira, user: "+sandbox.Bot+"@sandbox.example"
	case JiraDataCenter:
		tracker, s.connection = jirasim.New(jirasim.Options{DataCenter: true}), "type: jira"
	case GitLab:
		tracker, s.connection, s.Into = gitlabsim.New(gitlabsim.Options{}), "type: gitlab", "acme/web/shop"
	case AzureBoards:
		tracker, s.connection, s.Into = azuresim.New(azuresim.Agile, azuresim.Options{}), "type: azure", "Shop"
	case GitHub:
		tracker, s.connection, s.Into = githubsim.New(githubsim.Options{}), "type: github", "acme/shop"
	}
	tracker.AddPlace(s.Into)
	s.Desk, s.PlatformGate, s.TrackerGate = tracker, sandbox.NewGate(s.Platform), sandbox.NewGate(tracker)
	return s
}

// Fill adds a project with open findings, in sessions that ended a day ago.
func (s *Site) Fill(project string, findings int) {
	id := s.Platform.AddProject(project, nil)
	ended := time.Now().Add(-24 * time.Hour)
	for done := 0; done < findings; done += PerSession {
		session := s.Platform.AddSession(platformsim.Session{
			ProjectID: id, Address: fmt.Sprintf("https://app%d.shop.example", len(s.Sessions)), Created: ended.Add(-time.Hour),
		})
		for range min(PerSession, findings-done) {
			finding := Finding(len(s.Findings))
			finding.Created = ended
			s.Findings = append(s.Findings, s.Platform.AddFinding(session, finding))
		}
		s.Platform.BackdateSession(session, ended)
		s.Sessions = append(s.Sessions, session)
	}
}

// RepeatAddress is the target of the sessions that Repeat adds.
const RepeatAddress = "https://www.shop.example"

// Repeat adds hourly sessions to a project, the last a day ago, that each report Finding(0).
func (s *Site) Repeat(projectID string, times int) {
	for i := range times {
		finding := Finding(0)
		finding.Created = time.Now().Add(-time.Duration(23+times-i) * time.Hour)
		session := s.Platform.AddSession(platformsim.Session{ProjectID: projectID, Address: RepeatAddress, Created: finding.Created.Add(-time.Minute)})
		s.Findings, s.Sessions = append(s.Findings, s.Platform.AddFinding(session, finding)), append(s.Sessions, session)
		s.Platform.BackdateSession(session, finding.Created)
	}
}

// Config returns the platform, trackers and routes of a config for the site at these addresses.
func (s *Site) Config(platformURL, trackerURL string) string {
	return fmt.Sprintf(`platform: {url: %q, auth_header: X-API-Key, api_key: %s%s}
trackers:
  tracker: {%s, url: %q, token: %s%s}
routes:
  - {name: all, tracker: tracker, into: %q}
`, platformURL, platformsim.Key, s.PlatformKeys, s.connection, trackerURL, sandbox.Token(sandbox.Bot), s.TrackerKeys, s.Into)
}

// Network returns a network that carries the site without sockets, and the Config to go with it.
func (s *Site) Network() (sandbox.Network, string) {
	const platform, tracker = "127.0.0.1:1", "127.0.0.1:2"
	return sandbox.Network{platform: s.PlatformGate, tracker: s.TrackerGate}, s.Config("http://"+platform, "http://"+tracker)
}
