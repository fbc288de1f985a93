package sync

// This file holds the promises about bugs: a guess settles nothing, and people's corrections last.

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func (w *world) checkBugs(t trackedTicket) {
	w.checkCorrectionsAsked(t)
	w.checkSuggestionKept(t)
	w.checkMergeBuysNothing(t)
	w.checkMergedStaysMerged(t)
	w.checkSplitStaysApart(t)
}

// shareATitle reports whether two findings have had one title on one target. A retest has the target of the findings that it
// tests, also where the platform hides their project from us, so that the retest was bought without one.
func (w *world) shareATitle(a, b platformsim.Finding) bool {
	retest := slices.Contains(w.platform.Retested(a.SessionID), b.ID) || slices.Contains(w.platform.Retested(b.SessionID), a.ID)
	return slices.ContainsFunc(w.titlesOf(a), func(title string) bool {
		return slices.Contains(w.titlesOf(b), title) && (retest || w.titleKey(a, title) == w.titleKey(b, title))
	})
}

// surelyOneBug reports whether two findings are tied by equal titles and by operators' links, with no guess or merge between them.
func (w *world) surelyOneBug(a, b string) bool {
	tied, tickets := []string{a}, w.tracked()
	for i := 0; i < len(tied); i++ {
		f := w.platform.Finding(tied[i])
		for _, other := range w.platform.Findings() {
			linked := slices.ContainsFunc(tickets, func(t trackedTicket) bool { return t.filedOrLinked(f.ID) && t.filedOrLinked(other.ID) })
			if !slices.Contains(tied, other.ID) && (linked || w.shareATitle(f, other)) {
				tied = append(tied, other.ID)
			}
		}
	}
	return slices.Contains(tied, b)
}

func (t trackedTicket) filedOrLinked(finding string) bool {
	return slices.ContainsFunc(t.stays, func(s stay) bool { return s.finding == finding && s.how != marker.Join })
}

// checkCorrectionsAsked holds that no merge or split happens on a passer-by's word, or on nobody's.
func (w *world) checkCorrectionsAsked(t trackedTicket) {
	asked := func(before time.Time, about func(correction) bool) bool {
		return slices.ContainsFunc(w.corrections, func(c correction) bool {
			return c.by != sandbox.Visitor && c.at.Before(before.Add(time.Second)) && about(c)
		})
	}
	for _, s := range t.stays {
		if s.merged && !asked(s.since, func(c correction) bool { return w.hadBugOf(c.ticket, s.finding) }) {
			w.t.Errorf("no team member asked for finding %.8s to be merged into %s", s.finding, t.Key)
		}
		if s.endedBy.Why == marker.Split && !asked(s.until, func(c correction) bool { return c.finding == s.endedBy.Finding }) {
			w.t.Errorf("no team member asked for finding %.8s to be split off %s", s.endedBy.Finding, t.Key)
		}
	}
}

// hadBugOf reports whether a ticket has shared a finding with one that carried another. A bug is merged in all its destinations.
func (w *world) hadBugOf(id ticketID, finding string) bool {
	return slices.ContainsFunc(w.tracked(), func(named trackedTicket) bool {
		return named.id == id && slices.ContainsFunc(w.tracked(), func(t trackedTicket) bool {
			return t.everCarried(finding) && slices.ContainsFunc(t.stays, func(s stay) bool { return named.everCarried(s.finding) })
		})
	})
}

// checkSuggestionKept holds that we take the label possible-duplicate off only for a merge or a team member's /not-duplicate.
func (w *world) checkSuggestionKept(t trackedTicket) {
	removed := slices.ContainsFunc(t.Changes, func(c sandbox.Change) bool {
		return c.Actor == sandbox.Bot && c.Field == "label-" && c.Value == "possible-duplicate"
	})
	answered := slices.ContainsFunc(t.Comments, func(c sandbox.Comment) bool {
		return c.Author != sandbox.Visitor && strings.HasPrefix(c.Body, "/not-duplicate") || c.Author == sandbox.Bot && markerIn(c.Body).Why == marker.Merged
	})
	if removed && !answered {
		w.t.Errorf("%s lost the label possible-duplicate on no team member's word", t.Key)
	}
}

