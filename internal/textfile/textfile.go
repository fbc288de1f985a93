// Package textfile turns the bytes of a file that a person saved into text.
package textfile

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var newlines = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Decode returns data as UTF-8, with no byte order mark and with \n at the end
// of each line. Data that is neither UTF-16 nor marked as UTF-8 is read in the
// assumed encoding, which must replace or keep the bytes that it cannot read.
func Decode(data []byte, assumed encoding.Encoding) string {
	decoder := unicode.BOMOverride(unmarkedUTF16Or(assumed, data).NewDecoder())
	text, _, _ := transform.Bytes(decoder, data) // none of these decoders fails on bad input
	return newlines.Replace(string(text))
}
