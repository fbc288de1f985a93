package sync

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// exploit is in every finding's text, and must reach no log.
const exploit = "exploitcanary"

var vectors = []string{
	"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H",
	"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N",
	"CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N",
}

// token returns a word that occurs nowhere else.
func (w *world) token(kind string) string {
	w.serial++
	return fmt.Sprintf("%s%dx", kind, w.serial)
}

// act has someone do something, on the platform or in a tracker.
func (w *world) act() {
	time.Sleep(pick(w, 5*time.Millisecond, 300*time.Millisecond, 1100*time.Millisecond, 3*time.Second))
	pick(w, w.report, w.revise, w.judge, w.runRetest, w.runRetest, w.work, w.work, w.work, w.work, w.work, w.meddle, w.meddle)()
	time.Sleep(5 * time.Millisecond)
}

// report adds a session with findings, some of them repeats.
func (w *world) report() {
	if len(w.platform.Findings()) >= 8 {
		return
	}
	address := pick(w, "https://www.shop.example", "https://www.shop.example", "https://www.shop.example", "https://elsewhere.example")
	session := w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: address, Scope: "The shop."})
	for range 1 + w.rand.IntN(2) {
		title := pick(w, "Injection", "Injection", "Traversal", w.token("Issue"))
		id := w.add(session, title)
		w.tell("finding %.8s %q in session %.8s on %s", id, title, session, address)
	}
	time.Sleep(time.Second)
}

func (w *world) add(session, title string) string {
	return w.platform.AddFinding(session, platformsim.Finding{Title: title, Vector: pick(w, vectors...), Description: "It is broken.", PoC: exploit})
}

func (w *world) revise() {
	f := pick(w, w.platform.Findings()...)
	f.Description, f.Vector = w.token("revision")+" "+exploit, pick(w, vectors...)
	if w.chance(0.3) {
		f.Title = w.token("Issue")
	}
	w.platform.EditFinding(f.ID, func(stored *platformsim.Finding) {
		stored.Title, stored.Description, stored.Vector = f.Title, f.Description, f.Vector
	})
	w.tell("finding %.8s is edited: %q", f.ID, f.Title)
}

// judge changes a status on the platform.
func (w *world) judge() {
	f := pick(w, w.platform.Findings()...)
	if status := pick(w, "OPEN", "OPEN", "REMEDIATED", "REMEDIATED", "FALSE_POSITIVE", "ACCEPTED_RISK"); status != f.Status {
		w.platform.SetStatus(f.ID, status, "tester", w.token("reason"))
		w.tell("a tester sets %.8s to %s", f.ID, status)
	}
}

// runRetest takes a retest session a step further.
func (w *world) runRetest() {
	if w.chance(0.2) {
		create, start := pick(w, 0, 0, 0, 402), pick(w, 0, 0, 0, 402)
		w.platform.Set(func(o *platformsim.Options) { o.NoBalanceOnCreate, o.NoBalanceOnStart = create, start })
		w.tell("for want of balance a create gets %d, and a start %d", create, start)
	}
	for _, s := range w.platform.Sessions() {
		var status string
		switch {
		case !s.ByAPI || w.chance(0.3):
			continue
		case s.Status == "halted" && s.Starts == 0 && len(w.platform.Retested(s.ID)) > 0 && strings.Contains(w.retest, "request"):
			status = "active_auto"
		case s.Status != "active_auto":
			continue
		case w.chance(0.85):
			w.conclude(s)
			continue
		default:
			status = pick(w, "failed", "halted")
		}
		w.platform.SetSessionStatus(s.ID, status)
		w.tell("session %.8s is %s", s.ID, status)
	}
}

func (w *world) conclude(s platformsim.Session) {
	w.platform.Conclude(s.ID, func(id string) platformsim.Outcome {
		outcome := pick(w, platformsim.Fixed, platformsim.Fixed, platformsim.StillOpen, platformsim.ReportedAgain, platformsim.ListedAgain, platformsim.Silent)
		w.tell("session %.8s ends for %.8s: %s", s.ID, id, []string{"fixed", "still open", "reported again", "listed again", "silent"}[outcome])
		return outcome
	})
}

func (w *world) anyTicket() (*remote, sandbox.Ticket, bool) {
	r := pick(w, w.remotes...)
	tickets := r.Tickets()
	if len(tickets) == 0 {
		return r, sandbox.Ticket{}, false
	}
	return r, pick(w, tickets...), true
}

// work is what tickets are for: closing, reopening, deciding.
func (w *world) work() {
	r, ticket, ok := w.anyTicket()
	if !ok {
		return
	}
	actor := pick(w, sandbox.Engineer, sandbox.Engineer, sandbox.Approver)
	switch what := pick(w, "toggle", "toggle", "toggle", "toggle", "label", "command", "command"); {
	case what == "label" && slices.Contains(ticket.Labels, "retest"):
		r.RemoveLabel(actor, ticket.Key, "retest")
		w.tell("%s takes the retest label off %s", actor, ticket.Key)
	case what == "label":
		r.AddLabel(actor, ticket.Key, "retest")
		w.claims++
		w.tell("%s labels %s retest", actor, ticket.Key)
	case what == "command":
		actor = pick(w, sandbox.Approver, sandbox.Approver, sandbox.Engineer)
		until := time.Now().AddDate(0, 0, 1).Format(time.DateOnly)
		command := pick(w, "/retest", "/retest", "/verified", "/not-fixed", "/false-positive harmless", "/accept-risk fine", "/accept-risk until "+until+" fine")
		if r.Comment(actor, ticket.Key, command); command == "/retest" && actor == sandbox.Approver {
			w.claims++
		}
		w.tell("%s says %q on %s", actor, command, ticket.Key)
	case ticket.Closed != "":
		r.Reopen(actor, ticket.Key)
		w.tell("%s reopens %s", actor, ticket.Key)
	default:
		how := pick(w, sandbox.Fixed, sandbox.Fixed, sandbox.Fixed, sandbox.Fixed, sandbox.NotPlanned)
		if r.Close(actor, ticket.Key, how); how == sandbox.Fixed {
			w.claims++
		}
		w.tell("%s closes %s as %s", actor, ticket.Key, how)
	}
}

// meddle is everything else that people do to tickets.
func (w *world) meddle() {
	r, ticket, ok := w.anyTicket()
	if !ok {
		return
	}
	what := pick(w, "retitles", "retitles", "adds notes to", "adds notes to", "strips", "strips", "clones", "clones", "forges", "moves", "deletes")
	switch what {
	case "retitles":
		r.SetTitle(sandbox.Engineer, ticket.Key, w.token("Mine"))
	case "adds notes to":
		r.AppendBody(sandbox.Engineer, ticket.Key, w.token("notes"))
	case "strips":
		for _, label := range ticket.Labels {
			r.RemoveLabel(sandbox.Engineer, ticket.Key, label)
		}
	case "clones":
		r.Clone(sandbox.Engineer, ticket.Key)
	case "forges":
		findings := w.platform.Findings()
		forged := strings.Replace(ticket.Body, markerIn(ticket.Body).Finding, findings[len(findings)-1].ID, 1)
		r.File(sandbox.Engineer, r.place, "Forged", forged)
	case "moves":
		if ticket.Place == r.other {
			return
		}
		what += " to " + r.Move(sandbox.Engineer, ticket.Key, r.other) + ":"
	case "deletes":
		r.deleted = append(r.deleted, ticket)
		r.Delete(ticket.Key)
	}
	w.tell("engineer %s %s", what, ticket.Key)
}
