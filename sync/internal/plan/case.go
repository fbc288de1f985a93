package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// Case is all that bears on one ticket.
type Case struct {
	Ticket *record.Ticket
	// Findings has the ticket's members, and the findings that they follow.
	Findings map[string]*record.Finding
	// Sessions has those findings' own sessions and their retests.
	Sessions map[string]*record.Session
	Route    *config.Route
	// MovedAway says that the ticket was moved to a place that no route names.
	MovedAway bool
	// Title is the title that the first member would get now.
	Title string
	// OlderTickets has, by finding, an older ticket for it in the same place.
	OlderTickets map[string]*record.Ticket
	// Partial says that some sessions have never been read, so a member that is
	// not known may yet turn up.
	Partial bool
	Now     time.Time
}

// planner works through one Case.
type planner struct {
	Case
	out     Outcome
	members []*member
	log     []entry
	// said has the causes that our comments name.
	said map[string]bool
	// named has the causes that our moves and sessions name, with the first such move.
	named map[string]change
	// round is the newest retest of a member that is still IN_RETEST, or nil.
	round *round
	// decided is when an approver last confirmed a decision.
	decided   time.Time
	undecided bool
}

// entry is a log entry with its marker read.
type entry struct {
	record.Entry
	index int
	mark  marker.Marker
}

// Ticket plans one ticket.
func Ticket(c Case) Outcome {
	p := &planner{Case: c, said: map[string]bool{}, named: map[string]change{}}
	if !p.gather() {
		return Outcome{Incomplete: true, Wake: p.out.Wake}
	}
	switch {
	case c.Ticket.Gone:
		p.unreachable()
	case p.retired():
	case len(p.members) == 0:
	case p.twins():
	default:
		p.round = p.newestRound()
		p.verdicts()
		p.inherit()
		p.events()
		p.mirror()
	}
	return p.out
}

// gather reads the case, and reports whether it is complete enough to plan.
func (p *planner) gather() bool {
	for i, e := range p.Ticket.Log {
		mark, _ := marker.Parse(e.Marker)
		p.log = append(p.log, entry{Entry: e, index: i, mark: mark})
		for _, cause := range mark.Causes {
			p.said[cause] = true
		}
	}
	for _, on := range p.Ticket.Members {
		f := p.Findings[on.Finding]
		switch {
		case f == nil || f.Session == "":
			if p.Partial {
				p.out.Wake = p.Now
				return false
			}
		case f.Outside:
		case f.NeedsHistory:
			return false
		default:
			p.admit(newMember(f, on, p.Ticket.Log))
		}
	}
	return true
}

func (p *planner) admit(m *member) {
	p.members = append(p.members, m)
	if m.Status.Unsettled() && !m.Gone {
		p.out.Unsettled++
	}
	for _, c := range m.changes {
		if first, ok := p.named[c.mark.Cause()]; c.Marker != "" && (!ok || c.At.Before(first.At)) {
			p.named[c.mark.Cause()] = c
		}
	}
}

// present returns the members that the platform still has, and that keep passes.
func (p *planner) present(keep func(*member) bool) []*member {
	return slices.DeleteFunc(slices.Clone(p.members), func(m *member) bool { return m.Gone || !keep(m) })
}

func unsettled(m *member) bool { return m.Status.Unsettled() }

// newest returns the member from the latest session, or nil.
func (p *planner) newest(members []*member) *member {
	var best *member
	for _, m := range members {
		if best == nil || !p.sessionTime(m).Before(p.sessionTime(best)) {
			best = m
		}
	}
	return best
}

func (p *planner) sessionTime(m *member) time.Time {
	if s := p.Sessions[m.Session]; s != nil && !s.Created.IsZero() {
		return s.Created
	}
	return m.Found
}

func (p *planner) approves(e entry) bool {
	return e.Login != "" && slices.ContainsFunc(p.Route.Approvers, func(login string) bool { return strings.EqualFold(login, e.Login) })
}

// who names an entry's actor for people.
func (e entry) who() string {
	switch {
	case e.Login == "":
		return "someone"
	case e.Name == "" || e.Name == e.Login:
		return e.Login
	}
	return e.Name + " (" + e.Login + ")"
}

// byPerson reports whether the entry can ask for something.
func (e entry) byPerson() bool { return !e.Own && !e.Ignored }

// claimsFix reports whether the entry is a change of state that says the finding is fixed.
func (e entry) claimsFix() bool {
	return e.Kind == trackers.ClosedFixed || e.Kind == trackers.MarkedReady
}

// lastState returns the last entry that changed the ticket's state, or nil.
func (p *planner) lastState() *entry {
	for i := len(p.log) - 1; i >= 0; i-- {
		if kind := p.log[i].Kind; kind != trackers.Commented && kind != trackers.Labeled && kind != trackers.Unlabeled {
			return &p.log[i]
		}
	}
	return nil
}

// moving reports whether a move is planned. What comes after it cannot be judged yet.
func (p *planner) moving() bool { return len(p.out.Transitions) > 0 }

// comment plans a comment, unless one names its first cause already.
func (p *planner) comment(a Action) {
	if a.Marker.Kind == "" {
		a.Marker.Kind = marker.Note
	}
	if !p.said[a.Marker.Cause()] {
		a.Kind = Comment
		p.out.Writes = append(p.out.Writes, a)
		for _, cause := range a.Marker.Causes {
			p.said[cause] = true
		}
	}
}

// note plans a plain comment, once for its cause.
func (p *planner) note(reason Reason, cause string, say ...trackers.Block) {
	p.comment(Action{Reason: reason, Marker: marker.Marker{Causes: []string{cause}}, Say: say})
}

func (p *planner) attend(reason Reason, detail, remedy string) {
	p.out.Attention = append(p.out.Attention, record.Trouble{Reason: string(reason), Detail: detail, Remedy: remedy})
}

func (p *planner) wake(at time.Time) { p.out.Wake = record.Earliest(p.out.Wake, at) }

func (p *planner) waitFor(what string) {
	if !slices.Contains(p.out.Waiting, what) {
		p.out.Waiting = append(p.out.Waiting, what)
	}
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
