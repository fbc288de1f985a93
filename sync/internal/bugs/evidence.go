package bugs

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// Evidence visits the parts of a period's record for an auditor. The period must have an end, and By is not used.
func Evidence(s *setup.Setup, store *state.Store, q report.ReportQuery, visit func(report.EvidencePart) error) error {
	head, err := evidenceHead(s, store, q, time.Now().UTC())
	if err == nil {
		err = visit(report.EvidencePart{Head: head})
	}
	if err != nil {
		return err
	}
	p := q.Period
	oldestFirst := report.BugQuery{Filter: q.Filter, All: true, Sort: "found", Reverse: true}
	// The risk of one finding can be accepted while the bug's others are open or fixed, and then no milestone shows it.
	mayHaveRisk := func(b *record.Bug) bool {
		return len(b.Findings) > 1 || slices.ContainsFunc(b.Milestones, func(m record.Milestone) bool { return m.Status == model.AcceptedRisk })
	}
	_, err = each(s, store, oldestFirst, mayHaveRisk, func(d describer, b *record.Bug) *report.EvidenceBug {
		risk := d.asOf(b, p.Before)
		risk.Settlements = acceptances(historyOf(d.findings(b)), d.tickets(b), p, d.now)
		return risk
	}, func(risk *report.EvidenceBug) error {
		if len(risk.Settlements) == 0 {
			return nil
		}
		return visit(report.EvidencePart{Risk: risk})
	})
	if err != nil {
		return err
	}
	_, err = each(s, store, oldestFirst, func(b *record.Bug) bool { return livedIn(b, p) }, func(d describer, b *record.Bug) *report.EvidenceBug {
		return d.withRecord(b, p.Before)
	}, func(b *report.EvidenceBug) error { return visit(report.EvidencePart{Bug: b}) })
	return err
}

// livedIn reports whether a bug was unsettled, or an accepted risk, at some time in a period, or was settled in it.
func livedIn(b *record.Bug, p report.Period) bool {
	before := milestoneBefore(b.Milestones, p.From).Status
	return before == model.Open || before == model.AcceptedRisk || slices.ContainsFunc(b.Milestones, func(m record.Milestone) bool { return p.Has(m.At) })
}

func evidenceHead(s *setup.Setup, store *state.Store, q report.ReportQuery, now time.Time) (head *report.EvidenceHead, err error) {
	head = &report.EvidenceHead{Made: now, End: record.Earliest(q.Before, now)}
	for _, route := range append(slices.Clip(s.Config.Routes), s.Config.Defaults) {
		head.Policy = append(head.Policy, policyOf(route))
	}
	head.Policy[len(head.Policy)-1].Name = ""
	// The time of the last read is taken before the figures, so that they are at least as new as the document says.
	if err := ledger.View(store, func(tx *ledger.Tx) { head.PlatformRead = tx.BugTotals().PlatformRead }); err != nil {
		return nil, err
	}
	q.By = "severity"
	if head.BySeverity, err = Report(s, store, q); err != nil {
		return nil, err
	}
	q.By = "project"
	byProject, err := Report(s, store, q)
	head.ByProject = byProject.Groups
	return head, err
}

func policyOf(route *config.Route) report.RoutePolicy {
	policy := report.RoutePolicy{
		Name: route.Name, Days: map[string]int{}, NotBefore: route.SLA.NotBefore,
		Approvers: route.Approvers, AcceptRiskMax: route.AcceptRiskMax, RetestMode: string(route.Retest.Mode),
	}
	for severity, days := range route.SLA.Days {
		policy.Days[severity.String()] = days
	}
	return policy
}

// asOf returns how a bug stood just before a time, without what had happened to it.
func (d describer) asOf(b *record.Bug, end time.Time) *report.EvidenceBug {
	row, milestone := d.row(b), milestoneBefore(b.Milestones, end)
	bug := &report.EvidenceBug{
		ID: row.ID, Title: row.Title, Severity: row.Severity, Project: row.Project, Target: row.Target, Found: row.Found,
		Status: string(milestone.Status), Due: milestone.Due, Late: overdueAtEnd(milestone, end, d.now) || milestone.Status == model.Remediated && plan.Overdue(milestone.Due, milestone.At),
	}
	for _, t := range row.Tickets {
		bug.Tickets = append(bug.Tickets, t.Ticket)
	}
	return bug
}

// withRecord is asOf with all that had happened to the bug by then.
func (d describer) withRecord(b *record.Bug, end time.Time) *report.EvidenceBug {
	bug, findings, tickets := d.asOf(b, end), d.findings(b), d.tickets(b)
	past := historyOf(findings)
	for _, f := range findings {
		bug.Findings += one(f.Found.Before(end))
	}
	bug.Extensions = slices.DeleteFunc(extensionsOn(tickets), func(x report.Extension) bool { return !x.At.Before(end) })
	for _, r := range d.retests(past) {
		if !r.At.Before(end) {
			r.Verdict, r.At = "", time.Time{}
		}
		if r.Requested.Before(end) {
			bug.Retests = append(bug.Retests, r)
		}
	}
	for i, s := range past.statusChanges() {
		switch {
		case !s.At.Before(end):
		case s.Status.Settled():
			bug.Settlements = append(bug.Settlements, settlement(s, tickets))
		case i > 0:
			bug.Reopened = append(bug.Reopened, s.At)
		}
	}
	return bug
}

// acceptances returns the decisions to accept a risk that were in force at some time in a period, as of its end. One
// that covers several findings is there once. It ends at its expiry, or when the last of them gets another status or decision.
func acceptances(past history, tickets []*record.Ticket, p report.Period, now time.Time) (all []report.EvidenceSettlement) {
	byDecision := map[string]int{}
	for _, s := range past.steps {
		if s.Status != model.AcceptedRisk || !s.At.Before(p.Before) {
			continue
		}
		ended := p.Before
		if s.mark.Until.Before(now) {
			ended = record.Earliest(ended, s.mark.Until)
		}
		if s.after != nil {
			ended = record.Earliest(ended, s.after.At)
		}
		decision := cmp.Or(s.origin.Key, s.origin.finding.ID)
		i, known := byDecision[decision]
		if !known {
			i, byDecision[decision], all = len(all), len(all), append(all, settlement(s, tickets))
		}
		all[i].Ended = record.Latest(all[i].Ended, ended)
	}
	all = slices.DeleteFunc(all, func(a report.EvidenceSettlement) bool { return !a.Ended.After(p.From) && a.At.Before(p.From) })
	for i := range all {
		if all[i].Ended.Equal(p.Before) {
			all[i].Ended = time.Time{}
		}
	}
	return all
}
