package report

import "time"

// EvidencePart is one piece of a period's evidence, and has one field set. The head comes first, then each
// bug that has an accepted risk, as a Risk, and then each bug. All are as of the head's End.
type EvidencePart struct {
	Head *EvidenceHead `json:"head,omitempty"`
	// Risk's settlements are the acceptances that were in force at some time in the period.
	Risk *EvidenceBug `json:"risk,omitempty"`
	Bug  *EvidenceBug `json:"bug,omitempty"`
}

// EvidenceHead has the policy and the figures.
type EvidenceHead struct {
	Made time.Time `json:"made"`
	// End is the period's end, or Made if that comes first.
	End          time.Time `json:"end"`
	PlatformRead time.Time `json:"platform_read,omitzero"`
	// Policy has each route, and last the defaults, which have no name.
	Policy     []RoutePolicy `json:"policy"`
	BySeverity Report        `json:"by_severity"`
	ByProject  []Group       `json:"by_project"`
}

// RoutePolicy is what the config demands of a route's bugs.
type RoutePolicy struct {
	Name string `json:"name,omitempty"`
	// Days has, by severity, the time allowed for a fix. It does not start before NotBefore.
	Days      map[string]int `json:"days"`
	NotBefore time.Time      `json:"not_before,omitzero"`
	Approvers []string       `json:"approvers"`
	// AcceptRiskMax is zero for no limit.
	AcceptRiskMax time.Duration `json:"accept_risk_max"`
	RetestMode    string        `json:"retest_mode"`
}

// EvidenceBug is a bug as it stood at a period's end. Its title, severity and tickets are today's.
type EvidenceBug struct {
	ID       string `json:"bug"`
	Title    string `json:"title"`
	Severity string `json:"severity"`
	Project  string `json:"project"`
	Target   string `json:"target"`
	// Status is OPEN for any that is unsettled.
	Status   string    `json:"status"`
	Findings int       `json:"findings"`
	Found    time.Time `json:"found"`
	// Due is zero if there was no deadline. Late says that the bug was open past it, or was fixed after it.
	Due     time.Time `json:"due,omitzero"`
	Late    bool      `json:"late"`
	Tickets []Ticket  `json:"tickets"`
	// Each of these lists has the oldest first.
	Extensions  []Extension          `json:"extensions"`
	Retests     []BugRetest          `json:"retests"`
	Settlements []EvidenceSettlement `json:"settlements"`
	// Reopened has each time that the bug became unsettled again.
	Reopened []time.Time `json:"reopened"`
}

// Extension is an approver's move of a deadline. By is empty if the approver's comment is not known.
type Extension struct {
	At   time.Time `json:"at"`
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	By   string    `json:"by,omitempty"`
}

// EvidenceSettlement is a Settlement with what an auditor asks next.
type EvidenceSettlement struct {
	Settlement
	// AskedBy is whose request the approver granted, if anyone's.
	AskedBy string `json:"asked_by,omitempty"`
	// AfterRetest says that it ended a retest.
	AfterRetest bool `json:"after_retest,omitempty"`
	// Estimated says that no history shows it, so that At is only when the finding was last updated.
	Estimated bool `json:"estimated,omitempty"`
}
