package plan

// This file caps the replies to people who are no approvers, so that two bots cannot answer each other for ever.
// A comment over the cap stays out of the log. Our replies' markers say which replies count, so
// the comment is over the cap at every later read too, also with a new state file.
// The exception is a command whose author may yet prove to be an approver: see record.Entry.OverCap.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// maxReplies is how many such replies a ticket gets in an hour.
const maxReplies = 20

func countsAgainstCap(m marker.Marker) bool {
	return m.Why == marker.Answered || m.Why == marker.Requested
}

// Replies counts a ticket's replies against the cap.
type Replies struct {
	inbox     *Inbox
	approvers []string
	// all counts every reply. team counts only those to team members' commands, so that others' chatter cannot shut those out.
	all, team tally
	// undecided counts, by login, the commands over the cap that wait for the tracker's answer about groups.
	undecided map[string]int
}

// tally has the times of the newest replies in order, and counts those that are still to be posted.
type tally struct {
	times []time.Time
	owed  int
}

func (t *tally) add(at time.Time) {
	i, _ := slices.BinarySearchFunc(t.times, at, time.Time.Compare)
	t.times = slices.Insert(t.times, i, at)
	t.times = t.times[max(len(t.times)-maxReplies, 0):]
}

// full reports whether the cap is spent for a comment written at a time.
func (t *tally) full(at time.Time) bool {
	room := maxReplies - t.owed
	return room <= 0 || len(t.times) >= room && t.times[len(t.times)-room].After(at.Add(-time.Hour))
}

// Replies returns the count as of this read.
func (in *Inbox) Replies(approvers []string) *Replies {
	r := &Replies{inbox: in, approvers: approvers, undecided: map[string]int{}}
	for _, comment := range in.ours {
		if countsAgainstCap(comment.mark) {
			r.all.add(comment.At)
		}
	}
	for n, event := range in.Events {
		if rule, _ := meant(event.Text); rule.by == aTeamMember && countsAgainstCap(in.ours[replyCause(in.key(n))].mark) {
			r.team.add(in.ours[replyCause(in.key(n))].At)
		}
	}
	for _, e := range in.logged {
		if e.OverCap && e.GroupsUnknown {
			r.undecided[e.Login]++
		}
		if e.Kind == trackers.Commented && (entry{Entry: e}).byPerson() && !e.Deleted && !in.causes[replyCause(e.Key)] && !exemptFromCap(e, approvers) {
			r.owe(e, e.At)
		}
	}
	return r
}

func exemptFromCap(e record.Entry, approvers []string) bool {
	return e.InGroup || entry{Entry: e}.byOneOf(approvers)
}

// NoteGroupAnswer stores in an entry what the tracker has at last said about its actor's groups.
func NoteGroupAnswer(e *record.Entry, inGroup bool, approvers []string) {
	e.InGroup, e.GroupsUnknown = inGroup, false
	e.OverCap = e.OverCap && !exemptFromCap(*e, approvers)
}

func isTeamCommand(e record.Entry) bool {
	c, _ := ParseCommand(e.Text)
	return e.Team && c.NeedsTeamMember()
}

// owe counts a comment that has no reply yet. An /approve or /deny may never get one, so it counts for an hour from when it was written.
func (r *Replies) owe(e record.Entry, at time.Time) {
	if e.Answers != "" {
		r.all.add(at)
		return
	}
	r.all.owed++
	if isTeamCommand(e) {
		r.team.owed++
	}
}

// Admit reports whether a comment for us goes into the log. It counts one that is within the cap, sets
// OverCap on one that may yet prove to be an approver's, and notes any other in the ticket's Capped.
func (r *Replies) Admit(n int, e *record.Entry) bool {
	if exemptFromCap(*e, r.approvers) || r.inbox.answered(n) {
		return true
	}
	count, at := &r.all, r.inbox.Events[n].At
	if isTeamCommand(*e) {
		count = &r.team
	}
	switch rule, isCommand := meant(e.Text); {
	case !count.full(at):
		r.owe(*e, at)
	case e.GroupsUnknown && isCommand && rule.by != anyone && r.undecided[e.Login] < maxReplies:
		e.OverCap = true
		r.undecided[e.Login]++
	default:
		r.inbox.ticket.Capped = &record.Capped{Key: r.inbox.key(n), At: at.UTC()}
		return false
	}
	return true
}

// warnOfCap has the last reply that the cap allows say so.
func warnOfCap(p *planner, reply *Action) {
	if countSince(p, p.Now.Add(-time.Hour), countsAgainstCap) == maxReplies-1 {
		reply.Say = append(reply.Say, compose.Say("This ticket has had %d such replies in an hour. Further questions and requests in that hour are ignored; write them again later.", maxReplies))
	}
}

// countSince counts our comments after a time whose markers pass a test.
func countSince(p *planner, since time.Time, counts func(marker.Marker) bool) (n int) {
	for i := len(p.log) - 1; i >= 0 && p.log[i].At.After(since); i-- {
		if counts(p.log[i].mark) {
			n++
		}
	}
	return n
}
