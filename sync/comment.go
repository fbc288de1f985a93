package sync

import (
	"slices"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/trackers"
)

// evidenceTries is how often evidence is asked for before a verdict is told without it.
const evidenceTries = 5

// evidenceError says that the platform could not be asked for a comment's evidence. The platform's line has it.
type evidenceError struct{ error }

// commentBody draws a planned comment, fetching its evidence.
func (c *cycle) commentBody(p planned, a plan.Action) (trackers.Document, error) {
	body := trackers.Document{a.Say}
	if p.MovedAway {
		return body, nil
	}
	if a.Details != "" && !c.view(func(tx *ledger.Tx) {
		material := c.material(tx, p.Findings[a.Details], p.Route)
		body = append(body, compose.Details(material)...)
	}) {
		return nil, errHalted
	}
	if a.Evidence == nil || c.dry {
		return body, nil
	}
	if c.platform.closed() {
		return nil, evidenceError{}
	}
	events, err := c.client.Events(c.ctx, a.Evidence.Session)
	if err != nil {
		if _, own := c.platform.failed("session "+a.Evidence.Session, err); !own || refusal(err) == nil && p.Ticket.Retry.Count() < evidenceTries {
			if own {
				c.backOff(p.Ticket.Seq, troubleOf(classify(err, trackers.Transient)))
			}
			return nil, evidenceError{err}
		}
		return append(body, trackers.Section{compose.Say("The session's evidence could not be read; see it on the pentest platform.")}), nil
	}
	events = slices.DeleteFunc(events, func(e model.Event) bool { return !slices.Contains(a.Evidence.Findings, e.Validates) })
	return append(body, compose.Evidence(events, c.Redactor, p.Route.Summary)...), nil
}
