package trackers

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestIsMarkerMatchesOnlyAWholeLine(t *testing.T) {
	longest := "findingsync/1 " + strings.Repeat("a", markerLimit-len("findingsync/1 "))
	for _, line := range []string{"findingsync/1 ticket f=a-1,b%2F", "findingsync/27 x", longest} {
		if !IsMarker(line) {
			t.Errorf("IsMarker(%.40q) = false", line)
		}
	}
	for _, line := range []string{
		"", "findingsync/1", "findingsync/ x", "findingsync/x x", "Findingsync/1 x", longest + "a",
		" findingsync/1 x", "findingsync/1 x ", "findingsync/1  x", "findingsync/1 x\n", "quoted\nfindingsync/1 x",
		"findingsync/1 a--b", "findingsync/1 a>b", "findingsync/1 é",
	} {
		if IsMarker(line) {
			t.Errorf("IsMarker(%.40q) = true", line)
		}
	}
}

func TestSealCoversALongValueToItsEnd(t *testing.T) {
	long := strings.Repeat("0123456789", 200)
	if sum := sha256.Sum256([]byte(long)); digest(long) != hex.EncodeToString(sum[:4]) {
		t.Errorf("digest = %s; want the start of %x", digest(long), sum)
	}
}

// Seals live in users' tickets, so this line must stay readable for good.
func TestSealFormat(t *testing.T) {
	const want = "findingsync/1 x seal=ca978112.3e23e816.2e7d2c03.e3b0c442"
	if got := Seal("findingsync/1 x", map[Field]string{Title: "a", Body: "b", Priority: "c"}); got != want {
		t.Errorf("Seal = %q; want %q", got, want)
	}
}

func TestUnsealListsExactlyTheUnchangedFields(t *testing.T) {
	for mask := range 1 << len(sealOrder) {
		sent := map[Field]string{Title: "SQL injection", Body: "漏洞\n--> text", Priority: "High"}
		now := maps.Clone(sent)
		var want []Field
		for i, field := range sealOrder {
			if mask&(1<<i) != 0 {
				now[field] += " "
			} else {
				want = append(want, field)
			}
		}
		marker, sealed := Unseal(Seal("findingsync/1 x=1", sent), now)
		if marker != "findingsync/1 x=1" || !slices.Equal(sealed, want) {
			t.Errorf("Unseal = %q, %v; want %v", marker, sealed, want)
		}
	}
}

func TestUnsealOfOtherLines(t *testing.T) {
	values := map[Field]string{Title: "a"}
	tests := []struct {
		line, marker string
		sealed       []Field
	}{
		{"see findingsync/1 x seal=ca978112", "", nil},
		{"findingsync/1 x", "findingsync/1 x", nil},
		{"findingsync/1 x seal=", "findingsync/1 x", nil},
		{"findingsync/1 x seal=ca978112", "findingsync/1 x", []Field{Title}},
		{"findingsync/2 x seal=ca978112.0.0.0.e3b0c442", "findingsync/2 x", []Field{Title}},
	}
	for _, test := range tests {
		if marker, sealed := Unseal(test.line, values); marker != test.marker || !slices.Equal(sealed, test.sealed) {
			t.Errorf("Unseal(%q) = %q, %v", test.line, marker, sealed)
		}
	}
}

func FuzzUnseal(f *testing.F) {
	f.Add("findingsync/1 x seal=ca978112.0", "a")
	f.Add("findingsync/1 seal=", "")
	f.Fuzz(func(t *testing.T, line, title string) {
		marker, sealed := Unseal(line, map[Field]string{Title: title})
		if !strings.HasPrefix(line, marker) || strings.ContainsAny(marker, "<>\r\n") || marker == "" && len(sealed) > 0 {
			t.Errorf("Unseal(%q) = %q, %v", line, marker, sealed)
		}
	})
}
