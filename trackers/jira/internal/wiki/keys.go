package wiki

import (
	"cmp"
	"regexp"
	"strings"
)

const projectKey = `[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)*`

var (
	ticketKey  = regexp.MustCompile(`^` + projectKey + `-[0-9]+$`)
	escapedKey = regexp.MustCompile(projectKey + `\\-[0-9]+`)
	// linkedKey matches only what styled wrote, since text has its hyphen and its bar escaped.
	linkedKey = regexp.MustCompile(`\[(` + projectKey + `-[0-9]+)\|`)
)

// isTicketLink reports whether a link's text is the key of the ticket that it leads to.
func isTicketLink(text, address string) bool {
	return strings.HasSuffix(address, "/browse/"+text) && ticketKey.MatchString(text)
}

// unescapeLinkedKeys writes plainly each key that the document also links to, so that a search for it finds
// "/duplicate SEC-7". Jira makes a link of a plain key, so all other keys keep their escape.
func unescapeLinkedKeys(parts []string) {
	isCode := func(part string) bool { return strings.HasPrefix(part, "{noformat}") }
	plainKeys := map[string]string{}
	for _, part := range parts {
		if isCode(part) || !strings.Contains(part, "/browse/") {
			continue
		}
		for _, found := range linkedKey.FindAllStringSubmatch(part, -1) {
			plainKeys[strings.Replace(found[1], "-", `\-`, 1)] = found[1]
		}
	}
	for i, part := range parts {
		if len(plainKeys) > 0 && !isCode(part) {
			parts[i] = escapedKey.ReplaceAllStringFunc(part, func(key string) string { return cmp.Or(plainKeys[key], key) })
		}
	}
}
