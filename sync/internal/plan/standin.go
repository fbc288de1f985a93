package plan

// This file keeps a waiting retest session for its claim when the finding that it names goes away. Another finding
// of that wording stands in. If none can, the retest is called off, since a claim buys no second session.

import (
	"cmp"
	"maps"
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// callOffForSplit calls off the retest of the members that are split off. If one of them was to be tested for members
// that stay, its transition names the stand-in. If the session can test none of those, their retest is called off too.
func callOffForSplit(p *planner, leaving []*member) {
	staying := p.membersWhere(func(m *member) bool { return inRetest(m) && !slices.Contains(leaving, m) })
	for _, m := range leaving {
		a, ok := callOff(p, m, "it was split off")
		if !ok {
			continue
		}
		c := m.current()
		r := p.retestFor(m, c)
		waiting := slices.DeleteFunc(slices.Clone(staying), func(other *member) bool {
			return r == nil && other.current().mark.Lead != m.ID || r != nil && !other.waitsFor(r.ref)
		})
		able := slices.DeleteFunc(slices.Clone(waiting), func(other *member) bool { return !sameWording(other, m) || other.Target != m.Target })
		switch {
		case len(able) > 0: // Even if the session does not name m: it may be a stand-in that is still to be written there.
			a.Marker.Lead = newestOriginal(p, able).ID
		case r != nil && r.tests(m.ID) && !slices.ContainsFunc(staying, func(other *member) bool { return r.tests(other.ID) }):
			callOffRetest(p, "the finding to be retested was split off", waiting)
			staying = slices.DeleteFunc(staying, func(other *member) bool { return slices.Contains(waiting, other) })
		}
		p.transition(a, m)
	}
}

// TrimmedClaims returns what record.Retest.TrimmedClaims becomes when a session gets a new marker:
// the keys that it had, those in the marker, and those of the claims for which the marker names no finding any more.
func TrimmedClaims(r *record.Retest, m marker.Marker) []string {
	keys := slices.Concat(r.TrimmedClaims, m.Causes)
	for _, ref := range r.Refs {
		if slices.ContainsFunc(m.Refs, func(kept marker.RetestRef) bool { return kept.Claim == ref.Claim }) {
			continue
		}
		keys = append(keys, ref.Claim)
		if ref.Item != record.ClaimedKey(ref.Claim) {
			keys = append(keys, ref.Item)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// wasTrimmed reports whether a claim has had its session, and all of the claim's findings have been taken out of that session.
func wasTrimmed(p *planner, claim string) bool {
	for _, s := range p.Sessions {
		if s != nil && s.Retest != nil && slices.Contains(s.Retest.TrimmedClaims, claim) {
			return true
		}
	}
	return false
}

// waitsFor reports whether the finding is IN_RETEST for the claim that bought an entry of a retest session.
func (t timeline) waitsFor(ref marker.RetestRef) bool {
	c := t.current()
	return t.Status == model.InRetest && !t.Gone && (c.Key == ref.Item || c.mark.Why == marker.Claimed && c.mark.Cause() == ref.Claim)
}

// NamedStandIns returns the findings that splits have named to be retested in a finding's place.
func NamedStandIns(f *record.Finding) (ids []string) {
	for _, item := range f.History {
		if m, _ := marker.Parse(item.Marker); namesStandIn(m) {
			ids = append(ids, m.Lead)
		}
	}
	return ids
}

// namesStandIn reports whether a transition is a split's call-off that leaves the retest to another finding.
func namesStandIn(m marker.Marker) bool { return m.Why == marker.Withdrawn && m.Lead != "" }

// standIn returns the entry that replaces one whose finding no longer waits, and reports whether there is one.
// It returns the entry itself while too little is known of the stand-in.
func standIn(s *record.Session, ref marker.RetestRef, findings map[string]*record.Finding) (marker.RetestRef, bool) {
	f := findings[ref.Finding]
	for range findings { // The stand-in may have been split off in turn.
		if f = nextInLine(f, ref, findings); f == nil {
			break
		}
		if isPlaceholder(f) {
			return standInForUnknown(s, ref, findings)
		}
		if !historyKnown(f) && (!f.Ours() || f.Status == model.InRetest) {
			return ref, true
		}
		if t := newTimeline(f, f.Status); t.waitsFor(ref) {
			return marker.RetestRef{Finding: f.ID, Claim: ref.Claim, Item: t.current().Key}, true
		}
	}
	return ref, false
}

// nextInLine returns the finding that f's split has named or, if f was deleted, the newest one of its wording that waits. It may be nil.
func nextInLine(f *record.Finding, ref marker.RetestRef, findings map[string]*record.Finding) *record.Finding {
	if !f.Gone {
		if named := NamedStandIns(f); len(named) > 0 {
			return findings[named[len(named)-1]]
		}
		return nil
	}
	// A claim's transitions name one lead for each wording, in which a linked or retitled finding has a title of its own.
	lead := cmp.Or(newTimeline(f, f.Status).current().mark.Lead, f.ID)
	waiting := slices.DeleteFunc(slices.Collect(maps.Values(findings)), func(other *record.Finding) bool {
		if other == nil || other.Target != f.Target {
			return true
		}
		t := newTimeline(other, other.Status)
		return !t.waitsFor(ref) || t.current().mark.Lead != lead && (f.Repeat == "" || other.Repeat != f.Repeat)
	})
	return lastFound(waiting)
}

// isPlaceholder reports whether f only holds the place of a finding that was deleted before this state file could read it.
func isPlaceholder(f *record.Finding) bool { return f != nil && f.Gone && f.Session == "" }

// standInForUnknown returns the entry that replaces one whose finding, or that finding's stand-in, was deleted unread,
// and reports whether there is one. Its wording is the one that it led or, if it was a stand-in itself, one that the session lacks.
func standInForUnknown(s *record.Session, ref marker.RetestRef, findings map[string]*record.Finding) (marker.RetestRef, bool) {
	leadOf := func(f *record.Finding) string { return newTimeline(f, f.Status).current().mark.Lead }
	covered := map[string]bool{}
	for _, other := range s.Retest.Refs {
		if other.Claim != ref.Claim || other.Finding == ref.Finding {
			continue
		}
		covered[other.Finding] = true
		if findings[other.Finding] != nil {
			covered[leadOf(findings[other.Finding])] = true
		}
	}
	target := match.TargetKey(s.Project, s.Address)
	able := slices.DeleteFunc(slices.Collect(maps.Values(findings)), func(f *record.Finding) bool {
		return f == nil || f.Target != target || !newTimeline(f, f.Status).waitsFor(ref) || covered[leadOf(f)]
	})
	if led := slices.DeleteFunc(slices.Clone(able), func(f *record.Finding) bool { return leadOf(f) != ref.Finding }); len(led) > 0 {
		able = led
	}
	f := lastFound(able)
	if f == nil {
		return ref, false
	}
	return marker.RetestRef{Finding: f.ID, Claim: ref.Claim, Item: newTimeline(f, f.Status).current().Key}, true
}

// lastFound returns the newest of some findings, or nil.
func lastFound(findings []*record.Finding) *record.Finding {
	if len(findings) == 0 {
		return nil
	}
	return slices.MaxFunc(findings, func(a, b *record.Finding) int { return cmp.Or(a.Found.Compare(b.Found), cmp.Compare(a.ID, b.ID)) })
}

func historyKnown(f *record.Finding) bool {
	return f != nil && f.Ours() && !f.NeedsHistory && f.HistoryRead
}
