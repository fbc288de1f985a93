package jirasim

// embeddedChangelog is the result of expand=changelog. Data Center gives every entry, oldest first.
// Cloud gives only the newest entries, newest first.
func embeddedChangelog(c *call, v *version, listed bool) object {
	shown := v.history
	if !c.opt.DataCenter {
		shown = pageOf(reversed(shown), 0, c.opt.pageSize(pick(listed, 40, 100)))
	}
	return object{"startAt": 0, "maxResults": len(shown), "total": len(v.history), "histories": each(shown, c.entryJSON)}
}

func getChangelog(c *call, is *issue) reply {
	return okay(paged(c, "values", is.history, 100, 100, c.entryJSON))
}
