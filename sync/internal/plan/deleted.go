package plan

// This file deals with a ticket's findings that the platform has deleted. A deletion is no fix.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// goneUnreadFor is how long the platform's answer stands that an unread finding is deleted.
const goneUnreadFor = 24 * time.Hour

// reportDeleted plans one comment for each deleted member, and lists it. The marker keeps what a new state file could learn nowhere else.
func reportDeleted(p *planner) {
	for _, m := range p.members {
		if m.Gone && deletionMatters(p, m.Status) {
			p.comment(Action{
				Reason: FindingGone,
				Marker: marker.Marker{Causes: []string{goneCause(m.ID)}, Finding: m.ID, Status: m.Status, Wording: m.onTicket.Wording, Serves: m.onTicket.Serves},
				Say:    []trackers.Block{compose.Say("**Finding %s is no longer on the pentest platform.** That is no proof of a fix, so this ticket is left as it is.", m.ID)},
			})
			listDeleted(p, m.ID)
		}
	}
	listGoneUnread(p)
}

// listGoneUnread lists the findings that were deleted before this state file could read them. It plans no comment:
// such a finding may be another shard's, whose comment would have its status.
//
// The platform is asked once about each unread finding, unless the ticket is closed and nothing says that the finding was unsettled.
func listGoneUnread(p *planner) {
	unclosed := p.Ticket.State == trackers.Open || p.Ticket.State == trackers.Ready
	for _, on := range p.Ticket.Members {
		f := p.Findings[on.Finding]
		if f.Ours() {
			continue
		}
		status := statusAtDeletion(p, f.ID)
		switch {
		case f.GoneUnread() && deletionMatters(p, status):
			listDeleted(p, f.ID)
			if p.Now.Sub(f.Elsewhere.Asked) > goneUnreadFor {
				askAbout(p, f)
			}
		case f.Elsewhere == nil && !f.Outside && (unclosed || status.Unsettled()):
			askAbout(p, f)
		}
	}
}

// deletionMatters reports whether a person is to be told that a finding with a status was deleted.
func deletionMatters(p *planner, status model.Status) bool {
	return !status.Settled() || p.Ticket.State == trackers.Open
}

func listDeleted(p *planner, id string) {
	p.needAttention(FindingGone, "finding "+id+" is no longer on the platform", "decide the ticket by hand, then run `findingsync unlink "+id+"`")
}

// DescribeGoneUnread names the first of the findings that is known only by its deletion, with the remedy. It returns nothing if there is none.
func DescribeGoneUnread(findings []*record.Finding) string {
	i := slices.IndexFunc(findings, (*record.Finding).GoneUnread)
	if i < 0 {
		return ""
	}
	return "finding " + findings[i].ID + " is no longer on the platform; `findingsync unlink " + findings[i].ID + "` takes it off its ticket"
}

// statusAtDeletion returns the status that our comment on a finding's deletion records, or nothing.
func statusAtDeletion(p *planner, id string) model.Status {
	if i := commentWith(p, goneCause(id)); i >= 0 {
		return p.log[i].mark.Status
	}
	return ""
}

// askAbout has the platform asked about a finding that this shard does not track, and the ticket planned again.
func askAbout(p *planner, f *record.Finding) {
	if !slices.Contains(p.out.OtherShards, f.ID) {
		p.out.OtherShards = append(p.out.OtherShards, f.ID)
	}
	p.wakeAt(p.Now)
}

// DeletedRepeat returns the member that a comment of ours says was deleted, and reports whether the ticket lacks it.
// That is a quiet repeat, which no other marker names and which can no longer be found by its title.
func DeletedRepeat(t *record.Ticket, m marker.Marker, shown time.Time) (record.Member, bool) {
	named := func(on record.Member) bool { return on.Finding == m.Finding }
	if m.Cause() != goneCause(m.Finding) || slices.ContainsFunc(t.Members, named) || slices.ContainsFunc(t.Dropped, named) {
		return record.Member{}, false
	}
	on := record.MemberIn(m, shown)
	on.How, on.Quiet, on.Since = marker.Join, true, shown
	return on, true
}

// removeGoneUnread plans the comment for an unlinked finding that is known only by its deletion, and reports whether there is one.
func removeGoneUnread(p *planner) bool {
	for _, on := range p.Ticket.Members {
		if f := p.Findings[on.Finding]; on.Leaving != "" && f != nil && f.GoneUnread() {
			takeOff(p, Departure(p.Ticket, on))
			return true
		}
	}
	return false
}
