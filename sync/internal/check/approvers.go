package check

import (
	"slices"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// misfitApprovers reports the entries that only look like one of the tracker's groups. It makes no request.
func (k *checker) misfitApprovers(conn *setup.Connection) {
	for _, entry := range conn.AllApprovers(k.Config.Routes) {
		if misfit := conn.Misfit(entry); misfit != nil {
			k.problems(conn.Name, []trackers.Problem{*misfit})
		}
	}
}

// approverGroups tests each group among a connection's approvers.
func (k *checker) approverGroups(conn *setup.Connection) {
	for _, entry := range conn.AllApprovers(k.Config.Routes) {
		if !conn.IsGroup(entry) {
			continue
		}
		problems, err := conn.Groups().CheckGroup(k.ctx, entry)
		if !k.failed(conn.Name, err) && len(problems) == 0 {
			k.add(report.Pass, conn.Name, "the members of "+entry+" can be looked up", "")
		}
		k.problems(conn.Name, problems)
	}
}

// people returns, once each, the entries of approvers that stand for one person.
func people(conn *setup.Connection, approvers []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(approvers))), func(entry string) bool {
		return conn.IsGroup(entry) || conn.Misfit(entry) != nil
	})
}
