package news

import (
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/query"
)

// connectionStuck is the reason in an event about a connection whose work is not getting done.
const connectionStuck = "connection_stuck"

// attentionItems returns what the status says needs attention, without the details, which can quote a finding.
// A connection's health is that of the last cycle's end.
func attentionItems(c *cycle.Cycle) (all []plan.AttentionItem) {
	if !slices.ContainsFunc(c.Config.Notify, func(ch *config.Channel) bool { return slices.Contains(ch.Events, model.NewsAttention) }) {
		return nil
	}
	var attention []report.Attention
	var connections []report.Connection
	c.View(func(tx *ledger.Tx) { attention, connections = query.Troubles(c.Setup, tx) })
	for _, a := range attention {
		all = append(all, plan.AttentionItem{Reason: a.Reason, Subject: a.Subject, Since: a.Since})
	}
	for _, conn := range connections {
		if conn.CredentialRejected {
			all = append(all, plan.AttentionItem{Reason: string(plan.BadCredential), Subject: conn.Name, Since: conn.LastSuccess, Connection: true})
		} else if len(conn.Stuck) > 0 {
			all = append(all, plan.AttentionItem{Reason: connectionStuck, Subject: conn.Name, Since: conn.Stuck[0].Since, Connection: true})
		}
	}
	return all
}
