package sync

import (
	"errors"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// sessionsPerCommit bounds both the text held in memory and the number of commits.
const sessionsPerCommit = 64

// reading is all that was fetched about one session.
type reading struct {
	fetched
	listing platform.Listing
	listed  []sighting
	// direct has findings that were read one by one, and gone the ids of those that are no more.
	direct []sighting
	gone   []string
	// Of a retest: the session itself, and whether it shows signs of having run.
	session *model.Session
	worked  bool
}

// readDueSessions reads the sessions that changed, then as many due rechecks as the cap allows.
func (c *cycle) readDueSessions() {
	var seqs []uint64
	c.update(func(tx *ledger.Tx) {
		limit, until := c.Platform.RecheckLimit, c.started
		if c.reach == scheduled && c.platform.limited() {
			limit = 0 // what the rate limit allows goes to the work that is owed
		}
		histories := ledger.FindingsChecked.Until(tx, "", until.Add(-day), limit)
		rechecks := ledger.SessionsDue.Until(tx, "", until, limit-min(len(histories), limit/4))
		histories = histories[:min(len(histories), limit-len(rechecks))]
		if c.reach == everything {
			histories, rechecks = ledger.FindingsChecked.List(tx, "", ledger.NoLimit), ledger.SessionsDue.List(tx, "", ledger.NoLimit)
		}
		seqs = append(ledger.SessionsChanged.List(tx, "", ledger.NoLimit), rechecks...)
		for _, seq := range histories {
			ledger.Findings.Change(tx, seq, func(f *record.Finding) { f.NeedsHistory = true })
		}
	})
	// However long the list took, these get a part of the cycle, and leave half for what they bring.
	c.phase(max(c.budget/2-time.Since(c.started), c.budget/4))
	for done := 0; done < len(seqs) && !c.platform.closed(); done += sessionsPerCommit {
		c.progress("reading sessions", done, len(seqs))
		c.readSessions(seqs[done:min(done+sessionsPerCommit, len(seqs))])
	}
}

// readSessions reports whether all were read.
func (c *cycle) readSessions(seqs []uint64) bool {
	var sessions []*record.Session
	c.view(func(tx *ledger.Tx) { sessions = ledger.Sessions.All(tx, seqs) })
	readings := make([]fetcher, len(sessions))
	for i, s := range sessions {
		r := &reading{}
		readings[i] = fetcher{
			subject: "session " + s.ID, fetched: &r.fetched,
			fetch:  func() error { return c.fetchSession(s, r) },
			absorb: func(tx *ledger.Tx) { c.absorbReading(tx, s.Seq, r) },
		}
	}
	return c.fetchAll(readings)
}

func (c *cycle) fetchSession(s *record.Session, r *reading) (err error) {
	var direct []string
	if s.Retest != nil && s.Retest.Ended.IsZero() {
		if direct, err = c.fetchRetest(s, r); err != nil {
			return err
		}
	}
	// A session that is gone lists nothing; each of its findings is then asked for.
	if r.listing, err = c.client.Findings(c.ctx, s.ID, s.Digest); err != nil && !errors.Is(err, platform.ErrNotFound) {
		return err
	}
	if !r.listing.Unchanged {
		for _, f := range r.listing.Findings {
			r.listed = append(r.listed, c.sight(f))
		}
		r.listing.Findings = nil
		direct = append(direct, c.unlisted(s, r)...)
	}
	for _, id := range direct {
		switch f, err := c.client.Finding(c.ctx, id); {
		case errors.Is(err, platform.ErrNotFound):
			r.gone = append(r.gone, id)
		case err != nil:
			return err
		default:
			r.direct = append(r.direct, c.sight(f))
		}
	}
	return nil
}

// fetchRetest reads the session before its findings, so that an end is never
// taken for silence. It returns the findings whose verdict may have come.
func (c *cycle) fetchRetest(s *record.Session, r *reading) (retested []string, err error) {
	got, err := c.client.Session(c.ctx, s.ID)
	if errors.Is(err, platform.ErrNotFound) {
		got = model.Session{ID: s.ID, ProjectID: s.Project, Address: s.Address, Status: model.Failed, Updated: s.Updated}
	} else if err != nil {
		return nil, err
	}
	r.session = &got
	if got.Status == model.Halted && s.Retest.Started.IsZero() {
		events, err := c.client.Events(c.ctx, s.ID)
		if err != nil {
			return nil, err
		}
		r.worked = len(events) > 0
	}
	for _, order := range s.Retest.Refs {
		retested = append(retested, order.Finding)
	}
	return retested, nil
}

// unlisted returns the session's known findings that its list no longer has.
func (c *cycle) unlisted(s *record.Session, r *reading) (ids []string) {
	present := map[string]bool{}
	for _, f := range r.listed {
		present[f.ID] = true
	}
	for _, bad := range r.listing.Malformed {
		present[bad.ID] = true
	}
	c.view(func(tx *ledger.Tx) {
		for _, f := range ledger.Findings.All(tx, s.Findings) {
			if !present[f.ID] && f.Session == s.ID && !f.Gone {
				ids = append(ids, f.ID)
			}
		}
	})
	return ids
}

func (c *cycle) absorbReading(tx *ledger.Tx, seq uint64, r *reading) {
	if r.err != nil {
		ledger.Sessions.Change(tx, seq, func(s *record.Session) {
			s.Retry = s.Retry.Again(troubleOf(classify(r.err, trackers.Transient)), now())
			s.Changed, s.Due = false, s.Retry.At
		})
		return
	}
	c.summary.Sessions++
	if r.session != nil {
		c.absorbSession(tx, *r.session)
	}
	s := ledger.Sessions.At(tx, seq)
	if !r.listing.Unchanged {
		c.absorbListing(tx, s, r)
	}
	if r.session != nil {
		c.concludeRetest(tx, s, r)
	}
	s.Read, s.Retry, s.Changed = r.asOf, nil, s.Status.Running() || s.Retest != nil && s.Retest.Starting != nil
	if s.Due = r.began.Add(day); s.Unsettled || s.AwaitsStart() {
		s.Due = r.began.Add(c.Platform.Recheck)
	}
	ledger.Sessions.Put(tx, s)
	for _, got := range r.direct {
		c.absorbDirect(tx, got, r.asOf)
	}
	for _, id := range r.gone {
		c.absorbGone(tx, id)
	}
}

func (c *cycle) absorbListing(tx *ledger.Tx, s *record.Session, r *reading) {
	s.Digest, s.Unsettled = r.listing.Digest, false
	own := slices.DeleteFunc(r.listed, func(got sighting) bool { return !belongs(tx, got, s) })
	titles := map[string]int{}
	for _, got := range own {
		titles[got.sameTitle]++
	}
	for _, got := range own {
		f := tx.Finding(got.ID)
		arrived := f.Session != s.ID
		if f.Session, f.Outside, f.Repeat = s.ID, false, ""; got.sameTitle != "" && titles[got.sameTitle] == 1 {
			f.Repeat = match.RepeatKey(s.Project, s.Address, got.sameTitle)
			c.matchCopy(tx, s, f, got)
		}
		if f.Found.IsZero() {
			f.Found = record.Earliest(got.Created, r.asOf)
			if got.Created.IsZero() {
				f.Found = s.Created
			}
		}
		if arrived || f.Unrouted == string(plan.BeforeImport) && !c.old(s) {
			f.MarkDue()
		}
		c.absorbFinding(tx, f, got, r.asOf)
		if arrived && !slices.Contains(s.Findings, f.Seq) {
			s.Findings = append(s.Findings, f.Seq)
		}
		s.Unsettled = s.Unsettled || !f.Status.Settled() && (!c.old(s) || len(f.Links) > 0)
	}
	var troubles []record.Trouble
	for _, bad := range r.listing.Malformed {
		trouble := record.Trouble{Reason: string(plan.Malformed), Detail: "finding " + bad.ID + " cannot be read: " + bad.Problem, Remedy: "correct it on the platform"}
		troubles, s.Unsettled = append(troubles, trouble), true
		c.fail("session "+s.ID, trouble)
	}
	s.Attention = keepSince(troubles, s.Attention)
}

// belongs tells a session's own findings from those of an earlier one that it only lists.
func belongs(tx *ledger.Tx, got sighting, s *record.Session) bool {
	if s.Retest != nil && slices.ContainsFunc(s.Retest.Refs, func(o marker.RetestRef) bool { return o.Finding == got.ID }) {
		return false
	}
	if got.SessionID == s.ID {
		return true
	}
	if got.SessionID != "" && ledger.Sessions.Get(tx, got.SessionID) != nil {
		return false
	}
	f := tx.Finding(got.ID)
	return f.Session == "" || f.Session == s.ID || f.Gone || s.Created.Before(ledger.Sessions.Get(tx, f.Session).Created)
}

// matchCopy notes a retest's new finding that has the title of exactly one retested finding.
func (c *cycle) matchCopy(tx *ledger.Tx, s *record.Session, f *record.Finding, got sighting) {
	if s.Retest == nil || f.CopyOf != "" {
		return
	}
	originals := slices.DeleteFunc(slices.Clone(s.Retest.Refs), func(o marker.RetestRef) bool {
		original := tx.Finding(o.Finding)
		return original.Session == "" || match.SameTitle(tx.Text(original.Seq).Title) != got.sameTitle
	})
	if len(originals) != 1 {
		return
	}
	if f.CopyOf = originals[0].Finding; got.Status.Unsettled() {
		if s.Retest.Copies == nil {
			s.Retest.Copies = map[string]string{}
		}
		s.Retest.Copies[f.CopyOf] = f.ID
		tx.WakeRetested(s)
	}
}

// concludeRetest looks for the start that we may have made, and for the session's end.
func (c *cycle) concludeRetest(tx *ledger.Tx, s *record.Session, r *reading) {
	retest := s.Retest
	if r.worked && s.AwaitsStart() {
		retest.Started, retest.Starting, retest.Run = record.Latest(s.Updated, s.Created), nil, false
	}
	retest.Starting = retest.Starting.Missed(r.began, record.PlatformLag)
	if s.Status == model.Complete || s.Status == model.Failed || s.Status == model.Halted && !s.AwaitsStart() {
		if retest.Ended = s.Updated; s.Updated.Before(retest.Started) {
			retest.Ended = r.asOf
		}
		tx.Audit(record.Audit{Event: record.EventRetestEnded, Session: s.ID, Status: string(s.Status), Basis: string(plan.ByPlatform)})
		tx.WakeRetested(s)
	}
}

// keepSince dates troubles, keeping the date of those that were there before.
func keepSince(troubles, before []record.Trouble) []record.Trouble {
	troubles = slices.Clone(troubles)
	for i, trouble := range troubles {
		troubles[i].Since = now()
		if j := slices.IndexFunc(before, func(old record.Trouble) bool { return old.Reason == trouble.Reason }); j >= 0 {
			troubles[i].Since = before[j].Since
		}
	}
	return troubles
}
