package github

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
)

// For this long after an issue's last change, a timeline that disagrees with it
// is taken to lag. It may also disagree for good: over a hidden comment, an
// imported close or, more often, a renamed label.
const (
	timelineLag = 10 * time.Minute
	labelLag    = time.Minute
)

// closeSkew is how far an issue's closed_at may lie after its event's time.
const closeSkew = 2 * time.Second

// entry is an item of a timeline, or a comment. go-github's type lacks state_reason.
type entry struct {
	Event       string    `json:"event"`
	Actor       *gh.User  `json:"actor"`
	User        *gh.User  `json:"user"`
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
	StateReason string    `json:"state_reason"`
	Label       *gh.Label `json:"label"`
	Body        string    `json:"body"`
	IssueURL    string    `json:"issue_url"`
}

var closeKinds = map[trackers.State]trackers.EventKind{
	trackers.Done:       trackers.ClosedFixed,
	trackers.NotPlanned: trackers.ClosedNotPlanned,
}

// eventID is made of what happened, its second, and its rank among its like in
// that second. GitHub's own ids need not survive the transfer of an issue, and
// an old command under a new id would be answered again.
func eventID(name string, at time.Time, rank int) string {
	return fmt.Sprintf("%s-%d-%d", name, at.Unix(), rank)
}

// commentEvent names a marked comment by its marker rather than by its rank,
// which the reply to posting it does not show.
func commentEvent(comment entry, id string) trackers.Event {
	marker, body := markdown.Split(comment.Body)
	if marker != "" {
		sum := sha256.Sum256([]byte(marker))
		id = fmt.Sprintf("commented-%d-%x", comment.CreatedAt.Unix(), sum[:6])
	}
	return trackers.Event{
		ID: id, Kind: trackers.Commented, At: comment.CreatedAt, Actor: actor(cmp.Or(comment.User, comment.Actor)),
		Text: markdown.FirstLine(body), Marker: marker, Edited: comment.UpdatedAt.After(comment.CreatedAt),
	}
}

// timeline is an issue's events, and the issue as they describe it.
type timeline struct {
	events   []trackers.Event
	state    trackers.State
	closed   trackers.Event // the latest close
	comments int
	labels   []string
}

func replay(entries []entry) timeline {
	slices.SortStableFunc(entries, func(a, b entry) int { return a.CreatedAt.Compare(b.CreatedAt) })
	line := timeline{state: trackers.Open}
	ranks, taken := map[string]int{}, map[string]bool{}
	for _, e := range entries {
		first := eventID(e.Event, e.CreatedAt, 1)
		ranks[first]++
		id := eventID(e.Event, e.CreatedAt, ranks[first])
		event := trackers.Event{ID: id, At: e.CreatedAt, Actor: actor(e.Actor)}
		switch e.Event {
		case "commented":
			if event = commentEvent(e, id); taken[event.ID] {
				event.ID = id
			}
			taken[event.ID] = true
			line.comments++
		case "closed":
			before := line.state
			line.state = closedAs(e.StateReason)
			event.Kind, event.Text = closeKinds[line.state], cmp.Or(e.StateReason, "completed")
			line.closed = event
			if line.state == before {
				continue // another reason that means the same
			}
		case "reopened":
			event.Kind, line.state = trackers.Reopened, trackers.Open
		case "labeled":
			event.Kind, event.Text = trackers.Labeled, e.Label.GetName()
			line.labels = append(line.labels, event.Text)
		case "unlabeled":
			event.Kind, event.Text = trackers.Unlabeled, e.Label.GetName()
			line.labels = slices.DeleteFunc(line.labels, func(name string) bool { return name == event.Text })
		default:
			continue
		}
		line.events = append(line.events, event)
	}
	return line
}

// lags reports whether the timeline lacks something that the issue already shows.
func (line timeline) lags(current found) bool {
	issue := current.issue
	age := current.asOf.Sub(issue.GetUpdatedAt().Time)
	closed := current.ticket.State != trackers.Open
	if age < timelineLag && (line.comments < issue.GetComments() || closed != (line.state != trackers.Open) ||
		closed && issue.GetClosedAt().Sub(line.closed.At) > closeSkew) {
		return true
	}
	// The events of the labels that an issue starts with always come late, and mean nothing.
	return age < labelLag && issue.GetUpdatedAt().After(current.ticket.Created) &&
		slices.ContainsFunc(current.ticket.Labels, func(name string) bool { return !hasFold(line.labels, name) })
}

func (t *tracker) history(ctx context.Context, current found) ([]trackers.Event, error) {
	op := "read the timeline of " + current.ticket.Key
	entries, err := list[entry](ctx, t, op, current.path()+"/timeline?per_page=100")
	if err != nil {
		return nil, err
	}
	line := replay(entries)
	if line.lags(current) {
		return nil, &trackers.Error{Kind: trackers.Transient, Op: op, Detail: "it does not show the issue's latest change yet"}
	}
	if state := current.ticket.State; state != trackers.Open && line.state != trackers.Open && state != line.state {
		// The reason was changed and left no event, so there is no time or actor but the close's.
		change := line.closed
		change.ID, change.Kind = change.ID+"-changed", closeKinds[state]
		change.Text = cmp.Or(current.issue.GetStateReason(), "completed")
		line.events = append(line.events, change)
		slices.SortStableFunc(line.events, func(a, b trackers.Event) int { return a.At.Compare(b.At) })
	}
	return line.events, nil
}
