package adf

import (
	"errors"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var errMisfit = errors.New("not an ADF node")

// decoder reads nodes from JSON that was validated with the reply that it came in. Every ticket has a hundred
// or so, and a library takes several times as long, since it validates them again and copies each string.
type decoder struct {
	json   string
	offset int
	failed bool
	// open has the nodes so far of all the lists that are being read.
	open []Node
}

// decode is json.Unmarshal for a document that is valid JSON, except that the case of a member's name matters.
func decode(raw []byte) (Node, error) {
	d := decoder{json: string(raw), open: make([]Node, 0, 32)}
	doc := d.node()
	if d.failed || d.peek() != 0 {
		return doc, errMisfit
	}
	return doc, nil
}

func (d *decoder) node() (n Node) {
	for inside := d.enter('{'); inside && d.more(); {
		switch d.text() {
		case "type":
			n.Type = d.text()
		case "text":
			n.Text = d.text()
		case "content":
			n.Content = d.nodes()
		case "marks":
			n.Marks = d.nodes()
		case "attrs":
			n.Attrs = d.attrs()
		case "version":
			n.Version = unmarshal[int](d)
		default:
			d.value()
		}
	}
	return n
}

func (d *decoder) nodes() []Node {
	start := len(d.open)
	for inside := d.enter('['); inside && d.more(); {
		n := d.node()
		d.open = append(d.open, n)
	}
	nodes := slices.Clone(d.open[start:])
	d.open = d.open[:start]
	return nodes
}

func (d *decoder) attrs() map[string]any {
	attrs := map[string]any{}
	for inside := d.enter('{'); inside && d.more(); {
		if name := d.text(); d.peek() == '"' {
			attrs[name] = d.text()
		} else {
			attrs[name] = unmarshal[any](d)
		}
	}
	return attrs
}

// text reads a string, or null.
func (d *decoder) text() string {
	if !d.at('"') {
		return ""
	}
	rest := d.json[d.offset+1:]
	if length := plainLength(rest); strings.HasPrefix(rest[length:], `"`) {
		d.offset += length + len(`""`)
		return rest[:length]
	}
	text, _ := jsontext.AppendUnquote(nil, d.value()) // It reports invalid UTF-8, but also replaces it.
	return string(text)
}

func unmarshal[T any](d *decoder) (v T) {
	if jsonv2.Unmarshal([]byte(d.value()), &v, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		d.fail()
	}
	return v
}

// value reads a value of any kind, and returns it as it is written.
func (d *decoder) value() string {
	first := d.peek()
	start, rest := d.offset, d.json[d.offset:]
	switch first {
	case '{', '[':
		for d.enter(first); d.more(); {
			d.value()
		}
	case '"':
		d.offset += stringEnd(rest)
	default:
		if d.offset += len(rest) - len(strings.TrimLeft(rest, "0123456789+-.Eaeflnrstu")); d.offset == start {
			d.fail()
		}
	}
	return d.json[start:d.offset]
}

// stringEnd returns the offset after the string that s starts with.
func stringEnd(s string) int {
	for end := 1; ; {
		length := strings.IndexByte(s[end:], '"')
		if length < 0 {
			return len(s)
		}
		end += length + 1
		if before := s[:end-1]; (len(before)-len(strings.TrimRight(before, `\`)))%2 == 0 {
			return end
		}
	}
}

// enter goes into an object or an array, and reports false for null.
func (d *decoder) enter(opener byte) bool {
	if !d.at(opener) {
		return false
	}
	d.offset++
	return true
}

// more reports whether an object or an array goes on, and otherwise leaves it.
func (d *decoder) more() bool {
	switch d.peek() {
	case '}', ']':
		d.offset++
	case 0:
		d.fail()
	default:
		return true
	}
	return false
}

// at reports whether the next value starts with a character. If not, it reads that value, which must be null.
func (d *decoder) at(first byte) bool {
	if d.peek() == first {
		return true
	}
	if d.value() != "null" {
		d.fail()
	}
	return false
}

// peek skips white space and separators, and returns the next character, or zero at the end.
func (d *decoder) peek() byte {
	for ; d.offset < len(d.json); d.offset++ {
		if c := d.json[d.offset]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
	return 0
}

func (d *decoder) fail() { d.offset, d.failed = len(d.json), true }
