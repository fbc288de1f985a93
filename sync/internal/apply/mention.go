package apply

import (
	"cmp"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

const (
	// maxMentions is how many people and teams one comment notifies.
	maxMentions = 10
	// membersTries is how often a group's members are asked for before a comment names the group instead.
	membersTries = 3
)

// mentionApprovers returns a paragraph that notifies approvers. Where a group cannot be mentioned, its members are.
func mentionApprovers(p planned, approvers []string) (trackers.Block, error) {
	conn := p.run.Conn
	var names []trackers.Span
	add := func(span trackers.Span) {
		if len(names) < maxMentions && !slices.ContainsFunc(names, func(s trackers.Span) bool { return s.Mention != "" && strings.EqualFold(s.Mention, span.Mention) }) {
			names = append(names, span)
		}
	}
	var groups []string
	for _, entry := range approvers {
		switch {
		case conn.IsGroup(entry) && !conn.Traits.MentionsGroups:
			groups = append(groups, entry)
		case conn.Misfit(entry) != nil:
			add(trackers.Span{Text: entry, Code: true})
		default:
			add(trackers.Span{Text: entry, Mention: entry})
		}
	}
	for _, group := range groups {
		if len(names) == maxMentions {
			break
		}
		members, err := conn.Groups().Members(p.run.Cycle.Ctx, group, maxMentions)
		if err != nil && !setup.Refused(err) && p.Ticket.Retry.Count()+p.Ticket.CommentRetry.Count() < membersTries {
			return trackers.Block{}, err
		}
		if len(members) == 0 {
			add(trackers.Span{Text: group, Code: true})
		}
		for _, member := range members {
			add(trackers.Span{Text: cmp.Or(member.Name, member.Login), Mention: member.Login})
		}
	}
	paragraph := compose.Say("Approvers: ")
	for i, name := range names {
		if i > 0 {
			paragraph.Spans = append(paragraph.Spans, trackers.Span{Text: ", "})
		}
		paragraph.Spans = append(paragraph.Spans, name)
	}
	return paragraph, nil
}
