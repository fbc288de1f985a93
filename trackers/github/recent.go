package github

// This file compares the issues that GraphQL shows as a repository's most recent with those that the last poll listed.
// Either API may lag behind the other, so a repository is polled for as long as they differ.

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// recentIssues is how many of a repository's issues DetectChanges asks for. A poll notes twice
// as many, since the two APIs need not agree on the order of those that changed in one second.
const recentIssues = 5

// recent is what a poll notes of the top of the list.
type recent struct {
	// Sums has a checksum for each of the issues that changed last.
	Sums []uint32 `json:"sums,omitempty"`
	// Floor is the time of the last row that was looked at. It is zero if that ended the list.
	Floor time.Time `json:"floor,omitzero"`
	// Fresh says that the poll came in the second of the last change, so that another may follow with the same time.
	Fresh bool `json:"fresh,omitempty"`
}

type recentIssue struct {
	Number    int
	UpdatedAt trackers.Time
	State     string
}

func (i recentIssue) sum() uint32 {
	return crc32.ChecksumIEEE(fmt.Appendln(nil, i.Number, i.UpdatedAt.Unix(), strings.ToLower(i.State)))
}

func noteRecent(firstPage []wireIssue, more bool) *recent {
	noted := &recent{}
	for _, row := range firstPage {
		if !identified(&row) || row.UpdatedAt.IsZero() {
			continue
		}
		if len(noted.Sums) >= 2*recentIssues && row.UpdatedAt.Before(noted.Floor) {
			return noted
		}
		noted.Floor = row.UpdatedAt.UTC()
		if isIssue(row) {
			noted.Sums = append(noted.Sums, recentIssue{row.Number, row.UpdatedAt, row.State}.sum())
		}
	}
	if !more {
		noted.Floor = time.Time{}
	}
	return noted
}

// compare returns the state of a repository with these most recent issues.
func (r *recent) compare(issues []recentIssue) trackers.FeedState {
	state := trackers.FeedUnchanged
	for _, issue := range issues {
		switch {
		case issue.Number == 0 || issue.UpdatedAt.IsZero():
			state = trackers.FeedUnknown
		case slices.Contains(r.Sums, issue.sum()), issue.UpdatedAt.Before(r.Floor):
		case issue.UpdatedAt.Equal(r.Floor): // So many changed in that second that the first page did not hold them.
			state = trackers.FeedUnknown
		default:
			return trackers.FeedChanged
		}
	}
	return state
}
