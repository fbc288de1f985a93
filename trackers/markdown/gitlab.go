package markdown

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// This file has what GitLab acts on beyond what GitHub and Gitea do.

const digits = "0123456789"

var (
	// gitLabMarkup matches the start of a label, milestone, placeholder, epic, iteration, [issue:1] and its kin,
	// GL-1 or inline diff, and the end of a reference to a project.
	gitLabMarkup = regexp.MustCompile(`(?i)[~%].*[\w"{]|~[-?.&:]|&\d|\*iteration:|\[[a-z_]+:|gl-\d|[\[{][+-]|[\w.-]/[\w.-]+>`)
	hexRun       = regexp.MustCompile(`[0-9a-fA-F]{7,}`)
	// titleMarkup matches up to the place at which a reference in a title is broken. Its group is what must follow.
	titleMarkup = regexp.MustCompile(`(?i)[~%$]([.,;)!?]*[^\s.,;)!?])|&(\d)|\*(iteration:)|\[(\[|[a-z_]+:)|gl-(\d)|/[\w.-]+(>)|:(//)|[\[{]([+-])`)
	// directiveLine matches a line that may be a quick action or an ::include.
	directiveLine = regexp.MustCompile(`(?m)^(/|::)`)
)

// hasGitLabReference reports whether GitLab might act on a word, given the text after it.
func hasGitLabReference(word, after string) bool {
	// A milestone's name runs on through letters of any script.
	if after != "" && after[0] >= utf8.RuneSelf && strings.ContainsAny(word, "~%") {
		return true
	}
	if strings.ContainsAny(word, "~%&*[{>-") && gitLabMarkup.MatchString(word) {
		return true
	}
	return strings.ContainsAny(word, digits) && hexRun.ReplaceAllStringFunc(word, breakHash) != word
}

// breakHash breaks a run of hexadecimal digits into parts that are too short to
// name a commit. A run of letters alone, such as "defaced", is taken for a word.
func breakHash(run string) string {
	const longest = 6
	if !strings.ContainsAny(run, digits) {
		return run
	}
	var out strings.Builder
	for ; len(run) > longest; run = run[longest:] {
		out.WriteString(run[:longest] + "\u200B")
	}
	return out.String() + run
}

// breakGitLabReferences puts a zero-width space into each of a title's references.
func breakGitLabReferences(title string) string {
	var out strings.Builder
	for {
		found := titleMarkup.FindStringSubmatchIndex(title)
		if found == nil {
			return hexRun.ReplaceAllStringFunc(out.String()+title, breakHash)
		}
		at := -1
		for group := 2; at < 0; group += 2 {
			at = found[group]
		}
		out.WriteString(title[:at])
		if title = title[at:]; !strings.HasPrefix(title, "\u200B") {
			out.WriteRune('\u200B')
		}
	}
}

// withMargin indents a fenced block by a space if one of its lines could be a quick action. Markdown takes a
// fence's margin off its lines, so the code reads the same. A fence alone is not enough: older versions of GitLab
// find fences with a regular expression, which a longer fence or a stray backtick throws off.
func withMargin(block string) string {
	if !directiveLine.MatchString(block) {
		return block
	}
	return indent(block, " ", " ")
}
