package sync

// This file is what the simulation does differently on GitLab.

import "github.com/findingsync/findingsync/internal/sandbox/gitlabsim"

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
