package sync

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/google/go-cmp/cmp"
)

// The fixtures stand for what users have, so they are never written again. A new format gets files of its own.
var newFixtures = flag.Bool("new-fixtures", false, "write the format fixtures that do not exist yet")

// tellStory takes findings through every kind of write, at times that do not depend on the engine.
func (w *world) tellStory() {
	w.instant, w.routeKeys = true, ", sla: {critical: 7}, inherit_decisions: true"
	step := func(acts ...func()) {
		for _, act := range acts {
			time.Sleep(time.Hour - time.Duration(time.Now().UnixNano())%time.Hour)
			act()
			time.Sleep(time.Minute)
			w.cycleOf(everything)
		}
	}
	report := func(titles ...string) func() {
		return func() {
			session := w.session()
			for _, title := range titles {
				w.platform.AddFinding(session, platformsim.Finding{Title: title, Vector: vectors[0], Description: "It is broken."})
			}
		}
	}
	r := w.remotes[0]
	key := func(i int) string { return r.Tickets()[i].Key }
	conclude := func(outcome platformsim.Outcome) func() {
		return func() {
			w.platform.Conclude(w.bought()[len(w.bought())-1].ID, func(string) platformsim.Outcome { return outcome })
		}
	}
	step(
		report("Fixed", "Accepted", "Edited"),
		func() { r.Close(sandbox.Engineer, key(0), sandbox.Fixed) }, conclude(platformsim.ReportedAgain),
		func() { r.Comment(sandbox.Approver, key(0), "/retest") }, conclude(platformsim.Fixed),
		func() { r.Close(sandbox.Engineer, key(1), sandbox.NotPlanned) },
		func() { r.Comment(sandbox.Approver, key(1), "/accept-risk until 2000-06-01 fine") },
		report("Accepted"),
		func() {
			r.AppendBody(sandbox.Engineer, key(2), "Notes.")
			w.platform.EditFinding(w.platform.Findings()[2].ID, func(f *platformsim.Finding) { f.Description = "Worse." })
		},
		func() { r.AddLabel(sandbox.Engineer, key(2), "retest") }, conclude(platformsim.Silent),
	)
}

// markers returns every marker on the platform and in the trackers, without tickets' seals, which depend on the wording.
func (w *world) markers() (lines []string) {
	add := func(text string) {
		if line, _, _ := strings.Cut(markerText.FindString(plain(text)), " seal="); line != "" {
			lines = append(lines, line)
		}
	}
	for _, r := range w.remotes {
		for _, ticket := range r.Tickets() {
			add(ticket.Body)
			for _, comment := range ticket.Comments {
				add(comment.Body)
			}
		}
	}
	for _, f := range w.platform.Findings() {
		for _, item := range f.History {
			add(item.Reason)
		}
	}
	for _, s := range w.bought() {
		add(s.Scope)
	}
	return lines
}

func (w *world) fixture(name string, now []byte) []byte {
	path := "testdata/format1/" + w.remotes[0].name + "." + name
	data, err := os.ReadFile(path)
	if os.IsNotExist(err) && *newFixtures {
		data, err = now, os.WriteFile(path, now, 0o644)
	}
	w.must(err)
	return data
}

func (w *world) exported() (findings []report.Finding, events []report.Event) {
	w.must(w.engine.Findings(func(f report.Finding) error { findings = append(findings, f); return nil }))
	w.must(w.engine.Events(time.Time{}, time.Time{}, func(e report.Event) error { events = append(events, e); return nil }))
	return findings, events
}

// A marker names its cause by a key. If a later version derived keys otherwise, it would say everything again.
func TestMarkersAreStillThoseOfFormat1(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.tellStory()
		got := w.markers()
		want := strings.Split(strings.TrimSpace(string(w.fixture("markers", []byte(strings.Join(got, "\n")+"\n")))), "\n")
		for i := range min(len(got), len(want)) {
			got[i] = withKeysOf(want[i], got[i])
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}, "cloud", "github")
}

// withKeysOf returns a marker without the keys that a released one lacks, since markers may gain keys.
func withKeysOf(released, line string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(line), func(word string) bool {
		key, _, isKey := strings.Cut(word, "=")
		return isKey && !strings.Contains(released, " "+key+"=")
	}), " ")
}

func TestStateFileOfFormat1OpensWhole(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.tellStory()
		want, _ := w.exported()
		w.stop()
		written, err := os.ReadFile(w.statePath())
		w.must(err)
		w.must(os.WriteFile(w.statePath(), w.fixture("db", written), 0o600))
		w.start()
		faults, err := Verify(w.store)
		w.must(err)
		got, events := w.exported()
		verdict := slices.ContainsFunc(events, func(e report.Event) bool { return e.Event == "verdict" && e.Status == "REMEDIATED" })
		if diff := cmp.Diff(want, got); diff != "" || len(faults) > 0 || !verdict {
			t.Errorf("faults %q, audit trail %+v\n%s", faults, events, diff)
		}
		w.writes()
		if summary := w.cycleOf(everything); w.writes() > 0 || summary.Failed > 0 || summary.Findings > 0 {
			t.Errorf("a cycle on it found work: %+v", summary)
		}
	}, "cloud", "github")
}
