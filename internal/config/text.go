package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 1 << 20

// readText reads a file as editors save it. Its errors leave the path out.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", withoutPath(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return "", withoutPath(err)
	}
	if len(data) > maxFileSize {
		return "", fmt.Errorf("it is over %d MiB", maxFileSize>>20)
	}
	return decodeText(data)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

var newlines = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// decodeText takes UTF-8 and UTF-16. Bytes of another encoding become U+FFFD.
func decodeText(data []byte) (string, error) {
	encoding := unicode.UTF8
	if len(data) >= 2 && data[0] == 0 {
		encoding = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	} else if len(data) >= 2 && data[1] == 0 {
		encoding = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data)
	text := strings.TrimLeft(strings.ToValidUTF8(string(data), "\uFFFD"), "\uFEFF")
	return newlines.Replace(strings.TrimRight(text, "\x1a")), err
}
