package plan

// This file decides which of people's comments are meant for us. Only those go into a ticket's log.

import (
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// Inbox compares one read of a ticket's events with the log as it was before the read. Its methods take a position in Events.
// What came first is judged by the tracker's order. The log's order can differ, because
// our comments enter it when we post them, and a person's only when we read them.
type Inbox struct {
	Events  []trackers.Event
	ticket  *record.Ticket
	enabled map[string]time.Time
	// ours has our comments, from the events and from the log, by their first cause.
	ours map[string]entry
	// causes has all the causes that those name.
	causes map[string]bool
	// logged has the log's entries by their keys.
	logged map[string]record.Entry
	about  []eventFacts
}

// eventFacts is what the events around one say about it.
type eventFacts struct {
	own bool
	// commandSet is the highest CommandSet among our comments before it.
	commandSet int
	// request is the key of the request that our comments had left open before it.
	request string
	// handled says that we dealt with it before the state file was lost, so its actor's present groups must not change the outcome.
	handled bool
	// capped says that it comes no later than the ticket's Capped.
	capped bool
}

// NewInbox returns the inbox for a read. Enabled is as for commandCounts.
func NewInbox(t *record.Ticket, events []trackers.Event, isUs func(trackers.Actor) bool, enabled map[string]time.Time, firstRead bool) *Inbox {
	in := &Inbox{
		Events: events, ticket: t, enabled: enabled, about: make([]eventFacts, len(events)),
		ours: map[string]entry{}, causes: map[string]bool{}, logged: map[string]record.Entry{},
	}
	// People can delete our comments. unlisted is our announcement of the open request, if only the log still has it.
	var unlisted entry
	for _, e := range t.Log {
		in.logged[e.Key] = e
		if m, ok := marker.Parse(e.Marker); ok {
			in.addOurs(entry{Entry: e, mark: m})
			unlisted = openAfter(unlisted, entry{Entry: e, mark: m})
		}
	}
	var open entry
	commandSet, lastUnlogged, lastCapped, lastStateChange := 0, -1, -1, -1
	for n, event := range events {
		in.about[n] = eventFacts{own: isUs(event.Actor), commandSet: commandSet, request: open.mark.Request}
		if m, ok := marker.Parse(event.Marker); ok && in.about[n].own {
			if !in.causes[m.Cause()] && (t.Commenting == nil || t.Commenting.Cause != m.Cause()) {
				lastUnlogged = n
			}
			if m.Cause() == unlisted.mark.Cause() {
				unlisted = entry{}
			}
			comment := entry{Entry: record.Entry{At: event.At}, mark: m}
			in.addOurs(comment)
			open, commandSet = openAfter(open, comment), max(commandSet, m.CommandSet)
		}
		if c := t.Capped; c != nil && (event.At.Before(c.At) || event.At.Equal(c.At) && t.EntryKey(event.ID) == c.Key) {
			lastCapped = n
		}
		if changesState(event.Kind) {
			lastStateChange = n
		}
	}
	for n, event := range events {
		facts := &in.about[n]
		facts.capped = n <= lastCapped
		// A reopening that was turned down leaves no comment if the ticket was closed again before we read it.
		facts.handled = n < lastUnlogged || firstRead && event.Kind == trackers.Reopened && n < lastStateChange
		if unlisted.mark.Request != "" && event.At.After(unlisted.At) {
			facts.request = unlisted.mark.Request
		}
	}
	return in
}

func (in *Inbox) addOurs(comment entry) {
	in.ours[comment.mark.Cause()] = comment
	for _, cause := range comment.mark.Causes {
		in.causes[cause] = true
	}
}

func (in *Inbox) key(n int) string { return in.ticket.EntryKey(in.Events[n].ID) }

// answered reports whether a comment has our reply, as it may have from an earlier state file.
func (in *Inbox) answered(n int) bool { return in.causes[replyCause(in.key(n))] }

// knewVerb reports whether this installation knew a verb when a comment was written.
func (in *Inbox) knewVerb(n int, verb Verb) bool {
	return ruleFor(verb).addedIn <= in.about[n].commandSet || commandCounts(Command{Verb: verb}, in.ticket, in.Events[n].At, in.enabled)
}

// meant returns the verb that a comment has, or that it nearly has.
func meant(line string) (rule commandRule, isCommand bool) {
	c, isCommand := ParseCommand(line)
	if isCommand {
		return ruleFor(c.Verb), true
	}
	return ruleFor(nearMiss(line)), false
}

// ForUs reports whether a person's comment, which the log lacks, is a command or a near miss that counts.
func (in *Inbox) ForUs(n int) bool {
	switch rule, isCommand := meant(in.Events[n].Text); {
	case rule.verb == "":
		return false
	case in.answered(n):
		return true
	case in.about[n].capped:
		return false
	case rule.answers:
		return in.about[n].request != ""
	case isCommand:
		return in.knewVerb(n, rule.verb)
	}
	return in.knewVerb(n, VerbHelp) // Replies to near misses came with /help.
}

// NeedsRoles reports whether the tracker is to be asked who an event's actor is.
func (in *Inbox) NeedsRoles(n int) bool {
	event := in.Events[n]
	if e, ok := in.logged[in.key(n)]; in.about[n].own || ok && e.Login == event.Actor.Login {
		return e.GroupsUnknown
	}
	switch event.Kind {
	case trackers.Commented:
		return in.ForUs(n) && !in.answered(n)
	case trackers.ClosedNotPlanned, trackers.Unlabeled: // What these lead to does not depend on who did them.
		return false
	case trackers.Labeled:
		return strings.EqualFold(event.Text, LabelRetest) && !in.about[n].handled
	}
	return !in.about[n].handled
}

// Entry returns what the log is to have of a person's event, as far as this read tells. Its text is not yet redacted.
func (in *Inbox) Entry(n int) record.Entry {
	event := in.Events[n]
	e := record.Entry{Kind: event.Kind, Login: event.Actor.Login, Name: event.Actor.Name, Text: event.Text, Edited: event.Edited}
	switch rule, isCommand := meant(event.Text); {
	case event.Kind != trackers.Commented:
	case rule.answers:
		e.Answers = in.about[n].request
	case isCommand && rule.requestable && (in.answered(n) || in.knewVerb(n, VerbApprove)):
		e.Digest = digestOf(event.Text)
	}
	return e
}

func digestOf(line string) string { return marker.Key(splitWords(line)...) }

// NoteRewrites marks the log's comments that people have edited or deleted, and reports whether that is news.
// Positions is the result of MatchLog.
func NoteRewrites(t *record.Ticket, events []trackers.Event, positions []int) (news bool) {
	shown := make([]*trackers.Event, len(t.Log))
	for n, at := range positions {
		if at != NotLogged {
			shown[at] = &events[n]
		}
	}
	for at, event := range shown {
		e := &t.Log[at]
		if e.GroupsUnknown && event == nil { // There is no actor left to ask about.
			e.GroupsUnknown, news = false, true
		}
		if e.Kind != trackers.Commented || e.Own {
			continue
		}
		// Once edited, always edited, even if the tracker later judges it otherwise. Some trackers hide an edit.
		edited := e.Edited || event != nil && (event.Edited || e.Digest != "" && e.Digest != digestOf(event.Text))
		deleted := e.Digest != "" && event == nil
		news = news || edited != e.Edited || deleted != e.Deleted
		e.Edited, e.Deleted = edited, deleted
	}
	return news
}
