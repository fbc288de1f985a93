package ledger

import (
	"bytes"
	"slices"
	"strings"
)

// Records are stored as JSON with the commonest member names shortened, since
// they would be a third of a record. `{"name":` or `,"name":` becomes two bytes:
// a mark, which is the first character's position in openers, and the name's
// position in memberNames. JSON never has the bytes 0 and 1 unescaped.
const openers = "{,"

// memberNames is part of the file's format: only append to it. Any other name is stored in full.
var memberNames = []string{
	"id", "session", "title", "severity", "score", "vector", "status", "rev", "found", "updated", "seen", "repeat",
	"history", "checked", "links", "wants", "fanout", "due", "key", "at", "actor", "reason", "marker", "ticket",
	"remote", "home", "route", "into", "creating", "cause", "sent", "url", "place", "name", "birth", "created",
	"version", "read", "state", "labels", "log", "members", "stamp", "agreed", "base", "applied", "unsettled",
	"finding", "how", "since", "shown", "kind", "login", "text", "content", "body", "priority", "event", "detail",
	"project", "address", "digest", "findings",
}

var namePositions = func() map[string]byte {
	positions := map[string]byte{}
	for i, name := range memberNames {
		positions[name] = byte(i)
	}
	return positions
}()

// shortenNames replaces each known `{"name":` and `,"name":`.
func shortenNames(data []byte) []byte {
	short := make([]byte, 0, len(data))
	for {
		end := bytes.Index(data, []byte(`":`))
		if end < 0 {
			return append(short, data...)
		}
		start := bytes.LastIndexByte(data[:end], '"')
		mark := -1
		if start > 0 {
			mark = strings.IndexByte(openers, data[start-1])
		}
		if position, known := namePositions[string(data[start+1:end])]; known && mark >= 0 {
			short = append(append(short, data[:start-1]...), byte(mark), position)
		} else {
			short = append(short, data[:end+2]...)
		}
		data = data[end+2:]
	}
}

// expandNames undoes shortenNames. It leaves a mark that it does not know, which then fails as JSON.
func expandNames(short []byte) []byte {
	data := make([]byte, 0, 2*len(short))
	for {
		at := slices.IndexFunc(short, func(c byte) bool { return int(c) < len(openers) })
		if at < 0 || at+1 == len(short) || int(short[at+1]) >= len(memberNames) {
			return append(data, short...)
		}
		data = append(append(data, short[:at]...), openers[short[at]], '"')
		data = append(append(data, memberNames[short[at+1]]...), `":`...)
		short = short[at+2:]
	}
}
