package pages

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
)

// maxEntries is how many entries a timeline shows.
const maxEntries = 100

// timeline is a bug's history in words, newest first.
type timeline struct {
	Entries []entry
	// Earlier counts the events that are left out.
	Earlier int
}

// entry is an event, or a run of events that read the same.
type entry struct {
	phrase
	Times     int
	Since, At time.Time
}

// phrase is what an entry says.
type phrase struct {
	What, Who, Detail string
	// Tone colours the entry's dot.
	Tone string
}

func newTimeline(events []report.Event) (t timeline) {
	statuses := map[string]model.Status{}
	for _, e := range events {
		w := phrase{What: ticketEvent(e), Who: byWhom(e.Actor, e.Basis), Detail: e.Detail}
		switch e.Event {
		case "found":
			w.What, w.Tone = "Reported again", "bad"
			if len(statuses) == 0 {
				w.What = "Found by a pentest"
			}
			statuses[e.Finding] = model.Open
		case "ticket_commented":
			w.What = "Command on " + e.Ticket
		case "ticket_labeled":
			w.What, w.Detail = "Label "+e.Detail+" put on "+e.Ticket, ""
		case "ticket_unlabeled":
			w.What, w.Detail = "Label "+e.Detail+" taken off "+e.Ticket, ""
		case "status_changed":
			w.What, w.Tone = statusChange(statuses[e.Finding], model.Status(e.Status))
			statuses[e.Finding] = model.Status(e.Status)
		}
		if last := len(t.Entries) - 1; last >= 0 && t.Entries[last].phrase == w {
			t.Entries[last].Times, t.Entries[last].At = t.Entries[last].Times+1, e.At
		} else {
			t.Entries = append(t.Entries, entry{w, 1, e.At, e.At})
		}
	}
	slices.Reverse(t.Entries)
	shown := min(len(t.Entries), maxEntries)
	for _, e := range t.Entries[shown:] {
		t.Earlier += e.Times
	}
	t.Entries = t.Entries[:shown]
	return t
}

func statusChange(from, to model.Status) (what, tone string) {
	switch {
	case to == model.InRetest:
		return "Sent for a retest", ""
	case to == model.Remediated:
		return "Confirmed as fixed", "good"
	case to == model.AcceptedRisk:
		return "Risk accepted", "good"
	case to == model.FalsePositive:
		return "Judged a false positive", "good"
	case to != model.Open:
		return "Given the status “" + words(string(to)) + "”", ""
	case from == model.InRetest:
		return "Open again, with no fix confirmed", "bad"
	case from == model.Remediated:
		return "Came back after its fix", "bad"
	}
	return "Open again", "bad"
}

var ticketEvents = map[string]string{
	"create":                    "filed",
	"ticket_closed_fixed":       "closed as fixed",
	"ticket_closed_not_planned": "closed as not planned",
	"ticket_ready":              "marked as ready for a retest",
	"ticket_accept_risk":        "marked as an accepted risk",
	"ticket_false_positive":     "marked as a false positive",
}

func ticketEvent(e report.Event) string {
	return "Ticket " + e.Ticket + " " + cmp.Or(ticketEvents[e.Event], words(strings.TrimPrefix(e.Event, "ticket_")))
}

// byWhom says who did something, and on what basis. Either may be empty.
func byWhom(actor, basis string) string {
	if actor != "" {
		actor = "by " + actor
	}
	bases := map[string]string{"platform": "on the platform", "approver": "as an approver", "ticket": "on the ticket", "policy": "under the policy"}
	return strings.TrimSpace(actor + " " + cmp.Or(bases[basis], words(basis)))
}
