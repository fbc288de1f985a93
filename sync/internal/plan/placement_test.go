package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestWhichRouteGovernsATicket(t *testing.T) {
	here, there := record.Place{ID: "1", Name: "acme/shop"}, record.Place{ID: "2", Name: "acme/other"}
	to := func(place record.Place, name string, minimum model.Severity) RoutePlace {
		route := loadRoutes(t, "[{tracker: a, into: x, allow_public: true}]")[0]
		route.Name, route.Match.MinSeverity = name, minimum
		return RoutePlace{Route: route, Into: place.Name, Place: place}
	}
	notAsked := to(record.Place{Name: "ACME/Shop"}, "by name", 0)
	for _, c := range []struct {
		name, filedBy string
		filedIn       record.Place
		routes        []RoutePlace
		want          string
	}{
		{"the one that filed it", "b", here, []RoutePlace{to(here, "a", 0), to(here, "b", model.Critical)}, "b, public"},
		{"a position is no name", "#2", here, []RoutePlace{to(here, "#1", 0), to(here, "#2", 0)}, "#1, public"},
		{"the first that matches", "", here, []RoutePlace{to(here, "a", model.Critical), to(here, "b", 0)}, "b, public"},
		{"the first, if none matches", "", here, []RoutePlace{to(here, "a", model.Critical), to(here, "b", model.Critical)}, "a, public"},
		{"by name until the tracker is asked", "", here, []RoutePlace{notAsked}, "by name, public"},
		{"moved to another route's place", "a", there, []RoutePlace{to(there, "a", 0), to(here, "b", 0)}, "b, public"},
		{"moved away", "a", there, []RoutePlace{to(there, "a", 0)}, "a, moved away"},
		{"its route was removed", "a", here, nil, "defaults"},
	} {
		t.Run(c.name, func(t *testing.T) {
			route, movedAway := Placement{
				Ticket: &record.Ticket{Place: here, FiledIn: c.filedIn.Key(), Route: c.filedBy}, About: model.Subject{Severity: model.High},
				Routes: c.routes, Defaults: &config.Route{Name: "defaults", AllowPublic: true},
			}.Route()
			got := route.Name
			if route.AllowPublic {
				got += ", public"
			}
			if movedAway {
				got += ", moved away"
			}
			equal(t, got, c.want)
		})
	}
}

// readTicket returns a ticket that has been read, and shows the finding f1.
func readTicket(id string) *record.Ticket {
	return &record.Ticket{Seq: 1, ID: id, Created: noon, Read: noon, Members: []record.Member{{Finding: "f1", Shown: noon}}}
}

func unlinkedFrom(t *record.Ticket, finding string) {
	t.Log = append(t.Log, record.Entry{Marker: marker.Marker{Kind: marker.Unlink, Finding: finding}.String()})
}

func TestTheOlderOfTwoTicketsKeepsTheFinding(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(*record.Ticket)
		want   bool
	}{
		{"9 is older than 10", func(*record.Ticket) {}, true},
		{"the time comes before the id", func(a *record.Ticket) { a.Created = noon.Add(time.Second) }, false},
		{"out of reach", func(a *record.Ticket) { a.Gone = true }, false},
		{"never read", func(a *record.Ticket) { a.Read = time.Time{} }, false},
		{"the finding is leaving it", func(a *record.Ticket) { a.Members[0].Leaving = marker.Refiled }, false},
		{"it does not show the finding yet", func(a *record.Ticket) { a.Members[0].Shown = time.Time{} }, false},
	} {
		a := readTicket("9")
		c.change(a)
		if got := KeepsFinding(a, readTicket("10"), "f1"); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestWhenARepeatSharesATicket(t *testing.T) {
	for _, c := range []struct {
		name             string
		change           func(earlier *record.Finding, its *record.Ticket)
		shares, mayExist bool
	}{
		{name: "the same bug in an earlier session", change: func(*record.Finding, *record.Ticket) {}, shares: true},
		{name: "in the same session", change: func(f *record.Finding, _ *record.Ticket) { f.Session = "s2" }},
		{name: "the settled one was found later", change: func(f *record.Finding, _ *record.Ticket) { f.Found = noon.Add(time.Hour) }},
		{name: "the ticket is out of reach", change: func(_ *record.Finding, its *record.Ticket) { its.Gone = true }},
		{name: "it was unlinked from that ticket", change: func(_ *record.Finding, its *record.Ticket) { unlinkedFrom(its, "f2") }},
		{name: "the create had no answer", mayExist: true, change: func(f *record.Finding, _ *record.Ticket) {
			f.Links, f.Wants = nil, []record.Want{{Creating: &record.Intent{}}}
		}},
	} {
		earlier := &record.Finding{ID: "f1", Session: "s1", Status: model.Remediated, Links: []record.Link{{Ticket: 1}}}
		its := readTicket("1")
		c.change(earlier, its)
		share, mayExist := Sharing{Others: []*record.Finding{earlier}, Tickets: map[uint64]*record.Ticket{1: its}}.
			For(&record.Finding{ID: "f2", Session: "s2", Found: noon})
		shared := share.Ticket
		if (shared == its) != c.shares || mayExist != c.mayExist {
			t.Errorf("%s: shares %t, may exist %t", c.name, shared == its, mayExist)
		}
	}
}

func TestWhenARetestsCopyJoinsTheOriginalsTicket(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(*record.Finding, *record.Ticket)
		want   bool
	}{
		{"a new copy", func(*record.Finding, *record.Ticket) {}, true},
		{"no copy", func(f *record.Finding, _ *record.Ticket) { f.CopyOf = "" }, false},
		{"settled", func(f *record.Finding, _ *record.Ticket) { f.Status = model.Remediated }, false},
		{"it has a ticket", func(f *record.Finding, _ *record.Ticket) { f.Links = []record.Link{{}} }, false},
		{"the ticket has unread markers", func(_ *record.Finding, its *record.Ticket) { its.HasNewMarkers = true }, false},
		{"it was unlinked from the ticket", func(_ *record.Finding, its *record.Ticket) { unlinkedFrom(its, "f2") }, false},
	} {
		f, its := &record.Finding{ID: "f2", CopyOf: "f1", Status: model.Open}, readTicket("1")
		c.change(f, its)
		if got := JoinsOriginal(f) && TakesCopy(its, f); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}
