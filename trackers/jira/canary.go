package jira

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/trackers"
)

// Cloud may answer a query that names one unknown project with 200 and no
// tickets at all, just as it does when nothing has changed. So each poll also
// asks for one ticket that is known to exist, the canary. Only when that stays
// away too are the projects checked, and an idle poll costs no extra request.
const (
	canaryKey = "canary"
	// noCanary is remembered while the account has no ticket that could serve.
	noCanary = "none"
)

func (t *tracker) offerCanary(id string) {
	if t.cloud && !numeric.MatchString(t.memory.Recall(canaryKey)) {
		t.remember(canaryKey, id)
	}
}

// readCloud reads a group of feeds, and returns those whose project exists.
func (p *poll) readCloud(group []int) (sound []int, err error) {
	read := func(group []int, also string) error {
		p.sighted = ""
		err := p.read(group, p.scope(group)+" OR "+p.strayScope(group)+also, true)
		p.canary = ""
		if err == nil && p.sighted != "" {
			p.remember(canaryKey, p.sighted)
		}
		return err
	}
	known := p.memory.Recall(canaryKey)
	if p.feeds[group[0]].Since.IsZero() {
		if sound, err = p.sift(group); err == nil && len(sound) > 0 {
			err = read(sound, "")
		}
		if err == nil {
			p.offerCanary(noCanary)
		}
		return sound, err
	}

	also := ""
	if numeric.MatchString(known) {
		p.canary, also = known, " OR id = "+known
	}
	err = read(group, also)
	if err == nil && (p.sighted != "" || known == noCanary) || err != nil && !divisible(err) {
		return group, err
	}
	rejected := err != nil
	if sound, err = p.sift(group); err == nil && len(sound) > 0 && (rejected || len(sound) < len(group)) {
		err = read(sound, "")
	}
	if err == nil && p.sighted == "" {
		err = p.findCanary()
	}
	return sound, err
}

// met notes a search's result, and reports whether it came only as the canary.
func (p *poll) met(found *issue, group []int) bool {
	if found.ID != p.canary {
		p.sighted = cmp.Or(p.sighted, found.ID)
		return false
	}
	p.sighted = found.ID
	feeds := slices.Concat(p.feedsOf[found.Fields.Project.ID], p.feedsOf[found.Fields.Project.Key])
	if len(feeds) == 0 {
		feeds = group
	}
	return !slices.ContainsFunc(feeds, func(i int) bool { return found.Fields.Updated.UnixMilli() >= millis(p.feeds[i].Since) })
}

// sift fails the feeds whose project Jira does not know, and returns the others.
func (p *poll) sift(group []int) (sound []int, err error) {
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
			sound = append(sound, i)
		} else {
			p.results[i] = trackers.FeedResult{Err: noProject(searchOp, p.feeds[i].Place.Name)}
		}
	}
	return sound, nil
}

func (p *poll) findCanary() error {
	var page searchPage
	if _, err := p.query(searchOp, "search/jql", object{"jql": "creator = currentUser() ORDER BY created ASC", "maxResults": 1}, &page); err != nil {
		return err
	}
	switch {
	case len(page.Issues) > 0:
		p.remember(canaryKey, page.Issues[0].ID)
	case page.NextPageToken == "":
		// A dead token finds nothing either.
		if err := p.confirm(); err != nil {
			return err
		}
		p.remember(canaryKey, noCanary)
	}
	return nil
}
