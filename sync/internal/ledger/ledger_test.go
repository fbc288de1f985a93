package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func newStore(t *testing.T) *state.Store {
	store, err := state.Open(filepath.Join(t.TempDir(), "state.db"), state.WithCommitHook(func() error { return nil }))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	if err := Migrate(store, nil, deriveNothing); err != nil {
		t.Fatal(err)
	}
	return store
}

func update(t *testing.T, store *state.Store, change func(*Tx)) {
	t.Helper()
	if err := Update(store, change); err != nil {
		t.Fatal(err)
	}
}

func TestShortNamesComeBackWhateverTheValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	parts := []string{`{`, `,`, `"`, `:`, `\`, "\x01", "\x00", "id", "session", `,"title":`, "é"}
	text := func() (text string) {
		for range random.IntN(5) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 5000 {
		data, _ := json.Marshal(map[string]any{text(): text(), text(): []string{text(), text()}, "session": text()})
		if got := expandNames(shortenNames(data)); !bytes.Equal(got, data) {
			t.Fatalf("%q came back as %q", data, got)
		}
	}
}

// Files that were written before depend on these bytes.
func TestShortNamesKeepTheirPositions(t *testing.T) {
	got := string(shortenNames([]byte(`{"id":1,"session":2,"other":3,"findings":4}`)))
	if want := "\x00\x001\x01\x012,\"other\":3\x01\x3e4}"; got != want || len(namePositions) != len(memberNames) || len(memberNames) > 256 {
		t.Errorf("got %q, want %q, from %d distinct names of %d", got, want, len(namePositions), len(memberNames))
	}
}

func TestATextReplacesAllOfALongerOne(t *testing.T) {
	store, random := newStore(t), rand.New(rand.NewPCG(1, 1))
	for _, words := range []int{2000, 3, 500} {
		var long strings.Builder
		for range words {
			fmt.Fprint(&long, random.Uint64())
		}
		text, stored := record.Text{PoC: long.String()}, 0
		update(t, store, func(tx *Tx) {
			tx.PutText(1, Pack(text))
			tx.PutText(2, Pack(record.Text{Title: "next"}))
		})
		update(t, store, func(tx *Tx) {
			tx.tx.Scan(textTable, seqKey(1), nil, func(_, piece []byte) bool {
				stored += len(piece)
				return true
			})
			if tx.Text(1) != text || tx.Text(2).Title != "next" || stored != len(Pack(text)) {
				t.Errorf("a text of %d words did not come back, or takes %d bytes for %d", words, stored, len(Pack(text)))
			}
		})
	}
}

func TestIndexesFollowManyChangesInOneUpdate(t *testing.T) {
	store, random := newStore(t), rand.New(rand.NewPCG(1, 1))
	for range 30 {
		update(t, store, func(tx *Tx) {
			for range 20 {
				id := fmt.Sprint("session", random.IntN(4))
				s := Sessions.Get(tx, id)
				if s == nil {
					s = &record.Session{ID: id, Status: model.Complete}
				} else if random.IntN(5) == 0 {
					Sessions.Delete(tx, s.Seq)
					continue
				}
				s.Changed, s.Unsettled, s.Due = random.IntN(2) == 0, random.IntN(2) == 0, time.Unix(random.Int64N(9), 0)
				if random.IntN(4) > 0 { // a change that is not stored must not count
					Sessions.Put(tx, s)
				}
			}
		})
		update(t, store, func(tx *Tx) {
			if faults := tx.Verify(); len(faults) > 0 {
				t.Fatal(faults)
			}
		})
	}
}

func TestARecordThatIsReadTwiceSharesNothing(t *testing.T) {
	type part struct {
		Names  []string
		Nested map[string][]int
		Next   *part
		Any    any
		At     time.Time
	}
	const data = `{"Names":["a"],"Nested":{"k":[1]},"Next":{"Names":["b"],"Next":{}},"Any":{"k":[1]},"At":"2026-01-02T03:04:05Z"}`
	var want part
	_ = json.Unmarshal([]byte(data), &want)
	for range 3 {
		var got part
		if err := recentRecords.decode([]byte(data), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
		got.Names[0], got.Nested["k"][0], got.Nested["new"], got.Next.Names[0], got.Next.Next.Any = "x", 2, nil, "x", 1
		got.Any.(map[string]any)["k"].([]any)[0] = 2
	}
}

func deriveNothing(*Tx, *record.Finding) {}
