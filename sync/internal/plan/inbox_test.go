package plan

import (
	"strconv"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// thread builds the events of a ticket that the first release filed, a minute apart from noon on.
type thread []trackers.Event

func (th thread) add(kind trackers.EventKind, login, text, mark string) thread {
	n := len(th)
	return append(th[:n:n], trackers.Event{ID: strconv.Itoa(n), Kind: kind, At: noon.Add(time.Duration(n) * time.Minute), Actor: trackers.Actor{Login: login}, Text: text, Marker: mark})
}

func (th thread) says(text string) thread { return th.add(trackers.Commented, developer, text, "") }

// reply adds our reply to the last event.
func (th thread) reply(m marker.Marker) thread {
	m.Kind, m.Causes = marker.Note, []string{replyCause(new(record.Ticket).EntryKey(strconv.Itoa(len(th) - 1)))}
	return th.add(trackers.Commented, "us", "", m.String())
}

// inbox reads the thread with a state file that was made, or upgraded, at a time.
func (th thread) inbox(upgrade time.Time) *Inbox {
	enabled := map[string]time.Time{}
	for _, verb := range NewVerbs() {
		enabled[verb] = upgrade
	}
	return NewInbox(&record.Ticket{}, th, func(a trackers.Actor) bool { return a.Login == "us" }, enabled, true)
}

func TestWhichCommentsCountAfterTheUpgrade(t *testing.T) {
	var none thread
	oldReply := none.says("/retest").reply(marker.Marker{})
	newReply := none.says("/retest").reply(marker.Marker{CommandSet: CommandSet})
	open := none.says(riskRequest).reply(marker.Marker{CommandSet: CommandSet, Why: marker.Requested, Request: "r"})
	denied := open.says("/deny no").reply(marker.Marker{CommandSet: CommandSet, Why: marker.Denied, Request: "r"})
	forged := none.add(trackers.Commented, developer, "", open[1].Marker)
	later := noon.Add(time.Hour)
	for _, c := range []struct {
		name            string
		thread          thread
		upgrade         time.Time
		forUs, requests bool
	}{
		{"a question before it", oldReply.says("/status"), later, false, false},
		{"a near miss before it", oldReply.says("/accept_risk x"), later, false, false},
		{"an old verb before it is no request", oldReply.says(riskRequest), later, true, false},
		{"a question after it", oldReply.says("/status"), noon, true, false},
		{"a request after it", oldReply.says(riskRequest), noon, true, true},
		{"a request after a comment of this release", newReply.says(riskRequest), later, true, true},
		{"an answer to our reply", open.says("/approve"), later, true, false},
		{"an answer with no request", newReply.says("/approve"), noon, false, false},
		{"a near miss of one", newReply.says("/approved"), noon, false, false},
		{"an answer after the denial", denied.says("/approve"), noon, false, false},
		{"an answer to a forged reply", forged.says("/approve"), noon, false, false},
	} {
		in, last := c.thread.inbox(c.upgrade), len(c.thread)-1
		if forUs, requests := in.ForUs(last), in.Entry(last).Digest != ""; forUs != c.forUs || requests != c.requests {
			t.Errorf("%s: for us %t, can be a request %t", c.name, forUs, requests)
		}
	}
}

func TestANewStateFileAsksOnlyAboutWhatIsStillToBeAnswered(t *testing.T) {
	reopened := thread{}.add(trackers.Reopened, developer, "", "")
	for _, c := range []struct {
		name   string
		thread thread
		want   bool
	}{
		{"a command", thread{}.says("/retest"), true},
		{"one that has its reply", thread{}.says("/retest").reply(marker.Marker{}), false},
		{"other talk", thread{}.says("/lgtm"), false},
		{"a reopening", reopened, true},
		{"one that we have commented after", reopened.says("/help").reply(marker.Marker{}), false},
		{"one that a close has followed", reopened.add(trackers.ClosedFixed, developer, "", ""), false},
	} {
		if got := c.thread.inbox(noon).NeedsRoles(0); got != c.want {
			t.Errorf("%s: asks %t", c.name, got)
		}
	}
}

func TestTheCapCountsRepliesOfTheHourBefore(t *testing.T) {
	var spent thread
	for range maxReplies {
		spent = spent.says("/help").reply(marker.Marker{Why: marker.Answered})
	}
	for _, c := range []struct {
		name  string
		entry record.Entry
		after time.Duration
		want  bool
	}{
		{"one more", record.Entry{Login: developer, Text: "/help"}, time.Hour, false},
		{"an hour after the first reply", record.Entry{Login: developer, Text: "/help"}, time.Hour + time.Minute, true},
		{"an approver", record.Entry{Login: approver, Text: "/help"}, time.Hour, true},
		{"a group's member", record.Entry{Login: developer, Text: "/help", InGroup: true}, time.Hour, true},
		{"a command that may be an approver's", record.Entry{Login: developer, Text: "/retest", GroupsUnknown: true}, time.Hour, true},
		{"a question that may be", record.Entry{Login: developer, Text: "/help", GroupsUnknown: true}, time.Hour, false},
		{"a team's command", record.Entry{Login: developer, Text: "/split f2", Team: true}, time.Hour, true},
		{"the same from a visitor", record.Entry{Login: developer, Text: "/split f2"}, time.Hour, false},
	} {
		th := spent.says(c.entry.Text)
		th[len(th)-1].At = noon.Add(c.after)
		if got := th.inbox(noon).Replies([]string{approver}).Admit(len(th)-1, &c.entry); got != c.want {
			t.Errorf("%s: admitted %t", c.name, got)
		}
	}
}
