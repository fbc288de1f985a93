package sync

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

var (
	plain      = strings.NewReplacer("\\", "", "\u200b", "").Replace
	markerText = regexp.MustCompile(`findingsync/1 [a-z]+( [a-z]+=[A-Za-z0-9.,%-]+)*`)
)

func markerIn(text string) marker.Marker {
	m, _ := marker.Parse(markerText.FindString(plain(text)))
	return m
}

// seen is a ticket of ours as its reader understands it.
type seen struct {
	sandbox.Ticket
	remote  *remote
	deleted bool
	// findings has those that it carries now, and since when it has carried each.
	findings map[string]time.Time
	// carried has all that it has ever carried.
	carried []string
	said    []sandbox.Comment
	// text is all that we wrote on it.
	text string
}

// away reports whether no scan of the routes' places can find the ticket.
func (s seen) away() bool { return s.deleted || s.Place != s.remote.place }

func (r *remote) ours() (tickets []seen) {
	live := r.Tickets()
	for i, ticket := range append(live, r.deleted...) {
		if ticket.Author != sandbox.Bot {
			continue
		}
		first := markerIn(ticket.Body).Finding
		s := seen{Ticket: ticket, remote: r, deleted: i >= len(live), findings: map[string]time.Time{first: ticket.Created}, carried: []string{first}, text: plain(ticket.Body)}
		for _, c := range ticket.Comments {
			if c.Author != sandbox.Bot {
				continue
			}
			s.said, s.text = append(s.said, c), s.text+plain(c.Body)
			switch m := markerIn(c.Body); m.Kind {
			case marker.Join:
				s.findings[m.Finding], s.carried = c.Created, append(s.carried, m.Finding)
			case marker.Unlink:
				delete(s.findings, m.Finding)
			case marker.Retire:
				clear(s.findings)
			}
		}
		tickets = append(tickets, s)
	}
	return tickets
}

func (w *world) lostAfter(t time.Time, within time.Duration) bool {
	return slices.ContainsFunc(w.losses, func(loss time.Time) bool { return loss.After(t) && loss.Sub(t) <= within })
}

// mayBeUnknown reports whether a ticket was deleted or moved away, and either
// the state file was lost since, or the answer to its create had been.
func (w *world) mayBeUnknown(t seen) bool {
	return t.away() && (!w.sawSucceed(t, t.carried[0], t.Created) || w.lostAfter(t.Created, 1000*day))
}

// joinMayBeUnknown reports whether a ticket was deleted, and the answer to the comment that joined a finding to it had been lost.
func (w *world) joinMayBeUnknown(t seen, finding string) bool {
	since, carries := t.findings[finding]
	return t.deleted && carries && !w.sawSucceed(t, finding, since)
}

func (w *world) sawSucceed(t seen, finding string, at time.Time) bool {
	return slices.ContainsFunc(w.confirmed, func(c confirmation) bool {
		return c.tracker == t.remote.name && c.finding == finding && c.at.Sub(at).Abs() < 5*time.Second
	})
}

// leftNoTrace reports whether a history item is one of those that took a settled
// finding back to where it was, on a platform that does not date findings.
// Nothing from it on may have been told or done by us: that takes a read of the history.
func (w *world) leftNoTrace(ticket seen, f platformsim.Finding, item int) bool {
	returned := slices.ContainsFunc(f.History[:item], func(earlier platformsim.HistoryItem) bool { return earlier.Status == f.Status })
	read := slices.ContainsFunc(f.History[item:], func(later platformsim.HistoryItem) bool {
		return later.ActorType == "integration" || later.Actor == "tester" && strings.Contains(ticket.text, later.Reason)
	})
	return w.undated && model.Status(f.Status).Settled() && returned && !read
}

