package gitlab

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/labels"
	"github.com/findingsync/findingsync/trackers/markdown"
)

var (
	// duplicateNote matches the system note that is all that GitLab leaves of a /duplicate, which is a quick action of its own.
	duplicateNote = regexp.MustCompile(`^marked (?:this \w+ )?as a duplicate of (\S*#[0-9]+)$`)
	// departureNote matches the system note of a move or a promotion, for which GitLab closes the issue.
	departureNote = regexp.MustCompile(`^(moved|promoted) to `)
)

// notes lists an issue's notes, oldest first. The filter is all_notes or only_comments.
func (c *client) notes(ctx context.Context, of issue, filter string) ([]note, error) {
	query := url.Values{"order_by": {"created_at"}, "sort": {"asc"}, "activity_filter": {filter}}
	return list[note](ctx, c, "read the notes of "+of.key(), of.path()+"/notes", query)
}

// resourceEvents lists the events of one kind, state or label, oldest first.
func (c *client) resourceEvents(ctx context.Context, of issue, kind string) ([]resourceEvent, error) {
	events, err := list[resourceEvent](ctx, c, "read the history of "+of.key(), of.path()+"/resource_"+kind+"_events", url.Values{})
	slices.SortFunc(events, func(a, b resourceEvent) int {
		return cmp.Or(a.Created.Compare(b.Created.Time), cmp.Compare(a.ID, b.ID))
	})
	return events, err
}

// history reads an issue's events. It reads the closes first, so that it cannot have one without the label or the note that explains it.
func (c *client) history(ctx context.Context, of issue, opts options) ([]trackers.Event, error) {
	states, err := c.resourceEvents(ctx, of, "state")
	if err != nil {
		return nil, err
	}
	labelings, err := c.resourceEvents(ctx, of, "label")
	if err != nil {
		return nil, err
	}
	var notes []note
	if of.Notes > 0 || len(states) > 0 {
		if notes, err = c.notes(ctx, of, "all_notes"); err != nil {
			return nil, err
		}
	}
	edits, err := c.askAboutEdits(ctx, of, notes)
	if err != nil {
		return nil, err
	}
	entries := slices.Concat(noteEntries(of, notes, edits), labelEntries(of, labelings, opts), stateEntries(of, states, notes))
	entries = slices.DeleteFunc(entries, func(e labels.Entry) bool { return e.At.IsZero() })
	slices.SortStableFunc(entries, func(a, b labels.Entry) int { return a.At.Compare(b.At) })
	alike := map[string]int{}
	for n, e := range entries {
		if alike[e.ID]++; alike[e.ID] > 1 {
			entries[n].ID = fmt.Sprint(e.ID, "-", alike[e.ID])
		}
	}
	var present []labels.Label
	for _, name := range of.Labels {
		present = append(present, labels.Label{ID: name, Name: name})
	}
	return withoutLateClaims(opts.notPlanned().Events(present, entries)), nil
}

// withoutLateClaims leaves out the claim that taking the reason's label off a closed issue would make. A
// claim can buy a retest, and labels also come off when people tidy up, or when one scoped label displaces another.
func withoutLateClaims(events []trackers.Event) []trackers.Event {
	closed := false
	return slices.DeleteFunc(events, func(e trackers.Event) bool {
		late := closed && e.Kind == trackers.ClosedFixed
		closed = closed && e.Kind != trackers.Reopened || e.Kind == trackers.ClosedFixed || e.Kind == trackers.ClosedNotPlanned
		return late
	})
}

// newEvent makes the id from what the event is, because a move gives GitLab's own ids new values.
func newEvent(kind trackers.EventKind, by user, at trackers.Time, label string) trackers.Event {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d %s", kind, by.ID, at.UnixMilli(), label))
	return trackers.Event{ID: fmt.Sprintf("%x", sum[:10]), Kind: kind, At: at.UTC(), Actor: by.actor(), Text: label}
}

func (n note) event() trackers.Event {
	event := newEvent(trackers.Commented, n.Author, n.Created, "")
	marker, body := markdown.Split(n.Body)
	// A new note's two times can be a moment apart.
	event.Marker, event.Text, event.Edited = marker, markdown.FirstLine(body), n.Updated.IsZero() || n.Updated.Sub(n.Created.Time) >= time.Second/2
	return event
}

