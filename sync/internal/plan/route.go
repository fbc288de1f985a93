package plan

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Target is a destination that a route gives a finding.
type Target struct {
	Route *config.Route
	// Want has the route's name, its remote and its filled `into`.
	Want record.Want
	// Err says why the route's `into` could not be filled.
	Err error
}

// Remote returns the identity of a connection: where it goes, not what the config calls it.
func Remote(t *config.Tracker) string { return marker.Key(t.Adapter.Type, t.URL)[:8] }

// Targets returns the destinations of the routes that match, each once.
func Targets(routes []*config.Route, subject model.Subject) []Target {
	var targets []Target
	for _, route := range routes {
		if !route.Matches(subject) {
			continue
		}
		into, err := route.Destination(subject)
		target := Target{Route: route, Want: record.Want{Route: route.Name, Remote: Remote(route.Tracker), Into: into}, Err: err}
		if !slices.ContainsFunc(targets, func(t Target) bool { return t.Want.Destination() == target.Want.Destination() }) {
			targets = append(targets, target)
		}
		if !route.Continue {
			break
		}
	}
	return targets
}

// FindingCase is all that bears on one finding apart from its tickets.
type FindingCase struct {
	Finding *record.Finding
	Targets []Target
	// PlaceKeys has the key of each target's place by destination, where it is known.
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
	// A create that may have happened is looked for whatever else has changed.
	out.Wants = slices.DeleteFunc(slices.Clone(f.Wants), func(w record.Want) bool { return w.Creating == nil })
	switch {
	case f.Gone:
	case f.Status.Unsettled():
		c.route(&out)
	case f.Status == model.AcceptedRisk && !f.NeedsHistory:
		c.expire(&out)
	case !f.Status.Known():
		out.attend(UnknownStatus, "the platform gives the status "+string(f.Status)+", which this version does not know", "nothing is done about the finding until it has a known status; look for a newer findingsync")
	}
	return out
}

func (out *FindingOutcome) attend(reason Reason, detail, remedy string) {
	out.Attention = append(out.Attention, record.Trouble{Reason: string(reason), Detail: detail, Remedy: remedy})
}

// route is free until the finding has its first ticket. From then on it only
// completes the number of tickets that the finding was routed to at that time.
func (c FindingCase) route(out *FindingOutcome) {
	f := c.Finding
	have := f.Places() + len(out.Wants)
	room := len(c.Targets)
	if have > 0 {
		room = f.Fanout - have
	} else if out.Unrouted = NoRoute; c.BeforeImport {
		out.Unrouted = BeforeImport
		return
	}
	for _, target := range c.missing(out.Wants) {
		if room <= 0 {
			break
		}
		room--
		switch {
		case target.Err != nil:
			out.Unrouted = BadRoute
			out.attend(BadRoute, "route "+target.Route.Name+": "+target.Err.Error(), "correct the project's metadata or the route's into")
		case target.Route.Hold:
			out.Unrouted = Held
		default:
			if old := f.Want(target.Want.Destination()); old != nil {
				target.Want.Retry = old.Retry
			}
			target.Want.PlaceKey = c.PlaceKeys[target.Want.Destination()]
			out.Wants = append(out.Wants, target.Want)
		}
	}
	if len(f.Links)+len(out.Wants) > 0 {
		out.Unrouted = ""
	}
}

// missing returns the targets that have no ticket, those on a tracker that has none first.
func (c FindingCase) missing(sent []record.Want) []Target {
	var first, last []Target
	taken := slices.Clone(c.Finding.Links)
	for _, want := range sent {
		taken = append(taken, record.Link{Remote: want.Remote, PlaceKey: want.PlaceKey})
	}
	before := len(taken)
	for _, target := range c.Targets {
		remote, home := target.Want.Remote, c.PlaceKeys[target.Want.Destination()]
		switch {
		case home != "" && slices.ContainsFunc(taken, func(l record.Link) bool { return l.Remote == remote && l.PlaceKey == home }):
		case slices.ContainsFunc(taken[:before], func(l record.Link) bool { return l.Remote == remote }):
			last = append(last, target)
		default:
			first = append(first, target)
		}
		// Two spellings of one place get one ticket.
		taken = append(taken, record.Link{Remote: remote, PlaceKey: home})
	}
	return append(first, last...)
}

func (c FindingCase) expire(out *FindingOutcome) {
	f := c.Finding
	changes := newTimeline(f, f.Status).changes
	if len(changes) == 0 {
		return
	}
	last := changes[len(changes)-1]
	until, cause := last.mark.Until, marker.Key("expire", last.Key)
	switch {
	case until.IsZero():
	case c.Now.Before(until):
		out.Wake = until
	case f.Refused == cause:
		out.attend(TransitionRefused, "the accepted risk has expired, and the platform refused to open the finding", "open the finding on the platform")
	default:
		out.Transitions = append(out.Transitions, Action{
			Kind: Transition, Reason: RiskExpired, Finding: f.ID, To: model.Open, Basis: ByPolicy,
			Text:   "The risk was accepted until " + until.Format(time.DateOnly),
			Marker: marker.Marker{Kind: marker.Transition, Why: marker.Expired, Causes: []string{cause}},
		})
	}
}
