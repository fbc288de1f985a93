package cmd

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync"
	"github.com/spf13/cobra"
)

func newNotifyCommand(a *app) *cobra.Command {
	group := commandGroup("notify", "Try the channels that are told of events", &cobra.Command{
		Use:   "test NAME",
		Short: "Send a sample message to a channel",
		Long: `Sends one message about a made-up bug to the channel of that name under notify.
It uses the config that it is given, also while run is up, and changes no state.`,
		Example: `  findingsync notify test security
  findingsync notify test siem -c new.yaml --json`,
		Args: argCount(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withScratchState(cmd.Context(), false, func(engine *sync.Engine) error {
				result, err := engine.SendSample(cmd.Context(), args[0])
				if err != nil {
					return misuse{err}
				}
				return a.print(cmd, result, result.Sent, func(p *printer) {
					if result.Sent {
						p.line("The channel %s has accepted a sample. See that it has arrived.", result.Channel)
					} else {
						p.line("The sample was not delivered, and is not tried again.")
						p.problem("channel "+result.Channel, result.Error, result.Remedy)
					}
				})
			})
		},
	})
	group.Example = "  findingsync notify test security"
	return group
}

// printChannels leaves the errors to the list of what needs attention.
func printChannels(p *printer, all []report.Channel) {
	var rows [][]string
	for _, c := range all {
		note := ""
		if c.State == report.Failing && c.Pending > 0 {
			note = "next try " + formatMinute(c.NextTry)
		}
		rows = append(rows, []string{c.Name, c.Type, c.State, formatMinute(c.LastSuccess), strconv.Itoa(c.Sent), strconv.Itoa(c.Pending), strconv.Itoa(c.Dropped), note})
	}
	if len(rows) > 0 {
		p.line("")
	}
	p.table([]string{"CHANNEL", "TYPE", "STATE", "LAST SUCCESS", "SENT", "PENDING", "DROPPED", "NOTES"}, rows)
}

// formatByChannel writes counts of messages, as in "1 to security, 40 to siem".
func formatByChannel(counts map[string]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d to %s", counts[name], name))
	}
	return strings.Join(parts, ", ")
}

func printMessages(p *printer, all []report.Message) {
	var rows [][]string
	for _, m := range all {
		what := m.Type
		if m.Events > 1 {
			what += fmt.Sprintf(" of %d", m.Events)
		}
		rows = append(rows, []string{what, m.Channel, m.Ticket, m.Bug, m.Severity})
	}
	p.table([]string{"MESSAGE", "CHANNEL", "TICKET", "BUG", "SEVERITY"}, rows)
	if len(rows) > 0 {
		p.line("")
	}
}
