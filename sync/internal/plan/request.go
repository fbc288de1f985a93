package plan

// This file turns a command that only an approver may give into a request, if someone else writes it. Our reply announces
// the request, and its marker pins what was written. Only the request that we announced last can be open.
// Approvers' answers are in approval.go.

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// maxNotices is how many requests on one ticket notify the approvers in a day. Further ones only name them.
const maxNotices = 3

// request is a request that we have announced.
type request struct {
	// entry is the requester's comment. It is empty if the log lacks that.
	entry
	command Command
	// pinned is the marker of our announcement.
	pinned marker.Marker
}

// openAfter returns the announcement that is open after a comment of ours, given the one that was before. An empty entry is none.
func openAfter(open, comment entry) entry {
	switch m := comment.mark; {
	case m.Why == marker.Requested && !comment.Ignored:
		return comment
	case m.Request != "" && m.Request == open.mark.Request:
		return entry{}
	}
	return open
}

// announcedRequest returns the request that we announced last, unless a later comment of ours has ended it, or nil.
func announcedRequest(p *planner) *request {
	var open entry
	for _, e := range p.log {
		open = openAfter(open, e)
	}
	if open.mark.Request == "" {
		return nil
	}
	r := &request{pinned: open.mark}
	if i := slices.IndexFunc(p.log, func(e entry) bool { return e.Key == open.mark.Request }); i >= 0 {
		r.entry = p.log[i]
		r.command, _ = ParseCommand(r.Text)
	}
	return r
}

// intact reports whether the request's comment is still what we announced.
func (r *request) intact() bool {
	return r.Digest == r.pinned.Digest && !r.Edited && !r.Deleted && r.command.Verb != "" && r.command.Fault == ""
}

// members returns the findings that the request is about: the unsettled ones that the ticket showed when it was written, or
// if there were none, those whose waiver it would replace. It leaves out any that were settled between then and asOf.
func (r *request) members(p *planner, asOf time.Time) []*member {
	at := r.pinned.At
	shown := p.membersWhere(func(m *member) bool { return m.shownAt(at) })
	scope := slices.DeleteFunc(slices.Clone(shown), func(m *member) bool { return !m.statusAt(at).Unsettled() })
	if newest := p.newest(shown); len(scope) == 0 && r.pinned.Status.Waived() && newest != nil && newest.statusAt(at).Waived() {
		scope = slices.DeleteFunc(shown, func(m *member) bool { return m.statusAt(at) != newest.statusAt(at) })
	}
	return slices.DeleteFunc(scope, func(m *member) bool {
		return slices.ContainsFunc(m.sinceJoined, func(c change) bool {
			return c.isTransition && c.Status.Settled() && !c.effective.Before(at) && (asOf.IsZero() || c.effective.Before(asOf))
		})
	})
}

// ever, given as asOf, sets no limit: all that has happened since the request counts.
var ever time.Time

// overtaken reports whether, by a time, the request's findings were settled or an approver had confirmed an earlier decision.
func (r *request) overtaken(p *planner, asOf time.Time) bool {
	return len(r.members(p, asOf)) == 0 || slices.ContainsFunc(p.log, func(e entry) bool {
		return e.At.After(r.pinned.At) && p.commented[confirmedCause(e.Key)]
	})
}

// openRequest returns the request that an approver could answer at a time, or nil.
func openRequest(p *planner, asOf time.Time) *request {
	if r := p.request; r != nil && r.intact() && !r.overtaken(p, asOf) {
		return r
	}
	return nil
}

// words returns the request's command, without its reason.
func (r *request) words() string {
	if r.command.Until.IsZero() {
		return string(r.command.Verb)
	}
	return string(r.command.Verb) + " until " + formatDay(r.command.Until)
}