func (w *world) checkPromises() {
	w.writes()
	if summary := w.cycleOf(everything); w.writes() > 0 || summary.Failed+summary.Deferred > 0 {
		w.t.Errorf("a full cycle after the scheduled ones still had work: %+v", summary)
	}
	faults, err := Verify(w.store)
	if w.must(err); len(faults) > 0 {
		w.t.Errorf("the state file is not sound: %q", faults)
	}
	status, err := w.engine.Status()
	w.must(err)
	for _, r := range w.remotes {
		tickets := r.ours()
		for _, f := range w.platform.Findings() {
			w.checkOneTicket(f, tickets)
		}
		for _, ticket := range tickets {
			w.checkSaidOnce(ticket)
			w.checkEditsStay(ticket)
			if !ticket.deleted && len(ticket.findings) > 0 && !w.mayBeUnknown(ticket) {
				w.checkInStep(ticket, status)
			}
		}
		for _, ticket := range r.Tickets() {
			touched := slices.ContainsFunc(ticket.Changes, func(c sandbox.Change) bool { return c.Actor == sandbox.Bot }) ||
				slices.ContainsFunc(ticket.Comments, func(c sandbox.Comment) bool { return c.Author == sandbox.Bot })
			if ticket.Author != sandbox.Bot && touched {
				w.t.Errorf("we wrote to %s, which is a clone or a forgery", ticket.Key)
			}
		}
	}
	w.checkHistories()
	w.checkSessions()
	for _, secret := range []string{exploit, "Injection", platformsim.Key, sandbox.Token(sandbox.Bot)} {
		if strings.Contains(w.logs.String(), secret) {
			w.t.Errorf("%q is in the log", secret)
		}
	}
}

// checkOneTicket holds that no finding is lost, and that none is filed twice.
func (w *world) checkOneTicket(f platformsim.Finding, tickets []seen) {
	var ever, now []seen
	for _, ticket := range tickets {
		if slices.Contains(ticket.carried, f.ID) {
			ever = append(ever, ticket)
		}
		if _, ok := ticket.findings[f.ID]; ok {
			now = append(now, ticket)
		}
	}
	if len(now) == 0 && model.Status(f.Status).Unsettled() {
		w.t.Errorf("finding %.8s is lost: it has no ticket", f.ID)
	}
	if live := slices.DeleteFunc(now, seen.away); len(live) > 1 {
		w.t.Errorf("finding %.8s is on both %s and %s", f.ID, live[0].Key, live[1].Key)
	}
	// Only these excuse a second ticket: a state file lost while search still hid the first, and a first that is out of reach.
	excused := slices.ContainsFunc(tickets, func(t seen) bool {
		return w.lostAfter(t.Created, w.lag+time.Second) || slices.Contains(t.carried, f.ID) && w.mayBeUnknown(t) || w.joinMayBeUnknown(t, f.ID)
	})
	if len(ever) > 1 && !excused {
		w.t.Errorf("finding %.8s was filed twice: %s and %s", f.ID, ever[0].Key, ever[1].Key)
	}
}

func (w *world) checkSaidOnce(ticket seen) {
	var causes []string
	commands, replies := 0, 0
	for _, c := range ticket.Comments {
		if text := plain(c.Body); c.Author != sandbox.Bot {
			commands++
		} else if cause := markerIn(text).Cause(); slices.Contains(causes, cause) {
			w.t.Errorf("%s has this comment twice: %s", ticket.Key, text)
		} else if causes = append(causes, cause); strings.Contains(text, " engineer") || strings.Contains(text, " approver") {
			if m := markerIn(text); m.Kind == marker.Note && replyText.MatchString(text) {
				replies++
			}
		}
	}
	answerable := !ticket.away() && len(ticket.findings) > 0
	if replies > commands || answerable && replies < commands {
		w.t.Errorf("%s has %d replies to %d commands", ticket.Key, replies, commands)
	}
}

var replyText = regexp.MustCompile(`Done:|Not done:|Retest requested\W* by (approver|engineer)\.|Retest running|asked for is over|already, and stays so`)

// checkEditsStay holds that what a person changed was never written again.
func (w *world) checkEditsStay(ticket seen) {
	theirs := map[string]bool{}
	for _, c := range ticket.Changes {
		field := c.Field
		if strings.HasPrefix(field, "label") {
			field = c.Value
		}
		kept := field == "title" || field == "body" || field == "security"
		if c.Actor == sandbox.Bot && kept && theirs[field] {
			w.t.Errorf("%s: we overwrote a person's change of %s", ticket.Key, field)
		}
		theirs[field] = theirs[field] || c.Actor != sandbox.Bot
	}
}

