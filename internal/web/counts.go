package web

import "github.com/findingsync/findingsync/internal/model"

// severities is in the order of the chart.
var severities = []string{
	model.Critical.String(), model.High.String(), model.Medium.String(),
	model.Low.String(), model.Info.String(), model.Unknown.String(),
}

// otherStatus groups all undocumented statuses, so that the platform cannot create any number of metric labels.
const otherStatus = "OTHER"

type statusCounts struct {
	status string
	// counts is by severity.
	counts map[string]int
}

// byStatus returns the five known statuses in the order of a finding's life, then otherStatus.
func byStatus(findings map[string]map[string]int) []statusCounts {
	var rows []statusCounts
	for _, status := range []model.Status{model.Open, model.InRetest, model.Remediated, model.FalsePositive, model.AcceptedRisk} {
		rows = append(rows, statusCounts{string(status), findings[string(status)]})
	}
	other := map[string]int{}
	for status, counts := range findings {
		if !model.Status(status).Known() {
			for severity, count := range counts {
				other[severity] += count
			}
		}
	}
	return append(rows, statusCounts{otherStatus, other})
}
