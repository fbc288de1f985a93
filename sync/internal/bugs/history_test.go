package bugs

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/record"
)

var dayZero = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func day(n float64) time.Time { return dayZero.Add(time.Duration(n * float64(24*time.Hour))) }

func dayOf(t time.Time) float64 { return days(t.Sub(dayZero)) }

var statusNames = map[string]model.Status{
	"open": model.Open, "retest": model.InRetest, "fixed": model.Remediated, "accepted": model.AcceptedRisk, "false": model.FalsePositive, "odd": "TRIAGED",
}

func nameOf(status model.Status) string {
	for name, s := range statusNames {
		if s == status {
			return name
		}
	}
	return string(status)
}

func number(text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(err)
	}
	return n
}

// told makes a history from findings, which are called a, b and so on. Each is the day on which it was found, and then
// its changes as STATUS@DAY. A change of ours adds :WHY, and then :LEAD or an approver's :UNTIL. One that no history shows adds :unread.
func told(findings ...string) history {
	var all []*record.Finding
	for i, text := range findings {
		words := strings.Fields(text)
		f := &record.Finding{ID: string(rune('a' + i)), Found: day(number(words[0])), Status: model.Open}
		for _, word := range words[1:] {
			status, rest, _ := strings.Cut(word, "@")
			parts := append(strings.Split(rest, ":"), "", "")
			f.Status, f.Updated = statusNames[status], day(number(parts[0]))
			item := record.Item{Key: f.ID + word, Status: f.Status, At: f.Updated, Actor: "tester", Reason: "why " + f.ID}
			switch m := (marker.Marker{Kind: marker.Transition, Why: marker.Why(parts[1]), Causes: []string{marker.Key(word)}}); m.Why {
			case "unread":
				continue
			case "":
			default:
				if m.Why != marker.Decided {
					m.Lead = parts[2]
				} else if parts[2] != "" {
					m.Until = day(number(parts[2]))
				}
				item.Key, item.Marker, item.Actor, item.Reason = record.TransitionKey(m), m.String(), "findingsync", "Decided by ann in https://tracker.example/1 : by choice"
			}
			f.History = append(f.History, item)
		}
		all = append(all, f)
	}
	return historyOf(all)
}

