package setup

import (
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// loadHosts adds to a case what has happened on its sessions' hosts, as far as a claim may depend on it.
func loadHosts(tx *ledger.Tx, c *plan.Case) {
	c.Deployments, c.Running = map[string][]record.Deployment{}, map[string][]*record.Session{}
	mayWait := c.Route.Retest.After == config.AfterDeploy && len(c.Ticket.Log) > 0
	for _, s := range c.Sessions {
		if s == nil || !mayWait && !s.AwaitsStart() {
			continue
		}
		host := config.ASCIIHost(s.Address)
		if _, loaded := c.Deployments[host]; mayWait && !loaded && host != "" {
			c.Deployments[host], _ = ledger.Deployments.Get(tx, host)
		}
		if s.AwaitsStart() {
			c.Running[host] = ledger.Sessions.All(tx, ledger.SessionsRunning.List(tx, ledger.HostKey(host), ledger.NoLimit))
		}
	}
}
