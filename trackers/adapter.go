package trackers

import (
	"context"
	"net/http"
	"time"
)

// Adapter is a type of tracker, as the command line's Main takes it.
//
// The structs from NewSettings and NewOptions are filled from the config by
// their `yaml` tags. Fields may be strings, booleans, numbers, time.Duration,
// [Secret], any, and structs, slices and string-keyed maps of those. A struct
// that has the method Validate() []Problem is asked to check itself. Strings in
// route options may be templates; the adapter sees them filled in only in a
// Draft, and elsewhere leaves a value that contains "{{" unchecked.
type Adapter struct {
	// Type is the value of `type:` in the config.
	Type string
	// DefaultURL is used where the config has no `url`. Empty makes it required.
	DefaultURL string
	// LongestDelay is how long the server may hold a request back, to throttle an account, and
	// still carry it out. The connection's client waits that much longer for a reply.
	LongestDelay time.Duration
	// NewSettings returns a pointer to a struct for the adapter's own keys of a
	// connection, its credential among them.
	NewSettings func() any
	// NewOptions does the same for its own keys of a route. It may be nil.
	NewOptions func() any
	// Place checks a route's `into`, the name of a project or repository, and returns its canonical spelling.
	Place func(into string) (string, error)
	// Open returns the tracker for a connection. It makes no request.
	Open func(Connection) (Tracker, Traits, error)
	// Discover asks the server for keys of the connection that `init` can write for the user, and returns their
	// values. The connection has no Memory, and its secrets are stand-ins. It may be nil.
	Discover func(context.Context, Connection) (map[string]string, error)
}

// Secret returns a credential's present value; call it for each request. A
// field of this type tagged "token" is set by the key token or token_file, and
// is nil when the config has neither.
type Secret func() (string, error)

// Connection is what an adapter is opened with.
type Connection struct {
	// URL has no trailing slash.
	URL string
	// Settings is the filled value of Adapter.NewSettings.
	Settings any
	// Client returns an HTTP client that reaches only the origin of root. It
	// follows no redirect, paces writes, bounds the time and size of a reply and
	// has read the body before it returns. Its errors wrap an [*Error] that says
	// whether the request may have taken effect.
	Client func(root string) (*http.Client, error)
	// Memory keeps a few small values in the state file, such as a detected dialect.
	Memory Memory
}

// Memory is a small key-value store that the state file keeps for one connection.
type Memory interface {
	// Recall returns the value of a key, or the empty string.
	Recall(key string) string
	Remember(key, value string)
}

// Traits are the facts about an open tracker that the engine plans with.
type Traits struct {
	// Batch is how many drafts Create takes at once, at least 1.
	Batch int
	// OneQuery says that Changes costs the same for any number of feeds, so
	// that idle places need not be polled less often.
	OneQuery bool
	// WritesPerHour is the pace where the config sets none. Zero is no limit.
	WritesPerHour int
	// Locate reads a ticket's key or URL as a person would paste it, and makes
	// no request. The ref has Key and Place.Name. It reports false for text that
	// cannot be a ticket of this tracker.
	Locate func(keyOrURL string) (Ref, bool)
	// IsGroup reports whether an entry of the config's approvers names a group
	// and not a person. It is nil unless the tracker implements [Groups].
	IsGroup func(entry string) bool
	// MentionsGroups says that a group can be a Span.Mention. Otherwise only its members can.
	MentionsGroups bool
}

// MarkRead tells the connection's client that a request changes nothing although
// its method is not GET. The client then does not pace it, and never reports its
// outcome as unknown. The header is net/http's own convention, and is not sent.
func MarkRead(req *http.Request) { req.Header["X-Idempotency-Key"] = nil }
