package gitlab

import (
	"context"
	"encoding/json"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	maxMoves   = 20
	movedQuery = `query($path: ID!, $iid: String!) { project(fullPath: $path) { issue(iid: $iid) { movedTo { iid projectId } } } }`
)

// movedNote matches the system note on the original of a move.
var movedNote = regexp.MustCompile(`^moved to (\S*#[0-9]+)$`)

// followMoves returns the latest copy of an issue. A move closes the original in the mover's name, so the
// original must never stand in for it: if the copy cannot be found, the error is that of a deleted issue.
func (c *client) followMoves(ctx context.Context, found issue) (issue, error) {
	op := "follow the move of " + found.key()
	for moves := 0; found.MovedTo != 0; moves++ {
		place, number, err := c.movedTo(ctx, op, found)
		if err == nil && (number == "" || moves == maxMoves) {
			err = &rest.StatusError{Status: http.StatusNotFound, Failure: rest.Refusal(op, "the account cannot see where it went", roleRemedy+" that it was moved to")}
		}
		if err == nil {
			found, err = c.issueAt(ctx, op, place, number)
		}
		if err != nil {
			return issue{}, err
		}
	}
	return found, nil
}

// movedTo returns where a moved issue went, or no number. Only an administrator can read an
// issue by the id in moved_to_id, so it asks GraphQL or, failing that, reads the system note.
func (c *client) movedTo(ctx context.Context, op string, original issue) (place trackers.Place, number string, err error) {
	var data struct {
		Project struct {
			Issue struct {
				MovedTo struct{ IID, ProjectID json.Number }
			}
		}
	}
	answered, err := c.ask(ctx, op, movedQuery, map[string]string{"path": original.place().Name, "iid": strconv.FormatInt(original.IID, 10)}, &data)
	if to := data.Project.Issue.MovedTo; err != nil || answered && to.ProjectID != "" {
		return trackers.Place{ID: to.ProjectID.String()}, to.IID.String(), err
	}
	notes, err := c.notes(ctx, original, "all_notes")
	for _, n := range slices.Backward(notes) {
		if moved := movedNote.FindStringSubmatch(n.Body); n.System && moved != nil {
			place.Name, number, _ = strings.Cut(fullKey(original, moved[1]), "#")
			break
		}
	}
	return place, number, err
}

// fullKey returns the key for a reference in one of an issue's system notes. That leaves out
// the project if it is the issue's own, and the groups if they are the same.
func fullKey(from issue, reference string) string {
	switch own := from.place().Name; {
	case strings.HasPrefix(reference, "#"):
		return own + reference
	case !strings.Contains(reference, "/"):
		return path.Dir(own) + "/" + reference
	}
	return strings.TrimPrefix(reference, "/")
}
