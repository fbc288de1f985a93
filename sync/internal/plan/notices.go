package plan

// This file decides who hears of an event, in how many messages, and for how long those are tried.

import (
	"slices"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	// maxSingleMessages is how many events of one cycle, or one burst of wake-ups, people get a message each for.
	maxSingleMessages = 5
	// burstLasts is for how long wake-ups share that limit, and so the longest that an event is held back.
	burstLasts = 5 * time.Minute
	// GiveUpAfter is how long a message is tried for.
	GiveUpAfter = 3 * 24 * time.Hour
	// lastingPause is the least back-off after a failure that probably needs a person.
	lastingPause = 15 * time.Minute
	maxPause     = time.Hour
)

// ChannelMatches reports whether a channel's match takes any of a bug's findings. They count with the bug's severity.
func ChannelMatches(ch *config.Channel, severity model.Severity, findings []model.Subject) bool {
	return slices.ContainsFunc(findings, func(s model.Subject) bool {
		s.Severity = severity
		return ch.Match.Takes(s)
	})
}

// ChannelWants reports whether a channel wants an event of a bug that it matches, or one about findingsync. Of its own failure it is not told.
func ChannelWants(ch *config.Channel, e record.Event) bool {
	return slices.Contains(ch.Events, e.Kind) && (e.Reason != string(ChannelFailing) || e.Subject != ChannelSubject(ch.Name))
}

// SaidAlready reports whether people learn of an event from another of the bug's that comes with it. Under a short sla
// a bug is due soon from the start, and the message about its arrival has the day.
func SaidAlready(ch *config.Channel, e record.Event, together []record.Event) bool {
	return ch.ForPeople() && e.Kind == model.NewsDueSoon &&
		slices.ContainsFunc(together, func(other record.Event) bool { return isArrival(other) && ChannelWants(ch, other) })
}

// isArrival reports whether an event starts a bug's deadline.
func isArrival(e record.Event) bool {
	return e.Kind == model.NewsNewBug || e.Kind == model.NewsRegression
}

// ChannelSubject names a channel in a failure, and in what needs attention.
func ChannelSubject(name string) string { return "channel " + name }

// SingleNotice returns the notice for one event.
func SingleNotice(e record.Event) record.Notice {
	return record.Notice{ID: e.ID, Kind: e.Kind, At: e.At, Batch: record.Batch{Events: []record.Event{e}}}
}

// SummaryNotice returns the one notice for a batch that is not empty.
func SummaryNotice(kind model.News, batch record.Batch, now time.Time) record.Notice {
	cause := []string{batch.Events[0].ID, strconv.Itoa(batch.Total())}
	if kind == model.NewsDigest { // Next week's may list the same.
		cause = append(cause, formatTime(now))
	}
	return record.Notice{ID: EventID(kind, cause...), Kind: kind, At: now, Batch: batch}
}

// ImportLeft is how much of an import is still to do.
type ImportLeft struct{ Tickets, Sessions int }

// EndGathering takes what a cycle or a wake-up has gathered for a channel out of its record, and returns the notices for it.
func EndGathering(ch *record.Channel, left ImportLeft, wakeUp bool, now time.Time) (notices []record.Notice) {
	switch n := ch.Imported.Total(); {
	case n == 0, ch.ImportTold:
	case n == 1 && left == ImportLeft{}:
		notices = append(notices, SingleNotice(ch.Imported.Events[0]))
	default:
		notice := SummaryNotice(model.NewsImport, ch.Imported, now)
		notice.Backlog, ch.ImportTold = left.Tickets, true
		notices = append(notices, notice)
	}
	ch.Imported, ch.ImportTold = record.Batch{}, ch.ImportTold && left != ImportLeft{}
	return append(notices, takeGathered(ch, wakeUp, now)...)
}

// takeGathered returns a notice for each gathered event, one for them all, or none while they are held back.
// Webhooks bring a bulk change a few tickets at a time, so a wake-up cannot know that it has seen the last of them.
func takeGathered(ch *record.Channel, wakeUp bool, now time.Time) (notices []record.Notice) {
	n, inBurst := ch.Gathered.Total(), now.Before(ch.BurstEnds)
	if !inBurst && !ch.Held {
		ch.Burst = 0
	}
	tooMany := ch.Burst+n > maxSingleMessages
	switch {
	case n == 0:
		return nil
	case wakeUp && inBurst && tooMany:
		ch.Held = true
		return nil
	case wakeUp || ch.Held:
		if ch.Burst += n; tooMany || !inBurst { // A flood that goes on gets no further single messages.
			ch.BurstEnds = now.Add(burstLasts)
		}
	}
	batch := ch.Gathered
	ch.Gathered, ch.Held = record.Batch{}, false
	if tooMany && n > 1 {
		return []record.Notice{SummaryNotice(model.NewsSummary, batch, now)}
	}
	slices.SortStableFunc(batch.Events, func(a, b record.Event) int { return a.At.Compare(b.At) })
	for _, e := range batch.Events {
		notices = append(notices, SingleNotice(e))
	}
	return notices
}

// DigestDue reports whether a channel's digest is to be made. While messages cannot be delivered, digests do not pile up behind them.
func DigestDue(ch *config.Channel, stored record.Channel, now time.Time) bool {
	return ch.Digest != nil && !stored.Digested.IsZero() && (stored.Retry == nil || stored.Pending == 0) &&
		!ch.Digest.Next(stored.Digested.In(now.Location())).After(now)
}

// ChannelBackOff returns a channel's back-off after one more failure.
// Lasting says that it probably needs a person, and asked is the pause that the service asked for.
func ChannelBackOff(before *record.Retry, trouble record.Trouble, lasting bool, asked time.Duration, now time.Time) *record.Retry {
	next := before.Again(trouble, now)
	if lasting {
		asked = max(asked, lastingPause)
	}
	next.At = record.Latest(next.At, now.Add(min(asked, maxPause)))
	return next
}
