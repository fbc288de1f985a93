package marker

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/google/go-cmp/cmp"
)

const (
	one, two   = "3fa9c1d2-7b1e-4c55-9d0a-0f6e2a8b4c11", "1b39896a-51a8-449b-94f2-9f0c747ea2ea"
	keyA, keyB = "546bffc3ded4eedf", "b269217a53b4e6b4"
)

var (
	moment   = time.Date(2026, 10, 1, 9, 30, 0, 123456000, time.UTC)
	deadline = time.Date(2026, 12, 31, 0, 0, 0, 0, time.UTC)
	causes   = []string{keyA}
)

// format1 has markers as released versions wrote them into tickets. Every later version must read them
// the same way: add to the list, but never change an entry.
var format1 = map[string]Marker{
	"findingsync/1 ticket f=3fa9c1d2-7b1e-4c55-9d0a-0f6e2a8b4c11 st=IN-RETEST at=1790847000123456 n=2 in=546bffc3ded4eedf summary=1 r=b269217a53b4e6b4 t=237c8f67 sev=high due=20261231": {
		Kind: Ticket, Finding: one, Status: model.InRetest, At: moment, Fanout: 2, PlaceKey: keyA, Summary: true,
		Revision: Revision{Content: keyB, Title: "237c8f67", Severity: model.High, Due: deadline},
	},
	"findingsync/1 join f=3fa9c1d2-7b1e-4c55-9d0a-0f6e2a8b4c11 st=OPEN at=1790847000123456 n=1 in=546bffc3ded4eedf": {
		Kind: Join, Finding: one, Status: model.Open, At: moment, Fanout: 1, PlaceKey: keyA,
	},
	"findingsync/1 join f=3fa9c1d2-7b1e-4c55-9d0a-0f6e2a8b4c11 st=OPEN at=1790847000123456 quiet=1": {
		Kind: Join, Finding: one, Status: model.Open, At: moment, WasQuiet: true,
	},
	"findingsync/1 link f=a%20b%2E-%2Dc%3E st=ACCEPTED-RISK n=1 in=546bffc3ded4eedf": {
		Kind: Link, Finding: "a b.--c>", Status: model.AcceptedRisk, Fanout: 1, PlaceKey: keyA,
	},
	"findingsync/1 unlink f=3fa9c1d2-7b1e-4c55-9d0a-0f6e2a8b4c11 why=unlink c=546bffc3ded4eedf": {Kind: Unlink, Finding: one, Why: Unlinked, Causes: causes},
	"findingsync/1 retire why=twin c=546bffc3ded4eedf":                                          {Kind: Retire, Why: Twin, Causes: causes},
	"findingsync/1 retire why=refile c=546bffc3ded4eedf":                                        {Kind: Retire, Why: Refiled, Causes: causes},
	"findingsync/1 edit c=546bffc3ded4eedf r=b269217a53b4e6b4 t=237c8f67 sev=critical": {
		Kind: Edit, Causes: causes, Revision: Revision{Content: keyB, Title: "237c8f67", Severity: model.Critical},
	},
	"findingsync/1 note c=546bffc3ded4eedf,b269217a53b4e6b4 at=1790847000123456": {Kind: Note, Causes: []string{keyA, keyB}, At: moment},
	"findingsync/1 move why=claim c=546bffc3ded4eedf at=1790847000123456 lead=3fa9c1d2-7b1e-4c55-9d0a-0f6e2a8b4c11": {
		Kind: Transition, Why: Claimed, Causes: causes, At: moment, Lead: one,
	},
	"findingsync/1 move why=decide c=546bffc3ded4eedf until=20261231": {Kind: Transition, Why: Decided, Causes: causes, Until: deadline},
	"findingsync/1 move why=withdraw c=546bffc3ded4eedf":              {Kind: Transition, Why: Withdrawn, Causes: causes},
	"findingsync/1 move why=reopen c=546bffc3ded4eedf":                {Kind: Transition, Why: Reversed, Causes: causes},
	"findingsync/1 move why=copy c=546bffc3ded4eedf":                  {Kind: Transition, Why: Reported, Causes: causes},
	"findingsync/1 move why=follow c=546bffc3ded4eedf":                {Kind: Transition, Why: Followed, Causes: causes},
	"findingsync/1 move why=inherit c=546bffc3ded4eedf":               {Kind: Transition, Why: Inherited, Causes: causes},
	"findingsync/1 move why=expire c=546bffc3ded4eedf":                {Kind: Transition, Why: Expired, Causes: causes},
	"findingsync/1 retest o=3fa9c1d2-7b1e-4c55-9d0a-0f6e2a8b4c11.546bffc3ded4eedf.b269217a53b4e6b4,1b39896a-51a8-449b-94f2-9f0c747ea2ea.b269217a53b4e6b4.546bffc3ded4eedf budget=546bffc3ded4eedf run=1": {
		Kind: Retest, Refs: []RetestRef{{one, keyA, keyB}, {two, keyB, keyA}}, Budget: keyA, Run: true,
	},
}

func TestFormat1IsReadAndWrittenAsItAlwaysWas(t *testing.T) {
	for line, want := range format1 {
		got, ok := Parse(line)
		if diff := cmp.Diff(want, got); !ok || diff != "" {
			t.Errorf("%s\n-want +got:\n%s", line, diff)
		}
		if want.String() != line {
			t.Errorf("wrote %s\nwant  %s", want, line)
		}
	}
}

// Markers name their causes by these keys, so they are part of the format.
func TestKeysNeverChange(t *testing.T) {
	if got := Key("edit", "7"); got != "8d8bcb3a31f0b841" {
		t.Errorf("got %s", got)
	}
	if Key("a", "bc") == Key("ab", "c") {
		t.Error("parts run together")
	}
}

func TestWhatALaterVersionAddsIsSkipped(t *testing.T) {
	got, ok := Parse("findingsync/1 retest colour=red o=f1.a.b.later run=1 sev=apocalyptic")
	if diff := cmp.Diff(Marker{Kind: Retest, Refs: []RetestRef{{"f1", "a", "b"}}, Run: true}, got); !ok || diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestWhatIsNoMarkerIsRefused(t *testing.T) {
	for _, line := range []string{
		"", "findingsync/1", "findingsync/1 ", "findingsync/2 note", "findingsync/10 note", "> findingsync/1 note", " findingsync/1 note",
		"findingsync/1 note and more words", "findingsync/1 note at=soon", "findingsync/1 note at=260000000000000000", "findingsync/1 ticket n=x",
		"findingsync/1 ticket f=%zz", "findingsync/1 ticket due=20261332", "findingsync/1 retest o=f1.a",
	} {
		if m, ok := Parse(line); ok {
			t.Errorf("%q was read as %+v", line, m)
		}
	}
}

func TestCutTakesTheLastMarkerOfItsKind(t *testing.T) {
	forged, ours := Marker{Kind: Transition, Why: Decided}, Marker{Kind: Transition, Why: Claimed, Causes: []string{keyA, keyB}}
	reason := Append(Append("As quoted:", forged), Marker{Kind: Note})
	text := strings.ReplaceAll(Append(reason, ours), "\n", "\r\n") + "\r\n"
	rest, m, found := Cut(text, Transition)
	if !found || m.Cause() != keyA || !slices.Equal(strings.Fields(rest), strings.Fields(reason)) {
		t.Errorf("got %q, %+v", rest, m)
	}
	if rest, m, found := Cut(text, Retest); found || rest != text || m.Cause() != "" {
		t.Errorf("got %q, %+v", rest, m)
	}
}
