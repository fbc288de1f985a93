package report

import (
	"cmp"
	"slices"
)

// The reasons for attention that no state file can hold, so that the command line adds them itself. Package plan lists them too.
const (
	StateFailed   = "state_failed"
	ReloadRefused = "reload_refused"
	WebUnusable   = "web_file_unusable"
	NoState       = "no_state_file"
)

const (
	// OldestListed is how many of the oldest items Status.Attention has.
	OldestListed = 100
	// NewestListed is how many of the newest items of each reason it has besides.
	NewestListed = 10
)

// AttentionGroup is what needs attention for one reason.
type AttentionGroup struct {
	Reason string
	// Items are the newest first. More counts those that are left out.
	Items []Attention
	More  int
}

// Total counts the group's items, listed or not.
func (g AttentionGroup) Total() int { return len(g.Items) + g.More }

// AttentionGroups sorts what needs attention by reason, the reason with the newest item first.
// If there is too much to show it all, each reason keeps its newest items.
func (s Status) AttentionGroups() (groups []AttentionGroup) {
	items := slices.Clone(s.Attention)
	slices.SortStableFunc(items, func(a, b Attention) int { return cmp.Or(b.Since.Compare(a.Since), cmp.Compare(a.Subject, b.Subject)) })
	tooMuch := Sum(s.AttentionBy) > OldestListed
	for _, item := range items {
		i := slices.IndexFunc(groups, func(g AttentionGroup) bool { return g.Reason == item.Reason })
		if i < 0 {
			i, groups = len(groups), append(groups, AttentionGroup{Reason: item.Reason, More: s.AttentionBy[item.Reason]})
		}
		if g := &groups[i]; !tooMuch || len(g.Items) < NewestListed {
			g.Items, g.More = append(g.Items, item), max(g.More-1, 0)
		}
	}
	return groups
}

// AddAttention puts an item that is not in the state file at the head of the list.
func (s *Status) AddAttention(item Attention) {
	s.Attention = slices.Insert(s.Attention, 0, item)
	s.AttentionBy[item.Reason]++
}
