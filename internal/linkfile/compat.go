package linkfile

import (
	"strings"
	"unicode/utf8"

	"github.com/findingsync/findingsync/internal/textfile"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// decode reads what is not Unicode as Windows-1252, as Excel saves it, and drops
// Ctrl-Z and zero bytes from the end. Another 8-bit encoding does no harm: ids and
// most keys are ASCII, and a misread key names no ticket. This exists for compatibility. Add no other guess.
func decode(data []byte) string {
	assumed := unicode.UTF8
	if !utf8.Valid(data) {
		assumed = charmap.Windows1252
	}
	return strings.TrimRight(textfile.Decode(data, assumed), "\x1a\x00")
}
