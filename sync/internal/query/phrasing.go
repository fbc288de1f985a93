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
	wait: plan.WaitInWords,
}

var actionWords = map[plan.Kind]string{
	plan.Edit:       "the ticket is about to be updated",
	plan.Comment:    "the ticket is about to get a comment",
	plan.Close:      "the ticket is about to be closed",
	plan.Reopen:     "the ticket is about to be reopened",
	plan.Transition: "a finding's status is about to be changed on the platform",
}
