package plan

// This file decides what a retest session contains, and when it starts.

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Marker returns the marker of the batch's session.
func (b Batch) Marker() marker.Marker {
	m := marker.Marker{Kind: marker.Retest, Budget: b.Orders[0].Budget, Run: b.Run}
	for _, order := range b.Orders {
		for _, ref := range order.Refs() {
			if !slices.ContainsFunc(m.Refs, func(named marker.RetestRef) bool { return named.Item == ref.Item && named.Finding == ref.Finding }) {
				m.Refs = append(m.Refs, ref)
			}
		}
	}
	return m
}

const scopeLine = "Retest only these findings: "

// Scope returns a retest's scope: the original scope, the ids of the marker's findings, and the marker. Lines
// that an earlier call added are replaced. No text of a ticket or a finding goes into it.
func Scope(original string, m marker.Marker) string {
	ids := []string{"none; every request was taken back"}
	if len(m.Refs) > 0 {
		ids = nil
	}
	for _, ref := range m.Refs {
		ids = append(ids, ref.Finding)
	}
	scope := withoutOurLines(original) + "\n\n" + scopeLine + strings.Join(ids, ", ")
	return marker.Append(strings.TrimSpace(scope), m)
}

func withoutOurLines(scope string) string {
	scope, _, _ = marker.Cut(scope, marker.Retest)
	lines := slices.DeleteFunc(strings.Split(scope, "\n"), func(line string) bool { return strings.HasPrefix(line, scopeLine) })
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// ScopeKey returns a hash that sessions share if they agree in project, address and scope, spacing aside.
// A retest has the key of its original, since a finding that it reported can be claimed in turn.
func ScopeKey(s model.Session) string {
	return marker.Key(append([]string{s.ProjectID, s.Address}, strings.Fields(withoutOurLines(s.Scope))...)...)
}

// ScopeWasCut returns what is to be said of a new session whose scope came back cut short. It may
// not keep to its findings, so it is never started unattended.
func ScopeWasCut(now time.Time) *record.Trouble {
	return &record.Trouble{
		Reason: string(WaitRefused), Detail: "the platform cut the retest's scope short", Since: now,
		Remedy: "see on the platform that the scope names the findings, and start the session there",
	}
}

// StillWanted returns those findings of an unstarted retest session that are still waiting for it, and the stand-ins of the others.
func StillWanted(s *record.Session, findings map[string]*record.Finding) (refs []marker.RetestRef) {
	for _, ref := range s.Retest.Refs {
		f := findings[ref.Finding]
		// If too little is known of it, it stays.
		wanted := !historyKnown(f) || !f.Gone && !f.Status.Settled() && newTimeline(f, f.Status).current().Key == ref.Item
		if isPlaceholder(f) {
			ref, wanted = standInForUnknown(s, ref, findings)
		} else if !wanted {
			ref, wanted = standIn(s, ref, findings)
		}
		if wanted && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// mayStart reports whether targets and window allow a start now. They also bind an approver.
func mayStart(order *RetestOrder, now time.Time) bool {
	return order.Policy.Targets.Allow(order.Session.Address) && !order.Policy.Window.Next(now).After(now)
}

// oursToStart reports whether an order's session is started with no further word from a person.
func oursToStart(order *RetestOrder) bool {
	r := order.Session.Retest
	return order.Policy.Targets.Allow(order.Session.Address) && (r.AskStands || r.Run && !order.LeftToPerson && order.Policy.Mode == config.RetestRun)
}

// stillBlocked reports whether a refused start is why a session waits. If it has been left to a person since,
// the start is not tried again, so more balance would not help.
func stillBlocked(order *RetestOrder) bool {
	blocked := order.Session.Retest.Blocked
	return blocked != nil && (oursToStart(order) || blocked.Reason == string(WaitControl))
}

// Starts reports whether an order's waiting session is to be started now.
func Starts(order *RetestOrder, now time.Time) bool {
	if order.Session == nil || order.Session.Retest.Starting != nil || order.Behind != "" || !mayStart(order, now) {
		return false
	}
	r := order.Session.Retest
	stopped := r.Blocked.Waiting(now) || r.Blocked != nil && r.Blocked.Reason == string(WaitControl)
	return order.Ask != "" || oursToStart(order) && !stopped
}
