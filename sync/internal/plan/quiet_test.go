package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// repeats puts findings with one title on the ticket.
func (s *scene) repeats(ids ...string) {
	s.Route.Dedupe = config.DedupeSimilar
	for _, id := range ids {
		s.add(id, marker.Join).Repeat = "title"
	}
}

// hasQuietRepeat has f2 announced as a repeat, and f3 covered by that comment.
func (s *scene) hasQuietRepeat() {
	s.repeats("f2", "f3")
	s.sync()
}

func TestQuietRepeats(t *testing.T) {
	const counted = "edit body (repeat)"
	runTicketCases(t, []ticketCase{
		{name: "only the first gets a comment", given: func(s *scene) { s.repeats("f2", "f3", "f4") }, want: []string{"comment (repeat)", counted}},
		{name: "a later one only raises the count", want: []string{counted}, given: func(s *scene) {
			s.hasQuietRepeat()
			s.repeats("f4")
		}},
		{name: "a worse one is news", want: []string{"comment (repeat)", "edit body priority +severity:critical -severity:high (finding_edited)"}, given: func(s *scene) {
			s.hasQuietRepeat()
			s.repeats("f4")
			s.Findings["f4"].Severity = model.Critical
		}},
		{name: "one after a close is news", want: []string{"comment (repeat)", counted}, given: func(s *scene) {
			s.hasQuietRepeat()
			s.close(developer)
			s.reopen(developer)
			s.repeats("f4")
		}},
		{name: "without dedupe each gets a comment", want: []string{"comment (repeat)", "comment (repeat)"}, given: func(s *scene) {
			s.repeats("f2", "f3")
			s.Route.Dedupe = config.DedupeOff
		}},
		{name: "one that is given another title is named", want: []string{"comment (repeat)"}, says: "f3", given: func(s *scene) {
			s.hasQuietRepeat()
			s.Findings["f3"].Repeat = "other"
		}},
		{name: "one that a new state file would put elsewhere is named", want: []string{"comment (repeat)"}, says: "f3", given: func(s *scene) {
			s.hasQuietRepeat()
			s.Strays = map[string]bool{"f3": true}
		}},
		{name: "one that a new state file would take for news is named now", says: "as finding f3",
			want: []string{"comment (repeat)", "edit body priority +severity:critical -severity:high (finding_edited)"},
			given: func(s *scene) {
				s.hasQuietRepeat()
				s.Findings["f3"].Severity = model.Critical
			}},
		{name: "a merged one that is named later is no new merge", want: []string{"comment (repeat)"}, says: "Found again", given: func(s *scene) {
			s.hasQuietRepeat()
			s.Ticket.Member("f3").Merged, s.Findings["f3"].Repeat = true, "other"
		}},
		{name: "one in the second wording that has its title is named", want: []string{"comment (repeat)"}, says: "f3", given: func(s *scene) {
			s.hasQuietRepeat()
			second := s.Ticket.Covers[0]
			second.Wording, s.Ticket.Member("f3").Wording = "f9", "f9"
			s.Ticket.Covers = append(s.Ticket.Covers, second)
		}},
		{name: "a person's text in a place that the routes have left gets the count once", want: []string{"comment (repeat)"}, says: "seen 3 times", given: func(s *scene) {
			s.Ticket.PeopleEdited = []trackers.Field{trackers.Body}
			s.hasQuietRepeat()
			s.LeftBehind = true
		}},
		{name: "a person's text is left alone, and the tenth gets a comment", want: []string{"comment (repeat)"}, says: "seen 10 times", given: func(s *scene) {
			s.Ticket.PeopleEdited = []trackers.Field{trackers.Body}
			s.hasQuietRepeat()
			s.repeats("f4", "f5", "f6", "f7", "f8", "f9", "f10")
		}},
	})
}

