package terminal

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestClean(t *testing.T) {
	for _, c := range []struct{ in, line, text string }{
		{"<script>=cmd() é 漢 👩\u200d💻", "<script>=cmd() é 漢 👩\u200d💻", "<script>=cmd() é 漢 👩\u200d💻"},
		{"\x1b]0;x\a\x1b[2J", `\x1b]0;x\a\x1b[2J`, `\x1b]0;x\a\x1b[2J`},
		{"a\r\nb\tc\rd", `a\r\nb\tc\rd`, "a\nb\tc\\rd"},
		{"\u009b31m\x9b\x7f", `\u009b31m\x9b\x7f`, `\u009b31m\x9b\x7f`},
		{"a\u202eb\u2066\u061c\u2028", `a\u202eb\u2066\u061c\u2028`, `a\u202eb\u2066\u061c\u2028`},
	} {
		if got := Clean(c.in); got != c.line {
			t.Errorf("Clean(%q) = %q, want %q", c.in, got, c.line)
		}
		if got := CleanText(c.in); got != c.text {
			t.Errorf("CleanText(%q) = %q, want %q", c.in, got, c.text)
		}
	}
}

func TestTableAlignsWhatIsDrawn(t *testing.T) {
	var out strings.Builder
	err := Table(&out, []string{"A", "B"}, [][]string{{"漢字", "1"}, {"e\u0301", "2", "3"}, {"x\ny", ""}, {}})
	if want := "A     B\n漢字  1\ne\u0301     2  3\nx\\ny\n\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v; want %q", out.String(), err, want)
	}
}

func TestTableReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	if err := Table(writer, []string{"A"}, nil); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
