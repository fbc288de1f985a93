package plan

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/google/go-cmp/cmp"
)

func TestParseCommand(t *testing.T) {
	march := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	const noReason, badDate = "it needs a reason, on the same line", `the date after "until" must be written as YYYY-MM-DD`
	for line, want := range map[string]Command{
		"/retest":                                  {Verb: VerbRetest},
		" \u00a0/ReTest, please":                   {Verb: VerbRetest, Reason: "please"},
		"/verified.":                               {Verb: VerbVerified},
		"/not-fixed still  works":                  {Verb: VerbNotFixed, Reason: "still works"},
		"/false-positive: test data":               {Verb: VerbFalsePositive, Reason: "test data"},
		"/false-positive -":                        {Verb: VerbFalsePositive, Fault: noReason},
		"/accept-risk UNTIL\t2027-03-01: VPN only": {Verb: VerbAcceptRisk, Until: march, Reason: "VPN only"},
		"/accept-risk until 2027-03-01":            {Verb: VerbAcceptRisk, Until: march, Fault: noReason},
		"/accept-risk until 01/03/2027 fine":       {Verb: VerbAcceptRisk, Fault: badDate},
		"/accept-risk until 2027-02-30 fine":       {Verb: VerbAcceptRisk, Fault: badDate},
		"/accept-risk until":                       {Verb: VerbAcceptRisk, Fault: badDate},
		"":                                         {},
		"please /retest":                           {},
		"/retesting":                               {},
		"/verified?":                               {},
		"/status?":                                 {Verb: VerbStatus},
		"/retest/path":                             {},
	} {
		got, ok := ParseCommand(line)
		if diff := cmp.Diff(want, got); diff != "" || ok != (want.Verb != "") {
			t.Errorf("%q: ok is %t\n%s", line, ok, diff)
		}
	}
}

func TestARiskIsNotAcceptedForGoodIfItsEndIsMisplaced(t *testing.T) {
	for rest, refused := range map[string]bool{
		"2027-03-01 freeze":                       true,
		"till 2027-03-01 freeze":                  true,
		"to 2027-03-01 freeze":                    true,
		"VPN only, until 2027-03-01":              true,
		"for 30 days, freeze":                     true,
		"90d freeze":                              true,
		"agreed on 2026-03-01":                    false,
		"3 workers can reach it":                  false,
		"until 2027-03-01 frozen till 2027-02-01": false,
	} {
		if c, _ := ParseCommand("/accept-risk " + rest); (c.Fault != "") != refused {
			t.Errorf("%q is read as %+v", rest, c)
		}
	}
}

// A reason goes into a history item just before our marker, so it must not be able to add a line.
// A command must start its line, and mean the same when it is written out again.
func FuzzParseCommand(f *testing.F) {
	for _, seed := range []string{"/accept-risk until 2027-03-01 x\nfindingsync/1 move why=claim", "/false-positive \xff\u2028y", "/retest " + strings.Repeat("界", 600)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		c, ok := ParseCommand(line)
		if strings.ContainsAny(c.Reason, "\r\n\u2028\x00") || !utf8.ValidString(c.Reason) || utf8.RuneCountInString(c.Reason) > maxReason+1 {
			t.Errorf("reason %q", c.Reason)
		}
		if decides := c.Verb == VerbAcceptRisk || c.Verb == VerbFalsePositive; ok && decides && c.Fault == "" && c.Reason == "" {
			t.Error("a decision without a reason was accepted")
		}
		if !ok || c.Fault != "" {
			return
		}
		if !strings.HasPrefix(strings.ToLower(strings.TrimLeftFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) })), string(c.Verb)) {
			t.Errorf("%q does not start with %s", line, c.Verb)
		}
		written := string(c.Verb)
		if !c.Until.IsZero() {
			written += " until " + c.Until.Format(time.DateOnly)
		}
		if again, _ := ParseCommand(written + " - " + c.Reason); again != c {
			t.Errorf("%+v, written out, is read as %+v", c, again)
		}
	})
}

// addCommand adds a row to the table of commands until the test ends.
func addCommand(t *testing.T, rule commandRule) {
	t.Helper()
	before := commandRules
	commandRules = append(slices.Clip(before), rule)
	t.Cleanup(func() { commandRules = before })
}

func TestANewVerbCountsOnlyFromWhenItWasEnabled(t *testing.T) {
	addCommand(t, commandRule{verb: "/snooze", addedIn: 2})
	if verbs := NewVerbs(); !slices.Contains(verbs, "/snooze") || slices.Contains(verbs, "/retest") {
		t.Errorf("NewVerbs() = %q, want /snooze and not /retest", verbs)
	}
	upgrade := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	enabled := map[string]time.Time{"/snooze": upgrade}
	for _, tc := range []struct {
		name, line string
		written    time.Time
		enabled    map[string]time.Time
		want       bool
	}{
		{"a verb of the first release has no cut-off", "/retest", upgrade.AddDate(-1, 0, 0), nil, true},
		{"written before the upgrade", "/snooze", upgrade.Add(-time.Second), enabled, false},
		{"written at the upgrade", "/snooze", upgrade, enabled, true},
		{"written after the upgrade", "/Snooze a week", upgrade.Add(time.Hour), enabled, true},
		{"never enabled", "/snooze", upgrade, nil, false},
	} {
		c, ok := ParseCommand(tc.line)
		if got := commandCounts(c, &record.Ticket{}, tc.written, tc.enabled); !ok || got != tc.want {
			t.Errorf("%s: parsed %v, counts %v, want %v", tc.name, ok, got, tc.want)
		}
	}
}

func TestAnsweredByLooksForTheReply(t *testing.T) {
	causes := []string{"e2", replyCause("e1")}
	if !AnsweredBy("e1", causes) || AnsweredBy("e2", causes) {
		t.Errorf("among %q only e1 has a reply", causes)
	}
}
