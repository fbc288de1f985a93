package jira

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/trackers"
)

// Jira Cloud may answer a query that names one unknown project with 200 and no tickets at all, just as it
// does when nothing has changed. So each poll also asks for one ticket that is known to exist, called the
// canary. The projects are checked only if the canary is missing too, so an idle poll costs no extra request.
const (
	canaryKey = "canary"
	// noCanary is remembered in place of an id while the account has created no ticket.
	noCanary = "none"
)

// readCloud reads a group of feeds, and returns those whose project exists. A first poll checks the
// projects beforehand. Later ones do so only if Jira rejects the search, or it misses the canary.
func (p *poll) readCloud(group []int) (existing []int, err error) {
	read := func(group []int, orCanary string) error {
		p.foundID = ""
		err := p.read(group, p.projectsJQL(group)+" OR "+p.outsideJQL(group)+orCanary, true)
		p.canary = ""
		if err == nil && p.foundID != "" {
			p.remember(canaryKey, p.foundID)
		}
		return err
	}
	canary := p.memory.Recall(canaryKey)
	if p.feeds[group[0]].Since.IsZero() {
		if existing, err = p.dropUnknownProjects(group); err == nil && len(existing) > 0 {
			err = read(existing, "")
		}
		if err == nil {
			p.offerCanary(noCanary)
		}
		return existing, err
	}

	orCanary := ""
	if numeric.MatchString(canary) {
		p.canary, orCanary = canary, " OR id = "+canary
	}
	err = read(group, orCanary)
	if err == nil && (p.foundID != "" || canary == noCanary) || err != nil && !mayBeOneProject(err) {
		return group, err
	}
	rejected := err != nil
	if existing, err = p.dropUnknownProjects(group); err == nil && len(existing) > 0 && (rejected || len(existing) < len(group)) {
		err = read(existing, "")
	}
	if err == nil && p.foundID == "" {
		err = p.findCanary()
	}
	return existing, err
}

// noteFound records a ticket that a search found. It reports true if the ticket has
// not changed, and is in the results only because it is the canary.
func (p *poll) noteFound(found *issue, group []int) bool {
	if found.ID != p.canary {
		p.foundID = cmp.Or(p.foundID, found.ID)
		return false
	}
	p.foundID = found.ID
	feeds := p.feedsFor(found)
	if len(feeds) == 0 {
		feeds = group
	}
	return !slices.ContainsFunc(feeds, func(i int) bool { return found.Fields.Updated.UnixMilli() >= millis(p.feeds[i].Since) })
}

// dropUnknownProjects gives an error to each feed whose project Jira does not know, and returns the others.
func (p *poll) dropUnknownProjects(group []int) (existing []int, err error) {
	queries := make([]string, len(group))
	for n, i := range group {
		queries[n] = "project = " + projectTerm(p.feeds[i].Place)
	}
	var reply struct{ Queries []struct{ Errors []string } }
	if _, err := p.query(searchOp, "jql/parse?validation=strict", object{"queries": queries}, &reply); err != nil {
		return group, err
	}
	if len(reply.Queries) != len(group) {
		return group, notJira(request{op: searchOp})
	}
	for n, i := range group {
		if len(reply.Queries[n].Errors) == 0 {
			existing = append(existing, i)
		} else {
			p.results[i] = trackers.FeedResult{Err: noProject(searchOp, p.feeds[i].Place.Name)}
		}
	}
	return existing, nil
}

// findCanary makes the account's oldest ticket the canary.
func (p *poll) findCanary() error {
	var page searchPage
	if _, err := p.query(searchOp, "search/jql", object{"jql": "creator = currentUser() ORDER BY created ASC", "maxResults": 1}, &page); err != nil {
		return err
	}
	switch {
	case len(page.Issues) > 0:
		p.remember(canaryKey, page.Issues[0].ID)
	case page.NextPageToken == "":
		// A search with an expired token finds nothing too.
		if err := p.checkCredential(); err != nil {
			return err
		}
		p.remember(canaryKey, noCanary)
	}
	return nil
}
