package pages

import (
	"strings"

	"github.com/findingsync/findingsync/internal/report"
)

// headline is a page's top line, which names the worst problem.
type headline struct {
	// Tone is good, warn, bad or idle.
	Tone, Text string
}

// syncHeadline says whether the sync works, whatever the state of the bugs. fine is its text when there is nothing to tell.
func syncHeadline(v statusView, fine string) headline {
	if trouble, troubled := syncTrouble(v); troubled {
		return trouble
	}
	switch paused := connectionsIn(v, report.Paused); {
	case v.AttentionTotal == 1:
		return headline{"warn", "Running, and 1 thing needs attention"}
	case v.AttentionTotal > 1:
		return headline{"warn", "Running, and " + number(v.AttentionTotal) + " things need attention"}
	case paused != "":
		return headline{"warn", "Running, with " + paused + " paused"}
	case v.Backlog > 0:
		return headline{"good", "Running, with " + count(v.Backlog, "ticket") + " still to file"}
	}
	return headline{"good", fine}
}

// syncTrouble returns the headline for a sync that is not working. That comes before any bug, since the figures may be out of date.
func syncTrouble(v statusView) (h headline, troubled bool) {
	switch failing := connectionsIn(v, report.Failing); {
	case v.AttentionBy[report.StateFailed] > 0:
		return headline{"bad", "Stopped, because the state file does not work"}, true
	case failing != "":
		return headline{"bad", "Cannot sync with " + failing}, true
	case v.AttentionBy[report.ReloadRefused] > 0:
		return headline{"warn", "Running on the old config, because a reload was refused"}, true
	case v.Platform.State == report.Untried:
		return headline{"idle", "Waiting for the first cycle"}, true
	case !v.Healthy:
		return headline{"bad", "Not in step"}, true
	}
	return h, false
}

// overviewHeadline is good only if the bugs have been counted, and nothing needs a person.
func overviewHeadline(v statusView, counted bool) headline {
	if trouble, troubled := syncTrouble(v); troubled {
		return trouble
	}
	if !counted {
		return headline{"idle", "The bugs are still being counted"}
	}
	var needs []string
	total := 0
	add := func(n int, noun string) {
		if n > 0 {
			needs, total = append(needs, count(n, noun)), total+n
		}
	}
	add(v.Bugs.Waiting[report.WaitsDecision], "decision")
	add(v.Bugs.Waiting[report.WaitsVerification], "verification")
	add(v.Bugs.Overdue, "overdue bug")
	if total == 0 {
		return syncHeadline(v, "Running, and nothing needs a person")
	}
	add(v.AttentionTotal, "other thing")
	text := needs[len(needs)-1]
	if len(needs) > 1 {
		text = strings.Join(needs[:len(needs)-1], ", ") + " and " + text
	}
	if total == 1 {
		return headline{"warn", text + " needs a person"}
	}
	return headline{"warn", text + " need a person"}
}

func connectionsIn(v statusView, state string) string {
	var names []string
	for _, c := range v.Connections {
		if c.State == state {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, ", ")
}
