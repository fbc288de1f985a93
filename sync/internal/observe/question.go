package observe

import (
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// MayWrite reports whether the reads so far leave no question for a person to answer.
func MayWrite(c *cycle.Cycle) bool {
	raiseQuestions(c)
	return trust(c).Question == nil
}

// raiseQuestions opens or withdraws the questions about a changed account and about missing findings.
// While one is open, the platform counts as failing.
func raiseQuestions(c *cycle.Cycle) {
	if !c.Effects.Rereads() {
		return
	}
	if !c.Platform.Stopped() {
		weighMissing(c)
	}
	if stored, account := trust(c).Account, c.Client.Account(); stored != "" && account != stored {
		_ = checkAccount(c) // It makes no request, and stores its question.
	}
	if question := trust(c).Question; question != nil {
		c.Platform.Down(setup.Question{Trouble: *question})
	}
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
