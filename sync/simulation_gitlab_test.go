package sync

// This file is what the simulation does differently on GitLab.

import (
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
)

func (r *remote) becomeGitLab() {
	r.Desk, r.keys = gitlabsim.New(gitlabsim.Options{}), "type: gitlab"
	r.place, r.second, r.other = "acme/web/shop", "acme/app", "acme/web/ops"
}

// gitLabHabits has the switches that a cycle can meet. One of GraphQL and the note must show where an issue was moved to.
var gitLabHabits = map[string]func(*gitlabsim.Options){
	"roles by invitation":        func(o *gitlabsim.Options) { o.InvitedRoles, o.NoTokenInfo = true, true },
	"no GraphQL":                 func(o *gitlabsim.Options) { o.NoGraphQL, o.NoMoveNote = true, false },
	"moves leave nothing behind": func(o *gitlabsim.Options) { o.MoveCleansUp, o.NoMoveNote = true, !o.NoGraphQL },
	"copies have the close":      func(o *gitlabsim.Options) { o.MoveCopiesClose = true },
	"sparse pages":               func(o *gitlabsim.Options) { o.SparsePages, o.ExclusiveAfter = true, true },
	"labels only touch":          func(o *gitlabsim.Options) { o.ThrottleLabels = true },
	"late note times":            func(o *gitlabsim.Options) { o.LateNoteStamps = true },
	"odd events": func(o *gitlabsim.Options) {
		o.ReopenedAsOpened, o.ReverseEvents, o.NullEvents, o.StateNotes = true, true, true, true
	},
	"no events for first labels": func(o *gitlabsim.Options) { o.NoFirstLabels = true },
	"no repeated close":          func(o *gitlabsim.Options) { o.RefusesRepeats = true },
	"the old extractor":          func(o *gitlabsim.Options) { o.OldExtractor = true },
}

// hiddenByGitLab excuses a /duplicate that gets no reply because the issue that it names was deleted before a clean cycle
// could read it. GitLab keeps only a system note of that command, and lists it only for those who can read the other issue.
func (w *world) hiddenByGitLab(t trackedTicket, c sandbox.Comment) bool {
	_, onGitLab := t.remote.Desk.(*gitlabsim.Server)
	key, isDuplicate := strings.CutPrefix(c.Body, "/duplicate ")
	return onGitLab && isDuplicate && slices.ContainsFunc(t.remote.tracked(), func(other trackedTicket) bool {
		return other.deleted && other.named(key) && other.awaySince.After(c.Created) &&
			!slices.ContainsFunc(w.cleanCycles, func(p period) bool { return p.from.After(c.Created) && p.to.Before(other.awaySince) })
	})
}

// asTyped returns a command as people type it. GitLab would swallow these two without their full stop.
func (r *remote) asTyped(command string) string {
	if _, isGitLab := r.Desk.(*gitlabsim.Server); isGitLab && (command == "/approve" || command == "/status") {
		return command + "."
	}
	return command
}
