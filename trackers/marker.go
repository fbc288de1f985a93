package trackers

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// A marker of any version has a number, and then words separated by single
// spaces, of characters that need no escaping in an HTML comment.
const (
	digits      = "0123456789"
	markerChars = digits + "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz.,=%-"
)

const (
	sealKey     = " seal="
	sealDigits  = 8
	markerLimit = 2000
)

// sealOrder is part of the marker format: fields may be added only at the end.
var sealOrder = []Field{Title, Body, Priority, Due}

// IsMarker reports whether line, whole, has the form of a marker. A marker is
// at most 2,000 bytes long and never contains "--".
func IsMarker(line string) bool {
	rest, ok := strings.CutPrefix(line, "findingsync/")
	version, words, _ := strings.Cut(rest, " ")
	if !ok || len(line) > markerLimit || strings.Contains(line, "--") || !madeOf(version, digits) {
		return false
	}
	return !slices.ContainsFunc(strings.Split(words, " "), func(word string) bool { return !madeOf(word, markerChars) })
}

func madeOf(text, chars string) bool { return text != "" && strings.TrimLeft(text, chars) == "" }

// Seal returns the line to write for a ticket's marker: the marker and its seal, which is a short digest
// of each field. Pass the values as Ticket.Values will have them once stored. The seal tells our text from
// a person's after the reply to a write, or the state file, was lost. Comments' markers are not sealed.
func Seal(marker string, values map[Field]string) string {
	sums := make([]string, len(sealOrder))
	for i, field := range sealOrder {
		sums[i] = digest(values[field])
	}
	return marker + sealKey + strings.Join(sums, ".")
}

// Reseal returns the line to write for a ticket's marker in an edit. wanted has the edit's content as
// Ticket.Values will have it. The fields that the edit writes are sealed, and so are those that still were.
func Reseal(current Ticket, edit Edit, wanted map[Field]string) string {
	sealed := map[Field]string{}
	for field, value := range current.Values {
		switch {
		case slices.Contains(edit.Fields, field):
			sealed[field] = wanted[field]
		case slices.Contains(current.Sealed, field):
			sealed[field] = value
		default:
			sealed[field] = "\x00" // A person wrote this field. No value equals this one, so it stays unsealed.
		}
	}
	return Seal(cmp.Or(edit.Marker, current.Marker), sealed)
}

// Unseal takes a ticket's marker line and its current values. It returns the marker and the fields that
// still match the seal, for Ticket.Marker and Ticket.Sealed. Both are empty if the line is not a marker.
func Unseal(line string, values map[Field]string) (marker string, sealed []Field) {
	if !IsMarker(line) {
		return "", nil
	}
	marker, seal, _ := strings.Cut(line, sealKey)
	for i, sum := range strings.Split(seal, ".") {
		if i < len(sealOrder) && sum == digest(values[sealOrder[i]]) {
			sealed = append(sealed, sealOrder[i])
		}
	}
	return marker, sealed
}

func digest(value string) string {
	hash := sha256.New()
	var piece [512]byte // A value can be a whole description, which is not to be copied to the heap.
	for value != "" {
		n := copy(piece[:], value)
		hash.Write(piece[:n])
		value = value[n:]
	}
	return hex.EncodeToString(hash.Sum(piece[:0])[:sealDigits/2])
}
