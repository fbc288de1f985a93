package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/model"
)

// Match says which findings a route takes: those that meet every condition that
// is set. A condition is a list of globs (* and ?, any case), of which one must match.
type Match struct {
	// Project matches a project's name or its id.
	Project     []string
	Address     []string
	Title       []string
	MinSeverity model.Severity
	// Metadata never matches a key that is absent or empty.
	Metadata map[string][]string
}

// Matches reports whether the route takes a finding. It does not where the
// finding's project lacks the metadata that `into` needs.
func (r *Route) Matches(s model.Subject) bool { return r.Match.Takes(s) && !r.incomplete(s) }

// Takes reports whether a finding meets every condition.
func (m Match) Takes(s model.Subject) bool {
	if s.Severity != model.Unknown && s.Severity < m.MinSeverity {
		return false
	}
	if !anyMatches(m.Title, strings.TrimSpace(s.Title)) {
		return false
	}
	if !m.takesProject(s.Project) {
		return false
	}
	if len(m.Address) > 0 && !slices.ContainsFunc(m.Address, func(p string) bool { return addressMatches(p, s.Address) }) {
		return false
	}
	for key, patterns := range m.Metadata {
		if value := metadataValue(s.Project.Metadata, key); value == "" || !anyMatches(patterns, value) {
			return false
		}
	}
	return true
}

// metadataValue looks a key up exactly, and failing that without regard to case.
func metadataValue(metadata map[string]string, key string) string {
	if value, ok := metadata[key]; ok {
		return strings.TrimSpace(value)
	}
	for _, other := range slices.Sorted(maps.Keys(metadata)) {
		if strings.EqualFold(other, key) {
			return strings.TrimSpace(metadata[other])
		}
	}
	return ""
}

func anyMatches(patterns []string, text string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(p string) bool { return glob(p, text, false) })
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func addressMatches(pattern, text string) bool {
	p, _ := parseAddressPattern(pattern)
	a, _ := parseAddress(text)
	a.port = cmp.Or(a.port, defaultPorts[a.scheme])
	return p.matches(a, false)
}

// matches reports whether a matches the parts that the pattern p has. A path also matches every path below it.
func (p address) matches(a address, isPattern bool) bool {
	return glob(p.host, a.host, isPattern) &&
		(p.scheme == "" || glob(p.scheme, a.scheme, isPattern)) &&
		(p.port == "" || glob(p.port, a.port, isPattern)) &&
		glob(strings.TrimSuffix(p.path, "/*")+"/*", a.path+"/", isPattern)
}

// glob reports whether text matches pattern, in time proportional to the product of their lengths. With
// isPattern, text is a glob too, and everything that it matches must match pattern.
func glob(pattern, text string, isPattern bool) bool {
	p, t := []rune(strings.ToLower(pattern)), []rune(strings.ToLower(text))
	i, j, star, resume := 0, 0, -1, 0
	for j < len(t) {
		switch {
		case i < len(p) && p[i] == '*':
			star, resume = i, j
			i++
		case i < len(p) && (p[i] == t[j] || p[i] == '?' && (!isPattern || t[j] != '*')):
			i++
			j++
		case star >= 0:
			resume++
			i, j = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(string(p[i:]), "*") == ""
}

// Shadows reports whether r provably takes every finding that a later route would.
func (r *Route) Shadows(later *Route) bool {
	if r.Continue || !r.Into.Static() && r.Into.Source() != later.Into.Source() {
		return false
	}
	m, l := r.Match, later.Match
	if m.MinSeverity > max(l.MinSeverity, model.Info) {
		return false
	}
	for key, patterns := range m.Metadata {
		if narrower, ok := l.Metadata[key]; !ok || !covers(patterns, narrower, globCovers) {
			return false
		}
	}
	return covers(m.Project, l.Project, globCovers) && covers(m.Title, l.Title, globCovers) &&
		covers(m.Address, l.Address, addressCovers)
}

// covers reports whether everything that matches a narrow pattern also matches a wide one.
func covers(wide, narrow []string, one func(wide, narrow string) bool) bool {
	if len(wide) == 0 {
		return true
	}
	if len(narrow) == 0 {
		narrow = []string{"*"}
	}
	for _, n := range narrow {
		if !slices.ContainsFunc(wide, func(w string) bool { return one(w, n) }) {
			return false
		}
	}
	return true
}

func globCovers(wide, narrow string) bool { return glob(wide, narrow, true) }

func addressCovers(wide, narrow string) bool {
	w, _ := parseAddressPattern(wide)
	n, _ := parseAddressPattern(narrow)
	n.path = strings.TrimSuffix(n.path, "/*")
	return w.matches(n, true)
}