// checkMergeBuysNothing holds that a claim from before a merge puts no merged finding in retest.
func (w *world) checkMergeBuysNothing(t trackedTicket) {
	for _, s := range t.stays {
		for _, item := range w.platform.Finding(s.finding).History {
			m := markerIn(item.Reason)
			during := period{s.since, s.until}.contains(item.At) || s.until.IsZero() && item.At.After(s.since)
			if s.merged && during && m.Why == marker.Claimed && t.mentionedIn(item.Reason) && m.At.Before(s.since.Add(-time.Second)) {
				w.t.Errorf("finding %.8s is retested for a claim from before its merge into %s", s.finding, t.Key)
			}
		}
	}
}

// checkMergedStaysMerged holds that a merge which has begun to show is finished, and that only people undo it.
// That its findings get no further ticket is held by checkFiledOnce.
func (w *world) checkMergedStaysMerged(t trackedTicket) {
	for _, s := range t.stays {
		if s.merged && s.endedBy.Why == marker.Twin && s.endedBy.Finding == s.finding {
			w.t.Errorf("finding %.8s was merged into %s, and left it as a duplicate", s.finding, t.Key)
		}
		if s.endedBy.Why != marker.Merged || s.quiet {
			continue
		}
		arrived := slices.ContainsFunc(w.tracked(), func(into trackedTicket) bool {
			return into.id != t.id && into.remote == t.remote && into.shownBy(s.finding, s.until)
		})
		if !arrived {
			w.t.Errorf("%s was retired by a merge, though no other ticket showed finding %.8s", t.Key, s.finding)
		}
		leftOpen := t.Closed == "" && len(t.current()) == 0 && t.lastStateChange().At.Before(s.until.Add(-time.Second))
		if leftOpen && !t.away() {
			w.t.Errorf("%s was merged into another ticket, and is still open", t.Key)
		}
	}
}

// checkSplitStaysApart holds that what was split off a ticket comes back only by a merge or a link.
func (w *world) checkSplitStaysApart(t trackedTicket) {
	for _, split := range t.stays {
		if split.endedBy.Why != marker.Split || split.quiet && split.endedBy.Finding != split.finding {
			continue
		}
		back := slices.ContainsFunc(t.stays, func(s stay) bool {
			return s.finding == split.finding && s.since.After(split.until) && s.how == marker.Join && (!s.quiet || s.until.IsZero())
		})
		mergedSince := slices.ContainsFunc(t.stays, func(s stay) bool { return s.merged && !s.since.Before(split.until) })
		if back && !mergedSince {
			w.t.Errorf("finding %.8s was split off %s, and has joined it again", split.finding, t.Key)
		}
	}
}

// checkRebuilt loses the state file, and holds that each link to a ticket that search can find comes back.
// If that is every ticket, no finding is filed, announced or given a status again either. Keeping its text current is not judged here.
func (w *world) checkRebuilt() {
	tickets := w.tracked()
	findable := func(rows map[string]report.Finding) (links []string) {
		for id, f := range rows {
			for _, p := range f.Tickets {
				if slices.ContainsFunc(tickets, func(t trackedTicket) bool { return t.remote.name == p.Tracker && t.Key == p.Key && !t.away() }) {
					links = append(links, id[:8]+" on "+p.Key)
				}
			}
		}
		return links
	}
	before, written := findable(w.rows()), len(w.answered)
	w.loseState()
	w.fullCycle()
	after := findable(w.rows())
	for _, link := range slices.Sorted(slices.Values(before)) {
		if !slices.Contains(after, link) {
			w.t.Errorf("with a new state file, finding %s is not found again", link)
		}
	}
	allThere := !slices.ContainsFunc(w.remotes, func(r *remote) bool { return len(r.departures) > 0 })
	for _, a := range w.answered[written:] {
		if allThere && a.Kind != "edit" && a.Reason != "finding_edited" {
			w.t.Errorf("with a new state file, there was a further %s (%s) on %s for finding %.8s", a.Kind, a.Reason, a.Ticket, a.Finding)
		}
	}
}
