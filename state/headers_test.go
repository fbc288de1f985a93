package state

import (
	"bytes"
	"io"
	"os"
	"testing"
)

func TestAZeroedFileIsCalledDamaged(t *testing.T) {
	_, err := Open(write(t, make([]byte, 16*pageSize)))
	wantError(t, err, "damaged")
}

func TestHeadersLostWhileOpenAreAnErrorUntilTheyAreBack(t *testing.T) {
	sound := soundFile(t)
	for name, c := range map[string]struct {
		at       int64
		data     []byte
		readable bool
	}{
		"all zeroed":    {data: make([]byte, len(sound))},
		"other content": {data: bytes.Repeat([]byte("text"), pageSize)},
		// bbolt would go on with the other header, which may be that of an older commit.
		"first header":  {data: make([]byte, pageSize), readable: true},
		"second header": {at: pageSize, data: make([]byte, pageSize), readable: true},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, sound)
			s := open(t, path)
			file, err := os.OpenFile(path, os.O_WRONLY, 0)
			must(t, err)
			defer file.Close()
			_, err = file.WriteAt(c.data, c.at)
			must(t, err)
			wantError(t, fill(s, 0, 1, 1), "damaged")
			wantError(t, s.Verify(), "damaged")
			if !c.readable {
				_, err = count(s)
				wantError(t, err, "damaged")
				wantError(t, s.Backup(io.Discard), "damaged")
			}
			_, err = file.WriteAt(sound, 0)
			must(t, err)
			must(t, fill(s, 300, 1, 1))
			must(t, s.Verify())
		})
	}
}
