package plan

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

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
		"/retest/path":                             {},
	} {
		got, ok := ParseCommand(line)
		if diff := cmp.Diff(want, got); diff != "" || ok != (want.Verb != "") {
			t.Errorf("%q: ok is %t\n%s", line, ok, diff)
		}
	}
}

// A reason goes into a history item just before our marker, so it must not be able to add a line.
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
	})
}
