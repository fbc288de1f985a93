package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

// secret reads a secret from the config, or from the file that it names. It never returns nil, even after
// a problem, so that the key is not also reported as missing.
func (d *decoder) secret(n *node, path string, fromFile bool) trackers.Secret {
	if d.noSecrets {
		return func() (string, error) {
			return "", fmt.Errorf("%s was not read, since this command sends nothing", path)
		}
	}
	text, ok := d.expand(n, path)
	text = strings.TrimSpace(text)
	if ok && text == "" {
		d.fail(n.line, path, "is empty; give it, or the environment variable that it names, a value")
	}
	if !fromFile || !ok || text == "" {
		return func() (string, error) { return text, nil }
	}

	file := d.absolute(text)
	first, err := readSecret(file)
	if err != nil {
		d.fail(n.line, path, "cannot use %s: %v; it must hold the secret alone, and a relative path starts at %s", shownPath(n), err, d.dir)
	}
	// A pipe can be read only once.
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return func() (string, error) { return first, nil }
	}
	// Read the file for each request. That costs little, and a check of its modification time would miss a
	// swapped symlink, or two writes within one tick of the clock.
	return func() (string, error) {
		value, err := readSecret(file)
		if err != nil {
			return "", fmt.Errorf("%s: cannot use %s: %w; put the secret back", path, file, err)
		}
		return value, nil
	}
}

// firstValue returns what the secret under a key or its _file form is at load, and where the config has it.
// The value is empty if a problem has been reported for it, or secrets are left unread.
func (d *decoder) firstValue(n *node, parent, key string, secret trackers.Secret) (value, path string, line int) {
	if !n.has(key) {
		key += "_file"
	}
	path, line = join(parent, key), n.get(key).line
	if value, err := secret(); err == nil && !d.hasProblem(line, path) {
		return value, path, line
	}
	return "", path, line
}

// checked repeats a check at each use of a secret, since a file can change.
func checked(secret trackers.Secret, check func(string) error) trackers.Secret {
	return func() (string, error) {
		value, err := secret()
		if err == nil {
			err = check(value)
		}
		if err != nil {
			return "", err
		}
		return value, nil
	}
}

func readSecret(path string) (string, error) {
	text, err := readText(path)
	if text = strings.TrimSpace(text); err == nil && text == "" {
		err = errors.New("it is empty")
	}
	return text, err
}

var pathLike = regexp.MustCompile(`^(\.{0,2}|~|\$\{\w+\})/[\w./-]+$`)

// shownPath quotes a path as it was typed, unless it may be the secret itself under the wrong key.
func shownPath(n *node) string {
	if pathLike.MatchString(n.text) {
		return n.text
	}
	return "the file"
}

func (d *decoder) absolute(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(d.dir, path)
}
