package match

import (
	"path"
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
	version  uint32
	// api says that the path has "api" or "rest" in it.
	api bool
	// words are the meanings of the segments' words, in order.
	words []uint32
	// source marks a file of source code.
	source bool
	// screen marks a route that only the browser sees, such as /#/orders. The API behind it has another.
	screen bool
	// start and end say where in its text the route stood.
	start, end int
}

const (
	maxRoutes     = 8
	maxRouteBytes = 120
	maxSegments   = 8
)

var (
	methods = []string{"GET", "POST", "PUT", "PATCH", "DELETE"}
	// scripts are the extensions of files that a URL names, with or without a slash.
	scripts = []string{".php", ".asp", ".aspx", ".ashx", ".jsp", ".do", ".action", ".cgi", ".cfm"}
	sources = []string{".py", ".ts", ".tsx", ".js", ".jsx", ".java", ".kt", ".go", ".rb", ".cs", ".rs", ".vue", ".swift"}
	// selectors are the query parameters that choose the page behind a single script.
	selectors = []string{"page", "action", "do", "module", "view", "route", "controller", "op", "act", "option", "task"}
	// gateways are routes that serve a whole application, and so name no place in it.
	gateways = []string{"graphql", "gql", "index.php", "index.html", "rpc", "jsonrpc", "soap", "admin-ajax.php"}
	// systemPaths start the paths that payloads and tools use, which are not the application's.
	systemPaths = []string{"/etc/", "/tmp/", "/usr/", "/var/", "/proc/", "/bin/", "/dev/null", "/root/", "/opt/", "/windows/", "/latest/meta-data"}
	// otherHosts are those of references and payloads.
	otherHosts = []string{"owasp.org", "mitre.org", "portswigger.net", "nist.gov", "github.com", "w3.org", "mozilla.org", "169.254.", "attacker", "evil"}
)

// findRoutes returns the first few routes of a text, in order.
func findRoutes(text string) (routes []route) {
	for at := 0; at < len(text) && len(routes) < maxRoutes; {
		start := at
		marked := false
		for ; at < len(text) && inRoute(text, start, at); at++ {
			marked = marked || text[at] == '/' || text[at] == '.' && at+1 < len(text) && isLower(text[at+1])
		}
		if marked {
			if r, ok := parseRoute(text[start:at]); ok {
				r.start, r.end, r.method = start, at, methodBefore(text[:start])
				routes = append(routes, r)
			}
		}
		at++
	}
	return routes
}

// inRoute says whether the byte at a place can go on with a route that began at start.
func inRoute(text string, start, at int) bool {
	c := text[at]
	if isLetter(c) || isDigit(c) {
		return true
	}
	if at == start {
		return strings.IndexByte("/.${<", c) >= 0
	}
	return strings.IndexByte("/.-_:{}<>[]?=&#%$~@*", c) >= 0
}

func methodBefore(text string) string {
	text = strings.TrimRight(text, " `'\"*")
	text = strings.TrimSuffix(strings.TrimSuffix(text, " to"), " request")
	text = strings.TrimRight(text, "`*")
	for _, m := range methods {
		if strings.HasSuffix(text, m) {
			return m
		}
	}
	return ""
}

func parseRoute(text string) (r route, ok bool) {
	text, ok = withoutHost(text)
	if !ok || strings.HasPrefix(text, "</") || strings.HasPrefix(text, "..") {
		return r, false
	}
	text, query, _ := strings.Cut(text, "?")
	text = strings.TrimRight(text, ".:*-")
	if file, line, found := strings.Cut(text, ":"); found && line != "" && isDigit(line[0]) {
		text = file
	}
	lower := strings.ToLower(text)
	extension := path.Ext(lower)
	r.source = slices.Contains(sources, extension)
	switch {
	case len(text) > maxRouteBytes || slices.ContainsFunc(systemPaths, func(p string) bool { return strings.HasPrefix(lower, p) }):
		return r, false
	case r.source:
		// A capital and no directory make a product's name, such as Node.js.
		if extension == ".js" && !strings.Contains(text, "/") && isUpper(text[0]) {
			return r, false
		}
		text = path.Base(text)
	case !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "api/") && !slices.Contains(scripts, extension):
		return r, false
	}
	r.shown, r.screen = strings.Clone(text), strings.Contains(text, "#/")
	if r.source || slices.Contains(scripts, extension) {
		text = text[:len(text)-len(path.Ext(text))]
	}
	for segment := range strings.SplitSeq(text, "/") {
		r.add(segment)
	}
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if slices.Contains(selectors, name) && value != "" && isLetter(value[0]) && len(value) < 40 && !strings.ContainsAny(value, ":%") {
			r.shown += "?" + pair
			r.add(strings.TrimSuffix(value, path.Ext(value)))
			break
		}
	}
	return r, len(r.segments) > 0 && !slices.Contains(gateways, path.Base(strings.ToLower(r.shown)))
}

// withoutHost cuts a URL, or a path after a variable such as $BASE, down to its path. It is false for another site's.
func withoutHost(text string) (string, bool) {
	scheme, rest, isURL := strings.Cut(text, "://")
	if isURL && !strings.Contains(scheme, "/") {
		if scheme == "file" {
			return "", false
		}
		text = rest
	} else if !strings.ContainsAny(text[:1], "${") && (text[0] != '<' || !strings.Contains(text, ">/")) {
		return text, true
	}
	slash := strings.IndexByte(text, '/')
	if slash < 0 || slices.ContainsFunc(otherHosts, func(h string) bool { return strings.Contains(text[:slash], h) }) {
		return "", false
	}
	return text[slash:], true
}

func (r *route) add(segment string) {
	lower := strings.ToLower(segment)
	switch {
	case lower == "" || lower == "#" || len(r.segments) == maxSegments:
	case lower == "api" || lower == "rest":
		r.api = true
	case len(lower) > 1 && lower[0] == 'v' && isDigit(lower[1]):
		r.version = hash(lower)
	case !isPlaceholder(segment):
		words := split(segment)
		var stems strings.Builder
		for _, w := range words {
			for _, part := range humps(w) {
				stems.WriteString(part.stem)
			}
		}
		if len(words) > 0 {
			r.segments = append(r.segments, hash(stems.String()))
			r.words = append(r.words, meanings(words)...)
		}
	}
}

// isPlaceholder says whether a segment is an id, a payload or a name that stands for one.
func isPlaceholder(segment string) bool {
	if isDigit(segment[0]) && !strings.EqualFold(segment, "2fa") || strings.ContainsAny(segment, "{<[:$*%@=") || segment == ".." {
		return true
	}
	digits := 0
	for i := range len(segment) {
		if isDigit(segment[i]) {
			digits++
		}
	}
	return digits >= 3 || segment == strings.ToUpper(segment) || segment == "id"
}

// same says whether two routes are one, perhaps with a base path left out of one. Their methods and versions may differ.
func (r route) same(other route) bool {
	long, short := r.segments, other.segments
	if len(long) < len(short) {
		long, short = short, long
	}
	if r.source != other.source || len(short) == 1 && len(long) > 1 {
		return false
	}
	return slices.Equal(long[len(long)-len(short):], short)
}

// differs says whether two ways to write one route may yet have different handlers.
// A short path such as /orders may be a page beside /api/orders, where a long one is that path with its base left out.
func (r route) differs(other route) bool {
	return r.method != other.method && r.method != "" && other.method != "" ||
		r.version != other.version && r.version != 0 && other.version != 0 ||
		r.api != other.api && len(r.segments) == 1
}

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
