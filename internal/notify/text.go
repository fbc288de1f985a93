package notify

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/terminal"
)

// This file puts a message into words for people. It keeps ours apart from those of others, which a channel must keep inert.

const (
	// ListedPerKind is how many events of each kind a summary lists at most.
	ListedPerKind = 10
	maxTitle      = 150
	maxName       = 80
	maxLinks      = 4
	maxURL        = 400
	// maxTallied is how many kinds of event a summary's headline counts.
	maxTallied = 3
)

// text is a message for people. Its own strings are our words.
type text struct {
	headline string
	// about names the ticket and the project of a single event, in others' words.
	about  string
	groups []group
	// next says what to do.
	next string
}

// group has the entries of one kind. In a message about one event, it has no heading.
type group struct {
	heading string
	entries []entry
}

type entry struct {
	// facts are our words, and foreign those of the platform, on one line.
	facts, foreign string
	links          []link
}

// link is a ticket. Its url is empty unless it is fit to be followed.
type link struct{ key, url string }

// wording has, for each event, its headline, its heading in a summary, what follows its count in a headline, and what to do.
// Only a ticket can say how to type /approve or /status, since a tracker may have commands of its own by those names.
var wording = map[model.News]struct{ one, many, counted, next string }{
	model.NewsNewBug:            {"New bug", "New bugs", "new", "Fix it, and then close its ticket."},
	model.NewsRegression:        {"A fixed bug is back", "Fixed bugs that are back", "back after a fix", "Fix it again, and then close its ticket."},
	model.NewsRetestFailed:      {"A retest found the bug still there", "Still there at the retest", "still there at the retest", "Read the evidence on the ticket, and close it again after a new fix."},
	model.NewsNeedsDecision:     {"A decision is needed", "Waiting for a decision", "to decide on", "An approver answers a request as its ticket says, or else comments /accept-risk or /false-positive there, with a reason."},
	model.NewsNeedsVerification: {"A retest gave no verdict", "Waiting for verification", "to verify", "An approver checks the fix, and comments /verified or /not-fixed on the ticket."},
	model.NewsRetestWaiting:     {"A retest waits to be started", "Retests to be started", "to retest", "Start it on the pentest platform. The ticket names its session."},
	model.NewsOverdue:           {"A bug is overdue", "Overdue", "overdue", "Fix it, or ask for more time on the ticket with /extend."},
	model.NewsDueSoon:           {"A bug is due soon", "Due soon", "due soon", "Fix it in time, or ask for more on the ticket with /extend."},
	model.NewsRiskExpiring:      {"An accepted risk ends soon", "Accepted risks that end soon", "near the end of an accepted risk", "Fix it, or have an approver renew it with /accept-risk. Otherwise its ticket reopens on that day."},
	model.NewsFixed:             {"A bug is fixed", "Fixed", "fixed", "There is nothing to do."},
	model.NewsAttention:         {"findingsync needs attention", "findingsync needs attention", "about findingsync itself", "Run findingsync status, which gives the remedy."},
}

// render encodes a message's text. It lists fewer events until encode says that the result fits.
func render(m Message, encode func(text) (body []byte, fits bool)) []byte {
	for perKind := ListedPerKind; ; perKind-- {
		if body, fits := encode(compose(m, perKind)); fits || perKind == 0 {
			return body
		}
	}
}

func compose(m Message, perKind int) (t text) {
	const seeList = "Each ticket says what to do, and findingsync list shows them all."
	switch m.Type {
	case model.NewsSummary:
		t = text{headline: "Security bugs: " + tally(m.Counts), next: seeList}
	case model.NewsDigest:
		t = text{headline: "Security digest: " + tally(m.Counts), next: seeList}
	case model.NewsImport:
		t = text{headline: "Import of earlier security bugs", next: "They get no messages of their own. " + seeList}
		if m.Backlog > 0 {
			t.next = fmt.Sprintf("Tickets still to be filed: %d. %s", m.Backlog, t.next)
		}
	default:
		return composeOne(m)
	}
	for _, kind := range model.NewsEvents {
		g := group{heading: fmt.Sprintf("%s: %d", wording[kind].many, m.Counts[kind])}
		if m.Type == model.NewsImport {
			g.heading = fmt.Sprintf("Bugs filed: %d", m.Counts[kind])
		}
		for _, item := range m.Items {
			if item.Event == kind && len(g.entries) < perKind {
				g.entries = append(g.entries, describe(item))
			}
		}
		if listed := len(g.entries); 0 < listed && listed < m.Counts[kind] {
			g.heading += fmt.Sprintf(" (%d listed, the most severe first)", listed)
		}
		if m.Counts[kind] > 0 {
			t.groups = append(t.groups, g)
		}
	}
	return t
}

