package pages

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/internal/params"
	"github.com/findingsync/findingsync/internal/report"
)

// The rows on a page of the list: by default, and at most.
const (
	pageRows    = 50
	maxPageRows = 1000
)

type listView struct {
	Fields, Switches []field
	// Limit is the page's size if the address gives one, which the form then keeps.
	Limit string
	// Chosen says in words which bugs are listed. It is empty if nothing narrows the list.
	Chosen string
	All    bool
	Table  bugTable
	// First and Last number the rows shown, of Total.
	First, Last, Total int
	// These are links. Previous and Next are empty at the ends.
	Start, Previous, Next, WithSettled, Download string
}

// bugTable is the data of the template "bugs".
type bugTable struct {
	Rows []report.Bug
	// Sorts has a link for each order. It is nil for the overview's table, which has fewer columns.
	Sorts map[string]heading
}

// heading is a column's heading, which sorts by it.
type heading struct {
	anchor
	// Sorted is the value of aria-sort, or empty.
	Sorted string
}

func bugQuery(r *http.Request) (report.BugQuery, url.Values, error) {
	values, err := parameters(r)
	if err != nil {
		return report.BugQuery{}, nil, err
	}
	q, err := params.Bugs(values)
	return q, values, err
}

func (s Site) collect(q report.BugQuery) (rows []report.Bug, total int, err error) {
	total, err = s.Source.Bugs(q, func(b report.Bug) error {
		rows = append(rows, b)
		return nil
	})
	return rows, total, err
}

func (s Site) list(r *http.Request) (page, error) {
	q, given, err := bugQuery(r)
	if err != nil {
		return page{}, err
	}
	if q.Limit > maxPageRows {
		return page{}, report.BadQuery(fmt.Sprintf("limit is over %d; the CSV download has every row", maxPageRows))
	}
	v := listView{Limit: given.Get("limit"), All: q.All}
	q.Limit = cmp.Or(q.Limit, pageRows)
	if v.Table.Rows, v.Total, err = s.collect(q); err != nil {
		return page{}, err
	}
	names, namesErr := s.Source.FilterNames()
	status, err := s.Status()
	if err = cmp.Or(namesErr, err); err != nil {
		return page{}, err
	}
	dueWithin := strings.TrimSpace(cmp.Or(given.Get("due-within"), given.Get("due_within")))
	v.Fields, v.Switches = listFields(q, dueWithin, names)
	v.Chosen = describeQuery(q, dueWithin)
	v.First, v.Last = q.Offset+1, q.Offset+len(v.Table.Rows)

	values := valuesOf(slices.Concat(v.Fields, v.Switches))
	v.Download = address("bugs.csv", values)
	values.Set("limit", v.Limit)
	v.Start, v.WithSettled, v.Table.Sorts = address("bugs", values), address("bugs", values, "all", "true"), sortHeadings(q, values)
	if q.Offset > 0 {
		v.Previous = address("bugs", values, "offset", strconv.Itoa(max(0, q.Offset-q.Limit)))
	}
	if q.Offset+q.Limit < v.Total {
		v.Next = address("bugs", values, "offset", strconv.Itoa(q.Offset+q.Limit))
	}
	return page{Title: "Bugs", Template: "list", Body: v, Status: status}, nil
}

func listFields(q report.BugQuery, dueWithin string, names report.Names) (fields, switches []field) {
	orders := optionsOf(report.Orders)
	orders[0].Value = "" // The default stays out of links.
	fields = slices.Concat([]field{{Name: "search", Label: "Title, id or ticket", Type: "search", Value: q.Search}}, filterFields(q.Filter, names), []field{
		menu("waiting", "Waiting for", q.Waiting, append([]option{{"", "Any"}}, optionsOf(report.Waits)...)...),
		menu("due-within", "Due within", dueWithin, option{"", "Any time"}, option{"7d", "7 days"}, option{"30d", "30 days"}),
		menu("sort", "Sort by", strings.TrimPrefix(q.Sort, report.Orders[0]), orders...),
	})
	return fields, []field{checkbox("overdue", "Only overdue", q.Overdue), checkbox("all", "Include settled", q.All), checkbox("reverse", "Reverse order", q.Reverse)}
}

// describeQuery says in words what narrows a list, or nothing.
func describeQuery(q report.BugQuery, dueWithin string) string {
	var parts []string
	add := func(applies bool, part string) {
		if applies {
			parts = append(parts, part)
		}
	}
	filter := describeFilter(q.Filter)
	add(q.Overdue, "overdue")
	add(q.Waiting != "", "waiting for a "+q.Waiting)
	add(dueWithin != "", "due within "+dueWithin)
	add(filter != "", filter)
	add(q.Search != "", "matching “"+q.Search+"”")
	return strings.Join(parts, ", ")
}

// sortHeadings returns links that sort by a column, or that reverse the order if the list is sorted by it already.
func sortHeadings(q report.BugQuery, values url.Values) map[string]heading {
	headings := map[string]heading{}
	for _, column := range []struct {
		order, label string
		descends     bool
	}{{"severity", "Severity", true}, {"title", "Bug", false}, {"found", "Found", true}, {"due", "Due", false}} {
		h := heading{anchor: anchor{column.label, address("bugs", values, "sort", column.order, "reverse", flag(q.Sort == column.order && !q.Reverse))}}
		switch {
		case q.Sort != column.order:
		case column.descends != q.Reverse:
			h.Sorted = "descending"
		default:
			h.Sorted = "ascending"
		}
		headings[column.order] = h
	}
	return headings
}
