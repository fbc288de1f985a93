package sync

// This file starts the checker, which holds the README's promises once a world
// has settled down. It judges by what the simulators hold. The engine's Status
// and Explain can only add a violation: an excuse is a named function, allowed
// by the docs, that the simulators confirm.

import (
	"strings"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func (w *world) checkPromises() {
	w.checkQuiet()
	w.deliverTheRest()
	rows := w.rows()
	for _, r := range w.remotes {
		r.final = w.withQuietRepeats(r, rows)
		defer func() { r.final = nil }()
	}
	w.checkStateFile()
	w.checkLog()
	if !w.checkMarkersKept() {
		return // the other checks read the markers, and would mislead
	}
	for _, r := range w.remotes {
		for _, f := range w.platform.Findings() {
			w.checkNotLost(r, f)
			w.checkOnOneTicket(r, f.ID)
			w.checkFiledOnce(r, f.ID)
		}
		w.checkOthersTicketsUntouched(r)
	}
	for _, ticket := range w.tracked() {
		w.checkFiledAsRouted(ticket)
		w.checkOperatorAsked(ticket)
		w.checkSaidOnce(ticket)
		w.checkReplies(ticket)
		w.checkEditsStay(ticket)
		w.checkBugs(ticket)
		w.checkDeadline(ticket)
		if w.mustBeInStep(ticket) {
			w.checkNewsTold(ticket)
			w.checkState(ticket)
		}
	}
	w.checkAttention()
	w.checkHealthy()
	w.checkEvents()
	w.checkHistories()
	w.checkSessions()
	w.checkDeployedFirst()
}

// checkQuiet holds that the scheduled cycles have left a full one nothing to do.
func (w *world) checkQuiet() {
	w.writes()
	summary := w.fullCycle()
	if w.writes() > 0 || summary.Failed+summary.Deferred > 0 {
		w.t.Errorf("a full cycle after the scheduled ones still had work: %+v", summary)
	}
}

func (w *world) checkHealthy() {
	if status := w.status(); !status.Healthy {
		w.t.Errorf("with the faults over, status is not healthy: %+v %+v", status.Platform, status.Trackers)
	}
}

func (w *world) checkStateFile() {
	faults, err := Verify(w.store)
	w.must(err)
	if len(faults) > 0 {
		w.t.Errorf("the state file is not sound: %q", faults)
	}
}

// checkLog holds that no finding text and no credential was logged.
func (w *world) checkLog() {
	for _, secret := range []string{exploit, "Injection", "product search", platformsim.Key, sandbox.Token(sandbox.Bot)} {
		if strings.Contains(w.logs.String(), secret) {
			w.t.Errorf("%q is in the log", secret)
		}
	}
}
