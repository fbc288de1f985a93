package query

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/findingsync/findingsync/sync/internal/plan"
)

// phrasing is a way to say what is planned for a ticket, and what it waits for.
type phrasing struct {
	action func(plan.Action) string
	wait   func(string) string
}

// inCodes is for operators, who look the codes up in the manual.
var inCodes = phrasing{
	action: func(a plan.Action) string {
		return strings.TrimSpace(fmt.Sprintf("%s (%s) %s", a.Kind, a.Reason, a.To))
	},
	wait: func(what string) string { return what },
}

// inWords is for the readers of a bug's page.
var inWords = phrasing{
	action: func(a plan.Action) string {
		return cmp.Or(actionWords[a.Kind], "a change is still to be made on the platform")
	},
	wait: strings.NewReplacer(
		string(plan.WaitTurn), "another retest on the same host",
		string(plan.WaitBudget), "the daily limit on retests",
		string(plan.WaitWindow), "the hours set for retests",
		string(plan.WaitBalance), "a lack of balance on the platform",
		string(plan.WaitControl), "an API key that may not start it",
		string(plan.WaitRefused), "a refusal from the platform",
		string(plan.WaitTarget), "the list of hosts that may be retested unattended",
		string(plan.WaitPerson), "the rule that a person starts it",
	).Replace,
}

var actionWords = map[plan.Kind]string{
	plan.Edit:       "the ticket is about to be updated",
	plan.Comment:    "the ticket is about to get a comment",
	plan.Close:      "the ticket is about to be closed",
	plan.Reopen:     "the ticket is about to be reopened",
	plan.Transition: "a finding's status is about to be changed on the platform",
}
