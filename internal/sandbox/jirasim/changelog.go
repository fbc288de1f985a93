package jirasim

import (
	"strings"
)

func (c *call) entryJSON(e entry) object {
	out := object{"id": e.id, "created": c.timestamp(e.at), "items": each(e.items, func(it item) object {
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

// embeddedChangelog is the result of expand=changelog. Data Center gives every entry, oldest first.
// Cloud gives only the newest entries, newest first.
func (c *call) embeddedChangelog(v *version, listed bool) object {
	shown := v.history
	if !c.opt.DataCenter {
		shown = pageOf(reversed(shown), 0, c.opt.pageSize(pick(listed, 40, 100)))
	}
	return object{"startAt": 0, "maxResults": len(shown), "total": len(v.history), "histories": each(shown, c.entryJSON)}
}

func (c *call) getChangelog(is *issue) reply {
	return okay(paged(c, "values", is.history, 100, 100, c.entryJSON))
}
