package azure

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/azure/internal/richtext"
)

var (
	// No name starts with a dot, so none can change a request's path. Lengths are checked apart from these,
	// since a counted repeat of a Unicode class takes milliseconds to compile, at every start of the program.
	projectName = regexp.MustCompile(`^[^._\pC\\/:*?"<>;#${},+=\[\]|][^\pC\\/:*?"<>;#${},+=\[\]|]*$`)
	typeName    = regexp.MustCompile(`^[^.\pC\\/][^\pC\\/]*$`)
	keyForm     = regexp.MustCompile(`^(.+)#([1-9][0-9]{0,9})$`)
	pathForm    = regexp.MustCompile(`(?i)^/([^/]+)/_workitems/edit/([0-9]+)/?$`)
	// yamlEscape matches what is left of the backslash and the letter after it in "Web\Payments" or "Web\tools".
	yamlEscape = regexp.MustCompile(`[\p{Cc}\p{Zl}\p{Zp}]`)
)

func isProjectName(name string) bool {
	return utf8.ValidString(name) && utf8.RuneCountInString(name) <= 64 && projectName.MatchString(name)
}

func isTypeName(name string) bool {
	return utf8.RuneCountInString(name) <= 128 && typeName.MatchString(name)
}

// parsePlace returns a project's name in lower case, since Azure DevOps ignores case.
func parsePlace(into string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(into))
	if !isProjectName(name) {
		return "", fmt.Errorf("%q is not an Azure DevOps project; write its name alone, as in Fabrikam Fiber", into)
	}
	return name, nil
}

// keyOf returns a work item's key. It has to be one word in a command, so a plus, which no project's name has, stands for a space.
func keyOf(project string, id int64) string {
	return strings.ReplaceAll(project, " ", "+") + "#" + strconv.FormatInt(id, 10)
}

func splitKey(key string) (project string, id int64, ok bool) {
	parts := keyForm.FindStringSubmatch(key)
	if parts == nil {
		return "", 0, false
	}
	id, err := strconv.ParseInt(parts[2], 10, 32)
	project = strings.ReplaceAll(parts[1], "+", " ")
	return project, id, err == nil && isProjectName(project)
}

// idOf returns the number of the work item that a ref names, or zero. A number is unique in the organisation.
func idOf(ref trackers.Ref) int64 {
	if id, err := strconv.ParseInt(ref.ID, 10, 32); err == nil && id > 0 {
		return id
	}
	if _, id, ok := splitKey(ref.Key); ok {
		return id
	}
	return 0
}

func locate(site *url.URL, text string) (trackers.Ref, bool) {
	key := strings.TrimSpace(text)
	if link, err := url.Parse(key); err == nil && link.Host != "" {
		inside := strings.EqualFold(link.Host, site.Host) && len(link.Path) > len(site.Path) && strings.EqualFold(link.Path[:len(site.Path)], site.Path)
		if !inside {
			return trackers.Ref{}, false
		}
		parts := pathForm.FindStringSubmatch(link.Path[len(site.Path):])
		if parts == nil {
			return trackers.Ref{}, false
		}
		key = parts[1] + "#" + parts[2]
	}
	project, id, ok := splitKey(key)
	if !ok {
		return trackers.Ref{}, false
	}
	return trackers.Ref{Key: keyOf(project, id), Place: trackers.Place{Name: project}}, true
}

// nodePath returns the full path of an area or an iteration. It is always inside the project, whatever the route's value.
func nodePath(project, path string) string {
	levels := strings.FieldsFunc(path, func(r rune) bool { return r == '\\' || r == '/' })
	if len(levels) > 0 && strings.EqualFold(levels[0], project) {
		levels = levels[1:]
	}
	return strings.Join(append([]string{project}, levels...), `\`)
}

const (
	maxTag  = 400
	maxTags = 100
)

var tagSeparators = strings.NewReplacer(",", "-", ";", "-")

// fitTags returns labels as distinct tags. A comma or a semicolon would start another tag, and none may start with @.
func fitTags(labels []string) (tags []string) {
	for _, label := range labels {
		if tag := strings.TrimLeft(richtext.Line(tagSeparators.Replace(label), maxTag), "@ "); tag != "" && !hasTag(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags[:min(len(tags), maxTags)]
}

func hasTag(tags []string, tag string) bool {
	return slices.ContainsFunc(tags, func(other string) bool { return strings.EqualFold(other, tag) })
}

func splitTags(text string) (tags []string) {
	for tag := range strings.SplitSeq(text, ";") {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

// without returns the tags that are not among some others.
func without(tags, others []string) []string {
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return hasTag(others, tag) })
}

// quote returns text as a string of the query language, WIQL.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
