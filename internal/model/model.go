// Package model has the platform's resources as the rest of the program sees
// them, whatever shape they had on the wire.
package model

import (
	"slices"
	"strings"
	"time"
)

// Status is a finding's status. The platform may add others than those below.
type Status string

// The known statuses of a finding.
const (
	Open          Status = "OPEN"
	InRetest      Status = "IN_RETEST"
	Remediated    Status = "REMEDIATED"
	FalsePositive Status = "FALSE_POSITIVE"
	AcceptedRisk  Status = "ACCEPTED_RISK"
)

// Settled reports whether the finding needs no more work.
func (s Status) Settled() bool { return s == Remediated || s.Waived() }

// Waived reports whether the finding was settled without a fix.
func (s Status) Waived() bool { return s == FalsePositive || s == AcceptedRisk }

// Unsettled reports whether the finding needs work. An unknown status is neither settled nor unsettled.
func (s Status) Unsettled() bool { return s == Open || s == InRetest }

// Known reports whether s is one of the five documented statuses.
func (s Status) Known() bool { return s.Settled() || s.Unsettled() }

// SessionStatus is a session's status. The platform may add others than those below.
type SessionStatus string

// The known statuses of a session.
const (
	Halted     SessionStatus = "halted"
	Queued     SessionStatus = "queued"
	Active     SessionStatus = "active"
	ActiveAuto SessionStatus = "active_auto"
	Complete   SessionStatus = "complete"
	Failed     SessionStatus = "failed"
)

// Running reports whether the session has been started and has not stopped.
func (s SessionStatus) Running() bool { return s == Queued || s == Active || s == ActiveAuto }

// Project groups sessions.
type Project struct {
	ID   string
	Name string
	// Metadata has scalars as text, and nested members under dotted keys.
	Metadata map[string]string
	// FormerNames has the earlier names by which the config still knows the project.
	FormerNames []string
}

// IsCalled reports whether name is the project's id, its name or a former one, in any letter case.
func (p Project) IsCalled(name string) bool {
	return name != "" && slices.ContainsFunc(append([]string{p.ID, p.Name}, p.FormerNames...), func(own string) bool { return strings.EqualFold(own, name) })
}

// Session is one pentest or retest.
type Session struct {
	ID        string
	ProjectID string // may be empty
	Address   string
	Scope     string
	Type      string // pentest, retest, or empty where the platform does not say
	Status    SessionStatus
	Created   time.Time // either time may be zero
	Updated   time.Time
	// TimeLimit is zero where the platform does not say.
	TimeLimit time.Duration
	// Summary is set on a row of the list that leaves out the address, project or status.
	Summary bool
}

// Finding is one security issue.
type Finding struct {
	ID        string
	SessionID string // may be empty
	Status    Status
	Created   time.Time // either time may be zero
	Updated   time.Time
	// Summary is set on a row of a list that may not have all of Content.
	Summary bool
	Content
}

// Content is the part of a finding that can be edited. Its text may hold attack payloads and secrets: escape it, and never log it.
type Content struct {
	Title       string
	Description string
	PoC         string
	Impact      string
	Remediation string
	Severity    Severity
	Score       float64 // the CVSS score of Vector
	Vector      string  // a valid CVSS vector in canonical form, or empty
	// Redacted says that secrets were taken out of the text.
	Redacted bool
}

// HistoryItem is one change of a finding's status.
type HistoryItem struct {
	ID        string
	Status    Status
	ActorType string
	Actor     string
	Reason    string
	SessionID string
	At        time.Time
}

// Event is one step of the work done in a session.
type Event struct {
	ID int64
	// Parent is the id of the event that this one is a step of, or zero.
	Parent int64
	// Planned says that the step has not been carried out.
	Planned  bool
	Task     string
	Command  string
	Output   string
	Analysis string
	// Validates is the id of the finding that the step is evidence for, or empty.
	Validates string
	At        time.Time
}
