package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestWhichSessionAListedFindingBelongsTo(t *testing.T) {
	older, newer := &record.Session{ID: "older", Created: noon}, &record.Session{ID: "newer", Created: noon.Add(time.Hour)}
	retestOfIt := &record.Session{ID: "retest", Retest: &record.Retest{Refs: []marker.RetestRef{{Finding: "f1"}}}}
	for _, c := range []struct {
		name                    string
		listedIn, named, stored *record.Session
		want                    bool
	}{
		{name: "a new finding", listedIn: newer, want: true},
		{name: "a retest only lists what it tests", listedIn: retestOfIt, named: retestOfIt},
		{name: "the row names another session", listedIn: newer, named: older},
		{name: "the row names this session", listedIn: newer, named: newer, stored: older, want: true},
		{name: "an older session has it", listedIn: newer, stored: older},
		{name: "a newer session was read first", listedIn: older, stored: newer, want: true},
	} {
		listed := ListedFinding{Stored: &record.Finding{ID: "f1"}, NamedSession: c.named, StoredSession: c.stored}
		if got := listed.BelongsTo(c.listedIn); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestOnlyATitleThatIsUniqueInItsSessionIdentifiesAnIssue(t *testing.T) {
	s := &record.Session{Project: "p", Address: "https://shop.example"}
	got := RepeatKeys(s, []string{"XSS", "SQL injection", " xss", " "})
	equal(t, got, []string{"", match.RepeatKey(s.Project, s.Address, "SQL injection"), "", ""})

	retested := map[string]string{"f1": "SQL injection", "f2": "XSS", "f3": "xss"}
	for title, want := range map[string]string{"sql  Injection": "f1", "XSS": "", "CSRF": ""} {
		equal(t, OriginalOf(title, retested), want)
	}
}
