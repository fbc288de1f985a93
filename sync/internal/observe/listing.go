package observe

import (
	"errors"
	"slices"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// sessionsPerCommit bounds both the text held in memory and the number of commits.
const sessionsPerCommit = 64

// fetchedSession is all that was fetched about one session.
type fetchedSession struct {
	fetched
	listing platform.Listing
	listed  []fetchedFinding
	// single has the findings that were fetched one by one, and gone the ids of those that no longer exist.
	single []fetchedFinding
	gone   []string
	// deleted says that the session no longer exists.
	deleted bool
	// retest is the session itself, if it is a retest of ours that has not ended.
	retest *model.Session
	// hasRun says that a halted retest shows signs of having run.
	hasRun bool
}

// readDueSessions reads the sessions that changed, then as many due rechecks as recheck_limit allows.
// Rechecks of findings' histories share that limit, and get at least a quarter of it.
func readDueSessions(c *cycle.Cycle) {
	var seqs []uint64
	c.Update(func(tx *ledger.Tx) {
		limit := c.Config.Platform.RecheckLimit
		if c.Reach == cycle.Scheduled && c.Platform.RateLimitedLately() {
			limit = 0 // The few requests that are allowed go to real changes.
		}
		histories := ledger.FindingsChecked.Until(tx, "", c.Started.Add(-day), limit)
		rechecks := ledger.SessionsDue.Until(tx, "", c.Started, limit-min(len(histories), limit/4))
		histories = histories[:min(len(histories), limit-len(rechecks))]
		if c.Reach == cycle.Everything {
			histories, rechecks = ledger.FindingsChecked.List(tx, "", ledger.NoLimit), ledger.SessionsDue.List(tx, "", ledger.NoLimit)
		}
		seqs = append(ledger.SessionsChanged.List(tx, "", ledger.NoLimit), rechecks...)
		if len(ledger.SessionsUndetailed.List(tx, ledger.AwaitedDetails, 1)) > 0 {
			seqs = slices.DeleteFunc(seqs, func(seq uint64) bool { return ledger.Sessions.At(tx, seq).AwaitsDetails() })
		}
		for _, seq := range histories { // A missing finding is left to askAgain.
			ledger.Findings.Change(tx, seq, func(f *record.Finding) { f.NeedsHistory = f.NeedsHistory || f.Missing.IsZero() })
		}
	})
	for chunk := range c.Chunks("reading sessions", seqs, sessionsPerCommit) {
		if c.Platform.Stopped() {
			return
		}
		ReadSessions(c, chunk...)
	}
}

// ReadSessions reads sessions' findings, and reports whether all were read.
func ReadSessions(c *cycle.Cycle, seqs ...uint64) bool {
	var sessions []*record.Session
	c.View(func(tx *ledger.Tx) { sessions = ledger.Sessions.All(tx, seqs) })
	reads := make([]platformRead, len(sessions))
	for i, s := range sessions {
		got := &fetchedSession{}
		reads[i] = platformRead{
			subject: "session " + s.ID, fetched: &got.fetched,
			fetch:   func() error { return fetchSession(c, s, got) },
			prepare: func() { got.redactListing(c) },
			store:   func(tx *ledger.Tx) { storeFetchedSession(c, tx, s.Seq, got) },
		}
	}
	return readAll(c, reads)
}

func fetchSession(c *cycle.Cycle, s *record.Session, got *fetchedSession) (err error) {
	var single []string
	// A retest is fetched before its findings, so that its end is never seen without its verdicts.
	if s.Retest != nil && s.Retest.Ended.IsZero() {
		if err := fetchRetest(c, s, got); err != nil {
			return err
		}
		for _, ref := range s.Retest.Refs {
			single = append(single, ref.Finding)
		}
	}
	// A deleted session lists nothing, and each of its findings is then asked for.
	got.listing, err = c.Client.Findings(c.Ctx, s.ID, s.Digest)
	if got.deleted = errors.Is(err, platform.ErrNotFound); err != nil && !got.deleted {
		return err
	}
	if !got.listing.Unchanged {
		single = append(single, noLongerListed(c, s, got)...)
	}
	for _, id := range single {
		switch f, err := c.Client.Finding(c.Ctx, id); {
		case errors.Is(err, platform.ErrNotFound):
			got.gone = append(got.gone, id)
		case err != nil:
			return err
		default:
			got.single = append(got.single, redactAndPack(c, f))
		}
	}
	return nil
}

// redactListing moves the findings of the listing to listed.
func (got *fetchedSession) redactListing(c *cycle.Cycle) {
	got.listed = make([]fetchedFinding, len(got.listing.Findings))
	for i, f := range got.listing.Findings {
		got.listed[i] = redactAndPack(c, f)
	}
	got.listing.Findings = nil
}

// fetchRetest fetches the session itself. A deleted one counts as failed.
func fetchRetest(c *cycle.Cycle, s *record.Session, got *fetchedSession) error {
	session, err := c.Client.Session(c.Ctx, s.ID)
	if errors.Is(err, platform.ErrNotFound) {
		session = model.Session{ID: s.ID, ProjectID: s.Project, Address: s.Address, Status: model.Failed, Updated: s.Updated}
	} else if err != nil {
		return err
	}
	got.retest = &session
	if session.Status != model.Halted || !s.Retest.Started.IsZero() {
		return nil
	}
	events, err := c.Client.Events(c.Ctx, s.ID)
	got.hasRun = plan.HasRun(s, events)
	return err
}

// noLongerListed returns the ids of a session's known findings that its list lacks.
func noLongerListed(c *cycle.Cycle, s *record.Session, got *fetchedSession) (ids []string) {
	listed := map[string]bool{}
	for _, f := range got.listing.Findings {
		listed[f.ID] = true
	}
	for _, bad := range got.listing.Malformed {
		listed[bad.ID] = true
	}
	c.View(func(tx *ledger.Tx) {
		for _, f := range ledger.Findings.All(tx, s.Findings) {
			if !listed[f.ID] && f.Session == s.ID && !f.Gone && f.Missing.IsZero() {
				ids = append(ids, f.ID)
			}
		}
	})
	return ids
}

func storeFetchedSession(c *cycle.Cycle, tx *ledger.Tx, seq uint64, got *fetchedSession) {
	if got.err != nil {
		ledger.Sessions.Change(tx, seq, func(s *record.Session) {
			s.Retry = s.Retry.Again(setup.TroubleOf(got.err), cycle.Now())
			s.Changed, s.Due = false, s.Retry.At
		})
		return
	}
	c.CountSession()
	if got.retest != nil {
		StoreSession(c, tx, *got.retest)
	}
	s := ledger.Sessions.At(tx, seq)
	if !got.listing.Unchanged {
		storeListing(c, tx, s, got)
	}
	if got.retest != nil {
		storeRetestProgress(tx, s, got)
	}
	s.Read, s.Retry, s.Due = got.asOf, nil, got.began.Add(day)
	s.Changed = s.Status.Running() && !got.deleted || s.Retest != nil && s.Retest.Starting != nil
	if s.Unsettled || s.AwaitsStart() {
		s.Due = got.began.Add(c.Config.Platform.Recheck)
	}
	ledger.Sessions.Put(tx, s)
	for _, f := range got.single {
		storeSingleFinding(c, tx, f, got.asOf)
	}
	for _, id := range got.gone {
		storeMissingFinding(c, tx, id, got.fetched)
	}
	if s.EarlierAccount {
		ledger.Sessions.Change(tx, seq, func(s *record.Session) { s.EarlierAccount = false })
	}
}

func storeListing(c *cycle.Cycle, tx *ledger.Tx, s *record.Session, got *fetchedSession) {
	s.Digest, s.Unsettled = got.listing.Digest, false
	own := slices.DeleteFunc(got.listed, func(listed fetchedFinding) bool { return !belongsTo(tx, listed, s) })
	titles := make([]string, len(own))
	for i, listed := range own {
		titles[i] = listed.baselineTitle
	}
	for i, repeat := range plan.RepeatKeys(s, titles) {
		listed, f := own[i], tx.Finding(own[i].ID)
		isNew, rev, wasSettled := f.Session != s.ID, f.Rev, f.Status.Settled()
		if !isNew && f.Repeat != repeat { // A read by id may have stored its new title already, so nothing else says that it changed.
			f.MarkDue()
			tx.WakeTickets(f)
		}
		f.Session, f.Outside, f.Repeat, f.Target = s.ID, false, repeat, match.TargetKey(s.Project, s.Address)
		if repeat != "" && s.Retest != nil && f.CopyOf == "" {
			findOriginal(tx, s, f, listed)
		}
		if f.Found.IsZero() {
			f.Found = record.Earliest(listed.Created, got.asOf)
			if listed.Created.IsZero() {
				f.Found = s.Created
			}
		}
		if isNew || f.Unrouted == string(plan.BeforeImport) && !c.BeforeImport(s) {
			f.MarkDue()
		}
		storeFindingRow(c, tx, f, listed, got.asOf)
		if s.Retest != nil && (f.Rev != rev || wasSettled && f.Status.Unsettled()) {
			recheckCopy(c, tx, s, f)
		}
		if isNew && !slices.Contains(s.Findings, f.Seq) {
			s.Findings = append(s.Findings, f.Seq)
		}
		s.Unsettled = s.Unsettled || !f.Status.Settled() && (!c.BeforeImport(s) || len(f.Links) > 0)
	}
	var troubles []record.Trouble
	for _, bad := range got.listing.Malformed {
		trouble := record.Trouble{Reason: string(plan.Malformed), Detail: "finding " + bad.ID + " cannot be read: " + bad.Problem, Remedy: "correct it on the platform"}
		troubles, s.Unsettled = append(troubles, trouble), true
		c.Fail("session "+s.ID, trouble)
	}
	s.Attention = plan.KeepSince(troubles, s.Attention, cycle.Now())
}

func belongsTo(tx *ledger.Tx, listed fetchedFinding, s *record.Session) bool {
	session := func(id string) *record.Session {
		if id == s.ID {
			return s
		}
		return ledger.Sessions.Get(tx, id)
	}
	stored := tx.Finding(listed.ID)
	return plan.ListedFinding{Stored: stored, NamedSession: session(listed.SessionID), StoredSession: session(stored.Session)}.BelongsTo(s)
}
