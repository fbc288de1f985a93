package gitlab

import "testing"

// Taken for one label, they would let a close as "wontfix" buy a retest.
func TestNotPlannedLabelsWithoutBracketsAreRefused(t *testing.T) {
	if got := (&options{NotPlannedLabels: []string{"wontfix, invalid"}}).Validate(); len(got) != 1 || got[0].Key != "not_planned_labels" {
		t.Errorf("%+v", got)
	}
	if got := (&options{NotPlannedLabels: []string{"wontfix", "invalid"}}).Validate(); got != nil {
		t.Errorf("%+v", got)
	}
}
