package state

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func storeOne(s *Store, key string) error {
	return s.Update(func(tx *Tx) error { return tx.Put("things", []byte(key), []byte("value")) })
}

func TestStoreTakesNoUpdateOnceItsFileIsDeletedOrReplaced(t *testing.T) {
	for name, mishap := range map[string]func(path string, backup []byte) error{
		"deleted":        func(path string, _ []byte) error { return os.Remove(path) },
		"moved":          func(path string, _ []byte) error { return os.Rename(path, path+".old") },
		"folder deleted": func(path string, _ []byte) error { return os.RemoveAll(filepath.Dir(path)) },
		"overwritten":    func(path string, backup []byte) error { return os.WriteFile(path, backup, 0o600) },
		"replaced": func(path string, backup []byte) error {
			return errors.Join(os.WriteFile(path+".new", backup, 0o600), os.Rename(path+".new", path))
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "data", "state.db")
			s, err := Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			var backup bytes.Buffer
			if err := errors.Join(storeOne(s, "a"), s.Backup(&backup), storeOne(s, "b"), s.StillInPlace(), mishap(path, backup.Bytes())); err != nil {
				t.Fatal(err)
			}
			for _, err := range []error{storeOne(s, "c"), s.StillInPlace()} {
				if !errors.Is(err, ErrReplaced) {
					t.Errorf("got %v, want %v", err, ErrReplaced)
				}
			}
		})
	}
}
