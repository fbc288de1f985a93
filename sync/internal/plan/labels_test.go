package plan

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
)

// dueDay is the start of a ticket's due day.
var dueDay = time.Date(2027, 3, 10, 0, 0, 0, 0, time.UTC)

// Each case tests one row of labelRules alone, so a new row changes no other row's cases.
func TestLabelRules(t *testing.T) {
	dayAfter := dueDay.AddDate(0, 0, 1)
	cases := []struct {
		label, name string
		facts       labelFacts
		want        bool
		wake        time.Time
	}{
		{label: LabelDeploy, name: "while a claim waits", facts: labelFacts{now: noon, awaitsDeploy: true}, want: true},
		{label: LabelDeploy, name: "during a retest", facts: labelFacts{now: noon, awaitsRetest: true}},
		{label: LabelAwaiting, name: "during a retest", facts: labelFacts{now: noon, awaitsRetest: true}, want: true},
		{label: LabelAwaiting, name: "with no retest", facts: labelFacts{now: noon}},
		{label: LabelVerification, name: "after a silent retest", facts: labelFacts{now: noon, retestSilent: true}, want: true},
		{label: LabelVerification, name: "during a retest", facts: labelFacts{now: noon, awaitsRetest: true}},
		{label: LabelDecision, name: "while an approver is needed", facts: labelFacts{now: noon, needsDecision: true}, want: true},
		{label: LabelDecision, name: "otherwise", facts: labelFacts{now: noon}},
		{label: LabelDuplicate, name: "while the suggestion stands", facts: labelFacts{now: noon, possibleDuplicate: true}, want: true},
		{label: LabelDuplicate, name: "once it is answered", facts: labelFacts{now: noon}},
		{label: LabelOverdue, name: "with no deadline", facts: labelFacts{now: noon}},
		{label: LabelOverdue, name: "at the end of the due day", facts: labelFacts{now: dayAfter.Add(-time.Second), due: dueDay}, wake: dayAfter},
		{label: LabelOverdue, name: "on the day after", facts: labelFacts{now: dayAfter, due: dueDay}, want: true},
	}
	tested := map[string]bool{}
	for _, c := range cases {
		tested[c.label] = true
		t.Run(c.label+" "+c.name, func(t *testing.T) {
			onlyLabelRules(t, c.label)
			labels, wake := wantedLabels(c.facts)
			equal(t, slices.Contains(labels, c.label), c.want)
			equal(t, wake, c.wake)
		})
	}
	for _, rule := range labelRules {
		if !tested[rule.label] || rule.label != strings.ToLower(rule.label) {
			t.Errorf("the label %q must be in lower case, and have a case in this test", rule.label)
		}
	}
}

// onlyLabelRules leaves only the rows of some labels in the table until the test ends.
func onlyLabelRules(t *testing.T, labels ...string) {
	all := labelRules
	labelRules = slices.DeleteFunc(slices.Clone(all), func(rule labelRule) bool { return !slices.Contains(labels, rule.label) })
	t.Cleanup(func() { labelRules = all })
}

func TestANewTicketGetsItsLabelsFromTheTable(t *testing.T) {
	onlyLabelRules(t, LabelAwaiting, LabelOverdue)
	labels, wake := NewTicketLabels(model.InRetest, false, dueDay, dueDay.AddDate(0, 0, 5))
	equal(t, labels, []string{LabelAwaiting, LabelOverdue})
	equal(t, wake, time.Time{})

	labels, wake = NewTicketLabels(model.Open, false, dueDay, noon)
	equal(t, labels, nil)
	equal(t, wake, dueDay.AddDate(0, 0, 1))
}

func TestATicketIsOverdueOnlyWhileAFindingIsUnsettled(t *testing.T) {
	onlyLabelRules(t, LabelOverdue)
	s := newScene(t)
	s.Route.SLA.Days = map[model.Severity]int{model.High: 9}
	s.sync()
	equal(t, s.out.Wake, dueDay.AddDate(0, 0, 1))

	s.Now = s.out.Wake
	equal(t, s.sync(), []string{"edit +overdue (labels_changed)"})

	s.becomes("f1", model.Remediated)
	equal(t, s.sync(), []string{"comment (history)", "close as done (remediated)", "edit -overdue (labels_changed)"})
}

func TestManagedLabel(t *testing.T) {
	for label, want := range map[string]bool{LabelOverdue: true, "severity:low": true, LabelRetest: false, "security": false} {
		if got := ManagedLabel(label); got != want {
			t.Errorf("%s: got %t", label, got)
		}
	}
}
