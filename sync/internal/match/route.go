package match

import (
	"slices"
	"strings"
)

// A route is a place in the application that a text names: a URL's path, or a source file.
type route struct {
	// shown is the path as it was written.
	shown  string
	method string
	// segments has a hash for each part of the path but ids, placeholders, "api" and the version.
	segments []uint32
	// shape is segments with a zero for each id or placeholder.
	shape   []uint32
	version uint32
	// api says that the path has "api" or "rest" in it.
	api bool
	// words are the meanings of the segments' words, in order.
	words []uint32
	// source marks a file of source code, and script a file that a URL names.
	source, script bool
	// indirect marks a route at which a fault shows, though its handler is elsewhere: a screen such as /#/orders, or a static file.
	indirect bool
	// start and end say where in its text the route stood.
	start, end int
}

// same says whether two routes are one, perhaps with a base path left out of one. Their methods and versions may differ.
func (r route) same(other route) bool {
	long, short := r.segments, other.segments
	if len(long) < len(short) {
		long, short = short, long
	}
	if r.source != other.source {
		return false
	}
	telling := len(short) > 1 || len(long) == 1 || r.script && other.script
	return telling && slices.Equal(long[len(long)-len(short):], short) || r.fills(other) || other.fills(r)
}

// fills says whether a route is a pattern with values for its inner placeholders, as /users/bob/email is for /users/{name}/email.
// A word at the end, as in /users/me, may well have a handler of its own.
func (r route) fills(pattern route) bool {
	last := len(r.shape) - 1
	return last >= 2 && len(pattern.shape) == last+1 && r.shape[0] == pattern.shape[0] && r.shape[last] == pattern.shape[last] && len(pattern.segments) >= 2 &&
		slices.EqualFunc(r.shape, pattern.shape, func(value, want uint32) bool { return want == 0 || value == want })
}

// lastWords returns the two words that tell a route best, and leaves out its base path.
func (r route) lastWords() []uint32 { return r.words[max(0, len(r.words)-2):] }

// item says whether a route ends in an id.
func (r route) item() bool { return len(r.shape) > 0 && r.shape[len(r.shape)-1] == 0 }

// differs says whether two ways to write one route may yet have different handlers.
// A short path such as /orders may be a page beside /api/orders, where a long one is that path with its base left out.
func (r route) differs(other route) bool {
	return r.otherMethod(other) ||
		r.version != other.version && r.version != 0 && other.version != 0 ||
		len(r.shape) != len(other.shape) && r.fit(privileged) != other.fit(privileged) ||
		r.api != other.api && len(r.segments) == 1 && len(r.words) <= 1 && r.indirect == other.indirect
}

func (r route) otherMethod(other route) bool {
	return r.method != other.method && r.method != "" && other.method != ""
}

var privileged = newSet(meanings(split("admin internal")))

// fit counts the route's words that are in a set.
func (r route) fit(words set) (n int) {
	for _, w := range r.words {
		if words.has(w) {
			n++
		}
	}
	return n
}

func (r route) String() string { return strings.TrimSpace(r.method + " " + r.shown) }

// shareRoute returns a route of a that b has too.
func shareRoute(a, b []route) (mine, theirs route, ok bool) {
	for _, mine := range a {
		if i := slices.IndexFunc(b, mine.same); i >= 0 {
			return mine, b[i], true
		}
	}
	return route{}, route{}, false
}
