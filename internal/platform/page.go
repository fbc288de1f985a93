package platform

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
)

// page is one reply to a list request, cut into rows that are not yet decoded.
type page struct {
	rows [][]byte
	// limit and total are zero unless the reply is an object that states them.
	limit, total int
}

var rowMembers = []string{"items", "data", "results", "findings", "history", "events"}

// readPage accepts a JSON array of rows, or an object with that array in one of rowMembers.
func readPage(body []byte) (page, bool) {
	var p page
	array := body
	if members, ok := splitObject(body); ok {
		array = nil
		for _, member := range members {
			switch {
			case member.name == "limit":
				p.limit, _ = strconv.Atoi(string(member.value))
			case member.name == "total":
				p.total, _ = strconv.Atoi(string(member.value))
			case member.name == "items", array == nil && member.value[0] == '[' && slices.Contains(rowMembers, member.name):
				array = member.value
			}
		}
	}
	var ok bool
	p.rows, ok = split(array, '[', ']')
	return p, ok && !slices.ContainsFunc(p.rows, func(row []byte) bool {
		return row[0] != '{' && row[0] != '[' && !json.Valid(row)
	})
}

type member struct {
	name  string
	value []byte
}

func splitObject(data []byte) ([]member, bool) {
	parts, ok := split(data, '{', '}')
	if !ok {
		return nil, false
	}
	members := make([]member, len(parts))
	for i, part := range parts {
		end := stringEnd(part, 0)
		if end < 0 || json.Unmarshal(part[:end+1], &members[i].name) != nil {
			return nil, false
		}
		value, ok := bytes.CutPrefix(bytes.TrimSpace(part[end+1:]), []byte(":"))
		members[i].value = bytes.TrimSpace(value)
		if !ok || len(members[i].value) == 0 {
			return nil, false
		}
	}
	return members, true
}

// split cuts a JSON array or object at its top-level commas. The parts are not empty, and are not checked.
// It exists because encoding/json refuses a whole page for one bad row, and docs/platform.md promises that
// the other rows are read.
func split(data []byte, opening, closing byte) (parts [][]byte, ok bool) {
	data = bytes.TrimSpace(data)
	if len(data) < 2 || data[0] != opening || data[len(data)-1] != closing {
		return nil, false
	}
	data = bytes.TrimSpace(data[1 : len(data)-1])
	if len(data) == 0 {
		return nil, true
	}
	depth, start := 0, 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			if i = stringEnd(data, i); i < 0 {
				return nil, false
			}
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth < 0 {
				return nil, false
			}
		case ',':
			if depth == 0 {
				if len(parts) == maxRows {
					return nil, false
				}
				parts, start = append(parts, bytes.TrimSpace(data[start:i])), i+1
			}
		}
	}
	parts = append(parts, bytes.TrimSpace(data[start:]))
	return parts, depth == 0 && !slices.ContainsFunc(parts, func(part []byte) bool { return len(part) == 0 })
}

// stringEnd returns the index of the quote that ends the string at start, or -1.
func stringEnd(data []byte, start int) int {
	for i := start; ; {
		next := bytes.IndexByte(data[i+1:], '"')
		if next < 0 {
			return -1
		}
		i += 1 + next
		backslashes := 0
		for i-1-backslashes > start && data[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i
		}
	}
}
