package folder

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
)

// record is the content of a ticket's file. store.go takes the place of a real
// adapter's API client, and expects one writer at a time.
type record struct {
	Key              string
	Author           trackers.Actor
	Created, Updated time.Time
	Marker           string // sealed
	Values           map[trackers.Field]string
	State            trackers.State
	Labels           []string
	Events           []trackers.Event
	Comments         map[string]string // the whole text, by event id
}

func (r *record) log(event trackers.Event) {
	event.ID, event.At = strconv.Itoa(len(r.Events)+1), time.Now().UTC()
	r.Events = append(r.Events, event)
}

func (r *record) comment(by trackers.Actor, marker, text string) (id string) {
	r.log(trackers.Event{Kind: trackers.Commented, Actor: by, Marker: marker, Text: markdown.FirstLine(text)})
	id = r.Events[len(r.Events)-1].ID
	if r.Comments == nil {
		r.Comments = map[string]string{}
	}
	r.Comments[id] = text
	return id
}

func (r *record) setState(by trackers.Actor, state trackers.State) {
	kind := trackers.ClosedNotPlanned
	switch state {
	case trackers.Open:
		kind = trackers.Reopened
	case trackers.Done:
		kind = trackers.ClosedFixed
	default:
		state = trackers.NotPlanned
	}
	if r.State != state {
		r.State = state
		r.log(trackers.Event{Kind: kind, Actor: by, Text: string(state)})
	}
}

func (r *record) setLabel(by trackers.Actor, label string, on bool) {
	switch i := slices.Index(r.Labels, label); {
	case on && i < 0:
		r.Labels = append(r.Labels, label)
		r.log(trackers.Event{Kind: trackers.Labeled, Actor: by, Text: label})
	case !on && i >= 0:
		r.Labels = slices.Delete(r.Labels, i, i+1)
		r.log(trackers.Event{Kind: trackers.Unlabeled, Actor: by, Text: label})
	}
}

func (t *tracker) authenticate() error {
	want, fileErr := os.ReadFile(filepath.Join(t.Root, "token"))
	got, err := t.Token()
	if fileErr != nil || err != nil || subtle.ConstantTimeCompare([]byte(got), []byte(strings.TrimSpace(string(want)))) != 1 {
		return &trackers.Error{
			Kind: trackers.Refused, Credential: true, Op: "open " + t.Root,
			Detail: "the token is not accepted", Remedy: `make it equal to the file "token" in that folder`,
		}
	}
	return nil
}

// classify turns a file error into a tracker's. A file is replaced in one step, so no write has an Unknown outcome.
func classify(op string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		return &trackers.Error{Kind: trackers.Refused, Op: op, Detail: err.Error(), Remedy: "see that it exists and can be written"}
	}
	return &trackers.Error{Kind: trackers.Transient, Op: op, Detail: err.Error()}
}

func (t *tracker) path(key string) string { return filepath.Join(t.Root, key+".json") }

func (t *tracker) load(key string) (record, error) {
	var r record
	text, err := os.ReadFile(t.path(key))
	// The decoder's own error could quote the ticket.
	if err == nil && (json.Unmarshal(text, &r) != nil || r.Values == nil) {
		err = errors.New("the file is not a ticket")
	}
	r.Key = key
	return r, err
}

func (t *tracker) save(r *record) error {
	r.Updated = time.Now().UTC()
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return replace(t.path(r.Key), text)
}

// add stores a new ticket. A counter keeps a deleted ticket's key from being used again.
func (t *tracker) add(place string, r *record) error {
	counter, last := filepath.Join(t.Root, place, "last"), 0
	text, err := os.ReadFile(counter)
	if err == nil {
		last, err = strconv.Atoi(string(text))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	number := strconv.Itoa(last + 1)
	if err := replace(counter, []byte(number)); err != nil {
		return err
	}
	r.Key, r.State, r.Created = place+"/"+number, trackers.Open, time.Now().UTC()
	return t.save(r)
}

func replace(path string, content []byte) error {
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
