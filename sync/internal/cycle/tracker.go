package cycle

import (
	"slices"
	"sync"
	"time"

	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// placeCheckLasts is how long a cycle goes on writing to a place before it checks that place again.
const placeCheckLasts = 5 * time.Minute

// TrackerRun is one cycle's work on one connection. Only one goroutine uses it at a time.
type TrackerRun struct {
	*Remote
	Conn *setup.Connection
	// Account is nil until Identify has succeeded.
	Account *trackers.Actor
	// Polled says, by the id of each place that this cycle has polled, whether that worked.
	Polled map[string]bool
	// Scanned has the ids of those among them that it has read from the start.
	Scanned map[string]bool
	// ListFrom has, by place id, how far back this cycle's polls list: to when an unanswered create was sent.
	ListFrom map[string]time.Time
	// rescans has the ids of the places that it has asked to be read from the start again.
	rescans []string
	// ReadAt is when this cycle last read each ticket.
	ReadAt map[uint64]time.Time
	// Team has the tracker's answers in this cycle about who is a team member.
	Team map[Person]bool
	// Groups has its answers about who is in a group of approvers.
	Groups map[Membership]GroupAnswer
	// MemoLinks has the comments in the state's memo that put findings on tickets. MemoRead fills it.
	MemoLinks map[string][]MemoLink
	MemoRead  sync.Once
	// OutOfWrites is set once the pacer allows no more writes in this cycle. Reads can go on.
	OutOfWrites bool
	// awaitingTurn is since when the run has waited for the pacer while giving way, or zero.
	awaitingTurn time.Time
	places       map[string]placeCheck
}

// MemoLink is a comment that put a finding on a ticket a short while ago.
type MemoLink struct {
	record.Intent
	TicketID string
}

// Person is someone who comments in a place.
type Person struct{ PlaceID, Login string }

// Membership is the question whether someone is in a group.
type Membership struct{ Group, Login string }

// GroupAnswer is what the tracker said to that. It is Refused if the tracker would not say.
type GroupAnswer struct{ Member, Refused bool }

type placeCheck struct {
	at     time.Time
	report trackers.Report
	err    error
}

func newTrackerRun(c *Cycle, conn *setup.Connection) *TrackerRun {
	return &TrackerRun{
		Remote: newRemote(c, conn.Name, conn.HealthKey, &conn.Waiting), Conn: conn,
		Polled: map[string]bool{}, Scanned: map[string]bool{}, ListFrom: map[string]time.Time{},
		ReadAt: map[uint64]time.Time{}, places: map[string]placeCheck{},
		Team: map[Person]bool{}, Groups: map[Membership]GroupAnswer{},
	}
}

// Identify learns the connection's own account, without which no marker can be trusted. It reports whether that is known.
func (r *TrackerRun) Identify() bool {
	if r.Account == nil && !r.Stopped() {
		report, err := r.Conn.Client.Check(r.Cycle.Ctx, trackers.Probe{})
		if err != nil {
			r.Down(err)
			return false
		}
		r.Account, r.health.Expires = &report.Account, report.Expires
		r.Conn.Account.Store(r.Account)
	}
	return r.Account != nil
}

// IsUs reports whether an actor is this connection's account, or one that it had before.
func (r *TrackerRun) IsUs(actor trackers.Actor) bool { return r.Conn.IsUs(*r.Account, actor) }

// WarnOfExpiry logs, once a day, that the credential is about to expire.
func (r *TrackerRun) WarnOfExpiry() {
	expires := record.Earliest(r.health.Expires, r.Conn.TokenExpires)
	if setup.ExpiresSoon(expires) && time.Since(r.Conn.ExpiryLogged) >= 24*time.Hour {
		r.Conn.ExpiryLogged = time.Now()
		r.Cycle.Log.Warn("the credential expires soon", "connection", r.Name, "on", expires.Format(time.DateOnly))
	}
}

// ForgetPoll has a place polled again before anything more is filed there, since its feed has been set back to the start.
func (r *TrackerRun) ForgetPoll(placeID string) {
	delete(r.Polled, placeID)
	r.rescans = append(r.rescans, placeID)
}

// WasRead reports whether this cycle has read a ticket.
func (r *TrackerRun) WasRead(ticket uint64) bool { return !r.ReadAt[ticket].IsZero() }

// IsFresh reports whether a ticket was read recently enough to act on. A dry run has no need to read again.
func (r *TrackerRun) IsFresh(ticket uint64, maxAge time.Duration) bool {
	return !r.Cycle.Effects.Rereads() || time.Since(r.ReadAt[ticket]) <= maxAge
}

// CheckPlace asks the tracker about a place, at most once in a cycle of usual length.
func (r *TrackerRun) CheckPlace(place trackers.Destination) (trackers.Report, error) {
	key := "id " + place.ID
	if place.ID == "" {
		key = "name " + place.Name
	}
	if known, ok := r.places[key]; ok && time.Since(known.at) < placeCheckLasts {
		return known.report, known.err
	}
	check := placeCheck{at: time.Now()}
	check.report, check.err = r.Conn.Client.Check(r.Cycle.Ctx, trackers.Probe{Destination: &place})
	r.places[key] = check
	if check.err == nil && check.report.Place.ID != "" {
		r.places["id "+check.report.Place.ID] = check
	}
	// An adapter may answer a check by id without a request, which says nothing about the connection.
	if check.err == nil && place.ID == "" {
		r.Succeeded()
	}
	return check.report, check.err
}

// Troubles calls Succeeded or Failed for each result, and returns what Failed returned.
// One error that stands for a whole request is reported once.
func (r *TrackerRun) Troubles(results []trackers.Result, subject func(int) string) []*record.Trouble {
	troubles := make([]*record.Trouble, len(results))
	for i, result := range results {
		switch {
		case result.Err == nil:
			r.Succeeded()
		case i > 0 && result.Err == results[i-1].Err: //nolint:errorlint // the very same error
			troubles[i] = troubles[i-1]
		default:
			troubles[i] = r.Failed(subject(i), result.Err)
		}
	}
	return troubles
}

// finish stores the connection's health, with the adapter's memory and the account that was used.
func (r *TrackerRun) finish(tx *ledger.Tx) {
	r.health.Memory = r.Conn.Memory.Snapshot()
	if r.Account != nil {
		others := slices.DeleteFunc(r.health.Accounts, func(login string) bool { return login == r.Account.Login })
		r.health.Accounts = append(others, r.Account.Login)
	}
	r.storeHealth(tx)
}