// makeRequest announces a request, or says why it is none.
func makeRequest(p *planner, e entry, c Command) {
	if e.Deleted {
		return
	}
	r := &request{entry: e, command: c, pinned: marker.Marker{
		Why: marker.Requested, Causes: []string{replyCause(e.Key)},
		Request: e.Key, Digest: e.Digest, At: e.At, Status: ruleFor(c.Verb).status, Until: c.Until,
	}}
	earlier := openRequest(p, ever)
	if why := whyNoRequest(p, r, earlier); why != "" {
		decline(p, e, c, why)
		return
	}
	a := Action{Reason: Requested, Marker: r.pinned, Say: sayRequested(p, r, earlier)}
	if countSince(p, p.Now.Add(-24*time.Hour), func(m marker.Marker) bool { return m.Why == marker.Requested }) < maxNotices {
		a.Notify = p.Route.Approvers
	} else {
		a.Say = append(a.Say, compose.Say("Approvers: `%s`. They have been notified of %d requests here in a day, so not of this one.", approverNames(p), maxNotices))
	}
	p.comment(a)
	p.request = r
}

// whyNoRequest returns why a request cannot be made, or nothing. Earlier is the one that is open, or nil.
func whyNoRequest(p *planner, r, earlier *request) string {
	c := r.command
	until, _ := grantedUntil(p, r.entry, c)
	newest := p.newest(p.membersWhere(func(m *member) bool { return m.shownAt(r.At) }))
	switch members := r.members(p, ever); {
	case len(p.Route.Approvers) == 0:
		return "only an approver can give it, and this ticket has none; ask the security team, who can decide on the pentest platform"
	case c.Fault != "":
		return c.Fault
	case datePassed(c, r.entry):
		return "its date is not in the future"
	case earlier != nil && (!r.byOneOf([]string{earlier.Login}) || earlier.index > r.index):
		return "the request by " + earlier.actorName() + " is still open; an approver must answer that first"
	case newest == nil:
		return whyNoFinding(p, r.At)
	case len(members) == 0:
		return "the finding is " + string(newest.Status)
	case c.Verb == VerbExtend:
		return whyNoExtension(p, newExtension(p, r.entry, r.At, until))
	case !slices.ContainsFunc(members, func(m *member) bool { return m.Status != r.pinned.Status || !m.current().mark.Until.Equal(until) }):
		return "the finding is " + string(r.pinned.Status) + " already"
	}
	return ""
}

func sayRequested(p *planner, r, earlier *request) []trackers.Block {
	say := []trackers.Block{
		compose.Say("**Decision requested:** %s asks for `%s`. Nothing changes until an approver comments `/approve` or `/deny REASON` below.", r.actorName(), r.words()),
		{Kind: trackers.Quote, Blocks: []trackers.Block{compose.Say("Reason: %s", r.command.Reason)}},
	}
	if until, capped := grantedUntil(p, r.entry, r.command); capped {
		say = append(say, compose.Say("If approved today, it lasts until %s, which is the longest allowed.", formatDay(until)))
	} else if until.IsZero() && r.command.Verb == VerbAcceptRisk {
		say = append(say, compose.Say("It has no end date."))
	}
	if earlier != nil {
		say = append(say, compose.Say("It replaces their earlier request."))
	}
	if slices.ContainsFunc(p.log[r.index:], func(e entry) bool { return e.Answers != "" }) {
		say = append(say, compose.Say("An answer counts only if it is written after this comment."))
	}
	return say
}

// followRequest has the ticket wait for an open request, and tells it of one that was edited or deleted.
func followRequest(p *planner) {
	switch r := p.request; {
	case r == nil || r.overtaken(p, ever):
	case r.intact():
		waitForApprover(p, r.Key, r.At)
		p.out.Request = &record.Request{Key: r.Key, Verb: string(r.command.Verb), Login: r.Login, At: r.pinned.At, Until: r.pinned.Until}
	default:
		p.comment(Action{
			Reason: RequestLapsed, Marker: marker.Marker{Why: marker.Lapsed, Request: r.pinned.Request, Causes: []string{lapseCause(r.pinned.Request)}},
			Say: []trackers.Block{compose.Say("**Request withdrawn:** its comment was edited or deleted, so it cannot be approved. To ask again, write a new comment.")},
		})
	}
}

// maxNames is how many approvers a comment names.
const maxNames = 10

// approverNames lists the approvers as text, which notifies nobody.
func approverNames(p *planner) string {
	if len(p.Route.Approvers) > maxNames {
		return strings.Join(p.Route.Approvers[:maxNames], ", ") + ", …"
	}
	return strings.Join(p.Route.Approvers, ", ")
}