func noteEntries(of issue, notes []note, edits map[int64]bool) (entries []labels.Entry) {
	for _, n := range notes {
		if !n.System {
			event := n.event()
			if edited, known := edits[n.ID]; known {
				event.Edited = edited
			}
			entries = append(entries, labels.Entry{Event: event})
		} else if original := duplicateNote.FindStringSubmatch(n.Body); original != nil {
			event := newEvent(trackers.Commented, n.Author, n.Created, "/duplicate")
			event.Text += " " + fullKey(of, original[1])
			entries = append(entries, labels.Entry{Event: event, Dismisses: "duplicate"})
		}
	}
	return entries
}

// labelEntries allows for a reason's label that is gone although no event took it off: a move drops
// the labels that the new project lacks. Such a label counts only until the next reopening.
func labelEntries(of issue, events []resourceEvent, opts options) (entries []labels.Entry) {
	kinds := map[string]trackers.EventKind{"add": trackers.Labeled, "remove": trackers.Unlabeled}
	last := map[string]int{}
	for _, e := range events {
		if kind := kinds[e.Action]; kind != "" && e.Label.Name != "" {
			last[e.Label.Name] = len(entries)
			entries = append(entries, labels.Entry{Event: newEvent(kind, e.User, e.Created, e.Label.Name), LabelID: e.Label.Name})
		}
	}
	for name, n := range last {
		if entries[n].Kind == trackers.Labeled && !of.hasLabel(name) && opts.notPlanned().Has(name) {
			entries[n].LabelID, entries[n].Dismisses = "", name
		}
	}
	return entries
}

// stateEntries leaves out a close that did not close this issue: the copy of a moved issue may have the original's. That also
// drops one made since the issue was read, which may be a move's too. It changes the version, so the issue is read again.
func stateEntries(of issue, events []resourceEvent, notes []note) (entries []labels.Entry) {
	for n, e := range events {
		last := n == len(events)-1
		switch {
		case e.State == "reopened", e.State == "opened":
			entries = append(entries, labels.Entry{Event: newEvent(trackers.Reopened, e.User, e.Created, "")})
		case e.State != "closed", last && !of.closed(), !last && events[n+1].State == "closed":
		default:
			entry := labels.Entry{Event: newEvent(trackers.ClosedFixed, e.User, e.Created, ""), Dismisses: departure(e, notes)}
			if last && of.Links.DuplicateOf != "" && !slices.ContainsFunc(notes, func(n note) bool { return n.System && duplicateNote.MatchString(n.Body) }) {
				entry.Dismisses = "duplicate"
			}
			entries = append(entries, entry)
		}
	}
	return entries
}

// departure returns "moved" or "promoted" if that was the cause of a close. Such a close is seen
// on an issue that became an epic, and on the original of a move once someone has reopened it.
func departure(closing resourceEvent, notes []note) string {
	const longestRequest = time.Minute
	for _, n := range notes {
		how := departureNote.FindStringSubmatch(n.Body)
		if n.System && how != nil && n.Author.ID == closing.User.ID && n.Created.Sub(closing.Created.Time).Abs() < longestRequest {
			return how[1]
		}
	}
	return ""
}

const (
	editQuery = `query($id: NoteID!) { note(id: $id) { lastEditedBy { id } } }`
	// maxEditQuestions bounds the requests that one issue's notes can cause.
	maxEditQuestions = 20
)

// askAboutEdits says, by id, whether the latest commands that may have been edited were. A reply to a note, and resolving
// its thread, move updated_at as an edit does, and only GraphQL tells them apart. Where it does not, the times decide.
func (c *client) askAboutEdits(ctx context.Context, of issue, notes []note) (map[int64]bool, error) {
	edits := map[int64]bool{}
	for _, n := range slices.Backward(notes) {
		if n.System || !n.Updated.After(n.Created.Time) || !strings.HasPrefix(n.event().Text, "/") {
			continue
		}
		var data struct {
			Note *struct{ LastEditedBy *struct{} }
		}
		answered, err := c.ask(ctx, "ask whether a note on "+of.key()+" was edited", editQuery, map[string]string{"id": "gid://gitlab/Note/" + n.id()}, &data)
		if !answered || data.Note == nil {
			return edits, err
		}
		// GitLab's own pages go by the editor too, who is recorded only when the text changes.
		if edits[n.ID] = data.Note.LastEditedBy != nil; len(edits) == maxEditQuestions {
			break
		}
	}
	return edits, nil
}
