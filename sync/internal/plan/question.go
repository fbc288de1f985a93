package plan

// This file decides when a change on the platform is so sweeping that a person must say it is meant.
// Nothing is written anywhere while such a question is open.

import (
	"fmt"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// FewestVanished is the smallest number of findings whose disappearance can raise a question.
const FewestVanished = 10

// AskAboutAccount returns the question for a key of another account. Before is empty if the state does not name one.
func AskAboutAccount(before, now string) *record.Trouble {
	detail := "the API key belongs to account " + now + ", but the tickets are those of account " + before
	if before == "" {
		detail = "the API key belongs to account " + now + ", which has none of the sessions that are known"
	}
	return &record.Trouble{
		Reason: string(AccountChanged), Detail: detail + ", so nothing is written",
		Remedy: "put the earlier key back; or if this is meant, run `findingsync confirm " + string(AccountChanged) + "`, and findings that this account lacks count as deleted",
	}
}

// AskAboutVanished returns the question for so many missing findings out of all, or nil if they are few enough to count as deleted.
func AskAboutVanished(missing, all int) *record.Trouble {
	if missing < FewestVanished || 2*missing <= all {
		return nil
	}
	return &record.Trouble{
		Reason: string(FindingsVanished), Detail: fmt.Sprintf("%d of %d findings have vanished from the platform at once, so nothing is written", missing, all),
		Remedy: "restore them, or the key's access to them; or if they were deleted, run `findingsync confirm " + string(FindingsVanished) + "`",
	}
}

// SampleSessions returns at most n of the sessions. If there are more, it takes those of n evenly
// spaced findings, so that a loss of most findings shows in it wherever they were.
func SampleSessions(sessions []*record.Session, n int) (sample []*record.Session) {
	if len(sessions) <= n {
		return sessions
	}
	all, passed := 0, 0
	for _, s := range sessions {
		all += len(s.Findings)
	}
	for _, s := range sessions {
		before := passed
		if passed += len(s.Findings); passed > before && passed*n/all > before*n/all {
			sample = append(sample, s)
		}
	}
	return sample
}
