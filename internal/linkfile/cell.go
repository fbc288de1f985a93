package linkfile

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// cell is what a spreadsheet shows, and where it leads if it is a link.
type cell struct{ text, link string }

const (
	uuid     = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`
	issueKey = `[a-z]\w*-[1-9]\d*`
	// workItemKey has an Azure project's name, which may be in any script.
	workItemKey = `(\pN[\pN._+-]*)?\pL[\pL\pM\pN._+&()'’!%~-]*#[1-9]\d*`
)

var (
	findingID = regexp.MustCompile(`(?i)^\{?(` + uuid + `)\}?$`)
	ticketKey = regexp.MustCompile(`(?i)^(` + issueKey + `|[\w.-]+(/[\w.-]+)+#[1-9]\d*|` + workItemKey + `)$`)
	webURL    = regexp.MustCompile(`(?i)^https?://[^\s/@]+/\S+$`)
	// ticketURL tells a ticket's URL from the URL of a pentest target in another column.
	ticketURL = regexp.MustCompile(`(?i)/(issues|work_items|_workitems/edit)/\d+\b|[/=]` + issueKey + `/?([?#&]|$)`)
	// Spreadsheets translate the function's name, and some languages use a semicolon for the comma.
	hyperlink   = regexp.MustCompile(`(?i)^=\s*(?:HYPERLINK|HYPERLÄNK|HIPERLINK|HIPERVINCULO|LIEN_HYPERTEXTE)\(\s*"([^"]*)"\s*(?:[,;]\s*"((?:[^"]|"")*)"\s*)?\)$`)
	textFormula = regexp.MustCompile(`^="([^"]*)"$`)
	credentials = regexp.MustCompile(`//[^/\s]*@`)
	dashes      = strings.NewReplacer("‐", "-", "‑", "-", "–", "-", "−", "-")
)

func newCell(text string) cell {
	text = trim(norm.NFC.String(text))
	if strings.HasPrefix(text, "=") {
		if m := hyperlink.FindStringSubmatch(text); m != nil && m[2] == "" {
			return cell{text: trim(m[1])}
		} else if m != nil {
			return cell{text: trim(m[2]), link: trim(m[1])}
		}
		text = textFormula.ReplaceAllString(text, "$1")
	}
	// A leading apostrophe is how a spreadsheet is told that a cell is text.
	return cell{text: dashes.Replace(trim(strings.Trim(text, "'")))}
}

// trim removes spaces and invisible characters, such as a zero-width space from a web page.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}

func (c cell) empty() bool { return c == cell{} }

// String quotes the cell for an error.
func (c cell) String() string {
	text := []rune(credentials.ReplaceAllString(c.text, "//…@"))
	if len(text) > 80 {
		text = append(text[:80], '…')
	}
	return fmt.Sprintf("%q", string(text))
}

// findingID is empty where the cell holds none.
func (c cell) findingID() string {
	if len(c.text) < 36 || !findingID.MatchString(c.text) {
		return ""
	}
	return strings.ToLower(strings.Trim(c.text, "{}"))
}

// ticket is empty where the cell holds none. A link's URL is preferred to its text, since it also names the tracker.
func (c cell) ticket() string {
	switch {
	case isOneURL(c.link):
		return c.link
	case ticketKey.MatchString(c.text) || isOneURL(c.text):
		return c.text
	}
	return ""
}

func isOneURL(text string) bool { return strings.Count(text, "://") == 1 && webURL.MatchString(text) }

// linksElsewhere reports whether a link shows one ticket and leads to another, as after copying a cell down.
func (c cell) linksElsewhere() bool {
	if !isOneURL(c.link) || !ticketKey.MatchString(c.text) {
		return false
	}
	shown := strings.Replace(c.text, "#", "/issues/", 1)
	if _, number, _ := strings.Cut(c.text, "#"); strings.Contains(c.link, "/_workitems/edit/") { // Its project may be an id.
		shown = "_workitems/edit/" + cmp.Or(number, c.text)
	}
	return !regexp.MustCompile(`(?i)[/=]` + regexp.QuoteMeta(shown) + `\b`).MatchString(gitLabPages.Replace(c.link))
}

// gitLabPages gives GitLab's addresses of an issue the form that others have.
var gitLabPages = strings.NewReplacer("/-/issues/", "/issues/", "/-/work_items/", "/issues/")

// mismatch describes a cell that links elsewhere.
func (c cell) mismatch() string {
	return fmt.Sprintf("the link shows %s but leads to %s; keep the right one as plain text", c, cell{text: c.link})
}

func isFinding(c cell) bool { return c.findingID() != "" }

// isTicket is stricter than ticket, because it is used to guess what a column without a heading holds.
func isTicket(c cell) bool {
	ticket := c.ticket()
	if strings.Contains(ticket, "://") {
		return ticketURL.MatchString(ticket)
	}
	return ticket != "" && !strings.HasPrefix(strings.ToUpper(ticket), "CWE-")
}
