package gitea

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/labels"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	maxLabel    = 50 // characters, as in Gitea's own form
	plainColour = "#d4d4d8"
)

// labelStyles has the colour and description of the labels that the engine uses.
var labelStyles = map[string]struct{ colour, description string }{
	"severity:critical":  {"#8b0000", "Critical severity"},
	"severity:high":      {"#d93f0b", "High severity"},
	"severity:medium":    {"#f5a623", "Medium severity"},
	"severity:low":       {"#f7e26b", "Low severity"},
	"severity:info":      {"#bfdadc", "Informational"},
	"severity:unknown":   {"#9ca3af", "Not scored yet"},
	"security":           {"#5319e7", "A security finding"},
	"awaiting-deploy":    {"#7fb2f0", "The fix waits to be deployed"},
	"awaiting-retest":    {"#1d76db", "The fix waits for a retest"},
	"needs-verification": {"#0e8a8a", "An approver has to confirm the fix"},
	"needs-decision":     {"#d876e3", "An approver has to decide"},
	"possible-duplicate": {"#cfd3d7", "May be the same bug as another ticket"},
	"overdue":            {"#e11d21", "Past its due date"},
}

// labelIDs returns an id for each fitted name, and creates the labels that the
// repository lacks. With an error, it returns the ids found so far.
func (t *tracker) labelIDs(ctx context.Context, repo repositoryName, names []string) ([]int64, error) {
	if len(names) == 0 {
		return nil, nil
	}
	// The list is not cached, because Gitea silently ignores the id of a label that has been deleted.
	known, err := list[label](ctx, &t.client, "list the labels of "+repo.FullName, repo.path()+"/labels", url.Values{})
	if err != nil {
		return nil, err
	}
	// Names need not be unique, so the oldest label wins.
	slices.SortFunc(known, func(a, b label) int { return cmp.Compare(a.ID, b.ID) })
	var ids []int64
	for _, name := range names {
		if i := slices.IndexFunc(known, func(l label) bool { return l.Name == name }); i >= 0 {
			ids = append(ids, known[i].ID)
		} else if err == nil {
			var made label
			fields := map[string]string{"name": name, "color": cmp.Or(labelStyles[name].colour, plainColour), "description": labelStyles[name].description}
			if err = t.write(ctx, "create a label in "+repo.FullName, http.MethodPost, repo.path()+"/labels", fields, &made); err == nil {
				ids = append(ids, made.ID)
			}
		}
	}
	// Even if a label may have been created, no ticket was changed and the next try lists the labels again.
	return ids, rest.Reclassify(err, trackers.Unknown, trackers.Transient)
}

func (t *tracker) addLabels(ctx context.Context, to issue, names []string) error {
	present := to.labelNames()
	names = slices.DeleteFunc(labels.Fit(names, maxLabel), func(name string) bool { return slices.Contains(present, name) })
	ids, err := t.labelIDs(ctx, to.Repository, names)
	if err != nil || len(ids) == 0 {
		return err
	}
	return t.write(ctx, "label "+to.key(), http.MethodPost, to.path()+"/labels", map[string]any{"labels": ids}, &[]label{})
}

func (t *tracker) removeLabels(ctx context.Context, from issue, unwanted func(label) bool) error {
	for _, l := range from.Labels {
		if !unwanted(l) {
			continue
		}
		if err := t.write(ctx, "take a label off "+from.key(), http.MethodDelete, from.path()+"/labels/"+l.id(), nil, nil); err != nil {
			return err
		}
	}
	return nil
}
