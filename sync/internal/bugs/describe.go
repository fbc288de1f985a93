package bugs

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/query"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// describer turns stored bugs into what people are shown, within one transaction.
type describer struct {
	*setup.Setup
	*setup.Grouper
	tx  *ledger.Tx
	now time.Time
}

func newDescriber(s *setup.Setup, tx *ledger.Tx, now time.Time) describer {
	return describer{Setup: s, Grouper: setup.NewGrouper(s, tx), tx: tx, now: now}
}

func (d describer) row(b *record.Bug) report.Bug {
	row := report.Bug{
		ID: b.ID, Title: b.Title, Severity: b.Severity.String(), Status: string(b.Status), Project: projectName(d.tx, b.Projects[0]), Target: b.Hosts[0],
		Route: firstRoute(b), Findings: len(b.Findings), Found: b.Found, LastSeen: b.LastSeen, Overdue: overdue(b, d.now), Waiting: b.Waiting,
		Tickets: []report.Placed{},
	}
	if !b.Due.IsZero() {
		row.Due = new(b.Due.Format(time.DateOnly))
	}
	for _, t := range d.tickets(b) {
		row.Tickets = append(row.Tickets, query.Placed(d.Setup, d.tx, t))
	}
	return row
}

func firstRoute(b *record.Bug) string {
	if len(b.Routes) == 0 {
		return ""
	}
	return b.Routes[0]
}

func (d describer) tickets(b *record.Bug) (tickets []*record.Ticket) {
	for _, seq := range b.Tickets {
		if t := d.Ticket(seq); t != nil {
			tickets = append(tickets, t)
		}
	}
	return tickets
}

// Detail returns the bug that has a finding, whose id may be cut short as in explain.
func Detail(s *setup.Setup, store *state.Store, id string) (detail report.BugDetail, err error) {
	missing := report.ErrNoSuchBug
	err = view(s, store, report.Filter{}, func(tx *ledger.Tx, _ filter) {
		f := ledger.Findings.Get(tx, id)
		if f == nil {
			f, _ = setup.FindFinding(tx, id)
		}
		if f == nil {
			return
		}
		if b := cmp.Or(tx.Bug(f.Seq), tx.Bug(tx.BugOf(f.Seq))); b != nil {
			detail, missing = newDescriber(s, tx, time.Now()).detail(b), nil
		}
	})
	return detail, cmp.Or(err, missing)
}

func (d describer) findings(b *record.Bug) (findings []*record.Finding) {
	for _, seq := range b.Findings {
		findings = append(findings, d.Finding(seq))
	}
	return findings
}

func (d describer) detail(b *record.Bug) report.BugDetail {
	findings, tickets := d.findings(b), d.tickets(b)
	past := historyOf(findings)
	return report.BugDetail{
		Bug: d.row(b), Wordings: wordings(findings, tickets), Retests: d.retests(past), Settlements: settlements(past, tickets),
		Timeline: timeline(past, tickets), Next: query.Next(d.Setup, d.tx, findings, tickets),
	}
}

func (d describer) retests(past history) []report.BugRetest {
	all := []report.BugRetest{}
	for _, r := range past.retests() {
		r.Session = d.sessionOf(past.findings, r.tested[0].Key)
		all = append(all, r.BugRetest)
	}
	return all
}

// sessionOf returns the last retest session that was bought for a history item, or nothing.
func (d describer) sessionOf(findings []*record.Finding, item string) (session string) {
	for _, f := range findings {
		for _, s := range f.Retests {
			if slices.ContainsFunc(ledger.Sessions.Get(d.tx, s).Retest.Refs, func(ref marker.RetestRef) bool { return ref.Item == item }) {
				session = s
			}
		}
	}
	return session
}

func wordings(findings []*record.Finding, tickets []*record.Ticket) (all []report.Wording) {
	byTitle := map[string]int{}
	for _, f := range findings {
		i, known := byTitle[match.FoldTitle(f.Title)]
		if !known {
			i, byTitle[match.FoldTitle(f.Title)] = len(all), len(all)
			all = append(all, report.Wording{Title: f.Title, Found: f.Found, Joined: howJoined(f, tickets)})
		}
		w := &all[i]
		w.Severity, w.Status, w.LastSeen, w.Findings = f.Severity.String(), string(f.Status), f.Found, append(w.Findings, f.ID)
	}
	return all
}

func howJoined(f *record.Finding, tickets []*record.Ticket) string {
	for _, t := range tickets {
		switch on := t.Member(f.ID); {
		case on == nil:
		case on.Merged:
			return "merged"
		case on.Wording != "":
			return "matched"
		case on.How == marker.Link:
			return "linked"
		}
	}
	return "first"
}
