package state_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/findingsync/findingsync/state"
)

func TestMemoOutlastsTheStateFileAndIsNotTouchedByACopy(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "state.db")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	store, err := state.Open(path)
	check(err)
	check(store.SetMemo([]byte("ke")))
	check(store.AppendMemo([]byte("pt")))
	scratch, err := store.Copy()
	check(err)
	check(scratch.SetMemo([]byte("from a dry run")))
	check(scratch.AppendMemo([]byte("from a dry run")))
	check(scratch.Close())
	check(store.Close())
	check(os.Remove(path))

	store, err = state.Open(path)
	check(err)
	defer store.Close()
	if memo, err := store.Memo(); string(memo) != "kept" || err != nil {
		t.Errorf("the memo is %q, %v", memo, err)
	}
	check(store.SetMemo(nil))
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("an empty memo leaves %v", files)
	}
}
