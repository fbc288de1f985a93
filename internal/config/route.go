package config

import (
	"time"

	"github.com/findingsync/findingsync/internal/model"
)

// Route sends the findings that it matches to one destination.
type Route struct {
	// Name is the route's name, or "#3" for a third route that has none.
	Name     string
	Line     int
	Match    Match
	Continue bool
	Tracker  *Tracker
	// Into is as the adapter spells it, unless it is a template: see [Route.Destination].
	Into        *Template
	AllowPublic bool

	Hold bool
	// MaxNewPerDay is zero for no limit.
	MaxNewPerDay     int
	Dedupe           Dedupe
	InheritDecisions bool

	// Title and Body are nil for the built-in ones. Body is the source of a
	// template whose data is a [BodyData].
	Title    *Template
	Body     *Template
	Labels   []*Template
	Assignee *Template // may be nil
	Priority map[model.Severity]string
	// Summary is set by `evidence: summary`.
	Summary bool
	SLA     SLA
	// Options has the adapter's own keys, templates unfilled: see [Route.OptionsFor].
	Options any

	// Approvers has those of the connection and those of the route.
	Approvers []string
	// AcceptRiskMax is zero for no cap.
	AcceptRiskMax time.Duration
	Retest        Retest

	// owner is the fixed part of a templated Into, with its slash, as the adapter spells it.
	owner string
	// optionTemplates has the templates in Options, by their source.
	optionTemplates map[string]*Template
}

// Dedupe says which findings share a ticket.
type Dedupe int

// Each value includes the one before it.
const (
	DedupeOff     Dedupe = iota
	DedupeExact          // those with equal titles
	DedupeSimilar        // those that the matcher takes for one bug
)

// BodyData is what a body template can insert.
type BodyData struct {
	ID, Title, Severity, Score, Vector, Address, Host, SessionID string
	Project                                                      model.Project
	Description, PoC, Impact, Remediation                        string
}

// SLA gives findings a due date.
type SLA struct {
	// Days has no entry for a severity without a deadline.
	Days      map[model.Severity]int
	NotBefore time.Time
}

// RetestMode says how much of a retest happens without a person when a ticket is closed as fixed.
type RetestMode string

// The retest modes.
const (
	RetestOff     RetestMode = "off"
	RetestRequest RetestMode = "request"
	RetestRun     RetestMode = "run"
)

// RetestAfter says what a claim of a fix waits for.
type RetestAfter string

// The values of retest.after. With AfterDeploy, the delay counts from the deployment.
const (
	AfterDelay  RetestAfter = "delay"
	AfterDeploy RetestAfter = "deploy"
)

// Retest is the top-level retest block with a route's overrides applied.
type Retest struct {
	Mode  RetestMode
	After RetestAfter
	Delay time.Duration
	// DeployTimeout is how long a claim waits for its deployment.
	DeployTimeout time.Duration
	Targets       Hosts
	// MaxPerDay may be zero, which lets no session be created.
	MaxPerDay int
	// OwnBudget says that the route sets MaxPerDay itself.
	OwnBudget bool
	TimeLimit time.Duration
	Window    Window
}
