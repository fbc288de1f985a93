package githubsim

import (
	"encoding/json"
	"fmt"
	"strings"
)

// This file has the members that GitHub's OpenAPI description requires, and that play no part in the simulation.

// longAgo is the time of whatever has no history here.
const longAgo = "2020-01-01T00:00:00Z"

// with gives each of the members, which are separated by spaces, the same value.
func with(o object, value any, members string) object {
	for name := range strings.FieldsSeq(members) {
		o[name] = value
	}
	return o
}

// withLinks adds a member NAME_url for each name.
func withLinks(o object, root, names string) object {
	for name := range strings.FieldsSeq(names) {
		o[name+"_url"] = root + "/" + name
	}
	return o
}

func simpleUser(login string, id int64, kind string) object {
	page := webRoot + login
	o := object{"login": login, "id": id, "node_id": fmt.Sprint("U_", id), "type": kind, "url": page, "html_url": page, "gravatar_id": "", "site_admin": false}
	return withLinks(o, page, "avatar events followers following gists organizations received_events repos starred subscriptions")
}

func withProfile(user object) object {
	user["user_view_type"] = "public"
	with(user, nil, "bio blog company email hireable location name")
	with(user, 0, "followers following public_gists public_repos")
	return with(user, longAgo, "created_at updated_at")
}

func withRepositoryDetails(o object, url string) object {
	withLinks(o, url, `archive assignees blobs branches clone collaborators comments commits compare contents contributors
		deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
		languages merges milestones notifications pulls releases ssh stargazers statuses subscribers subscription svn tags teams trees`)
	with(o, nil, "description homepage language license mirror_url")
	with(o, false, "fork has_discussions has_downloads has_pages has_projects has_wiki")
	with(o, 0, "forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count watchers watchers_count")
	o["default_branch"] = "main"
	return with(o, longAgo, "created_at pushed_at updated_at")
}

// encoded renders an object ahead of time. Every row of a list has a user, and encoding it anew would slow large simulations.
func encoded(o object) json.RawMessage {
	text, err := json.Marshal(o)
	if err != nil {
		panic(err)
	}
	return text
}

var ghost = encoded(simpleUser("ghost", 10137, "User"))
