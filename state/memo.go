package state

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// SetMemo keeps a few bytes in a file beside the state file, where restoring or losing
// that one leaves them as they are. Empty data removes the memo. It is not synced to disk,
// so a power cut may lose the newest data. On a copy of the state, SetMemo does nothing.
func (s *Store) SetMemo(data []byte) error {
	if s.memo == "" {
		return nil
	}
	if len(data) == 0 {
		return ignoreAbsent(os.Remove(s.memo))
	}
	draft, err := tempFileBeside(s.memo)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Close(), copyOwner(s.file, draft.Name())); err != nil {
		return err
	}
	return os.Rename(draft.Name(), s.memo)
}

// AppendMemo adds to the memo, in a time that does not grow with it. Calls may overlap each other, but not SetMemo.
func (s *Store) AppendMemo(data []byte) error {
	if s.memo == "" {
		return nil
	}
	file, err := os.OpenFile(s.memo, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close(), copyOwner(s.file, s.memo))
}

// Memo returns what the memo holds, or nothing.
func (s *Store) Memo() ([]byte, error) {
	if s.memo == "" {
		return nil, nil
	}
	data, err := os.ReadFile(s.memo)
	return data, ignoreAbsent(err)
}

func ignoreAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
