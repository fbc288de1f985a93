package textfile

import (
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func TestDecode(t *testing.T) {
	const want = "aé\n"
	for name, data := range map[string]string{
		"UTF-8":                  "aé\n",
		"UTF-8 with a mark":      "\xef\xbb\xbfaé\n",
		"UTF-16 LE with a mark":  "\xff\xfea\x00\xe9\x00\r\x00\n\x00",
		"UTF-16 BE with a mark":  "\xfe\xff\x00a\x00\xe9\x00\n",
		"UTF-16 LE with no mark": "a\x00\xe9\x00\n\x00",
		"UTF-16 BE with no mark": "\x00a\x00\xe9\x00\n",
		"CR":                     "aé\r",
		"CR CR LF":               "aé\r\r\n",
	} {
		if got := Decode([]byte(data), unicode.UTF8); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAMarkOverridesTheAssumedEncoding(t *testing.T) {
	for _, data := range []string{"\xe9", "\xef\xbb\xbfé", "\xff\xfe\xe9\x00"} {
		if got := Decode([]byte(data), charmap.Windows1252); got != "é" {
			t.Errorf("%q: got %q", data, got)
		}
	}
}

func TestDamagedInputKeepsTheRestOfTheText(t *testing.T) {
	for _, data := range []string{"a\xffb", "\xff\xfea\x00\x00\xd8b\x00"} {
		if got := Decode([]byte(data), unicode.UTF8); got != "a\uFFFDb" {
			t.Errorf("%q: got %q", data, got)
		}
	}
}
