package github

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/trackers"
)

const judges = "../../.ci/judges/"

func TestQueriesAndRepliesFitGitHubsSchema(t *testing.T) {
	t.Parallel()
	_, noNode := exec.LookPath("node")
	if _, err := os.Stat(judges + "node_modules/@octokit/graphql-schema"); err != nil || noNode != nil {
		const missing = "GitHub's GraphQL schema is missing; install Node.js and run `npm ci` in .ci/judges"
		if os.Getenv("CI") == "true" {
			t.Fatal(missing)
		}
		t.Skip(missing)
	}
	var exchanges []map[string]json.RawMessage
	simulate(t, githubsim.Options{LateCommentStamps: true}, func(w *world) {
		w.onPath("/graphql", func(out http.ResponseWriter, r *http.Request, next http.Handler) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			reply := httptest.NewRecorder()
			next.ServeHTTP(reply, r)
			exchange := map[string]json.RawMessage{"reply": bytes.Clone(reply.Body.Bytes())}
			w.must(json.Unmarshal(body, &exchange))
			exchanges = append(exchanges, exchange)
			maps.Copy(out.Header(), reply.Header())
			_, _ = reply.Body.WriteTo(out)
		})
		ticket := w.create(1)
		w.sim.Comment(person, ticket.Key, "Hello")
		w.sim.Close(person, ticket.Key, sandbox.NotPlanned)
		w.wantListedUnchanged("a closed issue", []trackers.Ticket{w.get(ticket)}, ticket.Key)
		feeds := append(w.watch(shop, vault), trackers.Feed{Place: trackers.Place{ID: "1", Name: `acme/" } }`}})
		w.wantStates("a name that is none", feeds, trackers.FeedUnchanged, trackers.FeedUnchanged, trackers.FeedChanged)
	})
	// The judge must be able to object.
	exchanges = append(exchanges, map[string]json.RawMessage{"query": []byte(`"{ viewer { noSuchField } }"`)})

	input, err := json.Marshal(exchanges)
	if err != nil {
		t.Fatal(err)
	}
	node := exec.CommandContext(t.Context(), "node", judges+"github.js")
	node.Stdin, node.Stderr = bytes.NewReader(input), os.Stderr
	output, err := node.Output()
	var complaints [][]string
	if err != nil || json.Unmarshal(output, &complaints) != nil || len(complaints) != 4 {
		t.Fatalf("the judge answered %s: %v", output, err)
	}
	if len(complaints[0])+len(complaints[1])+len(complaints[2]) > 0 || len(complaints[3]) == 0 {
		t.Errorf("complaints about the adapter's three queries and a wrong one: %q", complaints)
	}
}
