package github

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
)

// For this long after an issue's last change, a timeline that disagrees with the issue is taken to lag. After that
// it is accepted, because a hidden comment, an imported close or a renamed label makes them disagree for good.
const (
	timelineLag = 10 * time.Minute
	labelLag    = time.Minute
)

// closeSkew is how much later than its "closed" event an issue's closed_at may be.
const closeSkew = 2 * time.Second

var closeKinds = map[trackers.State]trackers.EventKind{
	trackers.Done:       trackers.ClosedFixed,
	trackers.NotPlanned: trackers.ClosedNotPlanned,
}

// eventID is made of the kind of event, its second, and its position among the events of that kind in that second.
// GitHub's own ids may change when an issue is transferred, and an old command with a new id would run again.
func eventID(name string, at time.Time, rank int) string {
	return fmt.Sprintf("%s-%d-%d", name, at.Unix(), rank)
}

// commentEvent converts a comment. One with a marker gets an id made from the marker,
// because the reply to posting it does not show the position that eventID needs.
func commentEvent(comment entry, id string) trackers.Event {
	marker, body := markdown.Split(comment.Body)
	if marker != "" {
		sum := sha256.Sum256([]byte(marker))
		id = fmt.Sprintf("commented-%d-%x", comment.CreatedAt.Unix(), sum[:6])
	}
	return trackers.Event{
		ID: id, Kind: trackers.Commented, At: comment.CreatedAt.Time, Actor: actor(cmp.Or(comment.User, comment.Actor)),
		Text: markdown.FirstLine(body), Marker: marker, Edited: comment.isEdited(),
	}
}

// timeline is an issue's events, and the state, comment count and labels that they add up to.
type timeline struct {
	events   []trackers.Event
	state    trackers.State
	closed   trackers.Event // the latest close
	comments int
	labels   []string
}

func replay(entries []entry) timeline {
	slices.SortStableFunc(entries, func(a, b entry) int { return a.CreatedAt.Compare(b.CreatedAt.Time) })
	replayed := timeline{state: trackers.Open}
	ranks, taken := map[string]int{}, map[string]bool{}
	for _, e := range entries {
		first := eventID(e.Event, e.CreatedAt.Time, 1)
		ranks[first]++
		id := eventID(e.Event, e.CreatedAt.Time, ranks[first])
		event := trackers.Event{ID: id, At: e.CreatedAt.Time, Actor: actor(e.Actor)}
		switch e.Event {
		case "commented":
			if event = commentEvent(e, id); taken[event.ID] {
				event.ID = id
			}
			taken[event.ID] = true
			replayed.comments++
		case "closed":
			before := replayed.state
			replayed.state = closedAs(e.StateReason)
			event.Kind, event.Text = closeKinds[replayed.state], cmp.Or(string(e.StateReason), "completed")
			replayed.closed = event
			if replayed.state == before {
				continue // closed again, with a reason that means the same
			}
		case "reopened":
			event.Kind, replayed.state = trackers.Reopened, trackers.Open
		case "labeled":
			event.Kind, event.Text = trackers.Labeled, string(e.Label)
			replayed.labels = append(replayed.labels, event.Text)
		case "unlabeled":
			event.Kind, event.Text = trackers.Unlabeled, string(e.Label)
			replayed.labels = slices.DeleteFunc(replayed.labels, func(name string) bool { return name == event.Text })
		default:
			continue
		}
		replayed.events = append(replayed.events, event)
	}
	return replayed
}

// lags reports whether the timeline lacks something that the issue already shows, at some age of its last change.
func (l timeline) lags(current fetchedIssue, age time.Duration) bool {
	issue := current.issue
	closed := current.ticket.State != trackers.Open
	if age < timelineLag && (l.comments < issue.Comments || closed != (l.state != trackers.Open) ||
		closed && issue.ClosedAt.Sub(l.closed.At) > closeSkew) {
		return true
	}
	// The events for a new issue's first labels always come late and do not matter, so wait only if it has changed since.
	return age < labelLag && issue.UpdatedAt.After(current.ticket.Created) &&
		slices.ContainsFunc(current.ticket.Labels, func(name string) bool { return !containsFold(l.labels, name) })
}

// history returns an issue's events. If they are accepted although they lack
// something, it changes the ticket's version, so that the rotation reads them again.
func (t *tracker) history(ctx context.Context, current *fetchedIssue) ([]trackers.Event, error) {
	op := "read the timeline of " + current.ticket.Key
	entries, err := list[entry](ctx, t.api, op, current.path()+"/timeline?per_page=100")
	if err != nil {
		return nil, err
	}
	if err := askAboutEdits(ctx, t, current.ticket.Key, entries); err != nil {
		return nil, err
	}
	// An entry without a time keeps its place, with the time of the one before it.
	previous := current.issue.CreatedAt
	for i := range entries {
		if entries[i].CreatedAt.IsZero() {
			entries[i].CreatedAt = previous
		}
		previous = entries[i].CreatedAt
	}
	replayed := replay(entries)
	if replayed.lags(*current, current.asOf.Sub(current.issue.UpdatedAt.Time)) {
		return nil, &trackers.Error{Kind: trackers.Transient, Op: op, Detail: "it does not show the issue's latest change yet"}
	}
	if replayed.lags(*current, 0) {
		current.ticket.Version += "?"
	}
	if state := current.ticket.State; state != trackers.Open && replayed.state != trackers.Open && state != replayed.state {
		// The close's reason was changed without an event, so use the time and the actor of the close.
		change := replayed.closed
		change.ID, change.Kind = change.ID+"-changed", closeKinds[state]
		change.Text = cmp.Or(string(current.issue.StateReason), "completed")
		replayed.events = append(replayed.events, change)
		slices.SortStableFunc(replayed.events, func(a, b trackers.Event) int { return a.At.Compare(b.At) })
	}
	return replayed.events, nil
}
