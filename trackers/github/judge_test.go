package github

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/openapi"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/trackertest"
)

const descriptions = "../../.ci/judges/node_modules/@octokit/openapi/generated/"

var repositoryByID = regexp.MustCompile(`^/repositories/[0-9]+`)

// undescribed matches what GitHub is known to do, although its description leaves it out.
var undescribed = regexp.MustCompile(strings.Join([]string{
	`/issues: request: the query parameter "after" is not described$`, // GitHub's own paging links have it
	`^POST (/api)?/graphql: not described$`,                           // it is another API
	`: reply 401: status is not supported$`,                           // any call can meet a bad credential
	`/members: reply 404: status is not supported$`,                   // a team can be missing or hidden
}, "|"))

func loadDescription(t *testing.T, file string) *openapi.Document {
	t.Helper()
	if testing.Short() {
		t.Skip("loading the description takes a minute with the race detector")
	}
	document, err := openapi.Load(descriptions + file)
	if errors.Is(err, fs.ErrNotExist) {
		const missing = "GitHub's OpenAPI description is missing; run `npm ci` in .ci/judges"
		if os.Getenv("CI") == "true" {
			t.Fatal(missing)
		}
		t.Skip(missing)
	}
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func TestRequestsAndRepliesFitGitHubsDescription(t *testing.T) {
	t.Parallel()
	for file, opts := range map[string]githubsim.Options{
		"api.github.com.json": {CustomProperties: true},
		"ghes-3.17.json":      {Prefix: "/api/v3", Paging: githubsim.PageNumbers},
	} {
		t.Run(file, func(t *testing.T) {
			judge := &openapi.Judge{Document: loadDescription(t, file), Path: func(path string) string {
				// GitHub's redirects and paging links name a repository by its id, which the description lacks.
				return repositoryByID.ReplaceAllString(strings.TrimPrefix(path, opts.Prefix), "/repos/owner/name")
			}}
			judged := func(w *world) *world {
				w.network[host] = judge.Wrap(w.sim)
				return w
			}
			trackertest.Run(t, func(t *testing.T) trackertest.Fixture { return judged(newWorld(t, opts)).fixture() })
			simulate(t, opts, func(w *world) { useWhatTheContractDoesNot(judged(w)) })

			for _, complaint := range slices.DeleteFunc(judge.Complaints(), undescribed.MatchString) {
				t.Error(complaint)
			}
			if got := judge.Operations(); len(got) != 20 {
				t.Errorf("%d of the adapter's 20 operations were judged: %q", len(got), got)
			}
		})
	}
}

// useWhatTheContractDoesNot makes the requests, and draws the replies, that the shared suite has no reason to.
func useWhatTheContractDoesNot(w *world) {
	w.useApp()
	w.sim.AddMilestone(shop, "Q1")
	full := draft(1)
	full.Assignee, full.Options = person, &options{Milestone: "Q1"}
	w.check(trackers.Probe{Destination: &w.into, Deep: true, Sample: []trackers.Draft{full, {Assignee: "nobody"}}})
	created := w.tryCreate(full)
	w.must(created.Err)
	full.Assignee = "nobody"
	w.must(w.tryCreate(full).Err)

	key := created.Ticket.Key
	w.sim.AddPullRequest(person, shop, "Fix", "")
	w.sim.CrossReference(person, key)
	w.sim.Assign(person, key, sandbox.Approver)
	w.sim.CloseByCommit(person, key)
	w.sim.Lock(person, key)
	w.must(w.comment(created.Ticket, 2))
	time.Sleep(time.Hour)
	w.get(created.Ticket)
	w.poll(w.poll(trackers.FeedResult{}))
}
