package news

// This file keeps each channel's queue: its lines of the audit trail from its cursor on, and those that were set aside.

import (
	"slices"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// queue writes a notice in the audit trail, from where it is delivered.
func (g *gatherer) queue(ch *channel, notice record.Notice) {
	if ch.stored.Pending == 0 {
		ch.stored.Cursor = ledger.LastLine(g.tx)
	}
	ch.stored.Pending++
	notice.Channel = ch.Name
	line := record.Audit{Event: record.EventNotify, Detail: string(notice.Kind) + " to " + ch.Name + " as " + notice.ID}
	if notice.Kind == notice.Events[0].Kind {
		line.Finding = notice.Events[0].Bug
	}
	ledger.AuditNotice(g.tx, line, notice)
}

// eachWaiting visits a channel's undelivered lines in order, until visit returns false.
func eachWaiting(tx *ledger.Tx, name string, stored record.Channel, visit func(uint64, record.Audit) bool) {
	more := true
	for _, seq := range stored.Aside {
		ledger.Notices(tx, name, seq-1, func(seq uint64, line record.Audit) bool {
			more = more && visit(seq, line)
			return false
		})
	}
	if more && stored.Pending > 0 {
		ledger.Notices(tx, name, stored.Cursor, visit)
	}
}

// dequeue takes a line off those that wait.
func dequeue(stored *record.Channel, seq uint64) {
	if seq > stored.Cursor && stored.Pending > 0 {
		stored.Cursor, stored.Pending = seq, stored.Pending-1
	}
	stored.Aside = slices.DeleteFunc(stored.Aside, func(other uint64) bool { return other == seq })
}

// Planned returns the messages that wait to be delivered.
func Planned(c *cycle.Cycle) []report.Message {
	messages := []report.Message{}
	c.View(func(tx *ledger.Tx) {
		for _, ch := range c.Config.Notify {
			stored, _ := ledger.Channels.Get(tx, ch.Name)
			eachWaiting(tx, ch.Name, stored, func(seq uint64, line record.Audit) bool {
				n := line.Notice
				m := report.Message{Channel: ch.Name, ID: n.ID, Type: string(n.Kind), Events: max(n.Total(), 1), Bug: line.Finding, Ticket: line.Ticket}
				if events := ledger.NoticeEvents(tx, ch.Name, seq); m.Bug != "" && len(events) > 0 {
					m.Severity = events[0].Severity.String()
				}
				messages = append(messages, m)
				return true
			})
		}
	})
	return messages
}
