package query

import (
	"strings"
	"testing"

	"github.com/findingsync/findingsync/sync/internal/plan"
)

func TestABugsNextStepsHaveNoCodes(t *testing.T) {
	var lines []string
	for _, wait := range []plan.Reason{plan.WaitTurn, plan.WaitBudget, plan.WaitWindow, plan.WaitBalance, plan.WaitControl, plan.WaitRefused, plan.WaitTarget, plan.WaitPerson} {
		lines = append(lines, inWords.wait("its retest, held by "+string(wait)))
	}
	for _, kind := range []plan.Kind{plan.Transition, plan.TrimSession} {
		lines = append(lines, inWords.action(plan.Action{Kind: kind, Reason: plan.WaitTurn, To: "IN_RETEST"}))
	}
	for _, line := range lines {
		if line == "" || strings.Contains(line, "_") {
			t.Errorf("%q", line)
		}
	}
}
