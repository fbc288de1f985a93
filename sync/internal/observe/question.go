package observe

import (
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// MayWrite settles what the reads so far have put in doubt: the key's account, and findings
// that were not found. It reports false while a question is open, and the platform is then failing.
func MayWrite(c *cycle.Cycle) bool {
	if !c.Effects.Rereads() {
		return trust(c).Question == nil
	}
	if !c.Platform.Stopped() {
		weighMissing(c)
	}
	if stored, account := trust(c).Account, c.Client.Account(); stored != "" && account != stored {
		_ = checkAccount(c) // It makes no request, and stores its question.
	}
	question := trust(c).Question
	if question != nil {
		c.Platform.Down(setup.Question{Trouble: *question})
	}
	return question == nil
}

func trust(c *cycle.Cycle) (t record.Trust) {
	c.View(func(tx *ledger.Tx) { t = tx.Trust() })
	return t
}

// checkAccount remembers the key's account, and returns a [setup.Question] if it has changed.
func checkAccount(c *cycle.Cycle) error {
	account := c.Client.Account()
	if t := trust(c); account == "" || account == t.Account && t.OtherAccount == "" {
		return nil
	}
	question, err := c.AccountQuestion(c.Ctx, c.Store)
	if err != nil {
		return err
	}
	c.Update(func(tx *ledger.Tx) {
		tx.ChangeTrust(func(t *record.Trust) {
			if t.OtherAccount = ""; question == nil {
				t.Account = account
			} else {
				t.OtherAccount = account
			}
			setQuestion(t, plan.AccountChanged, question)
		})
	})
	if question == nil {
		return nil
	}
	c.Identity = nil // The next cycle identifies the key again, in case it has been put back.
	return setup.Question{Trouble: *question}
}

// setQuestion opens or updates the question with a reason. With nil it withdraws it.
func setQuestion(t *record.Trust, reason plan.Reason, question *record.Trouble) {
	switch {
	case question != nil && t.Asks(string(reason)):
		question.Since = t.Question.Since
	case question != nil:
		question.Since = cycle.Now()
	case !t.Asks(string(reason)):
		return
	}
	t.Question = question
}
