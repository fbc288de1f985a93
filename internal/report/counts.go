package report

import "github.com/findingsync/findingsync/internal/model"

// Severities has the keys of counts by severity, the worst first.
var Severities = []string{
	model.Critical.String(), model.High.String(), model.Medium.String(),
	model.Low.String(), model.Info.String(), model.Unknown.String(),
}

// OtherStatus groups all undocumented statuses, so that the platform cannot create any number of metric labels.
const OtherStatus = "OTHER"

// StatusCounts counts the findings or bugs that have one status.
type StatusCounts struct {
	Status     string
	BySeverity map[string]int
}

// ByStatus returns the five known statuses in the order of a finding's life, then OtherStatus.
func ByStatus(all map[string]map[string]int) []StatusCounts {
	var rows []StatusCounts
	for _, status := range []model.Status{model.Open, model.InRetest, model.Remediated, model.FalsePositive, model.AcceptedRisk} {
		rows = append(rows, StatusCounts{string(status), all[string(status)]})
	}
	other := map[string]int{}
	for status, counts := range all {
		if !model.Status(status).Known() {
			for severity, count := range counts {
				other[severity] += count
			}
		}
	}
	return append(rows, StatusCounts{OtherStatus, other})
}
