package github

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/labels"
)

const maxLabel = 50 // characters

var (
	repositoryName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]*/[A-Za-z0-9._-]+$`)
	// site is what comes before the owner in a web, API or clone address. An owner has no dot.
	site      = regexp.MustCompile(`^(?i:(?:https?|ssh)://[^/]+/(?:(?:api/v3/)?repos/)?|git@[^:/]+:|[a-z0-9-]+\.[^/]+/)`)
	issuePath = regexp.MustCompile(`^/([^/]+/[^/]+)/issues/([0-9]+)/?$`)
)

func isRepository(name string) bool {
	return repositoryName.MatchString(name) && !strings.HasSuffix(name, "/.") && !strings.HasSuffix(name, "/..")
}

// parseRepository returns owner/name in lower case, since GitHub ignores case.
func parseRepository(into string) (string, error) {
	name := strings.TrimSpace(into)
	if prefix := site.FindString(name); prefix != "" {
		parts := strings.FieldsFunc(name[len(prefix):], func(r rune) bool { return r == '/' || r == '?' || r == '#' })
		name = strings.Join(parts[:min(2, len(parts))], "/")
	}
	name = strings.TrimSuffix(strings.TrimSuffix(name, "/"), ".git")
	if !isRepository(name) {
		return "", errors.New("not a repository; write it as owner/name, as in acme/shop")
	}
	return strings.ToLower(name), nil
}

// hostedSite returns the host of the web pages for a host that GitHub itself runs, and "" for an Enterprise Server.
func hostedSite(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	switch {
	case host == "github.com" || strings.HasSuffix(host, ".github.com"):
		return "github.com"
	case strings.HasSuffix(host, ".ghe.com"):
		return strings.TrimPrefix(host, "api.")
	}
	return ""
}

// locate reads acme/shop#7 or an issue's web address. It checks the host only for github.com
// and ghe.com, because an Enterprise Server's pages may be on another host than its API.
func locate(root *url.URL, text string) (trackers.Ref, bool) {
	text = strings.TrimSpace(text)
	if page, err := url.Parse(text); err == nil && (page.Scheme == "https" || page.Scheme == "http") {
		match := issuePath.FindStringSubmatch(page.Path)
		if match == nil || hostedSite(page.Hostname()) != hostedSite(root.Hostname()) {
			return trackers.Ref{}, false
		}
		text = match[1] + "#" + match[2]
	}
	name, number, ok := splitKey(text)
	if !ok {
		return trackers.Ref{}, false
	}
	name = strings.ToLower(name)
	return trackers.Ref{Key: issueKey(name, number), Place: trackers.Place{Name: name}}, true
}

func issueKey(repository string, number int) string { return fmt.Sprintf("%s#%d", repository, number) }

func splitKey(key string) (repository string, number int, ok bool) {
	repository, digits, _ := strings.Cut(key, "#")
	n, err := strconv.ParseUint(digits, 10, 31)
	return repository, int(n), err == nil && n > 0 && isRepository(repository)
}

// repositoryPath prefers the id: a name can pass to another repository.
func repositoryPath(place trackers.Place) string {
	if place.ID != "" {
		return "repositories/" + url.PathEscape(place.ID)
	}
	owner, name, _ := strings.Cut(place.Name, "/")
	return "repos/" + url.PathEscape(owner) + "/" + url.PathEscape(name)
}

// fitLabel returns a name that GitHub takes, or nothing for one without a letter or a digit.
func fitLabel(label string) string {
	parts := strings.FieldsFunc(strings.ToValidUTF8(label, ""), func(r rune) bool { return r == ',' || !unicode.IsPrint(r) })
	for _, name := range labels.Fit([]string{strings.Join(parts, " ")}, maxLabel) {
		if strings.ContainsFunc(name, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			return name
		}
	}
	return ""
}

func fitLabels(wanted []string) []string {
	var names []string
	for _, label := range wanted {
		if name := fitLabel(label); name != "" && !containsFold(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// containsFold reports whether names has name, ignoring case as GitHub does for labels and logins.
func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// assigneeLogin also takes a login that is written as a mention.
func assigneeLogin(assignee string) string {
	return strings.TrimPrefix(strings.TrimSpace(assignee), "@")
}
