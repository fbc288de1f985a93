package setup

import (
	"errors"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// Classify returns the [trackers.Error] in err. If it has none, it makes one of the given kind.
func Classify(err error, otherwise trackers.ErrorKind) *trackers.Error {
	if e, ok := errors.AsType[*trackers.Error](err); ok {
		return e
	}
	return &trackers.Error{Kind: otherwise, Op: "request", Detail: err.Error()}
}

// Refused reports whether a remote refused this one request, while it accepts the credential.
func Refused(err error) bool {
	e := Classify(err, trackers.Transient)
	return e.Kind == trackers.Refused && !e.Credential
}

// Unanswered reports whether a write failed in such a way that it may have taken effect.
func Unanswered(err error) bool { return Classify(err, trackers.Transient).Kind == trackers.Unknown }

// TroubleOf describes a failed request for people.
func TroubleOf(err error) record.Trouble {
	if question, ok := errors.AsType[Question](err); ok {
		return question.Trouble
	}
	e := Classify(err, trackers.Transient)
	trouble := record.Trouble{Reason: string(plan.Failing), Detail: e.Op + ": " + e.Detail, Remedy: e.Remedy}
	switch {
	case e.Credential:
		trouble.Reason = string(plan.BadCredential)
	case e.Kind == trackers.Refused:
		trouble.Reason = string(plan.Rejected)
	case e.Kind == trackers.Unknown && e.Remedy == "":
		trouble.Remedy = "the write may have arrived, so findingsync looks for it, and sends it again if it is missing"
	case e.Remedy == "":
		trouble.Remedy = "it is tried again by itself"
	}
	return trouble
}

// MissingScopes returns the error for a platform key that lacks some scopes.
func MissingScopes(missing []string) *trackers.Error {
	remedy := "grant it to the integration on the platform"
	if slices.ContainsFunc(missing, func(scope string) bool { return strings.HasSuffix(scope, ":write") }) {
		remedy += ", or leave out what needs it: retests (retest.mode: off), approvers, platform.notes"
	}
	return &trackers.Error{
		Kind: trackers.Refused, Credential: true, Op: "check the API key", Detail: "it lacks the scope " + strings.Join(missing, ", "), Remedy: remedy,
	}
}

// WhyUnfit returns why a route may not write to a place that a tracker has just reported on, or nil.
func WhyUnfit(place trackers.Report, name string, route *config.Route) *record.Trouble {
	for _, problem := range place.Problems {
		if !problem.Warning {
			return &record.Trouble{Reason: string(plan.Unusable), Detail: problem.What, Remedy: problem.Remedy}
		}
	}
	switch {
	case place.Place.ID == "":
		return &record.Trouble{Reason: string(plan.Unusable), Detail: name + " was not found", Remedy: "check the route's into, and this account's access"}
	case place.Exposure != "" && !route.AllowPublic:
		return &record.Trouble{
			Reason: string(plan.Exposed), Detail: place.Place.Name + " is " + place.Exposure + ", so nothing is written to it",
			Remedy: "make it private, or set allow_public: true on a route that names it",
		}
	}
	return nil
}

// PreviousPlaceRemedy is for an entry of previous_places that the tracker does not find.
const PreviousPlaceRemedy = "correct previous_places, or this account's access, or take the place out if it is deleted; new tickets wait until it has been searched once"

// PlaceTroubles returns what is wrong with the destinations and feeds that are in use.
func (s *Setup) PlaceTroubles(tx *ledger.Tx) (troubles []report.Attention) {
	used := map[string]bool{}
	for _, route := range s.Config.Routes {
		if route.Into.Static() {
			into, _ := route.Destination(model.Subject{})
			used[record.DestinationKey(s.ConnectionOf(route).Remote, into)] = true
		}
	}
	for _, conn := range s.Connections {
		for _, name := range conn.PreviousPlaces {
			used[record.DestinationKey(conn.Remote, name)] = true
		}
	}
	add := func(remote, connection, name string, retry *record.Retry) {
		if conn := s.Connection(remote, connection); conn != nil && retry != nil {
			troubles = append(troubles, Attention(conn.Name+" "+name, retry.Trouble))
		}
	}
	for key, d := range ledger.Destinations.All(tx, "") {
		waiting := tx.Count(ledger.CountBacklog+key) > 0
		if !waiting && !used[key] {
			continue
		}
		used[record.FeedKey(d.Remote, d.Place.ID)] = true
		// A known place is checked only while findings wait for it, so otherwise its troubles may be stale.
		if waiting || d.Place.ID == "" {
			add(d.Remote, d.Connection, d.Into, d.Retry)
		}
		if waiting {
			for _, route := range s.Config.Routes {
				add(d.Remote, d.Connection, d.Into, d.RouteBlocked[route.Name])
			}
		}
	}
	for key, feed := range ledger.Feeds.All(tx, "") {
		if used[key] || tx.Count(ledger.CountTickets+key) > 0 {
			add(feed.Remote, feed.Connection, feed.Place.Name, feed.Retry)
		}
	}
	return troubles
}

// Attention returns a trouble in the form that commands print.
func Attention(subject string, trouble record.Trouble) report.Attention {
	return report.Attention{Reason: trouble.Reason, Subject: subject, Detail: trouble.Detail, Remedy: trouble.Remedy, Since: trouble.Since}
}

// PlatformTroubles returns the open question, and the projects that the config no longer names rightly.
func (s *Setup) PlatformTroubles(tx *ledger.Tx) (troubles []report.Attention) {
	if question := tx.Trust().Question; question != nil {
		troubles = append(troubles, Attention(report.Platform, *question))
	}
	for id, p := range ledger.Projects.All(tx, "") {
		if len(p.FormerNames) == 0 {
			continue
		}
		if trouble := plan.Renamed(s.Config, p.Model(id)); trouble != nil {
			trouble.Since = p.Renamed
			troubles = append(troubles, Attention("project "+id, *trouble))
		}
	}
	point, _ := ledger.Checkpoints.Get(tx, ledger.PlatformCheckpoint)
	for _, name := range s.Config.Platform.Projects {
		if since, unknown := point.UnknownProjects[name]; unknown {
			trouble := plan.UnknownProject(name)
			trouble.Since = since
			troubles = append(troubles, Attention(report.Platform, trouble))
		}
	}
	return troubles
}

// CountAttention returns how many things need attention.
func (s *Setup) CountAttention(tx *ledger.Tx) int {
	return tx.Total(ledger.CountAttention) + len(s.PlatformTroubles(tx)) + len(s.PlaceTroubles(tx)) + len(s.ChannelTroubles(tx))
}
