// Package redact takes secrets out of evidence, and leaves what a reader needs
// to follow the exploit: names, schemes, code, placeholders and injection payloads.
package redact

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/model"
)

const redacted = "[REDACTED]"

// Edition numbers the built-in rules. Raise it when they find more, so that stored text is redacted again
// before it goes on a ticket.
const Edition = 1

// maxPasses limits how often Text scans again. Replacing one secret can make another recognisable, so it
// repeats until nothing changes.
const maxPasses = 8

// Redactor finds and replaces secrets. It is safe for concurrent use, and a nil
// one changes nothing.
type Redactor struct {
	builtin  bool
	patterns []*regexp.Regexp
}

// New returns a Redactor with the built-in rules, if builtin is set, and the
// user's regular expressions. If one has capture groups, only the groups are redacted.
func New(builtin bool, patterns []string) (*Redactor, error) {
	r := &Redactor{builtin: builtin}
	for i, source := range patterns {
		p, err := regexp.Compile(source)
		if err != nil {
			return nil, fmt.Errorf("redaction pattern %d: %w; write it in RE2 syntax, which has no look-around or back-references", i+1, err)
		}
		r.patterns = append(r.patterns, p)
	}
	return r, nil
}

// Text returns s with [REDACTED] for each secret, and whether that changed it.
// Redacting the result again changes nothing.
func (r *Redactor) Text(s string) (string, bool) {
	changed := r.redact(false, &s)
	return s, changed
}

// Content redacts all of c's text, and sets Redacted if anything was replaced.
// A secret that is recognised in one field is taken out of the others too.
func (r *Redactor) Content(c model.Content) model.Content { return r.content(false, c) }

// Baseline is like Content, with the built-in rules of the first release. Its result is to be hashed, and
// never shown or stored. Tickets and state files hold such hashes, so it must never change: if it did,
// findings would look edited and their tickets would be rewritten.
func (r *Redactor) Baseline(c model.Content) model.Content { return r.content(true, c) }

func (r *Redactor) content(baseline bool, c model.Content) model.Content {
	if r.redact(baseline, &c.Title, &c.Description, &c.PoC, &c.Impact, &c.Remediation) {
		c.Redacted = true
	}
	return c
}

// redact replaces the secrets in texts that belong together, and reports whether there were any.
func (r *Redactor) redact(baseline bool, texts ...*string) (changed bool) {
	if r == nil {
		return false
	}
	known, scanners := knownSecrets{}, make([]scanner, len(texts))
	for pass := range maxPasses {
		for i, text := range texts {
			if pass > 0 && scanners[i].text == *text {
				continue
			}
			sc := &scanners[i]
			if *sc = (scanner{text: *text, baseline: baseline}); r.builtin {
				sc.scan()
			}
			if !baseline {
				known.learn(sc)
			}
			for _, p := range r.patterns {
				sc.pattern(p)
			}
		}
		again := false
		for i, text := range texts {
			sc := &scanners[i]
			sc.repeats(known)
			*text = replace(sc.text, sc.found)
			again = again || *text != sc.text
		}
		if !again {
			break
		}
		changed = true
	}
	return changed
}

// span is a range of bytes.
type span struct{ start, end int }

// replace puts one [REDACTED] for each run of overlapping secrets. A [REDACTED] already in the text joins
// any run that overlaps it, so it is never split or nested.
func replace(s string, secrets []span) string {
	if len(secrets) == 0 {
		return s
	}
	for at := 0; ; {
		i := strings.Index(s[at:], redacted)
		if i < 0 {
			break
		}
		at += i + len(redacted)
		secrets = append(secrets, span{at - len(redacted), at})
	}
	slices.SortFunc(secrets, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	out.Grow(len(s))
	done := 0
	for _, secret := range secrets {
		if secret.start >= done {
			out.WriteString(s[done:secret.start])
			out.WriteString(redacted)
		}
		done = max(done, secret.end)
	}
	out.WriteString(s[done:])
	return out.String()
}
