package plan

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Case is everything that the planner knows about one ticket.
type Case struct {
	Ticket *record.Ticket
	// Findings has the ticket's members, the findings whose retests they are waiting for, and those in Ticket.Dropped.
	Findings map[string]*record.Finding
	// Sessions has those findings' own sessions, their retests, the AwaitedRetests, and those that the ticket's claims have bought.
	Sessions map[string]*record.Session
	// AwaitedRetests has the ids of the retests that were bought for the claims on which members are IN_RETEST. They may name no member.
	AwaitedRetests []string
	Route          *config.Route
	// MovedAway says that the ticket was moved to a place that no route names.
	MovedAway bool
	// LeftBehind says that no route leads to the place that the ticket was filed in. It is set only on a ticket with repeats.
	LeftBehind bool
	// IgnoreActors are the logins whose events on the ticket ask for nothing.
	IgnoreActors []string
	// Title is the title that the first member would get now.
	Title string
	// OlderTickets has, by finding, an older ticket for it in the same place.
	OlderTickets map[string]*record.Ticket
	// MergedInto is the ticket that this one is being merged into, or has been, or nil.
	MergedInto *record.Ticket
	// Absorbing says that another ticket is being merged into this one, and still has its findings.
	Absorbing bool
	// Strays has the quiet members that need a comment after all: see Sharing.Strays.
	Strays map[string]bool
	// Mergings has what each unanswered /duplicate asks for, by the key of its entry.
	Mergings map[string]Merging
	// LikelyTickets has the tickets of the findings that a retest's Likely names.
	LikelyTickets map[string]*record.Ticket
	// Deployments has those of the sessions' hosts, and Running our retests that may be running there, both by host.
	Deployments map[string][]record.Deployment
	Running     map[string][]*record.Session
	// Siblings has the first finding's other tickets that have an extension.
	Siblings []*record.Ticket
	// Partial says that some sessions have never been read, so an unknown member may still be found in one.
	// It is also set while repeats wait for the first search of their own place, or of a previous one.
	Partial bool
	// UnknownRetests says that some sessions are still to be read for a retest's marker.
	UnknownRetests bool
	Now            time.Time
}

// planner works through one Case.
type planner struct {
	Case
	out     Outcome
	members []*member
	log     []entry
	// commented has the causes that our comments name, including those planned so far.
	commented map[string]bool
	// firstTransition has, by cause, the earliest transition that we made for it.
	firstTransition map[string]change
	// retests has all the retest sessions of the members.
	retests []*record.Session
	// retest is the newest retest of a member that is still IN_RETEST, or nil.
	retest *retest
	// release is the first standing claim whose wait for a deployment has ended, or nil.
	release *ReleasedClaim
	// closableFrom is when an earlier reopening stopped counting: an approver repeated the
	// decision that was in force, or the finding that it was for left the ticket.
	closableFrom time.Time
	// verdictWaits says that a member is to follow a verdict once a comment is posted. No claim may buy it a retest meanwhile.
	verdictWaits bool
	// needsDecision says that the ticket is waiting for an approver.
	needsDecision bool
	// request is the one that we announced last, until something ends it. See announcedRequest.
	request *request
	// statusCommands has the /status commands that are answered once the rest is planned.
	statusCommands []entry
}

// Ticket plans one ticket: first the transitions that its findings need, then the writes to the ticket.
func Ticket(c Case) Outcome {
	if out, holds := finishClaimFirst(c); holds {
		return out
	}
	p := &planner{Case: c, commented: map[string]bool{}, firstTransition: map[string]change{}}
	if !p.load() {
		return Outcome{Incomplete: true, Wake: p.out.Wake}
	}
	switch {
	case c.Ticket.Gone:
		reportUnreachable(p)
	case announceDropped(p), removeGoneUnread(p):
	case len(c.Ticket.Members) == 0:
		closeIfRetired(p)
		answerReopenAfterMerge(p)
	case len(p.members) == 0: // Its findings are another shard's, or were deleted before they were read.
		listGoneUnread(p)
	case c.MergedInto != nil:
		finishMerge(p)
	case removeLeavingMember(p), startMerge(p):
	default:
		coverRepeats(p)
		findPredecessors(p)
		p.retest, p.request = p.newestRetest(), announcedRequest(p)
		applyVerdicts(p)
		inheritDecisions(p)
		p.out.EventsWait = takeInMerged(p) || p.verdictWaits
		if !p.out.EventsWait {
			answerEvents(p)
		}
		p.updateTicket()
		p.out.Standing = gatherStanding(p)
		gatherAsks(p)
	}
	return p.out
}

// load parses the ticket's log and its members' histories. It reports false if something must be read first.
func (p *planner) load() bool {
	for i, e := range p.Ticket.Log {
		mark, _ := marker.Parse(e.Marker)
		p.log = append(p.log, entry{Entry: e, index: i, mark: mark})
		for _, cause := range mark.Causes {
			p.commented[cause] = true
		}
	}
	if p.Partial && len(p.Ticket.Members) < p.Ticket.Agreed.Seen { // No marker names the others.
		p.out.Wake = p.Now
		return false
	}
	for _, on := range p.Ticket.Members {
		f := p.Findings[on.Finding]
		switch {
		case f == nil || f.Session == "":
			if p.Partial {
				p.out.Wake = p.Now
				return false
			}
		case f.Outside: // another shard acts on it
		case f.NeedsHistory, !f.Missing.IsZero():
			return false
		case p.UnknownRetests && (f.Status == model.InRetest || slices.ContainsFunc(f.History, func(item record.Item) bool { return item.Status == model.InRetest })):
			p.out.Wake = p.Now
			return false
		default:
			p.addMember(newMember(f, on, p.Ticket.Log))
		}
	}
	return true
}

func (p *planner) addMember(m *member) {
	p.members, p.retests = append(p.members, m), p.withRetests(p.retests, m.Retests)
	if m.Status.Unsettled() && !m.Gone {
		p.out.Unsettled++
	}
	for _, c := range m.changes {
		if first, ok := p.firstTransition[c.mark.Cause()]; c.Marker != "" && (!ok || c.At.Before(first.At)) {
			p.firstTransition[c.mark.Cause()] = c
		}
	}
}

// updateTicket plans the writes that bring the ticket up to date with the platform. Comments come before the
// change of state that they explain.
func (p *planner) updateTicket() {
	if p.MovedAway && p.out.Unsettled > 0 {
		p.needAttention(TicketMoved, "the ticket was moved to a place that no route names, so it gets no more evidence", "add a route for that place or list it in previous_places, move the ticket back, or run `findingsync refile`")
	}
	announceNewMembers(p)
	reportDeleted(p)
	reportHistory(p)
	if !p.out.whole() {
		return
	}
	reportDeployment(p)
	reportRetest(p)
	closeOrReopen(p)
	reportIfStranded(p)
	followRequest(p)
	followExtensions(p)
	editTicket(p)
	answerStatus(p)
}
