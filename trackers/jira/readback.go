package jira

import (
	"errors"
	"net/http"
	"slices"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// fetchNew reads up to bulkFetchLimit new tickets. It also parses their descriptions, while other requests are under way.
func fetchNew(s *session, made []createdIssue) []fetchResult {
	ids := make([]string, len(made))
	for i, ticket := range made {
		ids[i] = ticket.ID
	}
	fetched := s.fetchAll(ids, s.listNew)
	for _, read := range fetched {
		if read.err == nil {
			read.issue.description()
			read.issue.Fields.Description = nil // It is twice the size of what has been made of it.
		}
	}
	return fetched
}

// matchNew gives each accepted draft its stored ticket. A bulk reply does not
// say which draft became which ticket, so they are matched by marker.
func matchNew(s *session, op string, accepted []*creation, made []createdIssue, fetched []fetchResult) {
	waiting := map[string][]*creation{}
	for _, c := range accepted {
		waiting[c.line] = append(waiting[c.line], c)
	}
	matched := map[string]bool{}
	var cause error
	for _, read := range fetched {
		if read.err != nil {
			cause = read.err
			continue
		}
		line := read.issue.markerLine(read.issue.description().line)
		if len(waiting[line]) == 0 {
			continue
		}
		c := waiting[line][0]
		waiting[line] = waiting[line][1:]
		matched[read.issue.ID] = true
		if ticket, err := s.ticketWithEvents(read.issue, c.opts); err != nil {
			cause, c.result.Ticket = err, c.acknowledged(s, createdIssue{read.issue.ID, read.issue.Key})
		} else {
			c.result.Ticket = ticket
			s.offerCanary(ticket.ID)
		}
	}
	unmatched := slices.DeleteFunc(slices.Clone(made), func(ticket createdIssue) bool { return matched[ticket.ID] })
	for _, c := range accepted {
		// Jira gives out ids in the order of a request. If this guess is wrong, the markers correct it once they can be read.
		if c.result.Ticket.ID == "" && len(unmatched) > 0 {
			c.result.Ticket, unmatched = c.acknowledged(s, unmatched[0]), unmatched[1:]
		}
		if c.result.Ticket.Version == "" {
			c.result.Err, c.result.Gone = trackers.Unconfirmed(op, cause), isHidden(cause)
		}
	}
	if len(accepted) == 1 && len(made) == 1 && accepted[0].securityLevel() != "" && isHidden(cause) && s.checkCredential() == nil {
		reportHidden(s, accepted[0], made[0])
	}
}

// acknowledged returns what is known of a new ticket that has not been read.
func (c *creation) acknowledged(s *session, made createdIssue) trackers.Ticket {
	return trackers.Ticket{
		ID: made.ID, Key: made.Key, URL: s.site + "/browse/" + made.Key, Place: c.project,
		Author: s.account, Marker: c.draft.Marker, State: trackers.Open,
	}
}

// isHidden reports whether Jira itself says that a ticket is deleted or out of reach. Data Center says the latter with 403.
func isHidden(err error) bool {
	r, ok := errors.AsType[*rejection](err)
	return isGone(err) || ok && r.status == http.StatusForbidden && !r.failure.Intercepted
}

// levelTrial says whether a security level hid a ticket from our own account, and which ticket.
type levelTrial struct {
	ticket createdIssue
	hidden bool
}

// securityLevel names the project and security level, and is empty without a level.
func (c *creation) securityLevel() string {
	level, ok := c.fields["security"].(object)
	if !ok {
		return ""
	}
	name, _ := level["name"].(string)
	id, _ := level["id"].(string)
	return c.project.Name + "/" + id + name
}

// trySecurityLevels creates the first ticket of each security level alone, and returns the drafts that are
// left. If a level hid tickets from our account, each would look lost and be filed again and again.
func trySecurityLevels(s *session, op string, all []*creation) (others []*creation) {
	asked := map[string]bool{} // the levels for which this call has already made its one request
	for _, c := range all {
		level := c.securityLevel()
		trial, tried := s.levelTrials[level]
		if trial.hidden && !asked[level] {
			if _, err := s.fetch(trial.ticket.ID, ""); err == nil {
				trial.hidden = false
				s.levelTrials[level] = trial
			}
			asked[level] = true
		}
		switch {
		case trial.hidden:
			c.result.Err = rest.Refusal(op, "the security level hides "+trial.ticket.Key+" from the account that made it", "add the account to that level")
		case level == "" || tried:
			others = append(others, c)
		case asked[level]:
			c.result.Err = incomplete(op, "not sent, because the first ticket with this security level failed")
		default:
			createAll(s, op, []*creation{c})
			if _, recorded := s.levelTrials[level]; !recorded && c.result.Err == nil {
				s.levelTrials[level] = levelTrial{}
			}
			asked[level] = c.result.Err == nil || kindOf(c.result.Err) != trackers.Refused || rest.StopsAll(c.result.Err)
		}
	}
	return others
}

// reportHidden records a ticket that we created and cannot see as a success, and stops the others of its security level.
func reportHidden(s *session, c *creation, made createdIssue) {
	s.levelTrials[c.securityLevel()] = levelTrial{ticket: made, hidden: true}
	c.result.Err, c.result.Gone = nil, true
	c.result.Warnings = append(c.result.Warnings, "security_level: it hides the ticket from the account that made it; add the account to that level")
}
