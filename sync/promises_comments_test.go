package sync

// This file holds that a ticket is told all that it is owed, and nothing twice.

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// checkSaidOnce holds that no two of our comments answer the same cause.
func (w *world) checkSaidOnce(t trackedTicket) {
	said := map[string]bool{}
	for _, c := range t.Comments {
		if c.Author != sandbox.Bot {
			continue
		}
		cause := markerIn(c.Body).Cause()
		if cause == "" { // A workflow can demand a comment within a change of state, which is then its cause.
			cause = c.Created.String()
			if !slices.ContainsFunc(t.Changes, func(change sandbox.Change) bool { return change.Field == "state" && change.At.Equal(c.Created) }) {
				w.t.Errorf("%s has a comment of ours with no cause: %s", t.Key, plain(c.Body))
			}
		}
		if said[cause] {
			w.t.Errorf("%s has this comment twice: %s", t.Key, plain(c.Body))
		}
		said[cause] = true
	}
}

var (
	replyText   = regexp.MustCompile(`Done:|Not done:|Retest requested\W* by (approver|engineer)\.|Retest running|asked for is over|already, and stays so|Decision requested|Request denied|(Status|Commands)\W*, for`)
	namesPerson = regexp.MustCompile(` (engineer|approver|visitor|lead)`)
)

// checkReplies holds that each command gets one reply. In the simulation every comment by a person is a command.
// An answer to a request gets none unless that is open.
func (w *world) checkReplies(t trackedTicket) {
	var commands, owed, replies int
	for _, c := range t.Comments {
		text := plain(c.Body)
		switch {
		case c.Author != sandbox.Bot:
			commands++
			if !isAnswer(c) && w.mustBeInStep(t) && c.Created.After(t.inUseSince()) && !w.hiddenByGitLab(t, c) {
				owed++
			}
		case markerIn(text).Kind == marker.Note && replyText.MatchString(text) && namesPerson.MatchString(text):
			replies++
		case markerIn(text).Why == marker.Merged || markerIn(text).Why == marker.Split:
			replies += len(markerIn(text).Causes) - 1 // The comment that takes findings off also answers the commands that asked for it.
		}
	}
	if replies > commands || replies < owed {
		w.t.Errorf("%s has %d replies to %d commands", t.Key, replies, commands)
	}
}

// inUseSince returns since when the ticket has carried a finding without a break.
// What people did on it before that asks for nothing.
func (t trackedTicket) inUseSince() time.Time {
	since := time.Now()
	for _, s := range slices.Backward(t.stays) {
		if s.until.IsZero() || s.until.After(since) {
			since = s.since
		}
	}
	return since
}

// checkNewsTold holds that the ticket has each tester's reason once, and the
// latest text of the finding that it was filed for. A ticket that was moved to
// where no route leads is owed neither.
func (w *world) checkNewsTold(t trackedTicket) {
	for _, s := range t.current() {
		f := w.platform.Finding(s.finding)
		for i, item := range f.History {
			if item.Actor != "tester" {
				continue
			}
			told := strings.Count(t.text, item.Reason)
			owed := item.At.After(s.since.Add(time.Second)) && !t.away() && !w.leftNoTrace(t, f, i)
			if told > 1 || told == 0 && owed {
				w.t.Errorf("%s tells %q %d times", t.Key, item.Reason, told)
			}
		}
		revision, _, revised := strings.Cut(f.Description, " "+exploit)
		if revised && s.how == marker.Ticket && !t.away() && !strings.Contains(t.text, revision) {
			w.t.Errorf("%s does not show %s", t.Key, revision)
		}
	}
}

// leftNoTrace excuses a history item that is not told because the platform does
// not date its findings, and the finding is back in a settled status that it had
// before. It does not hold if we wrote or told any item from that one on, which
// shows that the history was read.
func (w *world) leftNoTrace(t trackedTicket, f platformsim.Finding, item int) bool {
	returned := slices.ContainsFunc(f.History[:item], func(earlier platformsim.HistoryItem) bool { return earlier.Status == f.Status })
	read := slices.ContainsFunc(f.History[item:], func(later platformsim.HistoryItem) bool {
		return later.ActorType == "integration" || later.Actor == "tester" && strings.Contains(t.text, later.Reason)
	})
	return w.undatedFindings && model.Status(f.Status).Settled() && returned && !read
}
