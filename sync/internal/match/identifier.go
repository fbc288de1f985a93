package match

import (
	"path"
	"slices"
	"strings"
)

// identifiers are what a title names exactly. No rewording changes them.
type identifiers struct {
	cves, hosts, ports set
	// ids are the numbers in routes.
	ids set
}

// domains are the endings that tell a host from a file or a dotted name in code.
var domains = strings.Fields(".com .net .org .io .dev .co .cloud .ai .gov .edu .eu .uk .de .fr .test .example .internal .local .corp .lan")

func findIdentifiers(title string, routes []route) identifiers {
	var cves, hosts, ports, ids []uint32
	before := ""
	for field := range strings.FieldsFuncSeq(strings.ToLower(title), func(r rune) bool { return strings.ContainsRune(" ()[],`'\"/", r) }) {
		field = strings.TrimRight(field, ".:")
		host, port, _ := strings.Cut(field, ":")
		switch {
		case strings.HasPrefix(field, "cve-"):
			cves = append(cves, hash(field))
		case before == "port" || before == "tcp" || before == "udp":
			port = field
		case slices.Contains(domains, path.Ext(host)) || strings.Count(host, ".") == 3 && strings.Trim(host, "0123456789.") == "":
			hosts = append(hosts, hash(host))
		case strings.Contains(host, "."):
			port = "" // This is a file and a line.
		}
		if port != "" && isDigit(port[0]) {
			ports = append(ports, hash(port))
		}
		before = field
	}
	for _, r := range routes {
		for segment := range strings.SplitSeq(r.shown, "/") {
			if segment != "" && isDigit(segment[0]) {
				ids = append(ids, hash(segment))
			}
		}
	}
	return identifiers{newSet(cves), newSet(hosts), newSet(ports), newSet(ids)}
}

func (a identifiers) conflict(b identifiers) bool {
	return a.cves.disjoint(b.cves) || a.hosts.disjoint(b.hosts) || a.ports.disjoint(b.ports) || a.ids.crosses(b.ids)
}

// findParameters returns the names in "the sort parameter", "parameter `sort`", "the bio field" and "via sort on".
func findParameters(words []word) set {
	var names []word
	for i, w := range words {
		next := words[i+1:]
		switch {
		case w.stem == "via" && len(next) > 0 && next[0].entry == unknown && (len(next) == 1 || next[1].stem == "on" || next[1].stem == "in"):
			names = append(names, next[0])
		case !w.is(isParameter):
		case len(next) > 0 && strings.ContainsAny(next[0].gap, "`'\""):
			names = append(names, next[0])
		case i > 0 && !words[i-1].is(isFiller):
			names = append(names, words[i-1])
		case i > 1 && (words[i-1].stem == "id" || words[i-1].stem == "quer"):
			names = append(names, words[i-2])
		case len(next) > 0:
			names = append(names, next[0])
		}
	}
	return newSet(meanings(names))
}

func findMethods(words []word) set {
	var found []uint32
	for _, w := range words {
		if w.isMethod() {
			found = append(found, hash(w.text))
		}
	}
	return newSet(found)
}

// findOperations returns the GraphQL operations in "the createOrder mutation" and "query `orders`", as routes.
func findOperations(words []word) (routes []route) {
	for i, w := range words {
		if !w.is(isOperation) {
			continue
		}
		before := i - 1
		if before > 0 && words[before].stem == "graphql" {
			before--
		}
		for _, at := range []int{before, i + 1} {
			if at < 0 || at >= len(words) || len(routes) == maxRoutes {
				continue
			}
			// Many things are called a query, so only a name in camel case counts beside that word.
			name := words[at]
			camel := isLower(name.text[0]) && name.hasHumps()
			quoted := strings.HasSuffix(name.gap, "`") && w.stem != "quer"
			parameter := i+1 < len(words) && words[i+1].is(isParameter)
			if (camel || quoted) && !parameter && len(name.text) <= maxRouteBytes {
				r := route{shown: strings.Clone(name.text)}
				if r.add(name.text); len(r.segments) > 0 {
					routes = append(routes, r)
				}
				break
			}
		}
	}
	return routes
}
