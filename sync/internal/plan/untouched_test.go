package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestWhichEventsShowThatASessionHasRun(t *testing.T) {
	created := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	later := created.Add(time.Hour)
	for name, c := range map[string]struct {
		event model.Event
		want  bool
	}{
		"a plan":                 {model.Event{Planned: true, Command: "nmap", At: created}, false},
		"a later plan":           {model.Event{Planned: true, At: later}, false},
		"a note of its creation": {model.Event{Output: "Session created", At: created}, false},
		"work done at once":      {model.Event{Command: "curl", Output: "200", At: created}, true},
		"anything later":         {model.Event{At: later}, true},
		"anything undated":       {model.Event{}, true},
	} {
		if got := HasRun(&record.Session{Created: created, Retest: &record.Retest{}}, []model.Event{c.event}); got != c.want {
			t.Errorf("%s: has run is %t", name, got)
		}
	}
}

func TestWhichUpdatesAreEchoesOfOurWrites(t *testing.T) {
	created := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		retest record.Retest
		after  time.Duration
		want   bool
	}{
		"soon after the create":          {record.Retest{}, 20 * time.Second, true},
		"long after it":                  {record.Retest{}, 2 * time.Minute, false},
		"soon after a later write":       {record.Retest{Written: created.Add(time.Hour)}, time.Hour + time.Second, true},
		"soon after an unanswered start": {record.Retest{Starting: &record.Intent{}}, 20 * time.Second, true},
	} {
		if got := IsEcho(&record.Session{Created: created, Retest: &c.retest}, created.Add(c.after)); got != c.want {
			t.Errorf("%s: echo is %t", name, got)
		}
	}
}
