package github

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
)

const (
	maxTitle = 256 // characters
	// maxStored is in bytes, so a text stays under GitHub's limit of 65,536 whether that counts bytes or characters.
	maxStored = 65_000
	// maxText leaves room for the longest marker.
	maxText = maxStored - 2100
)

// render returns title and body as Ticket.Values has them once stored.
func render(content trackers.Content) map[trackers.Field]string {
	return map[trackers.Field]string{
		trackers.Title: cmp.Or(markdown.Title(content.Title, maxTitle), "Untitled finding"),
		trackers.Body:  markdown.Render(content.Body, maxText),
	}
}

// checkMarker refuses a malformed marker, with which the issue or comment could not be recognised as ours later.
func checkMarker(op, marker, line string) error {
	if marker != "" && !trackers.IsMarker(line) {
		return &trackers.Error{Kind: trackers.Refused, Op: op, Detail: "the marker is malformed or too long", Remedy: "report a bug"}
	}
	return nil
}

func actor(user wireUser) trackers.Actor {
	if user.ID == 0 {
		return trackers.Actor{Login: user.Login}
	}
	return trackers.Actor{ID: strconv.FormatInt(user.ID, 10), Login: user.Login}
}

// wellFormed reports whether a reply was really an issue, and not empty or some other JSON.
func wellFormed(issue *wireIssue) bool {
	return issue.ID != 0 && issue.Number != 0 && !issue.UpdatedAt.IsZero() && repositoryOf(issue) != "" &&
		(issue.State == "open" || issue.State == "closed")
}

// repositoryOf returns the present name of an issue's repository.
func repositoryOf(issue *wireIssue) string {
	parts := strings.Split(issue.RepositoryURL, "/")
	if name := strings.Join(parts[max(0, len(parts)-2):], "/"); isRepository(name) {
		return name
	}
	return ""
}

func labelsOf(issue *wireIssue) []string {
	var names []string
	for _, label := range issue.Labels {
		if label != "" {
			names = append(names, string(label))
		}
	}
	slices.Sort(names)
	return names
}

// closedAs reads a close's reason. Old closes have none, and a reason that
// GitHub adds one day must not count as a claim that something was fixed.
func closedAs(reason stateReason) trackers.State {
	if reason == "" || reason == "completed" {
		return trackers.Done
	}
	return trackers.NotPlanned
}

func stateOf(issue *wireIssue) trackers.State {
	if issue.State == "closed" {
		return closedAs(issue.StateReason)
	}
	return trackers.Open
}

// version hashes the issue's content with updated_at, because two changes can fall in the same second.
func version(issue *wireIssue) string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%d %d %q %q %d %q %q %d ", issue.ID, issue.UpdatedAt.Unix(), issue.State, issue.StateReason,
		issue.ClosedAt.Unix(), labelsOf(issue), issue.Title, issue.Comments)
	sum.Write([]byte(issue.Body))
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}

// ticketOf returns an issue without its events. An issue does not hold its repository's id.
func ticketOf(issue *wireIssue, repositoryID string) trackers.Ticket {
	line, body := markdown.Split(issue.Body)
	ticket := trackers.Ticket{
		ID:      strconv.FormatInt(issue.ID, 10),
		Key:     issueKey(repositoryOf(issue), issue.Number),
		URL:     issue.HTMLURL,
		Place:   trackers.Place{ID: repositoryID, Name: repositoryOf(issue)},
		Version: version(issue),
		Created: issue.CreatedAt.Time,
		Author:  actor(issue.User),
		State:   stateOf(issue),
		Labels:  labelsOf(issue),
		Values:  map[trackers.Field]string{trackers.Title: issue.Title, trackers.Body: body},
	}
	ticket.Marker, ticket.Sealed = trackers.Unseal(line, ticket.Values)
	ticket.Sealed = slices.DeleteFunc(ticket.Sealed, func(field trackers.Field) bool {
		_, has := ticket.Values[field]
		return !has
	})
	return ticket
}
