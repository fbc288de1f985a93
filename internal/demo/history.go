package demo

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// AddHistory follows Play. It gives the platform the past months of several teams, adds their routes to the config,
// and lets people act on some of the tickets. It closes the state file before it returns.
func (w *World) AddHistory(ctx context.Context, log *slog.Logger) error {
	var routes string
	for _, t := range teams {
		if t.route != "" {
			w.github.AddPlace("acme/" + t.route)
			routes += fmt.Sprintf("  - {name: %s, match: {project: %s}, tracker: github, into: acme/%[1]s%[3]s}\n", t.route, t.project, t.rules)
		}
		w.addPast(t)
	}
	w.Config = strings.Replace(w.Config, "\nroutes:\n", "\nroutes:\n"+routes, 1)
	if err := os.WriteFile(w.ConfigPath, []byte(w.Config), 0o600); err != nil {
		return err
	}
	engine, store, err := w.openEngine(log)
	if err != nil {
		return err
	}
	defer store.Close()
	// The first cycle files the tickets, and the last finds that there is nothing left to do.
	for _, act := range []func(){func() {}, w.actOnOldTickets, w.endRetestsInSilence, func() {}} {
		act()
		if err := cycle(ctx, engine); err != nil {
			return err
		}
	}
	return nil
}

func (w *World) addPast(t team) {
	var projectID string
	for _, session := range w.platform.Sessions() {
		if session.Address == t.address {
			projectID = session.ProjectID
		}
	}
	if projectID == "" {
		projectID = w.platform.AddProject(t.project, nil)
	}
	session, now := w.addSession(projectID, t.address), time.Now()
	for i, b := range t.bugs {
		f := platformsim.Finding{Title: b.title, Severity: b.severity, Description: b.title + ".", Created: now.AddDate(0, 0, -b.ago).Add(-time.Duration(i) * 37 * time.Minute)}
		if f.History = b.history(f.Created); len(f.History) > 0 {
			f.Status = f.History[len(f.History)-1].Status
		}
		w.ids[b.title] = w.platform.AddFinding(session, f)
		for _, ago := range b.reportedAgain() {
			f.Created, f.Status, f.History = now.AddDate(0, 0, -ago), "", nil
			w.platform.AddFinding(w.addSession(projectID, t.address), f)
		}
	}
}

// reportedAgain returns how many days ago later pentests found the bug too.
func (b pastBug) reportedAgain() []int {
	switch b.fate {
	case reportedThrice:
		return []int{b.ago - 30, b.ago - 60}
	case cameBack:
		return []int{14}
	}
	return nil
}

// history returns the changes of status that the platform has for a bug.
func (b pastBug) history(found time.Time) (items []platformsim.HistoryItem) {
	change := func(at time.Time, status, actorType, actor, reason string) {
		items = append(items, platformsim.HistoryItem{Status: status, ActorType: actorType, Actor: actor, Reason: reason, At: at})
	}
	retest := func(day int, verdict, reason string) {
		at := found.AddDate(0, 0, day)
		change(at.Add(-2*time.Hour), "IN_RETEST", "user", "Noor Haddad", "A fix is live.")
		change(at, verdict, "agent", "pentest-agent", reason)
	}
	switch b.fate {
	case fixedAtSecondTry:
		retest(b.after/2, "OPEN", "It still works.")
		fallthrough
	case fixed, cameBack, fixedTwice:
		retest(b.after, "REMEDIATED", "It no longer works.")
	case riskAccepted:
		change(found.AddDate(0, 0, b.after), "ACCEPTED_RISK", "user", "Ines Carvalho", "A fix costs more than the harm that this can do, and we watch for abuse.")
	case dismissed:
		change(found.AddDate(0, 0, b.after), "FALSE_POSITIVE", "user", "Ines Carvalho", "We followed the steps twice, and nothing was exposed.")
	}
	if b.fate == fixedTwice {
		change(found.AddDate(0, 0, b.after+25), "OPEN", "agent", "pentest-agent", "A later release has undone the fix.")
		retest(b.after+32, "REMEDIATED", "It no longer works.")
	}
	return items
}

func (w *World) actOnOldTickets() {
	for _, t := range teams {
		var desk sandbox.Desk = w.github
		if t.address == paymentsAddress {
			desk = w.jira
		}
		for _, b := range t.bugs {
			switch b.fate {
			case closedAsNotPlanned:
				desk.Close(sandbox.Engineer, w.ticket(b.title).Key, sandbox.NotPlanned)
			case askedToAccept:
				desk.Comment(sandbox.Engineer, w.ticket(b.title).Key, "/accept-risk Under one in a hundred customers still has such a version.")
			case retestedInSilence, claimed:
				desk.Close(sandbox.Engineer, w.ticket(b.title).Key, sandbox.Fixed)
			}
		}
	}
}

func (w *World) endRetestsInSilence() {
	for _, session := range w.platform.Sessions() {
		if session.ByAPI && session.Status != "complete" {
			w.platform.Conclude(session.ID, func(string) platformsim.Outcome { return platformsim.Silent })
		}
	}
}
