package query

import (
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

func channels(s *setup.Setup, tx *ledger.Tx) []report.Channel {
	all := []report.Channel{}
	for _, ch := range s.Config.Notify {
		stored, _ := ledger.Channels.Get(tx, ch.Name)
		c := report.Channel{
			Name: ch.Name, Type: ch.Type, State: report.Working, LastSuccess: stored.Succeeded,
			Pending: stored.Waiting(), Sent: stored.Sent, Dropped: stored.Dropped,
		}
		if failure := stored.Failure(); failure != nil {
			c.State, c.NextTry, c.Error, c.Remedy = report.Failing, failure.At, failure.Detail, failure.Remedy
		} else if stored.Succeeded.IsZero() || stored.Unproven {
			c.State = report.Untried
		}
		all = append(all, c)
	}
	return all
}
