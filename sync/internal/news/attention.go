package news

import (
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/query"
)

// connectionStuck is the reason in an event about a connection whose work is not getting done.
const connectionStuck = "connection_stuck"

// problems returns what the status says needs attention, without the details, which can quote a finding.
// A connection's health is that of the last cycle's end.
func problems(c *cycle.Cycle) (all []plan.AttentionItem) {
	if !slices.ContainsFunc(c.Config.Notify, func(ch *config.Channel) bool { return slices.Contains(ch.Events, model.NewsAttention) }) {
		return nil
	}
	status, err := query.Status(c.Setup, c.Store)
	if err != nil {
		return nil // The commit that follows fails too, and reports it.
	}
	for _, a := range status.Attention {
		all = append(all, plan.AttentionItem{Reason: a.Reason, Subject: a.Subject, Since: a.Since})
	}
	for _, conn := range append([]report.Connection{status.Platform}, status.Trackers...) {
		if conn.CredentialRejected {
			all = append(all, plan.AttentionItem{Reason: string(plan.BadCredential), Subject: conn.Name, Since: conn.LastSuccess, Connection: true})
		} else if len(conn.Stuck) > 0 {
			all = append(all, plan.AttentionItem{Reason: connectionStuck, Subject: conn.Name, Since: conn.Stuck[0].Since, Connection: true})
		}
	}
	return all
}
