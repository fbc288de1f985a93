package setup

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Grouper says which findings are one bug. Those on one ticket are. One with no ticket, because it was settled
// before findingsync came or is on hold, goes with the others of its title. A Grouper is for one transaction in which
// no finding or ticket changes, and reads each of them once.
type Grouper struct {
	setup    *Setup
	tx       *ledger.Tx
	findings map[uint64]*record.Finding
	tickets  map[uint64]*record.Ticket
	// firstOfTitle has, by repeat key, the first finding of the bug that findings with no ticket belong to.
	firstOfTitle map[string]*record.Finding
}

// NewGrouper returns a Grouper for a transaction.
func NewGrouper(s *Setup, tx *ledger.Tx) *Grouper {
	return &Grouper{setup: s, tx: tx, findings: map[uint64]*record.Finding{}, tickets: map[uint64]*record.Ticket{}, firstOfTitle: map[string]*record.Finding{}}
}

// Finding returns the finding with a sequence number.
func (g *Grouper) Finding(seq uint64) *record.Finding {
	if g.findings[seq] == nil {
		g.findings[seq] = cmp.Or(ledger.Findings.At(g.tx, seq), &record.Finding{Seq: seq})
	}
	return g.findings[seq]
}

func (g *Grouper) findingNamed(id string) *record.Finding {
	return g.Finding(ledger.Findings.SeqOf(g.tx, id))
}

// Ticket returns the ticket with a sequence number, or nil.
func (g *Grouper) Ticket(seq uint64) *record.Ticket {
	if g.tickets[seq] == nil {
		g.tickets[seq] = ledger.Tickets.At(g.tx, seq)
	}
	return g.tickets[seq]
}

// TicketsOf returns the tickets that carry a finding.
func (g *Grouper) TicketsOf(f *record.Finding) (tickets []*record.Ticket) {
	for _, link := range f.Links {
		tickets = append(tickets, g.Ticket(link.Ticket))
	}
	return tickets
}

// FindingsOn returns the findings that a ticket carries.
func (g *Grouper) FindingsOn(t *record.Ticket) (findings []*record.Finding) {
	for _, m := range t.Members {
		findings = append(findings, g.findingNamed(m.Finding))
	}
	return findings
}

// FirstOf returns the first finding of a finding's bug, whose id the bug has.
func (g *Grouper) FirstOf(f *record.Finding) *record.Finding {
	if len(f.Links) > 0 {
		return g.findingNamed(plan.BugID(f, g.TicketsOf(f)))
	}
	if same := g.withTitle(f, 2); len(same) < 2 || f.Split != "" || !g.setup.FindingCase(g.tx, f).Dedupes(config.DedupeExact, g.setup.Config.Defaults) {
		return f
	}
	if g.firstOfTitle[f.Repeat] == nil {
		same := g.withTitle(f, ledger.NoLimit)
		first := slices.MinFunc(same, func(a, b *record.Finding) int { return a.Found.Compare(b.Found) })
		if i := slices.IndexFunc(same, func(other *record.Finding) bool { return len(other.Links) > 0 }); i >= 0 {
			first = g.FirstOf(same[i])
		}
		g.firstOfTitle[f.Repeat] = first
	}
	return g.firstOfTitle[f.Repeat]
}

func (g *Grouper) withTitle(f *record.Finding, limit int) (same []*record.Finding) {
	if f.Repeat != "" {
		for _, seq := range ledger.FindingsRepeat.List(g.tx, f.Repeat, limit) {
			same = append(same, g.Finding(seq))
		}
	}
	return same
}

// FindingsOf returns the findings of the bug that has a finding's id, oldest first. It leaves out those that
// the platform has deleted, and other shards'.
func (g *Grouper) FindingsOf(first *record.Finding) []*record.Finding {
	all := []*record.Finding{first}
	for _, t := range g.TicketsOf(first) {
		all = append(all, g.FindingsOn(t)...)
	}
	titles := map[string]bool{}
	for _, f := range all {
		if !titles[f.Repeat] {
			titles[f.Repeat], all = true, append(all, g.withTitle(f, ledger.NoLimit)...)
		}
	}
	slices.SortFunc(all, func(a, b *record.Finding) int { return cmp.Or(a.Found.Compare(b.Found), cmp.Compare(a.Seq, b.Seq)) })
	return slices.DeleteFunc(slices.Compact(all), func(f *record.Finding) bool { return !f.Ours() || f.Gone || g.FirstOf(f).Seq != first.Seq })
}
