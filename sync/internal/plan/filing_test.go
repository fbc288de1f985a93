package plan

import (
	"math"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestWhetherAFindingsTurnHasCome(t *testing.T) {
	backOff := func(reason Reason, until time.Time) *record.Retry {
		return &record.Retry{Trouble: record.Trouble{Reason: string(reason)}, At: until}
	}
	later := noon.Add(time.Minute)
	public := record.Destination{RouteBlocked: map[string]*record.Retry{"web": backOff(Exposed, later)}}
	for _, c := range []struct {
		name    string
		backlog Backlog
		mayFile bool
		why     Reason
	}{
		{"nothing in the way", Backlog{QuotaLeft: 1}, true, Queued},
		{"over the daily limit", Backlog{}, false, DailyLimit},
		{"a repeat may join a ticket over the limit", Backlog{Repeated: true}, true, DailyLimit},
		{"an unanswered create", Backlog{QuotaLeft: 1, Want: record.Want{Creating: &record.Intent{}}}, false, Unanswered},
		{"backing off", Backlog{QuotaLeft: 1, Want: record.Want{Retry: backOff(Rejected, later)}}, false, Rejected},
		{"the back-off is over", Backlog{QuotaLeft: 1, Want: record.Want{Retry: backOff(Rejected, noon)}}, true, Rejected},
		{"its route is blocked", Backlog{QuotaLeft: 1, Want: record.Want{Route: "web"}, Destination: public}, false, Exposed},
		{"another route is blocked", Backlog{QuotaLeft: 1, Want: record.Want{Route: "api"}, Destination: public}, true, Queued},
	} {
		if may, why := c.backlog.MayFile(noon), c.backlog.WhyWaiting(nil); may != c.mayFile || why != c.why {
			t.Errorf("%s: got %t, %s", c.name, may, why)
		}
	}
}

func TestWhyNotRouted(t *testing.T) {
	for want, f := range map[Reason]*record.Finding{
		FindingGone:   {Status: model.Remediated, Gone: true},
		Settled:       {Status: model.Remediated, Unrouted: string(Held)},
		UnknownStatus: {Status: "TRIAGED"},
		Held:          {Status: model.Open, Unrouted: string(Held)},
		Queued:        {Status: model.Open},
	} {
		equal(t, WhyNotRouted(f), want)
	}
}

func TestAFindingJoinsATicketRatherThanGettingASecond(t *testing.T) {
	shared := &record.Ticket{}
	for _, c := range []struct {
		name   string
		filing Filing
		want   FilingStep
	}{
		{"no ticket to share", Filing{QuotaLeft: 1}, FileNew},
		{"over the daily limit", Filing{}, StayInBacklog},
		{"a ticket may exist", Filing{QuotaLeft: 1, SharedMayExist: true}, StayInBacklog},
		{"the ticket is read first", Filing{QuotaLeft: 1, Shared: shared}, ReadShared},
		{"joining needs no quota", Filing{Shared: shared, SharedIsFresh: true}, JoinShared},
		{"the batch has the same bug", Filing{QuotaLeft: 1, SameInBatch: true}, AfterBatch},
	} {
		if got := c.filing.Step(); got != c.want {
			t.Errorf("%s: got step %d, want %d", c.name, got, c.want)
		}
	}
}

func TestTheNumberOfTicketsIsFixedByTheFirst(t *testing.T) {
	for _, c := range []struct {
		name    string
		finding record.Finding
		want    int
	}{
		{"no ticket yet", record.Finding{Spread: record.Spread{Fanout: 1}}, 3},
		{"a ticket", record.Finding{Spread: record.Spread{Fanout: 2}, Links: []record.Link{{}}}, 2},
		{"an unanswered create", record.Finding{Wants: []record.Want{{Creating: &record.Intent{}}}}, 1},
	} {
		if got := (FindingCase{Finding: &c.finding, MatchedRoutes: make([]MatchedRoute, 3)}).Spread().Fanout; got != c.want {
			t.Errorf("%s: got %d", c.name, got)
		}
	}
}

func TestTheDailyLimitCountsEachTicketOnceFor24Hours(t *testing.T) {
	route := &config.Route{MaxNewPerDay: 5}
	var quota record.Quota
	quota = CountFiled(quota, "twice", noon, noon)
	quota = CountFiled(quota, "twice", noon, noon)
	quota = CountFiled(quota, "recent", noon.Add(-23*time.Hour), noon)
	quota = CountFiled(quota, "old", noon.Add(-24*time.Hour), noon)
	equal(t, QuotaLeft(route, quota, noon), 3)
	equal(t, QuotaLeft(route, quota, noon.Add(time.Hour)), 4)
	equal(t, QuotaLeft(&config.Route{}, quota, noon), math.MaxInt)
}
