package setup

import (
	"context"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Question is the error for a question that a person must answer before anything is written.
type Question struct{ record.Trouble }

func (q Question) Error() string { return q.Detail + "; " + q.Remedy }

// AccountQuestion returns the question to ask if the key that was identified last is of another account than the
// state, or nil. A state file from before accounts were stored is of the account that has any of its sessions.
func (s *Setup) AccountQuestion(ctx context.Context, store *state.Store) (question *record.Trouble, err error) {
	account, before, findings := s.Client.Account(), "", 0
	err = ledger.View(store, func(tx *ledger.Tx) { before, findings = tx.Trust().Account, tx.Total(ledger.CountFindings) })
	switch {
	case err != nil, account == "", account == before, before == "" && findings == 0:
		return nil, err
	case before != "":
		return plan.AskAboutAccount(before, account), nil
	}
	sessions, err := s.Client.Sessions(ctx, time.Time{})
	if err != nil {
		return nil, err
	}
	err = ledger.View(store, func(tx *ledger.Tx) {
		if !slices.ContainsFunc(sessions, func(listed model.Session) bool { return ledger.Sessions.Get(tx, listed.ID) != nil }) {
			question = plan.AskAboutAccount("", account)
		}
	})
	return question, err
}
