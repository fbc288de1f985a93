package plan

import (
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

func TestFetchedIs(t *testing.T) {
	made := time.Date(2027, 1, 1, 9, 0, 0, 400e6, time.UTC)
	markerOf := func(finding string) string {
		return marker.Marker{Kind: marker.Ticket, Finding: finding, PlaceKey: "home"}.String()
	}
	link := marker.Marker{Kind: marker.Link, Finding: "f1", PlaceKey: "home"}.String()
	text := func(title, body string) map[trackers.Field]string {
		return map[trackers.Field]string{trackers.Title: title, trackers.Body: body}
	}
	stranger := func(got *Fetched) { got.Marker, got.ByUs, got.Values = "", false, text("Printer", "Jammed") }
	transfer := func(got *Fetched) { got.ID, got.Key, got.Place.Name = "9", "OPS-4", "OPS" }
	byHand := func(t *record.Ticket, got *Fetched) {
		t.ByHand, t.StableKey, t.Baseline, t.TextKeys = true, "hand", nil, record.TextKeys(got.Ticket)
		t.Log, got.Marker, got.ByUs = []record.Entry{{Own: true, Marker: link}}, "", false
	}
	for _, c := range []struct {
		name   string
		change func(*record.Ticket, *Fetched)
		want   bool
	}{
		{"unchanged", func(*record.Ticket, *Fetched) {}, true},
		{"moved, with a new id", func(_ *record.Ticket, got *Fetched) { got.ID, got.Key = "9", "OPS-4" }, true},
		{"time rounded", func(_ *record.Ticket, got *Fetched) { got.Key, got.Created = "OPS-4", made.Truncate(time.Second) }, true},
		{"redated", func(_ *record.Ticket, got *Fetched) { got.Created = made.Add(time.Hour) }, true},
		{"by an earlier account", func(_ *record.Ticket, got *Fetched) { got.ByUs = false }, true},
		{"rewritten", func(_ *record.Ticket, got *Fetched) { got.Marker, got.Values = "", text("Mine", "Mine") }, true},
		{"marker altered", func(_ *record.Ticket, got *Fetched) { got.Marker = markerOf("f2") }, true},
		{"a stranger's with our key and time", func(_ *record.Ticket, got *Fetched) { stranger(got) }, false},
		{"a duplicate or a clone", func(_ *record.Ticket, got *Fetched) { got.Key, got.Created = "SEC-2", made.Add(time.Minute) }, false},
		{"another of ours from the same moment", func(_ *record.Ticket, got *Fetched) { got.Marker, got.Values = markerOf("f2"), text("XSS", "Other") }, false},
		{"another of ours, rewritten", func(_ *record.Ticket, got *Fetched) {
			got.Key, got.Marker, got.Values = "SEC-2", "", text("Mine", "Mine")
		}, false},
		{"never read", func(t *record.Ticket, _ *Fetched) { t.Created = time.Time{} }, true},
		{"never read, and another of ours", func(t *record.Ticket, got *Fetched) { t.Created, got.Marker = time.Time{}, markerOf("f2") }, false},
		{"never read, and a stranger's", func(t *record.Ticket, got *Fetched) { t.Created = time.Time{}; stranger(got) }, false},
		{"linked, and retitled", func(t *record.Ticket, got *Fetched) {
			byHand(t, got)
			got.Values, got.Events = text("Mine", ""), []trackers.Event{{Marker: link}}
		}, true},
		{"linked, with our comment deleted, and retitled", func(t *record.Ticket, got *Fetched) { byHand(t, got); got.Values = text("Mine", "Proof") }, true},
		{"linked, and rewritten before our comment", func(t *record.Ticket, got *Fetched) { byHand(t, got); t.Log, got.Values = nil, text("Mine", "Mine") }, true},
		{"linked, and moved with a new id before our comment", func(t *record.Ticket, got *Fetched) { byHand(t, got); t.Log = nil; transfer(got) }, true},
		{"linked, and a stranger's from the same moment in another place", func(t *record.Ticket, got *Fetched) { byHand(t, got); t.Log = nil; transfer(got); stranger(got) }, false},
		{"linked, and a look-alike from the same moment in its place", func(t *record.Ticket, got *Fetched) { byHand(t, got); got.ID, got.Key = "2", "SEC-2" }, false},
		{"linked, and a stranger's from the same moment", func(t *record.Ticket, got *Fetched) { byHand(t, got); stranger(got) }, false},
		{"linked by the first release, with our comment deleted", func(t *record.Ticket, got *Fetched) { byHand(t, got); t.TextKeys = nil }, true},
	} {
		ticket := &record.Ticket{ID: "1", Key: "SEC-1", Created: made, StableKey: marker.Key("f1", "home")}
		ticket.SetBaseline(trackers.Title, "Injection")
		ticket.SetBaseline(trackers.Body, "Proof")
		got := Fetched{ByUs: true, Ticket: trackers.Ticket{
			ID: "1", Key: "SEC-1", Created: made, Marker: markerOf("f1"), Values: text("Injection", "Proof"), Sealed: []trackers.Field{trackers.Title, trackers.Body},
		}}
		c.change(ticket, &got)
		if got := got.Is(ticket); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestMatchLog(t *testing.T) {
	start := time.Date(2027, 1, 1, 9, 0, 0, 0, time.UTC)
	event := func(id string, kind trackers.EventKind, minute int, text string) trackers.Event {
		return trackers.Event{ID: id, Kind: kind, At: start.Add(time.Duration(minute) * time.Minute), Text: text}
	}
	const closed, said = trackers.ClosedFixed, trackers.Commented
	logged := []trackers.Event{event("1", closed, 1, ""), event("2", said, 2, "/retest"), event("3", closed, 3, "")}
	for _, c := range []struct {
		name    string
		events  []trackers.Event
		redated bool
		want    []int
	}{
		{"unchanged", logged, false, []int{0, 1, 2}},
		{"ids shifted onto each other", []trackers.Event{event("3", closed, 1, ""), event("4", said, 2, "/retest"), event("5", closed, 3, "")}, false, []int{0, 1, 2}},
		{"an old id on a new event", []trackers.Event{logged[0], event("2", said, 9, "/retest")}, false, []int{0, NotLogged}},
		{"chatter in the moment of a command", []trackers.Event{event("7", said, 2, "Thanks"), event("8", said, 2, "/retest")}, false, []int{NotLogged, 1}},
		{"a new meaning", []trackers.Event{event("1", trackers.MarkedAccepted, 1, "")}, false, []int{0}},
		{"redated", []trackers.Event{event("7", closed, 61, ""), event("8", said, 62, "/retest"), event("9", closed, 63, ""), event("10", closed, 99, "")}, true, []int{0, 1, 2, NotLogged}},
	} {
		ticket := &record.Ticket{}
		for _, e := range logged {
			ticket.Log = append(ticket.Log, record.Entry{Key: ticket.EntryKey(e.ID), Kind: e.Kind, At: e.At, Text: e.Text})
		}
		first, later := MatchLog(ticket, c.events, c.redated), MatchLog(ticket, c.events, false)
		if !slices.Equal(first, c.want) || !slices.Equal(later, c.want) {
			t.Errorf("%s: got %v, and %v at the next read; want %v", c.name, first, later, c.want)
		}
	}
}
