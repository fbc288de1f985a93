package ledger

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func fullBug() *record.Bug {
	day := func(n int) time.Time { return time.Date(2026, 1, n, 1, 2, 3, 0, time.UTC) }
	return &record.Bug{
		Seq: 1, ID: "f1", Title: "é\x00\xff<b>", Severity: model.Critical, Status: model.InRetest, Waiting: "retest", Claimed: true,
		Found: day(1), LastSeen: day(2), Due: day(3), Projects: []string{"p", ""}, Hosts: []string{"a.example"}, Routes: []string{"#1"},
		Findings: []uint64{1, 1 << 40}, Tickets: []uint64{7}, Unread: 2,
		Milestones: []record.Milestone{{At: day(4), Status: model.Open, Since: day(5), Due: day(6)}, {At: time.Unix(-1, 0).UTC(), Status: model.Remediated}},
		Verdicts:   []record.Verdict{{At: day(7), Passed: true}, {At: day(8)}},
	}
}

func TestAPackedBugComesBackWithEveryField(t *testing.T) {
	full := fullBug()
	for _, value := range []any{*full, full.Milestones[0], full.Verdicts[0]} {
		for v, i := reflect.ValueOf(value), 0; i < v.NumField(); i++ {
			if v.Field(i).IsZero() {
				t.Errorf("give %s a value in fullBug, and a place in packer.bug", v.Type().Field(i).Name)
			}
		}
	}
	// EachBug reads the bare one into the record that had the full one.
	bugs := []*record.Bug{full, {Seq: 2, Projects: []string{""}, Hosts: []string{""}, Findings: []uint64{2}, Milestones: []record.Milestone{{}}}}
	update(t, newStore(t), func(tx *Tx) {
		tx.PutBug(bugs[0])
		tx.PutBug(bugs[1])
		visited := 0
		tx.EachBug(func(b *record.Bug) {
			if diff := cmp.Diff(bugs[visited], b, cmpopts.EquateEmpty()) + cmp.Diff(bugs[visited], tx.Bug(b.Seq), cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
			visited++
		})
		if visited != 2 || tx.BugOf(1<<40) != 1 || !tx.Bug(2).Due.IsZero() {
			t.Errorf("%d bugs; the repeat is in bug %d", visited, tx.BugOf(1<<40))
		}
	})
}

func TestADamagedBugIsAnErrorAndReachesNoReader(t *testing.T) {
	packed := func(change func(*record.Bug)) []byte {
		var p packer
		b := fullBug()
		change(b)
		p.bug(b)
		return p.data
	}
	sound := packed(func(*record.Bug) {})
	damaged := [][]byte{
		append(slices.Clone(sound), 0), []byte(strings.Repeat("\xff", 20)), {0xfe, 0xff, 0xff, 0xff, 0x0f}, {1},
		packed(func(b *record.Bug) { b.Severity = model.Critical + 1 }), packed(func(b *record.Bug) { b.Milestones = nil }), packed(func(b *record.Bug) { b.Hosts = nil }),
	}
	for n := 1; n < len(sound); n++ {
		damaged = append(damaged, sound[:n])
	}
	store := newStore(t)
	for _, data := range damaged {
		for _, read := range []func(*Tx){
			func(tx *Tx) { tx.EachBug(func(b *record.Bug) { t.Errorf("%q was visited as %+v", data, b) }) },
			func(tx *Tx) {
				if b := tx.Bug(1); b != nil {
					t.Errorf("%q was read as %+v", data, b)
				}
			},
		} {
			err := Update(store, func(tx *Tx) {
				tx.put(bugsTable, seqKey(1), data)
				read(tx)
			})
			if err == nil || !strings.Contains(err.Error(), `table "bugs" is damaged`) {
				t.Errorf("%q: %v", data, err)
			}
		}
	}
}