func TestWhichFindingsACoverTakes(t *testing.T) {
	place := record.Link{Remote: "a", PlaceKey: "x"}
	for _, c := range []struct {
		name   string
		change func(*Repeater, *record.Ticket)
		want   bool
	}{
		{"one that is routed there", func(*Repeater, *record.Ticket) {}, true},
		{"a settled one", func(r *Repeater, _ *record.Ticket) { r.Finding.Status = model.Remediated }, true},
		{"one that has a ticket there", func(r *Repeater, _ *record.Ticket) { r.Finding.Links = []record.Link{place} }, false},
		{"one whose title leads to another ticket", func(r *Repeater, _ *record.Ticket) { r.Shared = &record.Ticket{Seq: 9} }, false},
		{"one that was split off", func(r *Repeater, _ *record.Ticket) { r.Finding.Split = "f2" }, false},
		{"one that a former place's ticket counts", func(r *Repeater, _ *record.Ticket) { r.CountedBefore = true }, false},
		{"one whose last ticket is owed to another tracker", func(r *Repeater, _ *record.Ticket) {
			r.Finding.Links, r.Finding.Spread = []record.Link{{Remote: "a", PlaceKey: "former"}}, record.Spread{Fanout: 2, Trackers: 2}
			r.MatchedRoutes = append(r.MatchedRoutes, MatchedRoute{Route: r.MatchedRoutes[0].Route, Want: record.Want{Remote: "b"}})
		}, false},
		{"one on hold", func(r *Repeater, _ *record.Ticket) { r.MatchedRoutes[0].Route.Hold = true }, false},
		{"one that is routed elsewhere", func(r *Repeater, _ *record.Ticket) { r.MatchedRoutes = nil }, false},
		{"one that is routed elsewhere, but was counted", func(r *Repeater, its *record.Ticket) {
			r.MatchedRoutes, its.Agreed.Seen, its.Agreed.LastSeen = nil, 3, noon
		}, true},
		{"without a cover or a shared title", func(_ *Repeater, its *record.Ticket) { its.Covers = nil }, false},
	} {
		want := record.Want{Remote: "a", Into: "X"}
		r := Repeater{FindingCase: FindingCase{
			Finding:       &record.Finding{ID: "f2", Session: "s2", Status: model.Open, Repeat: "title", Found: noon},
			MatchedRoutes: []MatchedRoute{{Route: &config.Route{Dedupe: config.DedupeExact}, Want: want}}, PlaceKeys: map[string]string{want.Destination(): "x"},
		}}
		its := &record.Ticket{Seq: 1, Covers: []record.Cover{{Repeat: "title"}}}
		c.change(&r, its)
		if got := r.Joins(its, place, false); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestRepeatThatIsFoundAgainOnAFormerPlacesTicketIsOwedNoFurtherOne(t *testing.T) {
	wants := []record.Want{{Remote: "a", Into: "new"}, {Remote: "b"}}
	f := &record.Finding{Links: []record.Link{{Remote: "a", PlaceKey: "former"}}, Wants: wants, Spread: record.Spread{Fanout: 2, Trackers: 2}}
	matches := []MatchedRoute{{Route: &config.Route{}, Want: wants[0]}, {Route: &config.Route{}, Want: wants[1]}}
	equal(t, Repeater{FindingCase: FindingCase{Finding: f, MatchedRoutes: matches}}.Spread(), f.Spread)
}

func TestTitleOnTwoTicketsLeadsToTheOneThatHadItWhenTheRepeatWasFound(t *testing.T) {
	sharing := Sharing{Tickets: map[uint64]*record.Ticket{}}
	for i, id := range []string{"f1", "f2"} { // Ticket 1 names its finding at 13:00, and ticket 2 at 14:00.
		on := record.Member{Finding: id, Shown: noon.Add(time.Duration(i+1) * time.Hour)}
		its := &record.Ticket{Seq: uint64(i + 1), Members: []record.Member{on}, Covers: []record.Cover{{Member: on, Repeat: "title"}}}
		sharing.Tickets[its.Seq] = its
		sharing.Others = append(sharing.Others, &record.Finding{ID: id, Session: id, Links: []record.Link{{Ticket: its.Seq}}})
	}
	for found, want := range map[time.Duration]uint64{0: 1, 90 * time.Minute: 1, 3 * time.Hour: 2} {
		f := &record.Finding{ID: "f3", Session: "s3", Repeat: "title", Found: noon.Add(found)}
		share, _ := sharing.Narrowed().For(f)
		equal(t, share.Ticket.Seq, want)
		equal(t, sharing.Strays(sharing.Tickets[1], f), want != 1)
	}
}

func TestRepeatTakesTheLeadingWordingOfThePlaceThatItIsRoutedTo(t *testing.T) {
	its := &record.Ticket{Seq: 1, Remote: "a", FiledIn: "x"}
	sharing := Sharing{Place: its.Home(), Tickets: map[uint64]*record.Ticket{1: its}}
	for _, on := range []record.Member{{Finding: "f1", Wording: "f1", Serves: "a.y"}, {Finding: "f2"}, {Finding: "f3", Wording: "f3"}, {Finding: "f4", Wording: "f4", Serves: "a.y"}} {
		its.Members, its.Covers = append(its.Members, on), append(its.Covers, record.Cover{Member: on, Repeat: "title"})
		sharing.Others = append(sharing.Others, &record.Finding{ID: on.Finding, Session: on.Finding, Links: []record.Link{its.LinkFor(on)}})
	}
	f := &record.Finding{ID: "f5", Session: "s5", Repeat: "title"}
	for _, s := range []Sharing{sharing, sharing.Narrowed()} {
		share, _ := s.For(f)
		equal(t, share.Member(f, record.Spread{}), record.Member{Finding: "f5", How: marker.Join})
	}
}

func TestQuietRepeatStraysIfOnlyASplitLeadsToItsTicket(t *testing.T) {
	its := &record.Ticket{Seq: 1, Members: []record.Member{{Finding: "f1"}, {Finding: "f2"}}}
	sharing := Sharing{Tickets: map[uint64]*record.Ticket{1: its}}
	for split, want := range map[string]bool{"": false, "f1": false, "f2": true, "elsewhere": true} {
		if got := sharing.Strays(its, &record.Finding{ID: "f2", Split: split}); got != want {
			t.Errorf("split off with %q: got %t", split, got)
		}
	}
}

func TestTicketTooManyInATrackerCrowdsOutAQuietRepeat(t *testing.T) {
	link, want := record.Link{Ticket: 1, Remote: "a", PlaceKey: "x"}, record.Want{Remote: "a", Into: "X"}
	for _, hold := range []bool{false, true} {
		for fanout, crowded := range map[int]bool{1: true, 2: false} {
			c := FindingCase{
				Finding:       &record.Finding{Links: []record.Link{link, {Ticket: 2, Remote: "a", PlaceKey: "y"}}, Spread: record.Spread{Fanout: fanout}},
				MatchedRoutes: []MatchedRoute{{Route: &config.Route{Dedupe: config.DedupeExact, Hold: hold}, Want: want}}, PlaceKeys: map[string]string{want.Destination(): "x"},
			}
			equal(t, c.CrowdedOut(link), crowded)
		}
	}
}
