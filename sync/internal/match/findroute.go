package match

import (
	"path"
	"slices"
	"strings"
)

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
	staticPaths = []string{"/static/", "/uploads/", "/assets/", "/media/"}
	// sampleValues are what reporters write in the place of an id or a name.
	sampleValues = []string{"id", "x", "foo", "abc", "alice", "bob", "victim", "user1", "user2"}
	// otherHosts are those of references and payloads.
	otherHosts = []string{"owasp.org", "mitre.org", "portswigger.net", "nist.gov", "github.com", "w3.org", "mozilla.org", "169.254.", "attacker", "evil"}
)

// findRoutes returns the first few routes of a text, in order.
func findRoutes(text string) (routes []route) {
	for at := 0; at < len(text) && len(routes) < maxRoutes; {
		start := at
		marked := false
		for ; at < len(text) && startsRoute[text[start]] && continuesRoute[text[at]]; at++ {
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

// startsRoute and continuesRoute have the bytes that a route or a URL may start with, and hold.
var startsRoute, continuesRoute = alphanumericAnd("/.${<"), alphanumericAnd("/.-_:{}<>[]?=&#%$~@*")

func alphanumericAnd(signs string) (table [256]bool) {
	for c := range len(table) {
		table[c] = isLetter(byte(c)) || isDigit(byte(c)) || strings.IndexByte(signs, byte(c)) >= 0
	}
	return table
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
	if folder, ok := strings.CutSuffix(text, "/index.php"); ok && folder != "" && query == "" {
		text = folder
	}
	if file, line, found := strings.Cut(text, ":"); found && line != "" && isDigit(line[0]) {
		text = file
	}
	lower := strings.ToLower(text)
	extension := path.Ext(lower)
	r.source, r.script = slices.Contains(sources, extension), slices.Contains(scripts, extension)
	switch {
	case len(text) > maxRouteBytes || hasPrefix(lower, systemPaths):
		return r, false
	case r.source:
		// A capital and no directory make a product's name, such as Node.js.
		if extension == ".js" && !strings.Contains(text, "/") && isUpper(text[0]) {
			return r, false
		}
		text = path.Base(text)
	case !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "api/") && !r.script:
		return r, false
	}
	r.shown, r.indirect = strings.Clone(text), strings.Contains(text, "#/") || hasPrefix(lower, staticPaths)
	if r.source || r.script {
		text = text[:len(text)-len(path.Ext(text))]
	}
	for segment := range strings.SplitSeq(text, "/") {
		r.add(segment)
	}
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if !slices.Contains(selectors, name) || !r.script && !slices.Contains(scripts, path.Ext(value)) {
			continue
		}
		if value != "" && isLetter(value[0]) && len(value) < 40 && !strings.ContainsAny(value, ":%") {
			if !r.script {
				r.add("index")
			}
			r.shown, r.script = r.shown+"?"+pair, true
			r.add(strings.TrimSuffix(value, path.Ext(value)))
			break
		}
		if slices.Contains(gateways, path.Base(lower)) {
			// With a payload or nothing for its value, the selector itself is the place.
			r.shown, r.indirect = r.shown+"?"+name+"=", true
			r.add(name)
			break
		}
	}
	return r, len(r.segments) > 0 && !slices.Contains(gateways, path.Base(strings.ToLower(r.shown)))
}

func hasPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(text, p) })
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
	case lower == "" || lower == "#" || len(r.shape) == maxSegments:
	case lower == "api" || lower == "rest":
		r.api = true
	case len(lower) > 1 && lower[0] == 'v' && isDigit(lower[1]):
		r.version = hash(lower)
	case isPlaceholder(segment):
		r.shape = append(r.shape, 0)
	default:
		words := split(segment)
		var stems strings.Builder
		for _, w := range words {
			for _, part := range humps(w) {
				stems.WriteString(part.stem)
			}
		}
		if len(words) > 0 {
			r.segments = append(r.segments, hash(stems.String()))
			r.shape = append(r.shape, hash(stems.String()))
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
	return digits >= 3 || segment == strings.ToUpper(segment) || slices.Contains(sampleValues, segment)
}
