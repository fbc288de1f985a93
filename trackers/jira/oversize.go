package jira

import (
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers/rest"
)

// Data Center sends all of a ticket's comments with it, so one ticket can be larger than any reply may be.
// Such a ticket is read without its comments, which then come in pages.

func without(fields []string, id string) []string {
	return slices.DeleteFunc(slices.Clone(fields), func(other string) bool { return other == id })
}

// getIssue reads one ticket, as fetch describes it. The comments and the changelog of a large one are left to fetchRest.
func getIssue(s *session, op, id, expand string) (*issue, error) {
	var found issue
	get := func(fields []string, expand string) error {
		path := issuePath(id) + "?fields=" + strings.Join(fields, ",") + "&properties=" + markerProperty + "&expand=" + expand
		if s.cloud {
			path += "&failFast=true" // or a field that fails to load would read as empty
		}
		return s.get(op, path, &found)
	}
	err := get(issueFields, "changelog"+expand)
	if !rest.IsTooLarge(err) {
		return &found, err
	}
	if s.cloud {
		expand = strings.TrimPrefix(expand, ",")
	} else {
		expand = "changelog" + expand // It has no other way to read a changelog.
	}
	if err = get(without(issueFields, "comment"), expand); rest.IsTooLarge(err) {
		return nil, unreadableTicket(op, "its description and changelog are too large to read")
	} else if err != nil {
		return nil, err
	}
	return &found, countComments(s, op, &found)
}

// countComments gives a ticket that was read without its comments the first of them, and their number.
func countComments(s *session, op string, found *issue) error {
	return s.get(op, issuePath(found.ID)+"/comment?maxResults=1", &found.Fields.Comment)
}

// unreadableTicket is the error of a ticket that Jira has, but cannot send in a usable form.
func unreadableTicket(op, detail string) error {
	return rest.Refusal(op, detail, "unless that can be mended in Jira, give its finding a new ticket with `findingsync unlink FINDING`")
}
