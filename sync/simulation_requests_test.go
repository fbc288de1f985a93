package sync

// This file is what the simulation does about decisions: people ask for them, approvers answer, and deadlines move.

import (
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// groupMember is an approver only through a group, in the worlds that have one.
const groupMember = "lead"

// wish is a comment that asks for a decision or an extension. Its reason is a token.
type wish struct {
	by, verb, token string
	// until is an extension's day, which no other has.
	until string
	at    time.Time
	// edited is when it was edited, or zero.
	edited time.Time
}

// drawApprovers has people ask for decisions in three seeds of ten, and lets the seed choose whether a group can give them.
func (w *world) drawApprovers(seed uint64) {
	w.asks = seed%10 < 3
	if w.asks && w.chance(0.5) {
		for _, r := range w.remotes {
			r.group = r.SetGroup(r.place, "security", groupMember)
		}
	}
	if w.asks && !strings.Contains(w.routeKeys, "sla:") {
		w.routeKeys += ", sla: {critical: 1, high: 1, medium: 2}"
	}
}

// negotiate now and then has someone ask for a decision, or answer on a ticket where one was asked for.
func (w *world) negotiate() {
	if !w.asks || !w.chance(0.7) {
		return
	}
	r, ticket, ok := w.anyTicket()
	if !ok {
		return
	}
	approver := sandbox.Approver
	if r.group != "" {
		approver = pick(w, approver, groupMember)
	}
	time.Sleep(pick(w, 5*time.Millisecond, 1100*time.Millisecond))
	defer time.Sleep(5 * time.Millisecond)
	say := func(actor, text string) {
		text = r.asTyped(text)
		r.Comment(actor, ticket.Key, text)
		w.tell("%s says %q on %s", actor, text, ticket.Key)
	}
	for _, c := range ticket.Comments {
		if asked := w.wishIn(c.Body); asked != nil && c.Author == asked.by && asked.edited.IsZero() && w.chance(0.08) {
			r.EditComment(c.Author, ticket.Key, c.ID, "/accept-risk edited "+asked.token)
			asked.edited = time.Now()
			w.tell("%s edits %s on %s", c.Author, asked.token, ticket.Key)
		}
	}
	switch {
	case len(announcements(ticket)) > 0 && w.chance(0.6):
		say(pick(w, approver, approver, approver, sandbox.Engineer), pick(w, "/approve", "/approve", "/approve", "/deny no"))
	case w.chance(0.15):
		say(pick(w, sandbox.Engineer, sandbox.Visitor), pick(w, "/status", "/help", "/accept_risk fine", "/approve"))
	default:
		asked := &wish{by: pick(w, sandbox.Engineer, sandbox.Engineer, sandbox.Visitor), verb: pick(w, "/accept-risk", "/false-positive", "/extend"), token: w.token("wish"), at: time.Now()}
		text := asked.verb
		if asked.verb == "/extend" {
			asked.by, asked.until = pick(w, asked.by, approver), time.Date(2001, 1, len(w.wishes)+1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
			text += " until " + asked.until
		}
		w.wishes = append(w.wishes, asked)
		say(asked.by, text+" "+asked.token)
	}
}
