package gitea

// This file keeps a poll from listing an import again. Gitea lists issues from its database, so a change
// appears as soon as it is committed, and a stretch of the past that a poll has reported stays as it was.

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// commitTime is how long after its timestamp a change may still be uncommitted.
const commitTime = 15 * time.Second

// stretch is a span of time whose changes have been reported, as JSON in Feed.Token.
type stretch struct {
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until"`
	// Issues is how many were last changed in it.
	Issues int `json:"issues"`
}

// reportedStretch returns the stretch that a poll can skip, or else an empty one that starts where the poll
// does. It first has Gitea count the issues in it, which shows one that came late all the same.
func reportedStretch(ctx context.Context, c *client, op, path string, feed trackers.Feed) (stretch, error) {
	var s stretch
	none := stretch{From: feed.Since.UTC()}
	if json.Unmarshal([]byte(feed.Token), &s) != nil || feed.Since.IsZero() || feed.Since.Before(s.From) || feed.Since.After(s.Until) {
		return none, nil
	}
	query := issuesSince(s.From)
	query.Set("before", s.Until.Format(time.RFC3339))
	query.Set("limit", "1")
	header, err := c.get(ctx, op, path+"?"+query.Encode(), new([]struct{}))
	if err != nil && !rest.IsTooLarge(err) {
		return none, err
	}
	if header.Get("X-Total-Count") != strconv.Itoa(s.Issues) {
		return none, nil
	}
	return s, nil
}

// end returns the time from which issues are yet to be listed.
func (s stretch) end() time.Time {
	if s.Issues == 0 {
		return s.From
	}
	return s.Until.Add(time.Second)
}

// extend adds an issue that a poll at asOf has listed, unless others may yet appear before it.
func (s *stretch) extend(updated, asOf time.Time) {
	if asOf.Sub(updated) >= commitTime {
		s.Issues++
		if updated.After(s.Until) {
			s.Until = updated.UTC()
		}
	}
}

// token is empty if listing the stretch again costs no more than counting it.
func (s stretch) token() string {
	if s.Issues <= pageSize {
		return ""
	}
	token, _ := json.Marshal(s) // its times came from JSON or from the clock
	return string(token)
}
