package plan

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/internal/model"
)

// A wording is the members of a ticket that are surely one bug, such as those with equal titles. That two
// wordings are one bug is only a guess, so each is retested, and none takes another's verdict or decision.

// maxWordings is how many of a ticket's wordings one retest names. An approver verifies the others.
const maxWordings = 20

func sameWording(a, b *member) bool { return a.onTicket.Wording == b.onTicket.Wording }

// chooseLeads returns, by wording, the member that is retested. The others of its wording follow its verdict.
func chooseLeads(p *planner, claimed []*member) map[string]*member {
	wordings := map[string][]*member{}
	for _, m := range claimed {
		wordings[m.onTicket.Wording] = append(wordings[m.onTicket.Wording], m)
	}
	leads := map[string]*member{}
	for wording, members := range wordings {
		leads[wording] = chooseLead(p, members)
	}
	return leads
}

// chooseLead returns the lead already chosen for the coming retest, or else the newest member that is not a retest's copy.
func chooseLead(p *planner, members []*member) *member {
	for _, m := range members {
		if c := m.current(); m.Status == model.InRetest && c.mark.Lead == m.ID && p.retest == nil {
			return m
		}
	}
	return newestOriginal(p, members)
}

func newestOriginal(p *planner, members []*member) *member {
	return cmp.Or(p.newest(slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.CopyOf != "" })), p.newest(members))
}

// retested returns the leads that one session can test. The first gives it its address and scope, so a wording
// that was merged from another target is left out. After the first come the ticket's own wording, and then the newest.
func retested(p *planner, claimed []*member, leads map[string]*member) []*member {
	tested := slices.DeleteFunc(slices.Clone(claimed), func(m *member) bool { return leads[m.onTicket.Wording] != m })
	own := cmp.Or(leads[""], tested[0])
	tested = slices.DeleteFunc(tested, func(m *member) bool { return m.Target != own.Target })
	first := newestOriginal(p, tested)
	rank := func(m *member) int {
		switch m {
		case first:
			return 0
		case own:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(tested, func(a, b *member) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), p.sessionTime(b).Compare(p.sessionTime(a)))
	})
	return tested[:min(len(tested), maxWordings)]
}

// hasWordings reports whether the ticket has more than one wording.
func hasWordings(p *planner) bool {
	return slices.ContainsFunc(p.members, func(m *member) bool { return !sameWording(m, p.members[0]) })
}

// withoutVerdict returns the newest member of each wording that is still IN_RETEST.
func withoutVerdict(p *planner) []*member {
	waiting := p.membersWhere(inRetest)
	leads := chooseLeads(p, waiting)
	return slices.DeleteFunc(waiting, func(m *member) bool { return leads[m.onTicket.Wording] != m })
}
