package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
)

func TestCommandWithALateStampIsCarriedOutInAnOddRepository(t *testing.T) {
	w := gitHubWorld(t)
	w.github().Set(func(o *githubsim.Options) {
		o.LateCommentStamps, o.CustomProperties, o.OddMembers, o.OddRows = true, true, true, true
	})
	id, key := w.fileAndClaim("Injection")
	w.Comment(sandbox.Approver, key, "/verified")
	w.once()
	w.wantStatus("REMEDIATED", id)
	w.wantNoMoreWrites()
}

func TestCommandOnceSeenAsEditedStaysInert(t *testing.T) {
	w := gitHubWorld(t)
	id, key := w.fileAndClaim("Injection")
	// The edit comes in the next second, where only GraphQL tells it from a late stamp.
	awaitNextSecond()
	comment := w.Comment(sandbox.Approver, key, "Looking at it.")
	time.Sleep(time.Second)
	w.EditComment(sandbox.Engineer, key, comment, "/verified")
	w.gate.Inject(func(r *http.Request) sandbox.Fault {
		if sandbox.IsWrite(r) {
			return sandbox.Answer(http.StatusForbidden, `{"message":"Resource not accessible by personal access token"}`)
		}
		return nil
	})
	w.try("once")

	w.gate.Inject(nil)
	w.github().Set(func(o *githubsim.Options) { o.NoGraphQL = true })
	w.fullCycle()
	w.wantStatus("IN_RETEST", id)
	wantContains(t, strings.Join(w.botComments(key), "\n"), "was edited")
}
