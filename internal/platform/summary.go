package platform

// This file recognises rows of a list of findings that are summaries, which lack some of the finding's content.

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/trackers"
)

// lacksMember reports whether a row leaves out a text or the rating altogether.
func (f *fieldNames) lacksMember(row object) bool {
	has := func(name string) bool {
		_, present := row.lookup(name)
		return present
	}
	for _, names := range f.text {
		if !slices.ContainsFunc(names, has) {
			return true
		}
	}
	for name := range row {
		if strings.Contains(strings.ToLower(name), "cvss") {
			return false
		}
	}
	return !has(f.severity) && !has(f.cvss) && f.bestVector(row).text == ""
}

// rowSamples is what comparing rows with their findings has shown. A summary can also have
// every member, with the texts emptied or cut short, and only a comparison reveals that.
type rowSamples struct {
	mu sync.Mutex
	// shortened is set once a row had less text than its finding.
	shortened bool
	// whole is the length of the longest text that a row had in full.
	whole int
}

func (s *rowSamples) known() (shortened bool, whole int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shortened, s.whole
}

func (s *rowSamples) note(length int, shortened bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shortened, s.whole = s.shortened || shortened, max(s.whole, length)
}

// markShortened sets Summary on all rows if the platform may shorten their texts. To find that out it reads
// the finding with the longest text, unless a row has shown an equally long one in full before.
func (s *rowSamples) markShortened(ctx context.Context, c *Client, rows []model.Finding) error {
	var sample model.Finding
	longest := 0
	for _, row := range rows {
		for _, field := range textFields {
			if length := utf8.RuneCountInString(*field.target(&row.Content)); !row.Summary && length > longest {
				sample, longest = row, length
			}
		}
	}
	shortened, whole := s.known()
	doubtful := false
	if !shortened && longest > whole {
		full, err := c.Finding(ctx, sample.ID)
		switch cause, _ := errors.AsType[*trackers.Error](err); {
		case isRateLimit(err):
			return err
		case err != nil:
			doubtful = cause.Kind == trackers.Transient
		case !sample.Updated.IsZero() && !sample.Updated.Equal(full.Updated):
			doubtful = true // It was edited in between, so a difference proves nothing.
		default:
			s.note(longest, full.Content != sample.Content)
		}
	}
	shortened, _ = s.known()
	for i := range rows {
		rows[i].Summary = rows[i].Summary || shortened || doubtful
	}
	return nil
}
