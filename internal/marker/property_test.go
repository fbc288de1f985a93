package marker

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/trackers"
	"github.com/google/go-cmp/cmp"
)

// mostCauses is more causes than one comment ever has.
const mostCauses = 64

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

// anyID generates ids that a platform could give, with many characters that could end a word or an HTML comment.
func anyID(r *rand.Rand) (id string) {
	for range 1 + r.IntN(12) {
		id += oneOf(r, "a", "Z", "7", "-", "--", "-->", " ", "\n", ".", ",", "=", "%", "%41", "+", "_", "~", "{", "é", "😀", "\x00", "\xff", " seal=")
	}
	return id
}

func anyMarker(r *rand.Rand) Marker {
	key := func() string { return oneOf(r, "", Key(anyID(r))) }
	day := func() time.Time { return oneOf(r, time.Time{}, deadline.AddDate(0, 0, r.IntN(40_000)-20_000)) }
	m := Marker{
		Kind:    oneOf(r, Ticket, Join, Link, Unlink, Retire, Edit, Note, Transition, Retest),
		Why:     oneOf(r, "", Claimed, Withdrawn, Reversed, Decided, Reported, Followed, Inherited, Expired, Twin, Unlinked, Refiled),
		Status:  oneOf(r, "", model.Open, model.InRetest, model.AcceptedRisk, "_NEW__STATUS_", "a status"),
		At:      oneOf(r, time.Time{}, time.UnixMicro(r.Int64N(1<<53)).UTC()),
		Finding: oneOf(r, "", one, anyID(r)), Lead: oneOf(r, "", anyID(r)),
		Fanout: r.IntN(4), Trackers: r.IntN(4), PlaceKey: key(), Summary: r.IntN(2) == 0, Until: day(), Budget: key(), Run: r.IntN(2) == 0,
		WasQuiet: r.IntN(2) == 0,
		Revision: Revision{Content: key(), Title: key(), Severity: oneOf(r, model.Severities...), Due: day()},
	}
	for range oneOf(r, 0, 1, 2, mostCauses) {
		m.Causes = append(m.Causes, Key(anyID(r)))
	}
	if m.Kind == Retest {
		for range r.IntN(50) {
			m.Refs = append(m.Refs, RetestRef{anyID(r), key(), key()})
		}
	}
	return m
}

func wantRoundTrip(t *testing.T, m Marker) {
	t.Helper()
	rest, got, _ := Cut(Append("Some text.", m), m.Kind)
	if diff := cmp.Diff(m, got); diff != "" || rest != "Some text." {
		t.Fatalf("%s leaves %q, and -written +read:\n%s", m, rest, diff)
	}
	if m.Kind == Retest { // it goes to the platform, and can be long
		return
	}
	sealed := trackers.Seal(m.String(), nil)
	if line, _ := trackers.Unseal(sealed, nil); !trackers.IsMarker(m.String()) || line != m.String() {
		t.Fatalf("no tracker would take %s", sealed)
	}
}

func TestEveryMarkerSurvivesARoundTripAndIsAMarkerToTrackers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		wantRoundTrip(t, anyMarker(r))
	}
	for _, m := range format1 {
		wantRoundTrip(t, m)
	}
}

func FuzzAnyIDSurvives(f *testing.F) {
	for _, id := range []string{one, "-", "a--b", "x -->", "%2", "a\nfindingsync/1 ticket f=b"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		id = id[:min(len(id), 256)]
		wantRoundTrip(t, Marker{Kind: Ticket, Finding: id, Lead: id})
		wantRoundTrip(t, Marker{Kind: Retest, Refs: []RetestRef{{id, keyA, keyB}, {id, keyB, keyA}}})
	})
}

func FuzzParse(f *testing.F) {
	for line := range format1 {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		m, ok := Parse(line)
		if !ok {
			return
		}
		again, ok := Parse(m.String())
		if !ok || again.String() != m.String() || strings.ContainsAny(m.String(), "\r\n") {
			t.Errorf("%q is written as %q, and then as %q", line, m, again)
		}
		if _, err := m.At.MarshalJSON(); err != nil {
			t.Errorf("%q could not be stored: %v", line, err)
		}
	})
}
