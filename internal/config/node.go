package config

import (
	"slices"
	"strings"
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
	// broken stands for a value whose problem has been reported already.
	broken
)

// node is a YAML value with aliases and merges resolved. A scalar keeps the
// text that was typed: what it means depends on the field that it fills.
type node struct {
	kind    kind
	line    int
	text    string
	quoted  bool
	items   []*node
	entries []entry
	// size counts the nodes and the bytes of text in it, as if aliases were written out.
	size int
}

type entry struct {
	key   string
	line  int
	value *node
}

// find returns the entry at a dotted path, or the deepest one on the way there.
func (n *node) find(path string) (e entry, found bool) {
	e = entry{line: n.line, value: n}
	for key := range strings.SplitSeq(path, ".") {
		i := slices.IndexFunc(e.value.entries, func(e entry) bool { return e.key == key })
		if i < 0 {
			return e, false
		}
		e = e.value.entries[i]
	}
	return e, true
}

// get returns the value at a dotted path, which is null where there is none.
func (n *node) get(path string) *node {
	e, found := n.find(path)
	if !found {
		return &node{line: e.line}
	}
	return e.value
}

func (n *node) has(path string) bool { return n.get(path).kind != null }

// only returns the mapping with the keys that keep accepts.
func (n *node) only(keep func(key string) bool) *node {
	out := *n
	out.entries = slices.DeleteFunc(slices.Clone(n.entries), func(e entry) bool { return !keep(e.key) })
	return &out
}

// overlay returns the mapping over, plus the keys of base that it lacks. Mappings under the same key are
// merged in the same way, down to depth levels.
func overlay(base, over *node, depth int) *node {
	if base.kind != mapping || over.kind != mapping || depth == 0 {
		return over
	}
	out := *over
	out.entries = slices.Clone(over.entries)
	for _, inherited := range base.entries {
		i := slices.IndexFunc(over.entries, func(e entry) bool { return strings.EqualFold(e.key, inherited.key) })
		if i < 0 {
			out.entries = append(out.entries, inherited)
		} else {
			out.entries[i].value = overlay(inherited.value, over.entries[i].value, depth-1)
		}
	}
	return &out
}
