package folder

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
)

const (
	maxTitle = 200
	maxBody  = 64 << 10
)

var self = trackers.Actor{ID: "findingsync", Login: "findingsync"}

type tracker struct {
	settings
	url string
}

func (t *tracker) ticket(r record) trackers.Ticket {
	place := path.Dir(r.Key)
	marker, sealed := trackers.Unseal(r.Marker, r.Values)
	return trackers.Ticket{
		ID: r.Key, Key: r.Key, URL: t.url + "/" + r.Key + ".json", Place: trackers.Place{ID: place, Name: place},
		Version: strconv.FormatInt(r.Updated.UnixNano(), 36), Created: r.Created, Author: r.Author,
		Marker: marker, Sealed: sealed, State: r.State, Labels: r.Labels, Values: r.Values,
	}
}

// render escapes untrusted text, and cuts it to the tracker's limits.
func render(content trackers.Content) map[trackers.Field]string {
	return map[trackers.Field]string{
		trackers.Title: markdown.Title(content.Title, maxTitle),
		trackers.Body:  markdown.Render(content.Body, maxBody),
	}
}

func (t *tracker) Check(_ context.Context, probe trackers.Probe) (trackers.Report, error) {
	report := trackers.Report{Account: self}
	if err := t.authenticate(); err != nil || probe.Destination == nil {
		return report, err
	}
	name := cmp.Or(probe.Destination.ID, probe.Destination.Name)
	if info, err := os.Stat(filepath.Join(t.Root, name)); err == nil && info.IsDir() {
		report.Place = trackers.Place{ID: name, Name: name}
	} else {
		report.Problems = []trackers.Problem{{Key: "into", What: t.Root + " has no folder " + name, Remedy: "create it"}}
	}
	return report, nil
}

func (t *tracker) Changes(_ context.Context, feeds []trackers.Feed) ([]trackers.FeedResult, error) {
	if err := t.authenticate(); err != nil {
		return nil, err
	}
	results := make([]trackers.FeedResult, len(feeds))
	for i, feed := range feeds {
		asOf := time.Now()
		changes, err := t.changes(feed)
		results[i] = trackers.FeedResult{Changes: changes, AsOf: asOf, Err: classify("list "+feed.Place.Name, err)}
	}
	return results, nil
}

// changes fails rather than return part of the list, because the engine creates again a ticket that it does not find.
func (t *tracker) changes(feed trackers.Feed) ([]trackers.Change, error) {
	files, err := os.ReadDir(filepath.Join(t.Root, feed.Place.ID))
	if err != nil {
		return nil, err
	}
	var changes []trackers.Change
	for _, file := range files {
		number, isTicket := strings.CutSuffix(file.Name(), ".json")
		if !isTicket {
			continue
		}
		r, err := t.load(feed.Place.ID + "/" + number)
		if err != nil {
			return nil, err
		}
		if !r.Updated.Before(feed.Since) {
			ticket := t.ticket(r)
			changes = append(changes, trackers.Change{
				ID: ticket.ID, Key: ticket.Key, Place: ticket.Place, Version: ticket.Version, Author: ticket.Author, Marker: ticket.Marker,
				MarkedComments: slices.ContainsFunc(r.Events, func(e trackers.Event) bool { return e.Marker != "" }),
			})
		}
	}
	return changes, nil
}

func (t *tracker) Get(_ context.Context, refs []trackers.Ref) ([]trackers.Result, error) {
	if err := t.authenticate(); err != nil {
		return nil, err
	}
	results := make([]trackers.Result, len(refs))
	for i, ref := range refs {
		switch r, err := t.load(ref.Key); {
		case errors.Is(err, fs.ErrNotExist):
			results[i].Gone = true
		case err != nil:
			results[i].Err = classify("read "+ref.Key, err)
		default:
			results[i].Ticket = t.ticket(r)
			results[i].Ticket.Events = r.Events
		}
	}
	return results, nil
}

func (t *tracker) Create(_ context.Context, into trackers.Destination, drafts []trackers.Draft) ([]trackers.Result, error) {
	if err := t.authenticate(); err != nil {
		return nil, err
	}
	results := make([]trackers.Result, len(drafts))
	for i, draft := range drafts {
		values := render(draft.Content)
		r := record{Author: self, Values: values, Marker: trackers.Seal(draft.Marker, values), Labels: draft.Labels}
		if err := t.add(cmp.Or(into.ID, into.Name), &r); err != nil {
			results[i].Err = classify("create a ticket in "+into.Name, err)
			continue
		}
		results[i].Ticket = t.ticket(r)
		if draft.Assignee != "" {
			results[i].Warnings = []string{"left out the assignee, which this tracker does not have"}
		}
	}
	return results, nil
}

func (t *tracker) Edit(_ context.Context, ref trackers.Ref, edit trackers.Edit) (trackers.Ticket, error) {
	r, err := t.update(ref.Key, func(r *record) {
		if len(edit.Fields) > 0 {
			// The new seal covers what is written now and what was still ours,
			// but never a value that a person wrote.
			_, stillOurs := trackers.Unseal(r.Marker, r.Values)
			sealed := map[trackers.Field]string{}
			for field, value := range render(edit.Content) {
				sealed[field] = "\x00" // equals no value, so the field stays unsealed
				if slices.Contains(edit.Fields, field) {
					r.Values[field], sealed[field] = value, value
				} else if slices.Contains(stillOurs, field) {
					sealed[field] = r.Values[field]
				}
			}
			r.Marker = trackers.Seal(edit.Marker, sealed)
		}
		for _, label := range edit.AddLabels {
			r.setLabel(self, label, true)
		}
		for _, label := range edit.RemoveLabels {
			r.setLabel(self, label, false)
		}
	})
	return t.ticket(r), err
}

func (t *tracker) Comment(_ context.Context, ref trackers.Ref, body trackers.Document, marker string) (trackers.Event, error) {
	r, err := t.update(ref.Key, func(r *record) { r.comment(self, marker, markdown.Render(body, maxBody)) })
	if err != nil {
		return trackers.Event{}, err
	}
	return r.Events[len(r.Events)-1], nil
}

func (t *tracker) SetState(_ context.Context, ref trackers.Ref, state trackers.State) (trackers.Ticket, error) {
	r, err := t.update(ref.Key, func(r *record) { r.setState(self, state) })
	return t.ticket(r), err
}

func (t *tracker) update(key string, change func(*record)) (record, error) {
	if err := t.authenticate(); err != nil {
		return record{}, err
	}
	r, err := t.load(key)
	if err == nil {
		change(&r)
		err = t.save(&r)
	}
	return r, classify("change "+key, err)
}
