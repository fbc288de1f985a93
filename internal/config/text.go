package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/findingsync/findingsync/internal/textfile"
	"golang.org/x/text/encoding/unicode"
)

const maxFileSize = 1 << 20

// readText reads a file in UTF-8 or UTF-16. Bytes of another encoding become U+FFFD.
// Its errors leave out the path, which may be a secret typed under the wrong key.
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
	return trimEditorMarks(strings.ToValidUTF8(textfile.Decode(data, unicode.UTF8), "\uFFFD")), nil
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
