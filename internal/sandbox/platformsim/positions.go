package platformsim

import (
	"net/http"
	"time"
)

// Position is a named combination of switches.
type Position struct {
	Name  string
	Apply func(*Options)
}

// Positions lists the ways in which the platform may present the same data, the default first. A
// client must read the same findings in each. The exceptions are "cvss malformed" and "cvss absent",
// which give no usable vector, and "project_id absent" and "project_id null", which do not give the
// session's project.
func Positions() []Position {
	return []Position{
		{"default", func(*Options) {}},
		{"findings move updated_at", func(o *Options) { o.FindingsTouchSession = true }},
		{"since exclusive", func(o *Options) { o.SinceExclusive = true }},
		{"oldest session first", func(o *Options) { o.Order = OldestFirst }},
		{"last updated first", func(o *Options) { o.Order = LastUpdatedFirst }},
		{"last updated last", func(o *Options) { o.Order = LastUpdatedLast }},
		{"sessions by id", func(o *Options) { o.Order = ByID }},
		{"total -1", func(o *Options) { o.Total = TotalMinusOne }},
		{"total null", func(o *Options) { o.Total = TotalNull }},
		{"total absent", func(o *Options) { o.Total = TotalAbsent }},
		{"total is page length", func(o *Options) { o.Total = TotalPageLength }},
		{"limit lowered", func(o *Options) { o.MaxLimit = 3 }},
		{"limit refused", func(o *Options) { o.MaxLimit, o.RefuseLargeLimit = 20, true }},
		{"lists in envelopes", func(o *Options) { o.Lists = Envelope }},
		{"lists in paged envelopes", func(o *Options) { o.Lists, o.MaxLimit = PagedEnvelope, 3 }},
		{"lists in paged arrays", func(o *Options) { o.Lists, o.MaxLimit = PagedArray, 3 }},
		{"lists refuse a large limit", func(o *Options) { o.Lists, o.MaxLimit, o.RefuseLargeLimit = PagedEnvelope, 20, true }},
		{"lists ignore skip", func(o *Options) { o.Lists, o.MaxLimit = SkipIgnored, 3 }},
		{"history newest first", func(o *Options) { o.HistoryNewestFirst = true }},
		{"history starts with OPEN", func(o *Options) { o.OpenHistoryItem = true }},
		{"poc", func(o *Options) { o.PoCField = "poc" }},
		{"cvss3_vector", func(o *Options) { o.CVSSField = "cvss3_vector" }},
		{"cvss_v4_vector", func(o *Options) { o.CVSSField = "cvss_v4_vector" }},
		{"cvss nested", func(o *Options) { o.CVSS = CVSSNested }},
		{"cvss several", func(o *Options) { o.CVSS = CVSSSeveral }},
		{"cvss lower case", func(o *Options) { o.CVSS = CVSSLowerCase }},
		{"cvss malformed", func(o *Options) { o.CVSS = CVSSMalformed }},
		{"cvss absent", func(o *Options) { o.CVSS = CVSSAbsent }},
		{"updated_at absent", func(o *Options) { o.FindingUpdatedAt = Absent }},
		{"updated_at null", func(o *Options) { o.FindingUpdatedAt = Null }},
		{"session_id absent", func(o *Options) { o.FindingSessionID = Absent }},
		{"session_id null", func(o *Options) { o.FindingSessionID = Null }},
		{"project_id absent", func(o *Options) { o.SessionProjectID = Absent }},
		{"project_id null", func(o *Options) { o.SessionProjectID = Null }},
		{"empty text null", func(o *Options) { o.NullText = true }},
		{"times with an offset", func(o *Options) { o.TimeLayout = "2006-01-02T15:04:05.000-07:00" }},
		{"times with no zone", func(o *Options) { o.TimeLayout = "2006-01-02T15:04:05.000000" }},
		{"times in seconds", func(o *Options) { o.TimeLayout = "2006-01-02T15:04:05Z" }},
		{"times in nanoseconds", func(o *Options) { o.TimeLayout = "2006-01-02T15:04:05.000000000Z" }},
		{"unknown members", func(o *Options) { o.UnknownMembers = true }},
		{"creates give 200", func(o *Options) { o.CreateStatus = http.StatusOK }},
		{"transitions give 201", func(o *Options) { o.TransitionStatus = http.StatusCreated }},
		{"new session has a pending event", func(o *Options) { o.FirstEvent = "pending" }},
		{"new session has a complete event", func(o *Options) { o.FirstEvent = "complete" }},
		{"updated_at moves after a write", func(o *Options) { o.LateTouch = 5 * time.Millisecond }},
		{"updated_at moves long after a write", func(o *Options) { o.LateTouch = 20 * time.Second }},
		{"session rows lack scope", func(o *Options) { o.SessionRows = TextsAbsent }},
		{"session rows cut scope", func(o *Options) { o.SessionRows = TextsCut }},
		{"session rows are bare", func(o *Options) { o.SessionRows = BareRows }},
		{"finding rows lack texts", func(o *Options) { o.FindingRows = TextsAbsent }},
		{"finding rows have null texts", func(o *Options) { o.FindingRows = TextsNull }},
		{"finding rows cut texts", func(o *Options) { o.FindingRows = TextsCut }},
		{"finding rows are bare", func(o *Options) { o.FindingRows = BareRows }},
		{"queued for two hours", func(o *Options) { o.QueueTime = 2 * time.Hour }},
		{"evidence in a child event", func(o *Options) { o.Steps = InChild }},
		{"evidence in the parent event", func(o *Options) { o.Steps = InParent }},
		{"scope of 1,000 characters", func(o *Options) { o.MaxScope = 1000 }},
		{"scope of 250 characters", func(o *Options) { o.MaxScope = 250 }},
	}
}
