package sync

// This file holds that people's edits stay, and that their own tickets are left alone.

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// checkOthersTicketsUntouched holds that a clone, a forgery or any other ticket
// of a person's gets no write, unless an operator has linked a finding to it.
func (w *world) checkOthersTicketsUntouched(r *remote) {
	for _, ticket := range r.Tickets() {
		linked := slices.ContainsFunc(w.linked, func(link operatorRequest) bool {
			return link.ticket.tracker == r.name && (link.ticket.key == ticket.Key || link.ticket.key == r.departures[ticket.Key].key)
		})
		if ticket.Author != sandbox.Bot && !linked && len(ourWrites(ticket)) > 0 {
			w.t.Errorf("we wrote to %s, which is not ours", ticket.Key)
		}
	}
}

// checkEditsStay holds that a title, text, priority, assignee or label that a
// person has changed is not written again. On a ticket that a person filed, all
// of these are theirs, except the labels that say what the ticket waits for.
func (w *world) checkEditsStay(t trackedTicket) {
	theirs := map[string]bool{}
	// putOn has when each label was last put on.
	putOn := map[string]time.Time{}
	for _, c := range t.Changes {
		what := subjectOf(c)
		switch {
		case what == "state":
		case c.Actor != sandbox.Bot:
			theirs[what] = true
		case t.Author != sandbox.Bot && !slices.Contains(waitingLabels, c.Value):
			w.t.Errorf("%s: we changed the %s of a ticket that a person filed", t.Key, what)
		case !theirs[what]:
		case c.Field == "label+" && w.waitsAnew(t, c.Value, period{putOn[c.Value], c.At}):
			theirs[what] = false
		default:
			w.t.Errorf("%s: we overwrote a person's change of the %s at %s", t.Key, what, c.At.UTC().Format("02 15:04:05"))
		}
		if c.Field == "label+" {
			putOn[c.Value] = c.At
		}
	}
}

// subjectOf names the field or label that a change is to. All severity labels count as one.
func subjectOf(c sandbox.Change) string {
	switch {
	case !strings.HasPrefix(c.Field, "label"):
		return c.Field
	case strings.HasPrefix(c.Value, "severity:"):
		return "severity label"
	}
	return "label " + c.Value
}

var waitingLabels = []string{"awaiting-deploy", "awaiting-retest", "needs-verification", "needs-decision", "overdue"}

// waitsAnew excuses putting back a label that a person took off, if since it was
// last put on there has been a new occasion for the wait that it names.
func (w *world) waitsAnew(t trackedTicket, label string, since period) bool {
	var occasions []time.Time
	switch label {
	case "awaiting-deploy":
		occasions = t.claimTimes()
	case "awaiting-retest": // a finding went into retest, got another claim or session, or came onto the ticket while in retest
		occasions = append(w.timesOfStatus(t, "IN_RETEST"), t.claimTimes()...)
		for _, s := range t.stays {
			if w.inRetestAt(s.finding, since.from) { // If it went into retest later, that is the occasion.
				occasions = append(occasions, s.since)
			}
		}
		for _, s := range w.retestsOf(t) {
			occasions = append(occasions, s.Created)
		}
	case "needs-verification": // a retest ended
		for _, s := range w.retestsOf(t) {
			if s.Status == "complete" {
				occasions = append(occasions, s.Updated)
			}
		}
	case "needs-decision": // a person closed or reopened the ticket or asked for a decision, or a repeat joined it
		for _, c := range t.Comments {
			if isAnnouncement(c) {
				occasions = append(occasions, c.Created)
			}
		}
		for _, c := range t.Changes {
			if c.Field == "state" && c.Actor != sandbox.Bot {
				occasions = append(occasions, c.At)
			}
		}
		for _, s := range t.stays {
			occasions = append(occasions, s.since)
		}
	}
	return slices.ContainsFunc(occasions, since.contains)
}

// claimTimes returns when people claimed a fix on the ticket.
func (t trackedTicket) claimTimes() (times []time.Time) {
	for _, c := range t.Changes {
		closed, labelled := c.Field == "state" && c.Value == string(sandbox.Fixed), c.Field == "label+" && c.Value == "retest"
		if c.Actor != sandbox.Bot && c.Actor != staleBot && (closed || labelled) {
			times = append(times, c.At)
		}
	}
	for _, c := range t.Comments {
		if c.Author == sandbox.Approver && strings.HasPrefix(c.Body, "/retest") {
			times = append(times, c.Created)
		}
	}
	return times
}

// timesOfStatus returns when any finding that a ticket has carried got a status.
func (w *world) timesOfStatus(t trackedTicket, status string) (times []time.Time) {
	for _, s := range t.stays {
		for _, item := range w.platform.Finding(s.finding).History {
			if item.Status == status {
				times = append(times, item.At)
			}
		}
	}
	return times
}

// inRetestAt reports whether a finding was IN_RETEST at a time.
func (w *world) inRetestAt(finding string, at time.Time) bool {
	for _, item := range slices.Backward(w.platform.Finding(finding).History) {
		if !item.At.After(at) {
			return item.Status == "IN_RETEST"
		}
	}
	return false
}
