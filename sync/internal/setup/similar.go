package setup

import (
	"cmp"
	"slices"
	"sync"

	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// This file gathers the matcher's input.

// maxCachedTraits is the size at which the cache of traits is emptied.
const maxCachedTraits = 2048

// traitsCache keeps what the matcher has made of findings lately, by their ids and revisions.
type traitsCache struct {
	mu     sync.Mutex
	traits map[string]match.Traits
}

func forMatcher(text record.Text) match.Text {
	return match.Text{Title: text.Title, Description: text.Description, PoC: text.PoC, Impact: text.Impact, Remediation: text.Remediation}
}

// Terms returns the Terms of a finding with this text.
func Terms(text record.Text) []byte { return ledger.Terms(match.Keys(forMatcher(text))) }

// Traits returns what the matcher keeps of a stored finding's text.
func (s *Setup) Traits(tx *ledger.Tx, f *record.Finding) match.Traits {
	cache := &s.described
	cache.mu.Lock()
	defer cache.mu.Unlock()
	traits, known := cache.traits[f.ID+f.Rev]
	if !known {
		if cache.traits == nil || len(cache.traits) >= maxCachedTraits {
			cache.traits = map[string]match.Traits{}
		}
		traits = match.Describe(forMatcher(tx.Text(f.Seq)))
		cache.traits[f.ID+f.Rev] = traits
	}
	return traits
}

// DeriveTerms gives a stored finding the target and the terms under which the matcher's candidates are found.
func DeriveTerms(tx *ledger.Tx, f *record.Finding) {
	_, session := Subject(tx, f)
	f.Target, f.Terms = match.TargetKey(session.Project, session.Address), Terms(tx.Text(f.Seq))
}

func (s *Setup) compare(tx *ledger.Tx, a, b *record.Finding) match.Result {
	return match.Best(s.Traits(tx, a), []match.Candidate{{Traits: s.Traits(tx, b)}})
}

// Matching gathers the bugs of a place that a finding may belong to. With below, it takes only findings that were seen before that one.
// Filing has the findings that share a term with it, and whose tickets are about to be created there.
func (s *Setup) Matching(tx *ledger.Tx, f *record.Finding, place record.Link, below uint64, filing []*record.Finding) plan.Matching {
	m := plan.Matching{Finding: f, Repeats: repeatsOf(tx, f), TraitsOf: func(f *record.Finding) match.Traits { return s.Traits(tx, f) }}
	candidates := slices.DeleteFunc(slices.Clone(filing), func(other *record.Finding) bool { return other.Session == f.Session })
	for term := range slices.Chunk(f.Terms, record.TermSize) {
		candidates = append(candidates, candidatesUnder(tx, f, term, place, below)...)
	}
	slices.SortFunc(candidates, func(a, b *record.Finding) int { return cmp.Compare(a.Seq, b.Seq) })
	m.Candidates = slices.CompactFunc(candidates, func(a, b *record.Finding) bool { return a.Seq == b.Seq })
	m.BugOf = func(other *record.Finding) (plan.Bug, bool) {
		link := other.LinkIn(place)
		if link == nil {
			return plan.Bug{}, true
		}
		for _, link := range other.Links { // During a merge it has two.
			if t := s.joinable(tx, link.Ticket); t != nil && link.SamePlace(place) {
				return BugOn(tx, t), true
			}
		}
		return plan.Bug{}, false
	}
	return m
}

// lookedAt is how many entries of the index are read under one term, to find those of other sessions and of one place.
const lookedAt = 8 * match.PerLookup

// candidatesUnder returns the newest findings with a term that have started a bug in a place.
func candidatesUnder(tx *ledger.Tx, f *record.Finding, term []byte, place record.Link, below uint64) (candidates []*record.Finding) {
	for _, seq := range ledger.WithTerm(tx, f.Target, term, below, lookedAt) {
		other := ledger.Findings.At(tx, seq)
		link := other.LinkIn(place)
		if started := link != nil && !link.Joined || other.BeingFiledIn(place); started && other.Target == f.Target && other.Session != f.Session {
			candidates = append(candidates, other)
		}
		if len(candidates) == match.PerLookup {
			break
		}
	}
	return candidates
}

// BugOn returns a ticket with its findings.
func BugOn(tx *ledger.Tx, t *record.Ticket) plan.Bug {
	return plan.Bug{Ticket: t, Findings: tx.FindingsOn(t)}
}

// suggestion returns the paragraph that names the ticket which another may duplicate, or nothing if there is none any more.
func (s *Setup) suggestion(tx *ledger.Tx, t *record.Ticket, f *record.Finding) trackers.Document {
	if !plan.StillSuggests(t) {
		return nil
	}
	like := tx.Finding(t.Like)
	link := like.LinkIn(t.Home())
	if link == nil || link.Ticket == t.Seq || !like.Ours() {
		return nil
	}
	return trackers.Document{plan.Suggestion(ledger.Tickets.At(tx, link.Ticket), s.compare(tx, f, like).Reason)}
}
