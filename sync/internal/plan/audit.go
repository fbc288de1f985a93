package plan

import (
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// AuditDecisions returns the audit trail's lines, without their time, for what a comment of ours says about a request or
// an extension. They come from its marker and the log, so a new state file gets them too.
func AuditDecisions(t *record.Ticket, m marker.Marker) (lines []record.Audit) {
	if m.Request == "" && m.Why != marker.Extended || len(t.Members) == 0 {
		return nil
	}
	find := func(is func(record.Entry) bool) (e record.Entry) {
		if i := slices.IndexFunc(t.Log, is); i >= 0 {
			e = t.Log[i]
		}
		return e
	}
	asked := find(func(e record.Entry) bool { return e.Key == m.Request })
	command := find(func(e record.Entry) bool {
		return e.Kind == trackers.Commented && !e.Own && AnsweredBy(e.Key, m.Causes)
	})
	given, _ := ParseCommand(command.Text)
	add := func(event record.EventType, detail string) {
		lines = append(lines, record.Audit{Event: event, Actor: command.Login, Finding: t.Members[0].Finding, Ticket: t.Key, Detail: detail})
	}
	request := "a request that has been deleted"
	if asked.Key != "" {
		request = "the request by " + asked.Login + " (" + asked.Text + ")"
	}
	switch m.Why {
	case marker.Requested:
		add(record.EventRequested, asked.Text)
	case marker.Approved:
		add(record.EventApproved, request)
	case marker.Denied:
		add(record.EventDenied, request+": "+given.Reason)
	case marker.Lapsed:
		add(record.EventRequestLapsed, request)
	case marker.Extended:
		detail := "from " + formatDay(m.Due) + " to " + formatDay(m.Until)
		if given.Verb == VerbApprove {
			add(record.EventApproved, request)
			detail += ", on " + request
		} else if given.Reason != "" {
			detail += ": " + given.Reason
		}
		add(record.EventExtended, detail)
	}
	return lines
}
