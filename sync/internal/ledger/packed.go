package ledger

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// packer writes a bug's values as varints and strings, or reads them back. One list of the fields serves both.
type packer struct {
	reading bool
	data    []byte
	// text is a copy of data, which the strings that are read share, and at is how far reading has got.
	text   string
	at     int
	failed bool
}

func (p *packer) bug(b *record.Bug) {
	packText(p, &b.ID)
	packText(p, &b.Title)
	packNumber(p, &b.Severity)
	packText(p, &b.Status)
	packText(p, &b.Waiting)
	p.flag(&b.Claimed)
	p.times(&b.Found, &b.LastSeen, &b.Due)
	packList(p, &b.Projects, packText)
	packList(p, &b.Hosts, packText)
	packList(p, &b.Routes, packText)
	packList(p, &b.Findings, packNumber)
	packList(p, &b.Tickets, packNumber)
	packNumber(p, &b.Unread)
	packList(p, &b.Milestones, func(p *packer, t *record.Milestone) {
		packText(p, &t.Status)
		p.times(&t.At, &t.Since, &t.Due)
	})
	packList(p, &b.Verdicts, func(p *packer, v *record.Verdict) {
		p.times(&v.At)
		p.flag(&v.Passed)
	})
}

func packNumber[T ~int | ~int8 | ~int64 | ~uint8 | ~uint64](p *packer, n *T) {
	if !p.reading {
		p.data = binary.AppendVarint(p.data, int64(*n))
		return
	}
	value, size := binary.Varint(p.data[p.at:])
	*n, p.at, p.failed = T(value), p.at+max(size, 0), p.failed || size <= 0
}

// length packs a length, which cannot be more than the bytes that are left.
func (p *packer) length(n int) int {
	if packNumber(p, &n); p.reading && (n < 0 || n > len(p.data)-p.at) {
		p.failed, n = true, 0
	}
	return n
}

func packText[T ~string](p *packer, s *T) {
	n := p.length(len(*s))
	if p.reading {
		*s, p.at = T(p.text[p.at:][:n]), p.at+n
	} else {
		p.data = append(p.data, *s...)
	}
}

func packList[T any](p *packer, list *[]T, pack func(*packer, *T)) {
	if n := p.length(len(*list)); p.reading {
		*list = slices.Grow((*list)[:0], n)[:n]
	}
	for i := range *list {
		pack(p, &(*list)[i])
	}
}

func (p *packer) flag(set *bool) {
	n := 0
	if *set {
		n = 1
	}
	packNumber(p, &n)
	*set = n == 1
}

// times packs whole seconds. The zero time stays zero.
func (p *packer) times(all ...*time.Time) {
	for _, t := range all {
		seconds := t.Unix()
		if packNumber(p, &seconds); p.reading {
			*t = time.Unix(seconds, 0).UTC()
		}
	}
}
