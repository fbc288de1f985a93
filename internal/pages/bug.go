package pages

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
)

// maxRows is how many wordings, retests or next steps a bug's page shows.
const maxRows = 25

type bugView struct {
	report.Bug
	// Step says who has to do what. Next is what the engine plans or waits for.
	Step     string
	Next     excerpt[string]
	Wordings excerpt[report.Wording]
	// Retests has the newest first.
	Retests excerpt[report.BugRetest]
	// Settlement is nil while the bug is unsettled.
	Settlement *report.Settlement
	Timeline   timeline
}

// excerpt is the start of a list, with the number left out.
type excerpt[T any] struct {
	Items []T
	More  int
}

func firstOf[T any](items []T) excerpt[T] {
	n := min(len(items), maxRows)
	return excerpt[T]{items[:n], len(items) - n}
}

func (s Site) bug(r *http.Request) (page, error) {
	b, bugErr := s.Source.Bug(r.PathValue("id"))
	status, err := s.Status()
	if err = cmp.Or(bugErr, err); err != nil {
		return page{}, err
	}
	retests := slices.Clone(b.Retests)
	slices.Reverse(retests)
	v := bugView{Bug: b.Bug, Step: nextStep(b.Bug), Next: firstOf(b.Next), Wordings: firstOf(b.Wordings), Retests: firstOf(retests), Timeline: newTimeline(b.Timeline)}
	if n := len(b.Settlements); n > 0 && model.Status(b.Status).Settled() {
		v.Settlement = &b.Settlements[n-1]
	}
	return page{Title: b.Title, Template: "bug", Body: v, Status: status}, nil
}

func nextStep(b report.Bug) string {
	switch status := model.Status(b.Status); {
	case status == model.Remediated:
		return "Nothing: it is fixed."
	case status == model.FalsePositive:
		return "Nothing: it is a false positive."
	case status == model.AcceptedRisk:
		return "Nothing, while the risk stays accepted."
	case b.Waiting == report.WaitsDecision:
		return "An approver answers a request as its ticket says, or else settles the bug there with /accept-risk or /false-positive and a reason."
	case b.Waiting == report.WaitsVerification:
		return "The retest gave no verdict. An approver checks the fix, and comments /verified or /not-fixed on the ticket."
	case b.Waiting == report.WaitsDeployment:
		return "A fix is claimed, and is retested after the next deployment. If it is live already, comment /deployed on the ticket."
	case b.Waiting == report.WaitsRetest, status == model.InRetest:
		return "A fix is claimed. Its retest decides whether the bug is settled."
	case len(b.Tickets) == 0:
		return "It has no ticket, so no team has been told of it."
	}
	return "Its team fixes it, and then closes the ticket to claim the fix."
}
