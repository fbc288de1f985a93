package sync

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// This file is what testers do on the platform, and engineers and approvers in the trackers.

// exploit is in every finding's text, and must reach no log.
const exploit = "exploitcanary"

var vectors = []string{
	"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H",
	"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N",
	"CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N",
}

// act has someone do something, on the platform or in a tracker.
func (w *world) act() {
	time.Sleep(pick(w, 5*time.Millisecond, 300*time.Millisecond, 1100*time.Millisecond, 3*time.Second))
	pick(w, w.report, w.revise, w.revise, w.setStatus, w.runRetest, w.runRetest, w.workOnTicket, w.workOnTicket, w.workOnTicket, w.workOnTicket, w.workOnTicket, w.editTicket, w.editTicket, w.misplaceTicket)()
	time.Sleep(5 * time.Millisecond)
}

// report adds a session with findings, some of them repeats.
func (w *world) report() {
	if len(w.platform.Findings()) >= 8 {
		return
	}
	address := pick(w, "https://www.shop.example", "https://www.shop.example", "https://www.shop.example", "https://elsewhere.example")
	session := w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: address, Scope: w.hosts.scope()})
	for range 1 + w.rand.IntN(2) {
		title := w.drawTitle()
		id := w.add(session, title)
		w.tell("finding %.8s %q in session %.8s on %s", id, title, session, address)
	}
	time.Sleep(time.Second)
}

func (w *world) add(session, title string) string {
	return w.platform.AddFinding(session, platformsim.Finding{Title: title, Vector: pick(w, vectors...), Description: "It is broken.", PoC: exploit})
}

// revise has a tester change a finding's text and score.
func (w *world) revise() {
	f := pick(w, w.platform.Findings()...)
	f.Description, f.Vector = w.token("revision")+" "+exploit, pick(w, vectors...)
	if w.chance(0.3) {
		w.formerTitles[f.ID] = append(w.formerTitles[f.ID], f.Title)
		f.Title = w.token("Issue")
	}
	w.platform.EditFinding(f.ID, func(stored *platformsim.Finding) {
		stored.Title, stored.Description, stored.Vector = f.Title, f.Description, f.Vector
	})
	w.tell("finding %.8s is edited: %q", f.ID, f.Title)
}

