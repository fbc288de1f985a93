package cmd

import (
	"net/url"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/spf13/cobra"
)

// queryFlags collects the flags of a command about bugs as a URL's parameters. Package params reads those,
// here and in the daemon, so a flag means the same as the parameter of the API or a page.
type queryFlags struct {
	command *cobra.Command
	values  url.Values
}

// newQueryFlags gives a command the filters that all queries have.
func newQueryFlags(command *cobra.Command, defaultSeverity string) queryFlags {
	q := queryFlags{command, url.Values{}}
	q.text("project", "only the bugs of the project with this `NAME` or id")
	q.text("target", "only the bugs on this `HOST`; of a URL, only the host counts")
	q.text("route", "only the bugs of the route with this `NAME`")
	q.text("severity", "only the bugs of this `LEVEL` or worse, or of unknown severity", "critical", "high", "medium", "low", "info")
	command.Flag("severity").DefValue = defaultSeverity
	return q
}

// text adds a flag with a value. The shell completes the choices.
func (q queryFlags) text(name, usage string, choices ...string) {
	q.command.Flags().Func(name, usage, q.collect(name))
	_ = q.command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // fails only for an unknown flag
}

// toggle adds a flag without a value.
func (q queryFlags) toggle(name, usage string) {
	q.command.Flags().BoolFunc(name, usage, q.collect(name))
}

// collect keeps every value of a repeated flag, so that it is refused. Otherwise only the last would count.
func (q queryFlags) collect(name string) func(string) error {
	return func(text string) error {
		q.values.Add(name, text)
		return nil
	}
}

// bugList is the answer to opList. Total counts the bugs before the limit.
type bugList struct {
	Bugs  []report.Bug `json:"bugs"`
	Total int          `json:"total"`
}

// listBugs answers in one piece, so that a list piped to a pager does not keep the state file locked.
func (o stateOwner) listBugs(q report.BugQuery) (list bugList, err error) {
	list.Bugs = []report.Bug{}
	list.Total, err = o.engine.Bugs(q, func(b report.Bug) error {
		list.Bugs = append(list.Bugs, b)
		return nil
	})
	return list, err
}

// answerQuery reads a request's query, and answers it.
func answerQuery[Q, A any](r request, read func(url.Values) (Q, error), answer func(Q) (A, error)) (any, error) {
	query, err := read(r.Query)
	if err != nil {
		return nil, err
	}
	return answer(query)
}

// csvFlag adds --csv, which cannot go with --json.
func csvFlag(a *app, command *cobra.Command, usage string) *bool {
	asCSV := command.Flags().Bool("csv", false, usage)
	command.PreRunE = func(*cobra.Command, []string) error {
		if *asCSV && a.json {
			return usageError("give --csv or --json, not both")
		}
		return nil
	}
	return asCSV
}
