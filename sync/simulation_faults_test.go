package sync

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// This file is what goes wrong in the simulation.

// fault picks what goes wrong with a request, or returns nil. Writes are few, so they fail more often.
func (w *world) fault(r *http.Request) sandbox.Fault {
	deaths, faults := w.deaths/2, w.faults/4
	if sandbox.IsWrite(r) {
		deaths, faults = w.deaths*10, w.faults*2
	}
	var name string
	var fault sandbox.Fault
	switch {
	case w.chance(deaths):
		name, fault = "the process dies at", func(out http.ResponseWriter, r *http.Request, next http.Handler) {
			w.die()
			sandbox.Drop(out, r, next)
		}
	case w.chance(faults):
		seconds := pick(w, 1, 90)
		name, fault = "429 for", sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", strconv.Itoa(seconds))
		if w.chance(0.8) {
			name, fault = "failure of", pick(w, sandbox.Drop, sandbox.Answer(http.StatusBadGateway, "<html>"), sandbox.Answer(http.StatusInternalServerError, "{}"))
		} else if strings.HasPrefix(r.URL.Path, "/api/v1/") {
			w.platformPause = time.Now().Add(time.Duration(seconds) * time.Second)
		}
	default:
		return nil
	}
	if !strings.HasPrefix(name, "429") && w.chance(0.5) {
		name, fault = "after its effect, "+name, sandbox.AfterEffect(fault)
	}
	w.faultsMade++
	w.tell("  %s %s %s", name, r.Method, r.URL.Path)
	return fault
}

// mishap now and then backs the state file up, loses it, or puts the backup in its place.
func (w *world) mishap() {
	switch {
	case w.chance(0.1) && w.engine != nil:
		w.backUp()
	case w.chance(0.025):
		w.loseState()
	case w.chance(0.04) && w.backup != nil:
		w.restoreState()
	}
}
