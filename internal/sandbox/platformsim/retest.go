package platformsim

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

const agentName = "pentest-agent"

// Outcome is what a retest does about one finding.
type Outcome int

// The outcomes of a retest.
const (
	Fixed         Outcome = iota // the platform moves the finding to REMEDIATED
	StillOpen                    // the platform moves it to OPEN
	ReportedAgain                // the retest session gets a copy under a new id
	ListedAgain                  // the retest session lists the old id
	Silent                       // the retest records its event and gives no verdict
)

// Retested returns the ids of the findings that a session's scope names as
// whole UUIDs, in order. A line that starts with "findingsync/" is a marker
// and does not count.
func (s *Server) Retested(sessionID string) []string {
	defer s.lock()()
	var ids []string
	seen := map[string]bool{}
	isSeparator := func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for line := range strings.Lines(s.sessions.must(sessionID).Scope) {
		if strings.HasPrefix(line, "findingsync/") {
			continue
		}
		for word := range strings.FieldsFuncSeq(strings.ToLower(line), isSeparator) {
			if s.findings.byID[word] != nil && !seen[word] {
				ids, seen[word] = append(ids, word), true
			}
		}
	}
	return ids
}

// Conclude finishes a retest session. Each retested finding gets a validation event, and then the
// result that outcome returns for it. outcome may call the Server.
func (s *Server) Conclude(sessionID string, outcome func(findingID string) Outcome) {
	ids := s.Retested(sessionID)
	outcomes := make([]Outcome, len(ids))
	for i, id := range ids {
		outcomes[i] = outcome(id)
	}
	defer s.lock()()
	n := s.sessions.must(sessionID)
	for i, id := range ids {
		if f := s.findings.byID[id]; f != nil {
			s.addValidation(n, validationEvent(n, f, outcomes[i]))
			s.applyOutcome(n, f, outcomes[i])
		}
	}
	n.Status = "complete"
	s.touch(n)
}

func (s *Server) applyOutcome(n *session, f *finding, outcome Outcome) {
	verdict := func(status, reason string) {
		if f.Status != status {
			s.setStatus(f, HistoryItem{Status: status, ActorType: "agent", Actor: agentName, Reason: reason, SessionID: n.ID})
		}
	}
	switch outcome {
	case Fixed:
		verdict("REMEDIATED", "The retest could not reproduce the finding.")
	case StillOpen:
		verdict("OPEN", "The retest reproduced the finding.")
	case ReportedAgain:
		again := f.Finding
		again.ID, again.Status, again.Created, again.History = "", "", time.Time{}, nil
		s.addFinding(n, again)
	case ListedAgain:
		if !slices.Contains(n.findings, f) {
			n.findings = append(n.findings, f)
		}
	case Silent:
	}
}

// addValidation adds a validating event, with its command and output where Options.Steps puts them.
func (s *Server) addValidation(n *session, e Event) {
	if s.opts.Steps == InOneEvent {
		s.addEvent(n, e)
		return
	}
	step := Event{Task: "Send the request", Command: e.Command, Output: e.Output}
	e.Command, e.Output = "", ""
	parent, child := e, step
	if s.opts.Steps == InParent {
		parent, child = step, e
	}
	child.Parent = s.addEvent(n, parent)
	s.addEvent(n, child)
}

func validationEvent(n *session, f *finding, outcome Outcome) Event {
	e := Event{
		Task:              "Replay the proof of concept for: " + f.Title,
		Command:           fmt.Sprintf("curl -si --data-binary @poc-%.8s.txt %s", f.ID, n.Address),
		Output:            "HTTP/1.1 200 OK\nContent-Type: application/json\n\n{\"id\":1,\"email\":\"admin@example.com\",\"role\":\"admin\"}",
		Analysis:          "The response still holds another user's data, as in the original proof of concept.",
		ValidateFindingID: f.ID,
	}
	if outcome == Fixed || outcome == Silent {
		e.Output = "HTTP/1.1 400 Bad Request\nContent-Type: application/json\n\n{\"error\":\"invalid input\"}"
		e.Analysis = "The request is now rejected, and the response holds no data."
	}
	return e
}
