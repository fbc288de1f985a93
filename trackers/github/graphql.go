package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// graphQLReply is the answer to a query. Its status is 200 even if the query has failed, wholly or in part.
type graphQLReply[T any] struct {
	Data   T
	Errors []graphQLError
}

// graphQLError has a Type if the query was turned down, a Code if it is invalid, and neither after a time-out.
type graphQLError struct {
	Type       string
	Extensions struct{ Code string }
	// Path leads to the member of the data that is missing or incomplete. It is empty if the whole query failed.
	Path []any
}

// gaveUp reports whether GitHub could not finish the query, as happens to a heavy one.
func (e graphQLError) gaveUp() bool {
	return e.Type == "RESOURCE_LIMITS_EXCEEDED" || e.Type == "" && e.Extensions.Code == ""
}

// graphQL sends a query. An Enterprise Server has that API beside /api/v3.
func (a *api) graphQL(ctx context.Context, x *exchange, query string, variables map[string]any, reply any) error {
	address := "graphql"
	if strings.HasSuffix(a.root.Path, "/api/v3/") {
		address = "../graphql"
	}
	body := map[string]any{"query": query}
	if variables != nil {
		body["variables"] = variables
	}
	x.graphQL = true
	return a.request(ctx, x, http.MethodPost, address, body, reply)
}

// repositoryField asks for a repository under the alias for i. It goes by name, since no list of issues gives a repository's
// node id. GraphQL follows a rename, and the reply's databaseId shows if the name has passed to another repository.
func repositoryField(i int, fullName string) string {
	owner, name, _ := strings.Cut(fullName, "/")
	if !isRepository(fullName) {
		owner, name = "", "" // It is not found, and nothing in it can change the query.
	}
	return fmt.Sprintf("%s: repository(owner: %q, name: %q)", alias(i), owner, name)
}

func alias(i int) string { return "r" + strconv.Itoa(i) }

// A kind of query is not sent for refusedPause after a refusal, and for failedPause after any other failure.
const (
	refusedPause = time.Hour
	failedPause  = 10 * time.Minute
)

// queryMemory is what Memory holds about how GitHub has answered one kind of query for a credential.
type queryMemory struct {
	Fingerprint string    `json:"fingerprint"`
	PausedUntil time.Time `json:"pausedUntil,omitzero"`
	// Size is set if a query about more repositories has failed, and Shrunk is when.
	Size   int       `json:"size,omitempty"`
	Shrunk time.Time `json:"shrunk,omitzero"`
}

func recallQueries(a *api, op, key string) (*queryMemory, error) {
	if err := a.loadCredential(op); err != nil {
		return nil, err
	}
	known := &queryMemory{}
	if json.Unmarshal([]byte(a.memory.Recall(key)), known) != nil || known.Fingerprint != a.credential.fingerprint {
		known = &queryMemory{Fingerprint: a.credential.fingerprint}
	}
	if time.Until(known.PausedUntil) > refusedPause+time.Minute { // The clock has been set back.
		known.PausedUntil = time.Time{}
	}
	return known, nil
}

func (m *queryMemory) store(memory trackers.Memory, key string) {
	encoded, _ := json.Marshal(m) // A time that cannot be encoded is best forgotten.
	memory.Remember(key, string(encoded))
}

func (m *queryMemory) paused() bool { return time.Now().Before(m.PausedUntil) }

func (m *queryMemory) pause(d time.Duration) { m.PausedUntil = time.Now().Add(d).UTC() }

// noteQuota pauses if GraphQL's hourly quota is spent, or nearly so, and reports whether
// it is. REST has a quota of its own, and shares only the secondary limits.
func (m *queryMemory) noteQuota(x *exchange, errs []graphQLError) bool {
	spent := quotaNearlySpent(x.header) || slices.ContainsFunc(errs, func(e graphQLError) bool { return strings.HasPrefix(e.Type, "RATE_LIMIT") })
	if wait := time.Until(quotaReset(x.header)); spent && wait > 0 {
		m.pause(min(wait, refusedPause))
	} else if spent {
		m.pause(failedPause)
	}
	return spent
}