// tally says how many events there are of the first few kinds, as in "40 new, 2 overdue".
func tally(counts map[model.News]int) string {
	var parts []string
	for _, kind := range model.NewsEvents {
		if counts[kind] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind], wording[kind].counted))
		}
	}
	if len(parts) > maxTallied {
		parts = append(parts[:maxTallied], "and more")
	}
	return strings.Join(parts, ", ")
}

func composeOne(m Message) text {
	item := m.Items[0]
	t := text{headline: wording[item.Event].one, groups: []group{{entries: []entry{describe(item)}}}, next: wording[item.Event].next}
	switch {
	case m.Type == model.NewsTest:
		t.headline, t.next = "A test from findingsync", "The bug is made up, so there is nothing to do."
	case item.Event == model.NewsAttention:
		t.headline += ": " + strings.ReplaceAll(item.Reason, "_", " ")
	case len(item.Bug.Tickets) == 0 && item.Event != model.NewsFixed:
		t.next = "It has no ticket. Run findingsync explain with its id to see why."
		fallthrough
	default:
		t.headline, t.about = t.headline+" ("+item.Bug.Severity+")", whichBug(item.Bug)
	}
	return t
}

// whichBug names a bug without its title, as in "SEC-1 in Storefront".
func whichBug(b report.Bug) string {
	name := "bug " + b.ID
	if len(b.Tickets) > 0 {
		name = b.Tickets[0].Key
	}
	if b.Project == "" {
		return inert(name, maxName)
	}
	return inert(name, maxName) + " in " + inert(b.Project, maxName)
}

// subject is the headline for an inbox or a lock screen. It names the bug, since mailboxes fold mails with one subject into a thread.
func (t text) subject() string {
	if t.about == "" {
		return t.headline
	}
	return t.headline + ": " + t.about
}

func describe(item Item) entry {
	if item.Event == model.NewsAttention {
		return entry{facts: "Reason: " + item.Reason, foreign: "About: " + cmp.Or(inert(item.Subject, maxName), "findingsync")}
	}
	b := item.Bug
	e := entry{facts: "Severity: " + b.Severity, foreign: "Project: " + cmp.Or(inert(b.Project, maxName), "none")}
	if !item.Until.IsZero() {
		e.facts += ", accepted until " + item.Until.Format(time.DateOnly)
	} else if b.Due != nil && b.Overdue {
		e.facts += ", was due " + *b.Due
	} else if b.Due != nil && item.Event != model.NewsFixed {
		e.facts += ", due " + *b.Due
	}
	if len(b.Tickets) == 0 {
		e.foreign += ", bug " + inert(b.ID, maxName)
	}
	if b.Title != "" {
		e.foreign += " · " + inert(b.Title, maxTitle)
	}
	for _, t := range b.Tickets[:min(len(b.Tickets), maxLinks)] {
		e.links = append(e.links, link{key: inert(t.Key, maxName), url: followable(t.URL)})
	}
	return e
}

// defang breaks up what a reader's program would turn into a link, and Teams' {{DATE()}}.
var defang = strings.NewReplacer("://", "[://]", "www.", "www[.]", "WWW.", "WWW[.]", "{{", "{ { ")

// inert returns others' text on one line of limited length, without control characters or addresses that work.
func inert(s string, limit int) string {
	runes := []rune(defang.Replace(terminal.Clean(strings.Join(strings.Fields(s), " "))))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}

// followable returns a ticket's URL if it is a web address that can end no markup, and otherwise nothing.
func followable(address string) string {
	u, err := url.Parse(address)
	breaksOut := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("<>|\"`", r) }
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || len(address) > maxURL || strings.ContainsFunc(address, breaksOut) {
		return ""
	}
	return address
}

// plain writes all but the headline as plain text.
func (t text) plain() string {
	var out strings.Builder
	for _, g := range t.groups {
		if g.heading != "" {
			out.WriteString(g.heading + "\n\n")
		}
		for _, e := range g.entries {
			out.WriteString(e.facts + "\n" + e.foreign + "\n")
			for _, l := range e.links {
				out.WriteString(strings.TrimSpace(l.key+" "+l.url) + "\n")
			}
			out.WriteString("\n")
		}
	}
	return out.String() + t.next
}
