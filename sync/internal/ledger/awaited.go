package ledger

// This file ties a retest session to the findings that wait for it. The session need not name them,
// nor any finding of their tickets: the one that it tests for them may have been split off since.

import (
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// itemKey returns the key under which findingsByItem and sessionsByItem list a history item.
func itemKey(item string) string { return item + "\x00" }

// awaitedItem returns the key of our transition that has made a finding IN_RETEST, or nothing.
// All the findings of one claim share that key.
func awaitedItem(f *record.Finding) string {
	for _, item := range slices.Backward(f.History) {
		switch {
		case f.Status != model.InRetest || item.Status != model.InRetest:
			return ""
		case item.Marker != "":
			return item.Key
		}
	}
	return ""
}

// servedItems returns the keys of the transitions to IN_RETEST for which a retest was bought.
func servedItems(r *record.Retest) (keys []string) {
	for _, ref := range r.Refs {
		// The two differ if the finding was IN_RETEST before the claim.
		keys = append(keys, ref.Item, record.ClaimedKey(ref.Claim))
	}
	for _, key := range r.TrimmedClaims { // It is a claim's key or an item's.
		keys = append(keys, key, record.ClaimedKey(key))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// RetestsAwaitedBy returns the sessions that were bought for the claim that has made a finding IN_RETEST.
func RetestsAwaitedBy(tx *Tx, f *record.Finding) []*record.Session {
	item := awaitedItem(f)
	if item == "" {
		return nil
	}
	return Sessions.All(tx, sessionsByItem.List(tx, itemKey(item), NoLimit))
}

// RetestsBoughtFor returns the sessions that were bought for a claim, whichever findings they name now.
func RetestsBoughtFor(tx *Tx, claim string) []*record.Session {
	return Sessions.All(tx, sessionsByItem.List(tx, itemKey(record.ClaimedKey(claim)), NoLimit))
}

// FindingsAwaiting returns the findings that are IN_RETEST for the claim that bought one entry of a retest.
func FindingsAwaiting(tx *Tx, ref marker.RetestRef) []*record.Finding {
	return findingsAwaiting(tx, &record.Retest{Refs: []marker.RetestRef{ref}})
}

// findingsAwaiting returns the findings that are IN_RETEST for the claims that a retest serves.
func findingsAwaiting(tx *Tx, r *record.Retest) (findings []*record.Finding) {
	for _, item := range servedItems(r) {
		findings = append(findings, Findings.All(tx, findingsByItem.List(tx, itemKey(item), NoLimit))...)
	}
	return findings
}