// setStatus has a tester change a status on the platform.
func (w *world) setStatus() {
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
			w.startedByHand = append(w.startedByHand, s.ID)
			// A session that runs has events, whoever has started it.
			w.platform.AddEvent(s.ID, platformsim.Event{Task: "Check that the target answers", Command: "curl -sI " + s.Address, Output: "HTTP/1.1 200 OK"})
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

// conclude ends a retest session, with an outcome for each finding that the seed picks.
func (w *world) conclude(s platformsim.Session) {
	w.rewordInRetest(s)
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

// workOnTicket has someone close or reopen a ticket, ask for a retest, or give a command.
// Now and then the stale bot closes it instead.
func (w *world) workOnTicket() {
	r, ticket, ok := w.anyTicket()
	if !ok {
		return
	}
	if ticket.Closed == "" && w.chance(0.08) {
		how := pick(w, sandbox.Fixed, sandbox.NotPlanned)
		r.Close(staleBot, ticket.Key, how)
		w.tell("%s closes %s as %s", staleBot, ticket.Key, how)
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
		r.Comment(actor, ticket.Key, command)
		if command == "/retest" && actor == sandbox.Approver {
			w.claims++
		}
		w.tell("%s says %q on %s", actor, command, ticket.Key)
	case ticket.Closed != "":
		r.Reopen(actor, ticket.Key)
		w.tell("%s reopens %s", actor, ticket.Key)
	default:
		how := pick(w, sandbox.Fixed, sandbox.Fixed, sandbox.Fixed, sandbox.Fixed, sandbox.NotPlanned)
		r.Close(actor, ticket.Key, how)
		if how == sandbox.Fixed {
			w.claims++
		}
		w.tell("%s closes %s as %s", actor, ticket.Key, how)
	}
}

// editTicket has an engineer change a field or the labels of a ticket.
func (w *world) editTicket() {
	r, ticket, ok := w.anyTicket()
	if !ok {
		return
	}
	what := pick(w, "retitles", "adds notes to", "reprioritises", "reprioritises", "assigns", "labels", "strips the labels of")
	switch what {
	case "retitles":
		r.SetTitle(sandbox.Engineer, ticket.Key, w.token("Mine"))
	case "adds notes to":
		r.AppendBody(sandbox.Engineer, ticket.Key, w.token("notes"))
	case "reprioritises":
		w.lowerPriority(r, ticket)
	case "assigns":
		w.takeOn(r, ticket.Key)
	case "labels":
		label := pick(w, "backend", "needs-decision")
		r.AddLabel(sandbox.Engineer, ticket.Key, label)
		what = "puts " + label + " on"
	case "strips the labels of":
		for _, label := range ticket.Labels {
			r.RemoveLabel(sandbox.Engineer, ticket.Key, label)
		}
	}
	w.tell("engineer %s %s", what, ticket.Key)
}

// lowerPriority changes Jira's priority or the severity label to a value that no
// finding here gets, so that a person's value cannot be taken for one of ours.
func (w *world) lowerPriority(r *remote, ticket sandbox.Ticket) {
	if site, ok := r.Desk.(*jirasim.Server); ok && w.chance(0.7) {
		site.SetPriority(sandbox.Engineer, ticket.Key, pick(w, "Low", "Lowest"))
		return
	}
	if sim, ok := r.Desk.(*azuresim.Server); ok && w.chance(0.7) {
		sim.SetFields(sandbox.Engineer, ticket.Key, "Microsoft.VSTS.Common.Priority", "4")
		return
	}
	for _, label := range ticket.Labels {
		if strings.HasPrefix(label, "severity:") {
			r.RemoveLabel(sandbox.Engineer, ticket.Key, label)
		}
	}
	r.AddLabel(sandbox.Engineer, ticket.Key, "severity:low")
}

// takeOn has the engineer assign a ticket to themselves. In Jira that goes through the simulator's API.
func (w *world) takeOn(r *remote, key string) {
	if sim, ok := r.Desk.(interface {
		Assign(actor, key, login string)
	}); ok {
		sim.Assign(sandbox.Engineer, key, sandbox.Engineer)
		return
	}
	if sim, ok := r.Desk.(*azuresim.Server); ok {
		sim.SetFields(sandbox.Engineer, key, "System.AssignedTo", sandbox.Engineer)
		return
	}
	body := fmt.Sprintf(`{"fields": {"assignee": {"name": %[1]q, "accountId": %[1]q}}}`, sandbox.Engineer)
	request := httptest.NewRequest(http.MethodPut, r.url+"/rest/api/2/issue/"+key, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	if r.name == "cloud" {
		request.SetBasicAuth(sandbox.Engineer+"@sandbox.example", sandbox.Token(sandbox.Engineer))
	} else {
		request.Header.Set("Authorization", "Bearer "+sandbox.Token(sandbox.Engineer))
	}
	reply := httptest.NewRecorder()
	r.Desk.(http.Handler).ServeHTTP(reply, request)
	if reply.Code != http.StatusNoContent {
		w.t.Errorf("the engineer cannot take on %s: %d %s", key, reply.Code, reply.Body)
	}
}

// misplaceTicket has an engineer copy a ticket, or take it out of the routes' places.
func (w *world) misplaceTicket() {
	r, ticket, ok := w.anyTicket()
	if !ok {
		return
	}
	left, moved := r.departures[ticket.Key]
	if !moved {
		left = departure{ticket.Key, ticket.Place, time.Now()}
	}
	what := pick(w, "clones", "clones", "forges", "moves", "deletes")
	switch what {
	case "clones":
		r.Clone(sandbox.Engineer, ticket.Key)
	case "forges":
		findings := w.platform.Findings()
		forged := strings.Replace(ticket.Body, markerIn(ticket.Body).Finding, findings[len(findings)-1].ID, 1)
		r.File(sandbox.Engineer, r.into, "Forged", forged)
	case "moves":
		if ticket.Place == r.other {
			return
		}
		key := r.Move(sandbox.Engineer, ticket.Key, r.other)
		r.departures[key] = left
		what += " to " + key + ":"
	case "deletes":
		r.deleted = append(r.deleted, ticket)
		r.departures[ticket.Key] = left
		r.Delete(ticket.Key)
	}
	w.tell("engineer %s %s", what, ticket.Key)
}
