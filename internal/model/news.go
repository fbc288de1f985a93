package model

// News is a kind of event that people are told of, or of a message that sums events up.
// The names are in configs, webhooks and the state file, so they never change.
type News string

// The events. All but Attention are about one bug.
const (
	NewsNewBug            News = "new_bug"
	NewsRegression        News = "regression"
	NewsRetestFailed      News = "retest_failed"
	NewsNeedsDecision     News = "needs_decision"
	NewsNeedsVerification News = "needs_verification"
	NewsRetestWaiting     News = "retest_waiting"
	NewsOverdue           News = "overdue"
	NewsDueSoon           News = "due_soon"
	NewsRiskExpiring      News = "risk_expiring"
	NewsFixed             News = "fixed"
	NewsAttention         News = "attention"
)

// The messages that are not one event.
const (
	NewsSummary News = "summary"
	NewsImport  News = "import"
	NewsDigest  News = "digest"
	NewsTest    News = "test"
)

// NewsEvents lists the events in the order in which a summary has them.
var NewsEvents = []News{
	NewsNewBug, NewsRegression, NewsRetestFailed, NewsNeedsDecision, NewsNeedsVerification, NewsRetestWaiting,
	NewsOverdue, NewsDueSoon, NewsRiskExpiring, NewsFixed, NewsAttention,
}