// checkInStep holds that the ticket says what the platform says, and that no close has passed for a fix.
func (w *world) checkInStep(ticket seen, status report.Status) {
	var open, retesting int
	for id, since := range ticket.findings {
		f := w.platform.Finding(id)
		switch model.Status(f.Status) {
		case model.Open:
			open++
		case model.InRetest:
			retesting++
		}
		for i, item := range f.History {
			told, owed := strings.Count(ticket.text, item.Reason), item.At.After(since.Add(time.Second)) && !ticket.away() && !w.leftNoTrace(ticket, f, i)
			if item.Actor == "tester" && (told > 1 || told == 0 && owed) {
				w.t.Errorf("%s tells %q %d times", ticket.Key, item.Reason, told)
			}
		}
		if revision, _, edited := strings.Cut(f.Description, " "+exploit); edited && id == ticket.carried[0] && !ticket.away() && !strings.Contains(ticket.text, revision) {
			w.t.Errorf("%s does not show %s", ticket.Key, revision)
		}
	}
	// People strip labels, so what a ticket waits for is also looked up in the status.
	x, err := w.engine.Explain(ticket.Key)
	w.must(err)
	waits := slices.ContainsFunc(x.Next, func(next string) bool { return strings.HasPrefix(next, ticket.Key+" waits for") }) ||
		slices.ContainsFunc(status.Attention, func(a report.Attention) bool { return a.Subject == ticket.Key && a.Reason != "ticket_moved" })
	switch closed := ticket.Closed != ""; {
	case closed && open+retesting > 0 && !waits && !slices.Contains(ticket.Labels, "awaiting-retest"):
		w.t.Errorf("%s is closed, its finding is not settled, and nothing is waited for: %q", ticket.Key, x.Next)
	case !closed && open+retesting == 0 && !waits:
		w.t.Errorf("%s is open, though all its findings are settled: %q", ticket.Key, x.Next)
	case retesting == 0 && slices.Contains(ticket.Labels, "awaiting-retest"):
		w.t.Errorf("%s awaits a retest that there is not", ticket.Key)
	}
}

// checkHistories holds that no move is made twice, and that only the platform or an approver settles.
func (w *world) checkHistories() {
	for _, f := range w.platform.Findings() {
		var causes []string
		for _, item := range f.History {
			m := markerIn(item.Reason)
			if item.ActorType != "integration" {
				continue
			}
			if slices.Contains(causes, m.Cause()) {
				w.t.Errorf("finding %.8s was moved twice for one cause: %s", f.ID, item.Reason)
			}
			causes = append(causes, m.Cause())
			following := m.Lead != "" && slices.ContainsFunc(w.platform.Finding(m.Lead).History, func(lead platformsim.HistoryItem) bool {
				return lead.Status == item.Status && !lead.At.After(item.At)
			})
			if model.Status(item.Status).Settled() && !following && !strings.Contains(item.Reason, " by approver in ") {
				w.t.Errorf("finding %.8s was settled on nobody's word: %s", f.ID, item.Reason)
			}
		}
	}
}

// checkSessions holds that no retest is bought or started twice, or beyond its guards.
func (w *world) checkSessions() {
	var claims []string
	var bought []platformsim.Session
	for _, s := range w.platform.Sessions() {
		if !s.ByAPI {
			continue
		}
		for _, order := range markerIn(s.Scope).Refs {
			if slices.Contains(claims, order.Claim) {
				w.t.Errorf("one claim bought a second session, %.8s", s.ID)
			}
			claims = append(claims, order.Claim)
		}
		if s.Starts > 1 || s.Starts > 0 && !strings.HasSuffix(s.Address, ".shop.example") {
			w.t.Errorf("session %.8s on %s was started %d times", s.ID, s.Address, s.Starts)
		}
		if strings.Contains(s.Scope, exploit) || strings.Contains(s.Scope, "Injection") {
			w.t.Errorf("a finding's text is in the scope of session %.8s", s.ID)
		}
		if bought = append(bought, s); len(bought) > w.maxPerDay && s.Created.Sub(bought[len(bought)-1-w.maxPerDay].Created) < day-time.Second {
			w.t.Errorf("session %.8s is over max_per_day", s.ID)
		}
	}
	if len(bought) > w.claims {
		w.t.Errorf("%d claims bought %d sessions", w.claims, len(bought))
	}
}
