package trackers

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

// markerLine is the outer form of a marker of any version: words separated by
// single spaces, of characters that need no escaping in an HTML comment.
var markerLine = regexp.MustCompile(`^findingsync/[0-9]+( [A-Za-z0-9.,=%-]+)+$`)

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
	return len(line) <= markerLimit && markerLine.MatchString(line) && !strings.Contains(line, "--")
}

// Seal returns the line to write for a ticket's marker: the marker and a short
// digest of each field, given as Ticket.Values would have it once stored. The
// digests tell our text from a person's when the reply to a write was lost, or
// the state file was. Comments' markers are not sealed.
func Seal(marker string, values map[Field]string) string {
	sums := make([]string, len(sealOrder))
	for i, field := range sealOrder {
		sums[i] = digest(values[field])
	}
	return marker + sealKey + strings.Join(sums, ".")
}

// Unseal takes the line at a ticket's fixed place and its present values. It
// returns Ticket.Marker and Ticket.Sealed, both empty if the line is no marker.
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
	sum := sha256.Sum256([]byte(value))
	return hex.EncodeToString(sum[:sealDigits/2])
}
