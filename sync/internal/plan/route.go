package plan

import (
	"errors"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// MatchedRoute is a route that matches a finding, with the destination that it gives that finding.
type MatchedRoute struct {
	Route *config.Route
	// Want has the route's name, its remote and its filled `into`.
	Want record.Want
	// Err says why the route's `into` could not be filled.
	Err error
}

// Remote returns the identity of a connection: where it goes, not what the config calls it.
func Remote(t *config.Tracker) string { return marker.Key(t.Adapter.Type, t.URL)[:8] }

// MatchedRoutes returns the routes that match, and only the first of those with one destination.
func MatchedRoutes(routes []*config.Route, subject model.Subject) []MatchedRoute {
	var matches []MatchedRoute
	for _, route := range routes {
		if !route.Matches(subject) {
			continue
		}
		into, err := route.Destination(subject)
		if err == nil && !route.Hold && route.Tracker.IsPrevious(into) {
			err = errors.New("into leads to one of the tracker's previous_places, which get no new tickets")
		}
		matched := MatchedRoute{Route: route, Want: record.Want{Route: route.Name, Remote: Remote(route.Tracker), Into: into}, Err: err}
		if !slices.ContainsFunc(matches, func(m MatchedRoute) bool { return m.Want.Destination() == matched.Want.Destination() }) {
			matches = append(matches, matched)
		}
		if !route.Continue {
			break
		}
	}
	return matches
}

// FindingCase is everything that the planner knows about one finding, apart from its tickets.
type FindingCase struct {
	Finding       *record.Finding
	MatchedRoutes []MatchedRoute
	// PlaceKeys has the key of each matched route's place by destination, where it is known.
	PlaceKeys map[string]string
	// BeforeImport says that the session was last updated before import_since.
	BeforeImport bool
	Now          time.Time
}

// FindingOutcome is the plan for one finding.
type FindingOutcome struct {
	Wants       []record.Want
	Unrouted    Reason
	Transitions []Action
	Attention   []record.Trouble
	Wake        time.Time
}

// Finding plans which tickets a finding is still to get, and the end of its accepted risk.
func Finding(c FindingCase) FindingOutcome {
	var out FindingOutcome
	f := c.Finding
	// A create that got no answer may have succeeded, so it is kept whatever else has changed.
	out.Wants = slices.DeleteFunc(slices.Clone(f.Wants), func(w record.Want) bool { return w.Creating == nil })
	switch {
	case f.Gone, !f.Missing.IsZero():
	case f.NeedsContent && f.Status.Unsettled():
		if len(f.Links)+len(out.Wants) == 0 {
			out.Unrouted = Queued
		}
	case f.Status.Unsettled():
		c.route(&out)
	case f.Status == model.AcceptedRisk && !f.NeedsHistory:
		c.expire(&out)
	case !f.Status.Known():
		out.needAttention(UnknownStatus, "the platform gives the status "+string(f.Status)+", which this version does not know", "nothing is done about the finding until it has a known status; look for a newer findingsync")
	}
	return out
}

func (out *FindingOutcome) needAttention(reason Reason, detail, remedy string) {
	out.Attention = append(out.Attention, record.Trouble{Reason: string(reason), Detail: detail, Remedy: remedy})
}

// route chooses the destinations. Until the finding has its first ticket, every matching route counts. After
// that, it gets only as many tickets as it was routed to at that time. A ticket too many in one tracker,
// as a lost state file or a link can leave, does not take the place of another tracker's.
func (c FindingCase) route(out *FindingOutcome) {
	f := c.Finding
	have := f.Places() + len(out.Wants)
	room := len(c.MatchedRoutes)
	switch {
	case have > 0:
		room = f.Fanout - have
	case c.BeforeImport:
		out.Unrouted = BeforeImport
		return
	default:
		out.Unrouted = NoRoute
	}
	served := servedRemotes(f.Links, out.Wants)
	for _, matched := range c.missing(out.Wants) {
		owed := !served[matched.Want.Remote] && len(served) < f.Trackers
		if room <= 0 && !owed {
			continue
		}
		room--
		served[matched.Want.Remote] = true
		switch {
		case matched.Err != nil:
			out.Unrouted = BadRoute
			out.needAttention(BadRoute, "route "+matched.Route.Name+": "+matched.Err.Error(), "correct the project's metadata or the route's into")
		case matched.Route.Hold:
			out.Unrouted = Held
		default:
			if old := f.Want(matched.Want.Destination()); old != nil {
				matched.Want.Retry = old.Retry
			}
			matched.Want.PlaceKey = c.PlaceKeys[matched.Want.Destination()]
			out.Wants = append(out.Wants, matched.Want)
		}
	}
	if len(f.Links)+len(out.Wants) > 0 {
		out.Unrouted = ""
	}
}

// servedRemotes returns the trackers in which a finding has a ticket or an unanswered create.
func servedRemotes(links []record.Link, creating []record.Want) map[string]bool {
	served := map[string]bool{}
	for _, link := range links {
		served[link.Remote] = true
	}
	for _, want := range creating {
		served[want.Remote] = true
	}
	return served
}

// missing returns the matched routes that have neither a ticket nor an unanswered create. Those on a tracker where
// the finding has no ticket at all come first.
func (c FindingCase) missing(creating []record.Want) []MatchedRoute {
	var first, last []MatchedRoute
	taken := slices.Clone(c.Finding.Links)
	for _, want := range creating {
		taken = append(taken, record.Link{Remote: want.Remote, PlaceKey: want.PlaceKey})
	}
	before := len(taken)
	for _, matched := range c.MatchedRoutes {
		remote, placeKey := matched.Want.Remote, c.PlaceKeys[matched.Want.Destination()]
		switch {
		case placeKey != "" && slices.ContainsFunc(taken, func(l record.Link) bool { return l.Remote == remote && l.PlaceKey == placeKey }): // it has its ticket
		case slices.ContainsFunc(taken[:before], func(l record.Link) bool { return l.Remote == remote }):
			last = append(last, matched)
		default:
			first = append(first, matched)
		}
		// Two spellings of one place get one ticket.
		taken = append(taken, record.Link{Remote: remote, PlaceKey: placeKey})
	}
	return append(first, last...)
}

// expire opens a finding again when the date of its accepted risk has come.
func (c FindingCase) expire(out *FindingOutcome) {
	f := c.Finding
	changes := newTimeline(f, f.Status).changes
	if len(changes) == 0 {
		return
	}
	last := changes[len(changes)-1]
	until, cause := last.mark.Until, expiryCause(last.Key)
	switch {
	case until.IsZero(): // accepted for good
	case c.Now.Before(until):
		out.Wake = until
	case f.Refused == cause:
		out.needAttention(TransitionRefused, "the accepted risk has expired, and the platform refused to open the finding", "open the finding on the platform")
	default:
		out.Transitions = append(out.Transitions, Action{
			Kind: Transition, Reason: RiskExpired, Finding: f.ID, To: model.Open, Basis: ByPolicy,
			Text:   "The risk was accepted until " + until.Format(time.DateOnly),
			Marker: marker.Marker{Kind: marker.Transition, Why: marker.Expired, Causes: []string{cause}},
		})
	}
}
