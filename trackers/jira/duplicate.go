package jira

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/findingsync/findingsync/trackers"
)

var _ trackers.DuplicateCloser = (*tracker)(nil)

// CloseAsDuplicate implements [trackers.DuplicateCloser]. It links first, because a workflow can
// make a closed ticket read-only. Jira ignores a link that it has already.
func (t *tracker) CloseAsDuplicate(ctx context.Context, ref, original trackers.Ref) (trackers.Ticket, error) {
	s, err := t.begin(ctx)
	if err != nil {
		return trackers.Ticket{}, err
	}
	// Jira declines if linking is switched off or not permitted. Data Center says the latter with a 401.
	if err := linkDuplicate(s, ref, original); err != nil && !isDeclined(err) {
		return trackers.Ticket{}, err
	}
	ticket, err := setState(s, ref, trackers.Duplicate)
	return ticket, s.orBadCredential(err)
}

// linkType is a kind of link. Outward and Inward are its phrases, as in "duplicates" and "is duplicated by".
type linkType struct{ Name, Inward, Outward string }

func saysDuplicates(phrase string) bool { return normalizeName(phrase) == "duplicates" }

// linkDuplicate does nothing on a site that has no link type for duplicates. An administrator can rename the stock one.
func linkDuplicate(s *session, ref, original trackers.Ref) error {
	var site struct{ IssueLinkTypes []linkType }
	if err := s.get("read Jira's link types", "issueLinkType", &site); err != nil {
		return err
	}
	at := slices.IndexFunc(site.IssueLinkTypes, func(l linkType) bool {
		return named{Name: l.Name}.among([]string{"Duplicate"}) || saysDuplicates(l.Outward) || saysDuplicates(l.Inward)
	})
	if at < 0 {
		return nil
	}
	// The ticket that is sent as inwardIssue is the one that shows the outward phrase.
	kind, inward, outward := site.IssueLinkTypes[at], ref, original
	if saysDuplicates(kind.Inward) && !saysDuplicates(kind.Outward) {
		inward, outward = original, ref
	}
	link := object{"type": object{"name": kind.Name}, "inwardIssue": linkEnd(inward), "outwardIssue": linkEnd(outward)}
	return s.write("link "+cmp.Or(ref.Key, ref.ID)+" to its original", http.MethodPost, "issueLink", link, nil)
}

// linkEnd names a ticket in a link. A key still leads to its ticket after a move.
func linkEnd(ref trackers.Ref) object {
	if ref.Key == "" {
		return byID(ref.ID)
	}
	return object{"key": ref.Key}
}
