package textfile

import (
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// unmarkedUTF16Or recognises UTF-16 that has no byte order mark, as
// docs/import.md promises: an ASCII first character then has one zero byte.
// It exists for compatibility. Add no other guess.
func unmarkedUTF16Or(other encoding.Encoding, data []byte) encoding.Encoding {
	switch {
	case len(data) >= 2 && data[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case len(data) >= 2 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	return other
}
