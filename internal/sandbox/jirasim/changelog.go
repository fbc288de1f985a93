package jirasim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

func (c *call) entryJSON(e entry) object {
	out := object{"id": e.id, "created": c.stamp(e.at), "items": each(e.items, func(it item) object {
		change := object{
			"field": it.field, "fieldtype": pick(strings.HasPrefix(it.fieldID, "customfield_"), "custom", "jira"),
			"from": orNull(it.from), "fromString": orNull(it.fromString), "to": orNull(it.to), "toString": orNull(it.toString),
		}
		if !c.opt.DataCenter && it.fieldID != "" {
			change["fieldId"] = it.fieldID
		}
		return change
	})}
	if !c.opt.NoHistoryAuthor {
		out["author"] = c.user(e.author)
	}
	return out
}

// embeddedChangelog is whole and oldest first on Data Center; Cloud shows the newest entries, newest first.
func (c *call) embeddedChangelog(v *version, listed bool) object {
	shown := v.history
	if !c.opt.DataCenter {
		shown = span(reversed(shown), 0, c.opt.page(pick(listed, 40, 100)))
	}
	return object{"startAt": 0, "maxResults": len(shown), "total": len(v.history), "histories": each(shown, c.entryJSON)}
}

func (c *call) getChangelog(is *issue) reply {
	return okay(paged(c, "values", is.history, 100, 100, c.entryJSON))
}

func (c *call) bulkChangelog() reply {
	var in struct {
		IssueIDsOrKeys, FieldIDs []string
		MaxResults               int
		NextPageToken            string
	}
	if refusal := c.decode(&in); refusal.failed() {
		return refusal
	}
	if n := len(in.IssueIDsOrKeys); n < 1 || n > 1000 || len(in.FieldIDs) > 10 || in.MaxResults < 0 || in.MaxResults > 10000 {
		return c.fail(400, "The request must name 1 to 1000 issues, at most 10 fields and at most 10000 results.")
	}
	after, err := strconv.ParseInt(cmp.Or(in.NextPageToken, "0"), 36, 64)
	if err != nil {
		return c.fail(400, "The page token is invalid.")
	}
	type row struct {
		entry
		issue  string
		serial int64
	}
	var rows []row
	for _, is := range c.visibleIssues(in.IssueIDsOrKeys) {
		for _, e := range is.history {
			e.items = slices.DeleteFunc(slices.Clone(e.items), func(it item) bool {
				return len(in.FieldIDs) > 0 && !slices.Contains(in.FieldIDs, it.fieldID)
			})
			if serial, _ := strconv.ParseInt(e.id, 10, 64); serial > after && len(e.items) > 0 {
				rows = append(rows, row{e, is.id, serial})
			}
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.serial, b.serial) })
	shown := span(rows, 0, c.opt.page(cmp.Or(in.MaxResults, 1000)))
	var order []string
	histories := map[string][]object{}
	for _, r := range shown {
		out := c.entryJSON(r.entry)
		if unit := c.opt.HistoryTimeUnit; unit > 0 {
			out["created"] = r.at.UnixNano() / int64(unit)
		}
		if histories[r.issue] == nil {
			order = append(order, r.issue)
		}
		histories[r.issue] = append(histories[r.issue], out)
	}
	body := object{"issueChangeLogs": each(order, func(id string) object { return object{"issueId": id, "changeHistories": histories[id]} })}
	if len(shown) < len(rows) {
		body["nextPageToken"] = strconv.FormatInt(shown[len(shown)-1].serial, 36)
	}
	return okay(body)
}
