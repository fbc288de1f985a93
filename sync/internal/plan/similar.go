package plan

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// This file decides what the matcher's guesses lead to.

// Bug is a candidate's ticket in one place, with that ticket's findings. Ticket is nil while it is being filed.
type Bug struct {
	Ticket   *record.Ticket
	Findings []*record.Finding
}

// Matching is all that bears on which bug a finding belongs to.
type Matching struct {
	Finding *record.Finding
	// Repeats has the findings with its repeat key.
	Repeats []*record.Finding
	// Candidates are the first findings of bugs with its project and target, oldest first.
	Candidates []*record.Finding
	// TraitsOf reads a finding's text, which is slow. It is asked only about findings that are compared.
	TraitsOf func(*record.Finding) match.Traits
	// BugOf reports false for a candidate whose ticket takes no findings. It is asked only about the likeliest.
	BugOf func(*record.Finding) (Bug, bool)
}

// Likeness is the likeliest bug for a finding. Its Ticket is nil if that is still being filed.
type Likeness struct {
	Sameness match.Sameness
	Share
}

// Likeliest returns the bug that the finding is the same as, or possibly is.
func (m Matching) Likeliest() Likeness {
	f := m.Finding
	candidates := slices.DeleteFunc(slices.Clone(m.Candidates), m.reportedApart)
	if len(candidates) == 0 {
		return Likeness{}
	}
	traits, compared := m.TraitsOf(f), make([]match.Candidate, len(candidates))
	for i, c := range candidates {
		compared[i].Traits = m.TraitsOf(c)
	}
	for {
		best := match.Best(traits, compared)
		if best.Sameness == match.Different {
			return Likeness{}
		}
		i, with := best.Candidate, candidates[best.Candidate]
		bug, open := m.BugOf(with)
		sibling := slices.IndexFunc(bug.Findings, func(other *record.Finding) bool { return other.Session == f.Session && other.ID != f.ID })
		switch {
		// A sibling is a finding of f's own session. If one started the bug, f cannot join it. If one has joined it, f needs firmer evidence.
		case !open, sibling == 0, bug.Ticket != nil && !takes(bug.Ticket, with, f):
			candidates, compared = slices.Delete(candidates, i, i+1), slices.Delete(compared, i, i+1)
			continue
		case sibling > 0 && !compared[i].Taken:
			compared[i].Taken = true
			continue
		case sameTitle(f, with): // Equal titles join only if each is unique in its session, and then the matcher is not asked.
			best.Sameness = match.Possibly
		}
		return Likeness{Sameness: best.Sameness, Share: Share{Ticket: bug.Ticket, With: with, Reason: cmp.Or(best.Reason, "similar wording")}}
	}
}

// reportedApart reports whether a candidate's session also reported the finding, or another with its title. That
// other one would follow the finding onto the candidate's ticket, and so join a bug that its own session started.
func (m Matching) reportedApart(with *record.Finding) bool {
	return with.Session == m.Finding.Session ||
		slices.ContainsFunc(m.Repeats, func(repeat *record.Finding) bool { return repeat.Session == with.Session && repeat.ID != with.ID })
}

// Duplicate is Likeliest for the first finding of a ticket. It leaves out the tickets that are not worth a person's look.
func (m Matching) Duplicate(t *record.Ticket) Likeness {
	bugOf := m.BugOf
	m.BugOf = func(with *record.Finding) (Bug, bool) {
		bug, open := bugOf(with)
		other := bug.Ticket
		if !open || other == nil || other.Seq == t.Seq || t.Unsettled+other.Unsettled == 0 {
			return bug, false
		}
		return bug, !keptOff(t, with) && !noDuplicate(t, with.ID) && !noDuplicate(other, m.Finding.ID)
	}
	return m.Likeliest()
}

// Filing returns what the likeness means for a finding in a backlog. InBatch says that the other finding is about to be filed.
// A suggestion names a ticket, so it waits for one as a join does.
func (l Likeness) Filing(inBatch bool) Filing {
	switch {
	case l.Sameness == match.Different:
		return Filing{}
	case l.Ticket == nil:
		return Filing{SameInBatch: inBatch, SharedMayExist: !inBatch}
	case l.Sameness == match.Same:
		return Filing{Shared: l.Ticket}
	}
	return Filing{}
}

func sameTitle(a, b *record.Finding) bool {
	return match.FoldTitle(a.Title) == match.FoldTitle(b.Title)
}

// MayGuess reports whether the matcher is asked about a finding that a route files.
func MayGuess(f *record.Finding, route *config.Route) bool {
	return route.Dedupe == config.DedupeSimilar && f.Split == ""
}

// Dedupes reports whether one of the finding's routes, or with none the defaults, has at least this dedupe.
func (c FindingCase) Dedupes(least config.Dedupe, defaults *config.Route) bool {
	return len(c.MatchedRoutes) == 0 && defaults.Dedupe >= least || slices.ContainsFunc(c.MatchedRoutes, func(m MatchedRoute) bool { return m.Route.Dedupe >= least })
}

// CopyShare returns how a retest's copy joins a ticket of its original. Findings are the ticket's, and reason is the matcher's.
func CopyShare(t *record.Ticket, findings []*record.Finding, f, original *record.Finding, reason string) Share {
	for _, with := range append([]*record.Finding{original}, findings...) {
		if sameTitle(f, with) {
			return Share{Ticket: t, With: with}
		}
	}
	return Share{Ticket: t, With: original, Reason: cmp.Or(reason, "its retest reported it")}
}

// Suggestion returns the paragraph that starts a ticket which may duplicate another.
func Suggestion(other *record.Ticket, reason string) trackers.Section {
	first := compose.Say("**Possibly the same bug as** %s.", linkTo(other))
	if reason != "" {
		first = compose.Say("**Possibly the same bug as** %s: `%s`", linkTo(other), reason)
	}
	return trackers.Section{first, compose.Say("If one fix closes both, comment `/duplicate %s` to merge them. If not, comment `/not-duplicate`.", other.Key)}
}

func linkTo(t *record.Ticket) compose.Link { return compose.Link{Text: t.Key, URL: t.URL} }

// StillSuggests reports whether a ticket has the label that it got as a possible duplicate.
func StillSuggests(t *record.Ticket) bool {
	return t.Like != "" && slices.Contains(t.Labels, LabelDuplicate)
}

// noDuplicate reports whether a person has said, by the command or by removing the label, that a ticket does not duplicate a finding's.
func noDuplicate(t *record.Ticket, of string) bool {
	if t.Like != "" { // Either answer is about the suggestion alone.
		return t.Like == of && !StillSuggests(t)
	}
	return slices.ContainsFunc(t.Log, func(e record.Entry) bool {
		m, _ := marker.Parse(e.Marker)
		return slices.Contains(m.Causes, notDuplicateCause)
	})
}

// possibleDuplicate reports whether the ticket keeps its label. It gets that only when it is filed, so the label never comes back.
func possibleDuplicate(p *planner) bool {
	merged := slices.ContainsFunc(p.log, func(e entry) bool { return e.mark.Why == marker.Merged })
	return slices.Contains(p.Ticket.OurLabels, LabelDuplicate) && !merged && !p.commented[notDuplicateCause]
}

// notDuplicateCommand handles /not-duplicate.
func notDuplicateCommand(p *planner, e entry, _ Command) {
	p.comment(Action{
		Reason: CommandReply, Marker: marker.Marker{Causes: []string{replyCause(e.Key), notDuplicateCause}},
		Say: []trackers.Block{compose.Say("**Done:** this ticket stays a bug of its own, as %s said.", e.actorName())},
	})
}
