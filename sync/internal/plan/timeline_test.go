package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestMergeHistory(t *testing.T) {
	type items = []record.Item
	claim := record.Item{Key: "claim", Status: model.InRetest, At: noon}
	unlisted := record.Item{Key: "claim", Status: model.InRetest, At: noon, Unlisted: true}
	before := record.Item{Key: "before", Status: model.Open, At: noon.Add(-time.Hour)}
	after := record.Item{Key: "after", Status: model.Open, At: noon.Add(time.Hour)}
	for _, c := range []struct {
		name           string
		known, fetched items
		status         model.Status
		want           items
	}{
		{"a new item comes last", items{claim}, items{claim, after}, model.Open, items{claim, after}},
		{"so does one from a clock that was set back", items{claim}, items{before, claim}, model.Open, items{claim, before}},
		{"and it stays last", items{claim, before}, items{before, claim}, model.Open, items{claim, before}},
		{"an older item that does not explain the status keeps its time", items{claim}, items{before, claim}, model.InRetest, items{before, claim}},
		{"our transition stays until it is listed", items{unlisted}, items{before}, model.InRetest, items{before, unlisted}},
		{"and is then replaced", items{unlisted}, items{claim}, model.InRetest, items{claim}},
	} {
		t.Run(c.name, func(t *testing.T) { equal(t, MergeHistory(c.known, c.fetched, c.status), c.want) })
	}
}

func TestVerdictFromAClockThatWasSetBackReopensTheTicket(t *testing.T) {
	s := newScene(t)
	s.ends(s.retestRunning(), model.Complete)
	s.becomes("f1", model.Open).At = noon.Add(-time.Hour)
	equal(t, s.sync(), []string{"comment with evidence (verdict)", "reopen (open_again)", "edit -awaiting-retest (labels_changed)"})
}
