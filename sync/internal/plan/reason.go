package plan

// Reason says why something is done, or is not. The codes appear in plan,
// explain, the audit trail and metrics, and are kept for good.
type Reason string

// Reasons for a write.
const (
	NewFinding     Reason = "new_finding"
	FindingEdited  Reason = "finding_edited"
	LabelsChanged  Reason = "labels_changed"
	History        Reason = "history"
	Remediated     Reason = "remediated"
	Waived         Reason = "waived"
	OpenAgain      Reason = "open_again"
	Claim          Reason = "claim"
	ClaimWithdrawn Reason = "claim_withdrawn"
	TicketReopened Reason = "ticket_reopened"
	Decision       Reason = "decision"
	CommandReply   Reason = "command_reply"
	CommandRefused Reason = "command_refused"
	NeedsDecision  Reason = "needs_decision"
	Requested      Reason = "decision_requested"
	Denied         Reason = "request_denied"
	RequestLapsed  Reason = "request_lapsed"
	Extended       Reason = "extended"
	RiskExpired    Reason = "risk_expired"
	Verdict        Reason = "verdict"
	ReportedAgain  Reason = "reported_again"
	FollowsVerdict Reason = "follows_verdict"
	RetestSilent   Reason = "retest_silent"
	Deployed       Reason = "deployed"
	DeployTimeout  Reason = "deploy_timeout"
	Repeat         Reason = "repeat"
	Reworded       Reason = "reworded"
	Merged         Reason = "merged"
	Split          Reason = "split"
	Regression     Reason = "regression"
	Inherited      Reason = "inherited_decision"
	Twin           Reason = "twin"
	Linked         Reason = "linked"
	Unlinked       Reason = "unlinked"
	Refiled        Reason = "refiled"
	ProjectNote    Reason = "project_note"
)

// FoundByMarker is the audit trail's reason for a write of ours that was not seen to
// succeed, but was found later by its marker.
const FoundByMarker = "found_by_marker"

// Reasons for which a retest waits.
const (
	WaitDeploy  Reason = "awaiting_deploy"
	WaitTurn    Reason = "retest_turn"
	WaitBudget  Reason = "retest_budget"
	WaitWindow  Reason = "retest_window"
	WaitBalance Reason = "no_balance"
	WaitControl Reason = "no_lifecycle_control"
	WaitRefused Reason = "retest_refused"
	WaitTarget  Reason = "not_in_targets"
	WaitPerson  Reason = "retest_requested"
)

// Reasons for which a finding has no ticket.
const (
	Settled       Reason = "settled"
	NoRoute       Reason = "no_route"
	BeforeImport  Reason = "before_import_since"
	Held          Reason = "held"
	BadRoute      Reason = "bad_destination"
	DailyLimit    Reason = "max_new_per_day"
	Queued        Reason = "queued"
	Unanswered    Reason = "create_unanswered"
	SearchPending Reason = "search_pending"
)

// Reasons for which something needs attention.
const (
	FindingGone       Reason = "finding_gone"
	UnknownStatus     Reason = "unknown_status"
	Malformed         Reason = "malformed_finding"
	TicketGone        Reason = "ticket_unreachable"
	TicketMoved       Reason = "ticket_moved"
	TicketClosed      Reason = "ticket_closed"
	NoConnection      Reason = "no_connection"
	TransitionRefused Reason = "move_refused"
	NoTransition      Reason = "no_transition"
	RetestFailed      Reason = "retest_failed"
	AccountChanged    Reason = "account_changed"
	FindingsVanished  Reason = "findings_vanished"
	ProjectRenamed    Reason = "project_renamed"
	ProjectUnknown    Reason = "project_unknown"
	RetestQueued      Reason = "retest_queued"
	RoundLimit        Reason = "retest_limit"
	ApproverUnknown   Reason = "approver_unknown"
	Unusable          Reason = "destination_unusable"
	Exposed           Reason = "destination_public"
	Failing           Reason = "request_failed"
	Rejected          Reason = "request_refused"
	StateFailed       Reason = "state_failed"
	ReloadRefused     Reason = "reload_refused"
	WebUnusable       Reason = "web_file_unusable"
	ChannelFailing    Reason = "channel_failing"
	NoState           Reason = "no_state_file"
	BadCredential     Reason = "credential_rejected"
	WebhookMissed     Reason = "webhook_missed"
)

// Reasons lists them all. Each has a row in docs/commands.md.
var Reasons = []Reason{
	NewFinding, FindingEdited, LabelsChanged, History, Remediated, Waived, OpenAgain, Claim, ClaimWithdrawn,
	TicketReopened, Decision, CommandReply, CommandRefused, NeedsDecision, RiskExpired, Verdict, ReportedAgain,
	FollowsVerdict, RetestSilent, Repeat, Reworded, Merged, Split, Regression, Inherited, Twin, Linked, Unlinked, Refiled, ProjectNote,
	ReloadRefused, WebUnusable, NoState, ChannelFailing, WebhookMissed,
	Requested, Denied, RequestLapsed, Extended, ApproverUnknown,
	FoundByMarker, RetestQueued, AccountChanged, FindingsVanished, ProjectRenamed, ProjectUnknown,
	Deployed, DeployTimeout, WaitDeploy, WaitTurn,
	WaitBudget, WaitWindow, WaitBalance, WaitControl, WaitRefused, WaitTarget, WaitPerson,
	Settled, NoRoute, BeforeImport, Held, BadRoute, DailyLimit, Queued, Unanswered, SearchPending,
	FindingGone, UnknownStatus, Malformed, TicketGone, TicketMoved, TicketClosed, NoConnection, TransitionRefused, NoTransition,
	RetestFailed, RoundLimit, Unusable, Exposed, Failing, Rejected, StateFailed, BadCredential,
}
