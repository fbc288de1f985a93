// Package query answers questions from the state alone. It makes no request, so it can run during a cycle.
package query

import (
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// maxListed is how many retest sessions the status lists.
const maxListed = 100

var ageBands = []struct {
	label string
	days  int
}{{"up to 7 days", 7}, {"8 to 30 days", 30}, {"31 to 90 days", 90}, {"91 to 365 days", 365}, {"over a year", 1 << 30}}

// Status reads only counts and short lists, so it is quick at any size, also during a cycle.
func Status(s *setup.Setup, store *state.Store) (report.Status, error) {
	status := report.Status{At: time.Now().UTC(), Trackers: []report.Connection{}, Waiting: map[string]int{}}
	err := ledger.View(store, func(tx *ledger.Tx) {
		status.Platform = health(s, tx, report.Platform, report.Connection{Name: report.Platform, URL: s.Config.Platform.URL})
		status.Healthy = status.Platform.State != report.Failing
		for _, conn := range s.Connections {
			c := connectionStatus(s, tx, conn)
			status.Trackers, status.Healthy = append(status.Trackers, c), status.Healthy && c.State != report.Failing
		}
		// The recheck takes longer than configured by as much as its oldest session is late.
		lap := s.Config.Platform.Recheck
		for _, late := range ledger.Sessions.All(tx, ledger.SessionsDue.Until(tx, "", status.At, 1)) {
			lap += status.At.Sub(late.Due)
		}
		status.LapSeconds = lap.Round(time.Second).Seconds()
		countFindings(tx, &status)
		status.Retests, status.Channels = retests(s, tx), channels(s, tx)
		status.Attention, status.AttentionBy = needsAttention(s, tx)
	})
	return status, err
}

func health(s *setup.Setup, tx *ledger.Tx, key string, c report.Connection) report.Connection {
	h, _ := ledger.Healths.Get(tx, key)
	c.State, c.LastSuccess, c.CredentialExpires = report.Working, h.Succeeded, record.Earliest(c.CredentialExpires, h.Expires)
	if n := len(h.Accounts); n > 0 {
		c.Account = h.Accounts[n-1]
	}
	if h.Paused.After(time.Now()) {
		c.PausedUntil = h.Paused
	}
	for _, work := range plan.Stuck(h.Work, s.Config.StuckAfter, time.Now()) {
		c.Stuck = append(c.Stuck, report.Stuck{Work: work, Since: h.Work[work].Since})
	}
	switch {
	case h.Failure != nil:
		c.State, c.Error, c.Remedy, c.CredentialRejected = report.Failing, h.Failure.Detail, h.Failure.Remedy, h.Credential
	case len(c.Stuck) > 0:
		c.State = report.Failing
		c.Error, c.Remedy = whyStuck(c.Stuck[0].Work, h.Work[c.Stuck[0].Work], !c.PausedUntil.IsZero())
	case !c.PausedUntil.IsZero():
		c.State = report.Paused
	case h.Succeeded.IsZero():
		c.State = report.Untried
	}
	return c
}

// whyStuck says in words which work is not getting done, why, and what to do.
func whyStuck(work string, p record.Progress, paused bool) (detail, remedy string) {
	detail = work + " has been due since " + p.Since.UTC().Format("2006-01-02 15:04 UTC") + ", and none has succeeded"
	switch {
	case p.Cause == nil:
		return detail + ", though no request has failed", "run `findingsync once --full`, which has more time than a scheduled cycle, and see what needs attention"
	case paused: // A full cycle honours a rate limit too.
		return detail + ": " + p.Cause.Detail, p.Cause.Remedy
	}
	return detail + ": " + p.Cause.Detail, strings.TrimPrefix(p.Cause.Remedy+"; when the cause is gone, `findingsync once --full` retries without waiting", "; ")
}

func connectionStatus(s *setup.Setup, tx *ledger.Tx, conn *setup.Connection) report.Connection {
	c := health(s, tx, conn.HealthKey, report.Connection{Name: conn.Name, Type: conn.Adapter.Type, URL: conn.URL, CredentialExpires: conn.TokenExpires})
	for _, n := range s.Backlogs(tx, conn) {
		c.Backlog += n
	}
	if conn.Pace > 0 {
		c.BacklogSeconds = float64(c.Backlog) * time.Hour.Seconds() / float64(conn.Pace)
	}
	return c
}

func countFindings(tx *ledger.Tx, status *report.Status) {
	status.Bugs, status.Findings = countBugs(tx, status.At), byStatusAndSeverity(tx.Counts(ledger.CountFindings))
	for _, band := range ageBands {
		status.Ages = append(status.Ages, report.AgeBand{Label: band.label, BySeverity: map[string]int{}})
	}
	for key, n := range tx.Counts(ledger.CountOpenSince) {
		severity, date, _ := strings.Cut(key, "/")
		found, _ := time.Parse(time.DateOnly, date)
		band := 0
		for int(status.At.Sub(found).Hours()/24) > ageBands[band].days {
			band++
		}
		status.Ages[band].BySeverity[severity] += n
	}
	status.Overdue = overdueIn(tx.Counts(ledger.CountDeadlines), status.At) + overdueIn(tx.Counts(ledger.CountUnfiledDeadlines), status.At)
	for _, label := range []string{plan.LabelDeploy, plan.LabelAwaiting, plan.LabelVerification, plan.LabelDecision} {
		status.Waiting[label] = tx.Count(ledger.CountLabels + label)
	}
	status.Tickets, status.Unrouted = tx.Total(ledger.CountTickets), tx.Counts(ledger.CountUnrouted)
}

func retests(s *setup.Setup, tx *ledger.Tx) report.Retests {
	r := report.Retests{Mode: string(s.Config.Defaults.Retest.Mode), MaxPerDay: s.Config.Defaults.Retest.MaxPerDay, Spent: s.Spending(tx).Total(), Sessions: []report.Retest{}}
	for _, t := range ledger.Tickets.All(tx, ledger.TicketsPendingRetest.List(tx, "", ledger.NoLimit)) {
		r.Claims++
		if t.PendingRetest.Wait == string(plan.WaitBudget) {
			r.OverBudget++
		}
	}
	r.Claims += len(ledger.TicketsAwaitingDeploy.List(tx, "", ledger.NoLimit))
	for _, session := range ledger.Sessions.All(tx, ledger.SessionsLive.List(tx, "", maxListed)) {
		address, _ := s.Config.Redactor.Text(session.Address)
		retest := report.Retest{Session: session.ID, Status: string(session.Status), Address: address, Created: session.Created, Tickets: []report.Ticket{}}
		for _, ref := range session.Retest.Refs {
			for _, t := range tx.TicketsOf(tx.Finding(ref.Finding)) {
				retest.Tickets = append(retest.Tickets, report.Ticket{Key: t.Key, URL: t.URL})
			}
		}
		r.Sessions = append(r.Sessions, retest)
	}
	return r
}
