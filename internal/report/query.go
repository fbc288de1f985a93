package report

import (
	"errors"
	"time"

	"github.com/findingsync/findingsync/internal/model"
)

// This file has the queries about bugs. Package params reads them from flags and URLs.

// Filter chooses bugs. An empty field chooses all.
type Filter struct {
	// Project is a name or an id, and Target a host or a URL.
	Project, Target, Route string
	// Severity chooses that one and the worse ones. A bug of unknown severity is always chosen.
	Severity model.Severity
}

// What a bug can wait for.
const (
	WaitsDecision     = "decision"
	WaitsVerification = "verification"
	WaitsDeployment   = "deployment"
	WaitsRetest       = "retest"
)

// Waits lists them, those that need a person first.
var Waits = []string{WaitsDecision, WaitsVerification, WaitsDeployment, WaitsRetest}

// Orders lists the ways to sort bugs. The first is the default.
var Orders = []string{"urgency", "severity", "due", "found", "last_seen", "title"}

// BugQuery asks for a list of bugs.
type BugQuery struct {
	Filter
	// All adds the settled ones.
	All, Overdue bool
	// DueWithin, if set, chooses those that are due by that time from now, the overdue included.
	DueWithin *time.Duration
	// Waiting is one of Waits, or empty.
	Waiting string
	// Search chooses those whose title or id has all its words, and the bug of a ticket with that key.
	Search string
	// Sort is one of Orders, or empty.
	Sort    string
	Reverse bool
	// Limit is zero for no limit.
	Offset, Limit int
}

// Period is the time from From up to, but not including, Before. A zero time leaves that end open.
type Period struct{ From, Before time.Time }

// Has reports whether a time lies in the period.
func (p Period) Has(t time.Time) bool {
	return !t.Before(p.From) && (p.Before.IsZero() || t.Before(p.Before))
}

// Groupings lists what a report can be grouped by.
var Groupings = []string{"project", "target", "route", "severity", "month", "week"}

// ReportQuery asks for a period's figures.
type ReportQuery struct {
	Filter
	Period
	// By is one of Groupings, or empty for no groups.
	By string
}

// GateQuery asks whether a release may go ahead.
type GateQuery struct {
	Filter
	// Overdue lets only overdue bugs block. Strict lets those block too whose fix is claimed.
	Overdue, Strict bool
	// MaxAge is how long ago the platform may have been read last.
	MaxAge time.Duration
}

// BadQuery is the error for a query that is mistaken, such as one that names no known project. It says what to write instead.
type BadQuery string

func (b BadQuery) Error() string { return string(b) }

// ErrNoSuchBug is the error for an id that is no bug's or finding's.
var ErrNoSuchBug = errors.New("there is no such bug")

// ErrNotCounted is the error for a state whose bugs are still being counted, as in its first cycle, or that has never seen the platform.
var ErrNotCounted = errors.New("the bugs have not been counted yet; try again when a cycle has read the platform, and see `findingsync status`")
