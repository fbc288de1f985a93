package report

import "time"

// Bug is a group of findings that one fix closes.
type Bug struct {
	// ID is that of its first finding, whose title it has.
	ID    string `json:"bug"`
	Title string `json:"title"`
	// Severity is the worst of its unsettled findings, or of all once they are settled.
	Severity string `json:"severity"`
	// Status is OPEN while any finding is, then IN_RETEST while any is, and then how the last one was settled.
	Status  string `json:"status"`
	Project string `json:"project"`
	// Target is a host.
	Target   string    `json:"target"`
	Findings int       `json:"findings"`
	Found    time.Time `json:"found"`
	LastSeen time.Time `json:"last_seen"`
	// Due is a date, as 2006-01-02, or nil if the bug has no deadline.
	Due     *string `json:"due"`
	Overdue bool    `json:"overdue"`
	// Waiting is one of Waits, or empty.
	Waiting string   `json:"waiting"`
	Tickets []Placed `json:"tickets"`
	Route   string   `json:"route"`
}

// BugDetail is all that is known of one bug, apart from its findings' long texts.
type BugDetail struct {
	Bug
	Wordings []Wording   `json:"wordings"`
	Retests  []BugRetest `json:"retests"`
	// Settlements has each time that the whole bug was settled, oldest first.
	Settlements []Settlement `json:"settlements"`
	// Timeline is made of what the platform and the trackers show, oldest first.
	Timeline []Event  `json:"timeline"`
	Next     []string `json:"next"`
}

// Wording is those of a bug's findings that have one title.
type Wording struct {
	Title string `json:"title"`
	// Severity and Status are the newest finding's.
	Severity string    `json:"severity"`
	Status   string    `json:"status"`
	Findings []string  `json:"findings"`
	Found    time.Time `json:"found"`
	LastSeen time.Time `json:"last_seen"`
	// Joined says how it came to the bug: first, matched, merged or linked.
	Joined string `json:"joined"`
}

// BugRetest is one retest of a bug.
type BugRetest struct {
	Requested time.Time `json:"requested"`
	// Session is empty for a retest that findingsync did not order.
	Session string `json:"session,omitempty"`
	// Verdict is passed, failed, or empty if there is none. At is its time.
	Verdict string    `json:"verdict"`
	At      time.Time `json:"at,omitzero"`
}

// The verdicts of a BugRetest.
const (
	RetestPassed = "passed"
	RetestFailed = "failed"
)

// Settlement says who settled a bug, and on what basis.
type Settlement struct {
	At     time.Time `json:"at"`
	Status string    `json:"status"`
	// By is empty if the platform does not say. Basis is as in Event.
	By    string `json:"by,omitempty"`
	Basis string `json:"basis"`
	// Reason is given only for an accepted risk or a false positive, since a verdict's may quote an exploit.
	Reason string `json:"reason,omitempty"`
	// Until is the date on which an accepted risk is open again, or empty.
	Until string `json:"until,omitempty"`
	// Ended is when the bug got another status or its accepted risk was renewed, or zero.
	Ended time.Time `json:"ended,omitzero"`
}

// Figures are a period's counts of bugs. A pointer is nil where there is nothing to count from.
type Figures struct {
	Opened        int `json:"opened"`
	Fixed         int `json:"fixed"`
	Accepted      int `json:"accepted"`
	FalsePositive int `json:"false_positive"`
	// Open and Overdue are counted at the period's end.
	Open                  int      `json:"open"`
	Overdue               int      `json:"overdue"`
	MedianDaysToFix       *float64 `json:"median_days_to_fix"`
	P90DaysToFix          *float64 `json:"p90_days_to_fix"`
	FixedWithinSLAPercent *float64 `json:"fixed_within_sla_percent"`
	Retests               int      `json:"retests"`
	RetestPassPercent     *float64 `json:"retest_pass_percent"`
	Regressions           int      `json:"regressions"`
	// MedianDaysAllowed is what the deadlines of the fixed bugs gave them.
	MedianDaysAllowed *float64 `json:"median_days_allowed"`
	// OpenBySeverity divides Open. It has every severity.
	OpenBySeverity map[string]int `json:"open_by_severity"`
}

// Group is the figures of one project, target, route, severity, month or week.
type Group struct {
	Name string `json:"name"`
	Figures
}

// Report is the figures of a period.
type Report struct {
	// From is when the period starts, which by default is when the first bug was found, and To when it ends.
	From   time.Time `json:"from,omitzero"`
	To     time.Time `json:"to"`
	By     string    `json:"by,omitempty"`
	Totals Figures   `json:"totals"`
	Groups []Group   `json:"groups"`
	// UnreadHistories counts the settled findings whose history is still to be read. Their dates are estimates until then.
	UnreadHistories int `json:"unread_histories"`
}

// The results of a Gate.
const (
	GatePassed  = "passed"
	GateBlocked = "blocked"
	GateUnknown = "unknown"
)

// Gate says whether a release may go ahead. It has no finding text, since pipeline logs are widely read.
type Gate struct {
	Result string `json:"result"`
	// Passed repeats Result for scripts, and Reason says why that is unknown.
	Passed bool   `json:"passed"`
	Reason string `json:"reason,omitempty"`
	// Blocking counts the bugs that block, of which Bugs has the thousand most urgent.
	Blocking int       `json:"blocking"`
	Bugs     []GateBug `json:"bugs"`
	// Claimed counts the bugs that would block if their fix were not claimed.
	Claimed      int       `json:"claimed"`
	PlatformRead time.Time `json:"platform_read,omitzero"`
}

// GateBug is a Bug without its text.
type GateBug struct {
	ID       string   `json:"bug"`
	Severity string   `json:"severity"`
	Status   string   `json:"status"`
	Due      *string  `json:"due"`
	Overdue  bool     `json:"overdue"`
	Waiting  string   `json:"waiting"`
	Tickets  []Ticket `json:"tickets"`
}

// BugCounts are the counts by bug in a Status.
type BugCounts struct {
	// ByStatus counts them by status, then by severity.
	ByStatus map[string]map[string]int `json:"by_status"`
	// Open counts the unsettled ones, and Waiting those that wait for each of Waits.
	Open    int            `json:"open"`
	Overdue int            `json:"overdue"`
	Waiting map[string]int `json:"waiting"`
}

// Names are what a Filter can name.
type Names struct{ Projects, Targets, Routes []string }
