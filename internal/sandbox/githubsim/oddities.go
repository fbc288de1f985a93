package githubsim

import "slices"

// withOddRow puts a row of no use in the middle of a page, if Options.OddRows asks for it.
func (c *call) withOddRow(rows []any) []any {
	if !c.opts.OddRows || len(rows) == 0 {
		return rows
	}
	odd := []any{nil, "redacted", object{}, object{"id": "none", "event": 7, "body": []int{1}, "created_at": "", "updated_at": 0}}
	return slices.Insert(rows, len(rows)/2, odd[len(rows)%len(odd)])
}

// withOddMembers gives the named members types that GitHub's description does not allow, if Options.OddMembers asks for it.
func (c *call) withOddMembers(o object, members string) object {
	if c.opts.OddMembers {
		with(o, []any{"odd", 1.5}, members)
	}
	return o
}