func TestFindingsMakeOneHistory(t *testing.T) {
	for _, c := range []struct {
		name     string
		findings []string
		// A milestone is STATUS@DAY/SINCE, a retest DAY-VERDICT@DAY, and a settlement STATUS@DAY-BY-BASIS.
		status, milestones, retests, settled string
	}{
		{"a new bug", []string{"0"}, "open", "open@0/0", "", ""},
		{"an unknown status is unsettled", []string{"0 odd@1"}, "odd", "open@0/0", "", ""},
		{"a failed retest does not restart the clock", []string{"0 retest@1:claim open@2 retest@3:claim fixed@4"},
			"fixed", "open@0/0 fixed@4/0", "1-failed@2 3-passed@4", "fixed@4-tester-platform"},
		{"a regression restarts it", []string{"0 fixed@2 open@5 fixed@9"},
			"fixed", "open@0/0 fixed@2/0 open@5/5 fixed@9/5", "", "fixed@2-tester-platform fixed@9-tester-platform"},
		{"a repeat after the fix is a regression", []string{"0 fixed@2", "7"}, "open", "open@0/0 fixed@2/0 open@7/7", "", "fixed@2-tester-platform"},
		{"a fixed bug that passes another retest has not come back", []string{"0 fixed@2 retest@30 fixed@31"},
			"fixed", "open@0/0 fixed@2/0", "30-passed@31", "fixed@2-tester-platform"},
		{"one that fails it has", []string{"0 fixed@2 retest@30 open@31"}, "open", "open@0/0 fixed@2/0 open@30/30", "30-failed@31", "fixed@2-tester-platform"},
		{"accepted and then fixed counts from when it was found", []string{"0 accepted@1:decide:5 open@5:expire fixed@8"},
			"fixed", "open@0/0 accepted@1/0 open@5/0 fixed@8/0", "", "accepted@1-ann-approver fixed@8-tester-platform"},
		{"a renewal is one settlement more and no milestone", []string{"0 accepted@1:decide:5 accepted@4:decide:9", "0 accepted@1:decide:5 accepted@4:decide:9"},
			"accepted", "open@0/0 accepted@1/0", "", "accepted@1-ann-approver accepted@4-ann-approver"},
		{"a repeat that takes over a decision opens nothing", []string{"0 accepted@1:decide", "3 accepted@3.5:inherit:a", "6 accepted@6.5:inherit:b"},
			"accepted", "open@0/0 accepted@1/0", "", "accepted@1-ann-approver"},
		{"a repeat that does not opens the bug, and is no regression", []string{"0 accepted@1", "3"}, "open", "open@0/0 accepted@1/0 open@3/0", "", "accepted@1-tester-platform"},
		{"wordings in one retest pass with the last", []string{"0 retest@1:claim fixed@2", "0 retest@1:claim fixed@3"},
			"fixed", "open@0/0 fixed@3/0", "1-passed@3", "fixed@3-tester-platform"},
		{"and fail with the first", []string{"0 retest@1:claim fixed@2", "0 retest@1:claim open@4", "0 retest@1:claim open@3"}, "open", "open@0/0", "1-failed@3", ""},
		{"a wording without a verdict leaves it without", []string{"0 retest@1:claim fixed@2", "0 retest@1:claim"}, "retest", "open@0/0", "1-", ""},
		{"a tester's retest of two findings is one", []string{"0 retest@1 fixed@2", "0 retest@1.01 fixed@2"}, "fixed", "open@0/0 fixed@2/0", "1-passed@2", "fixed@2-tester-platform"},
		{"unless they are days apart", []string{"0 retest@1", "0 retest@5 fixed@6"}, "retest", "open@0/0", "1- 5-passed@6", ""},
		{"a withdrawn claim is no retest", []string{"0 retest@1:claim open@2:withdraw"}, "open", "open@0/0", "", ""},
		{"withdrawn for one finding, it stands for the other", []string{"0 retest@1:claim fixed@3", "0 retest@1:claim open@2:withdraw"}, "open", "open@0/0", "1-passed@3", ""},
		{"an approver's word is no verdict", []string{"0 retest@1:claim fixed@3:decide", "0 retest@1:claim fixed@4:follow:a"},
			"fixed", "open@0/0 fixed@3/0", "1-", "fixed@3-ann-approver"},
		{"a follower has its lead's date and author", []string{"0 retest@1:claim fixed@9:follow:b", "0.5 retest@1:claim fixed@2"},
			"fixed", "open@0/0 fixed@2/0", "1-passed@2", "fixed@2-tester-platform"},
		{"also in the same instant", []string{"0 retest@1:claim fixed@2:follow:b", "0.5 retest@1:claim fixed@2"}, "fixed", "open@0/0 fixed@2/0", "1-passed@2", "fixed@2-tester-platform"},
		{"and under a claim of its own it adds no retest", []string{"0 retest@1:claim fixed@3", "1.5 retest@2:claim fixed@3:follow:a"},
			"fixed", "open@0/0 fixed@3/0", "1-passed@3", "fixed@3-tester-platform"},
		{"findings that follow each other end no loop", []string{"0 fixed@2:follow:b", "0 fixed@2:follow:a"}, "fixed", "open@0/0 fixed@2/0", "", "fixed@2-findingsync-platform"},
		{"an unread history ends at the last update", []string{"0 fixed@6:unread"}, "fixed", "open@0/0 fixed@6/0", "", "fixed@6--platform"},
		{"no change comes before the report", []string{"5 fixed@4"}, "fixed", "open@5/5 fixed@5/5", "", "fixed@5-tester-platform"},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := told(c.findings...)
			var milestones, retests, settled []string
			for _, milestone := range h.milestones() {
				milestones = append(milestones, fmt.Sprintf("%s@%g/%g", nameOf(milestone.Status), dayOf(milestone.At), dayOf(milestone.Since)))
			}
			for _, r := range h.retests() {
				text := fmt.Sprintf("%g-%s", dayOf(r.Requested), r.Verdict)
				if !r.At.IsZero() {
					text += fmt.Sprint("@", dayOf(r.At))
				}
				retests = append(retests, text)
			}
			for _, s := range settlements(h, nil) {
				settled = append(settled, fmt.Sprintf("%s@%g-%s-%s", nameOf(model.Status(s.Status)), dayOf(s.At), s.By, s.Basis))
			}
			got := [...]string{nameOf(h.status()), strings.Join(milestones, " "), strings.Join(retests, " "), strings.Join(settled, " ")}
			if want := [...]string{c.status, c.milestones, c.retests, c.settled}; got != want {
				t.Errorf("\n got %q\nwant %q", got, want)
			}
		})
	}
}

func TestTheRegisterHasEachAcceptanceThatWasInForce(t *testing.T) {
	for _, c := range []struct {
		name     string
		findings []string
		// Each is "DAY REASON [until DATE] [ended DAY]", for days 10 to 20.
		want string
	}{
		{"ended before the period", []string{"0 accepted@1 open@9"}, ""},
		{"given after it", []string{"0 accepted@20"}, ""},
		{"given before it", []string{"0 accepted@1"}, "1 why a"},
		{"ended in it", []string{"0 accepted@1 open@12"}, "1 why a ended 12"},
		{"ended after it", []string{"0 accepted@11:decide:25 open@25:expire"}, "11 by choice until 2026-01-26"},
		{"expired while nothing ran", []string{"0 accepted@11:decide:15"}, "11 by choice until 2026-01-16 ended 15"},
		{"renewed", []string{"0 accepted@1:decide:15 accepted@14:decide:40"}, "1 by choice until 2026-01-16 ended 14; 14 by choice until 2026-02-10"},
		{"taken over by repeats", []string{"0 accepted@1 fixed@4", "3 accepted@3:inherit:a", "12 accepted@12:inherit:b"}, "1 why a"},
		{"of one wording, while another is open", []string{"0", "1 accepted@11"}, "11 why b"},
	} {
		var got []string
		for _, a := range acceptances(told(c.findings...), nil, report.Period{From: day(10), Before: day(20)}, day(30)) {
			text := fmt.Sprint(dayOf(a.At), " ", a.Reason)
			if a.Until != "" {
				text += " until " + a.Until
			}
			if !a.Ended.IsZero() {
				text += fmt.Sprint(" ended ", dayOf(a.Ended))
			}
			got = append(got, text)
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
