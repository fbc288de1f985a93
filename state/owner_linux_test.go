package state

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestSecondStoreWaitsForTheOneWhoseFileWasDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "state.db")
		first, err := Open(path)
		if err := errors.Join(err, os.Remove(path)); err != nil {
			t.Fatal(err)
		}
		if beside, err := Open(path + ".other"); err != nil || beside.Close() != nil {
			t.Fatalf("another file in the folder: %v", err)
		}
		if _, err := Open(path); !errors.Is(err, ErrLocked) {
			t.Fatalf("beside the first, Open gave %v", err)
		}
		time.AfterFunc(handover/2, func() { _ = first.Close() })
		second, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(storeOne(second, "a"), second.Close()); err != nil {
			t.Fatal(err)
		}
	})
}
