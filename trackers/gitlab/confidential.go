package gitlab

// GitLab drops the confidential flag without a word if the account may not set it. This file keeps that to one issue:
// its text is taken out, and the project gets no further finding until a trial shows that the flag holds again.

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
	"github.com/findingsync/findingsync/trackers/rest"
)

// Issues are recognised by withdrawnText and trialText, so those must not change.
const (
	withdrawnText = "GitLab did not make this issue confidential, so its text was taken out. See the finding on the pentest platform."
	trialText     = "GitLab has ignored the confidential flag, so findingsync files nothing here until it can make an issue confidential. This one has no finding."
	trialTitle    = "findingsync: a trial of confidential issues"
	passedText    = "findingsync can make issues confidential again. This one was only a trial."

	confidentialRemedy = "give the account a role that may set confidentiality"
)

func (i issue) startsWith(text string) bool {
	_, body := markdown.Split(i.Description)
	return strings.HasPrefix(body, text)
}

// dropKey returns the key in Memory that is set when GitLab drops the flag in a project, and cleared when a trial passes there.
func dropKey(p project) string { return "drops-confidential/" + p.id() }

// withdraw takes the text out of a new issue that GitLab has left in the open. It returns the issue as it then is.
func (t *tracker) withdraw(ctx context.Context, f *filing, made issue, marker string) (_ issue, warning string) {
	t.memory.Remember(dropKey(f.project), "yes")
	f.dropsConfidential = true
	emptied, err := t.update(ctx, "take the text out of", made, map[string]any{"description": markdown.Join(marker, withdrawnText)})
	if err != nil {
		return made, made.key() + " is not confidential, and its text could not be taken out: make it confidential now"
	}
	return emptied, made.key() + " is not confidential, so its text was taken out"
}

// findDrop reports whether GitLab has dropped the flag in a project, and no trial has passed since. It also returns the
// withdrawn issue or the trial that shows it, if that is still there. Memory knows of an issue that
// has been deleted, and the project's issues know what a crash or a lost state file took from Memory.
func (t *tracker) findDrop(ctx context.Context, p project) (sign issue, dropped bool, err error) {
	self, err := t.account(ctx)
	if err != nil {
		return sign, false, err
	}
	dropped = t.memory.Recall(dropKey(p)) != ""
	query := url.Values{"state": {"all"}, "author_id": {self.ID}, "order_by": {"created_at"}, "sort": {"desc"}}
	newest := pager[issue]{client: &t.client, op: "list the issues of " + p.Path, path: projectAt(p.place()) + "/issues", query: query, shrunk: 1}
	var page []issue
	for len(page) == 0 && !newest.done {
		if page, _, err = newest.next(ctx); err != nil {
			return sign, false, err
		}
	}
	for _, found := range page {
		if found.startsWith(withdrawnText) || found.startsWith(trialText) {
			return found, true, nil
		}
		if found.Confidential {
			break
		}
	}
	return sign, dropped, nil
}

// confirmConfidential fails if there is reason to think that GitLab would leave a new issue in the open.
func (t *tracker) confirmConfidential(ctx context.Context, op string, f *filing) error {
	if !f.dropsConfidential && (!t.searched[f.id()] || t.memory.Recall(dropKey(f.project)) != "") {
		sign, dropped, err := t.findDrop(ctx, f.project)
		if dropped {
			t.memory.Remember(dropKey(f.project), "yes")
			var holds bool
			if holds, err = t.tryConfidential(ctx, f.project, sign); holds {
				t.memory.Remember(dropKey(f.project), "")
			}
			f.dropsConfidential = err == nil && !holds
		}
		if err != nil { // Whatever became of the trial, no ticket was made.
			return rest.Reclassify(err, trackers.Unknown, trackers.Transient)
		}
		t.searched[f.id()] = true
	}
	if f.dropsConfidential {
		return rest.Refusal(op, "GitLab ignores the confidential flag there", confidentialRemedy)
	}
	return nil
}

// tryConfidential sets the flag on an issue that has no finding's text, and reports whether it holds. That
// issue is sign, unless it is gone, or a person has made it confidential so that it can prove nothing.
func (t *tracker) tryConfidential(ctx context.Context, p project, sign issue) (holds bool, err error) {
	var tried issue
	if sign.wellFormed() && !sign.Confidential {
		tried, err = t.update(ctx, "set the confidential flag of", sign, map[string]any{"confidential": true})
	} else {
		t.endTrial(ctx, sign, trialText)
		fields := map[string]any{"title": trialTitle, "description": trialText, "confidential": true}
		tried, err = t.writeIssue(ctx, "try a confidential issue in "+p.Path, http.MethodPost, projectAt(p.place())+"/issues", fields)
	}
	if err != nil || !tried.Confidential {
		return false, err
	}
	t.endTrial(ctx, tried, passedText)
	return true, nil
}

// endTrial closes an issue if it is a trial. A failure only leaves it open, which is no reason to hold up findings.
func (t *tracker) endTrial(ctx context.Context, i issue, text string) {
	if !i.startsWith(trialText) {
		return
	}
	fields := map[string]any{"description": text}
	if !i.closed() {
		fields["state_event"] = "close"
	}
	_, _ = t.update(ctx, "close", i, fields)
}
