package jirasim

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// row is an issue in the version that the search index holds, which may be out of date.
type row struct {
	is *issue
	v  *version
}

type predicate func(row) bool

func never(row) bool { return false }

// compiler turns JQL clauses into predicates, and collects the errors that Jira would report.
type compiler struct {
	*call
	at            time.Time
	problems      []string
	unknownIssues []string // errors about issue keys and ids that do not exist, which Cloud ignores by default
	relative      bool     // the query has a time such as -5m, so its result depends on the clock
}

func (k *compiler) reject(format string, args ...any) predicate {
	k.problems = append(k.problems, k.message(format, args...))
	return never
}

// compile pushes negation down to the comparisons, as Jira does: so NOT, like !=, skips empty fields.
func (k *compiler) compile(cl *clause, negated bool) predicate {
	switch cl.op {
	case "not":
		return k.compile(cl.parts[0], !negated)
	case "and", "or":
		parts := each(cl.parts, func(part *clause) predicate { return k.compile(part, negated) })
		decisive := (cl.op == "or") != negated
		return func(r row) bool {
			for _, part := range parts {
				if part(r) == decisive {
					return decisive
				}
			}
			return !decisive
		}
	}
	if negated {
		cl = &clause{op: opposites[cl.op], field: cl.field, values: cl.values}
	}
	if strings.HasPrefix(cl.op, "is") && !cl.values[0].empty() {
		return k.reject("Operator '%s' supports only EMPTY or NULL.", cl.op)
	}
	switch cl.field {
	case "created", "updated":
		return k.compareTime(cl)
	case "id", "key":
		return k.compareIssue(cl)
	case "summary", "description", "comment", "text":
		return k.compareText(cl)
	}
	return k.compareName(cl)
}

var opposites = map[string]string{
	"=": "!=", "!=": "=", "in": "not in", "not in": "in", "is": "is not", "is not": "is",
	">": "<=", "<=": ">", "<": ">=", ">=": "<", "~": "!~", "!~": "~",
}

func (cl *clause) includes() bool { return cl.op == "=" || cl.op == "in" || cl.op == "is" }

func (cl *clause) excludes() bool { return cl.op == "!=" || cl.op == "not in" || cl.op == "is not" }

func (k *compiler) unsupported(cl *clause) predicate {
	return k.reject("The operator '%s' is not supported by the '%s' field.", cl.op, cl.field)
}

// operatorResults gives the result of each operator when the left side is less than, equal to and
// greater than the right.
var operatorResults = map[string][3]bool{
	"<": {true, false, false}, "<=": {true, true, false}, "=": {false, true, false},
	">": {false, false, true}, ">=": {false, true, true}, "!=": {true, false, true},
}

func (k *compiler) ordered(cl *clause, compare func(row) int) predicate {
	holds, ok := operatorResults[cl.op]
	if !ok {
		return k.unsupported(cl)
	}
	return func(r row) bool { return holds[compare(r)+1] }
}

var (
	period     = regexp.MustCompile(`^[-+]?(\d+[wdhm] *)*\d+[wdhm]?$`)
	periodPart = regexp.MustCompile(`(\d+)([wdhm]?)`)
	periodUnit = map[string]time.Duration{"w": 168 * time.Hour, "d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "": time.Minute}
)

func (k *compiler) parseTime(t token) (time.Time, bool) {
	if millis, err := strconv.ParseInt(t.text, 10, 64); err == nil && t.kind == word {
		return time.UnixMilli(millis).Truncate(pick(k.opt.RoundEpoch, time.Minute, time.Millisecond)), true
	}
	if t == (token{function, "now"}) || period.MatchString(t.text) {
		var d time.Duration
		for _, part := range periodPart.FindAllStringSubmatch(t.text, -1) {
			n, _ := strconv.Atoi(part[1])
			d += time.Duration(n) * periodUnit[part[2]]
		}
		k.relative = true
		return k.at.Add(pick(t.text[0] == '-', -d, d)), true
	}
	for _, layout := range []string{"2006-1-2 15:04", "2006/1/2 15:04", "2006-1-2", "2006/1/2"} {
		if at, err := time.ParseInLocation(layout, t.text, k.zone()); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

func (k *compiler) compareTime(cl *clause) predicate {
	if cl.values[0].empty() {
		return func(row) bool { return cl.excludes() }
	}
	at, ok := k.parseTime(cl.values[0])
	if !ok {
		return k.reject("Date value '%s' for field '%s' is invalid.", cl.values[0].text, cl.field)
	}
	created := cl.field == "created"
	return k.ordered(cl, func(r row) int { return pick(created, r.is.created, r.v.updated).Compare(at) })
}

func (k *compiler) compareIssue(cl *clause) predicate {
	ranged := !cl.includes() && !cl.excludes()
	if n, err := strconv.Atoi(cl.values[0].text); err == nil && ranged {
		return k.ordered(cl, func(r row) int { return cmp.Compare(r.is.number, n) })
	}
	listed := map[*issue]bool{}
	for _, value := range cl.values {
		is := k.visibleIssue(value.text)
		_, notID := strconv.Atoi(value.text)
		switch {
		case is != nil && ranged:
			return k.ordered(cl, func(r row) int {
				return pick(r.v.project == is.project, compareKeys(r.v.key, is.key), pick(cl.op[0] == '>', -1, 1))
			})
		case is != nil:
			listed[is] = true
		case value.empty(), notID == nil && k.opt.SkipDeadIDs:
		default:
			k.unknownIssues = append(k.unknownIssues, k.message("An issue with key '%s' does not exist for field '%s'.", value.text, cl.field))
		}
	}
	includes := cl.includes()
	return func(r row) bool { return !ranged && listed[r.is] == includes }
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// compareText matches words and ignores punctuation; within inner quotes the words must be adjacent.
func (k *compiler) compareText(cl *clause) predicate {
	sought, wanted := cl.values[0].text, words(cl.values[0].text)
	if cl.op != "~" && cl.op != "!~" {
		return k.unsupported(cl)
	}
	if len(wanted) == 0 || strings.ContainsAny(sought[:1], "*?") {
		return k.reject("The text query '%s' for field '%s' is not valid.", sought, cl.field)
	}
	if sought[0] == '"' {
		wanted = []string{strings.Join(wanted, " ")}
	}
	ending := pick(strings.HasSuffix(sought, "*"), "", " ")
	matches := func(text string) bool {
		text = " " + strings.Join(words(text), " ") + " "
		return !slices.ContainsFunc(wanted, func(w string) bool { return !strings.Contains(text, " "+w+ending) })
	}
	in := func(field string) bool { return cl.field == field || cl.field == "text" }
	return func(r row) bool {
		found := in("summary") && matches(r.v.summary) ||
			in("description") && matches(plainText(r.v.values["description"])) ||
			in("comment") && slices.ContainsFunc(r.v.comments, func(m comment) bool { return matches(plainText(m.Body)) })
		return found == (cl.op == "~")
	}
}

// namesOf has a getter for each JQL field whose value is a single name.
var namesOf = map[string]func(row) string{
	"project":        func(r row) string { return r.v.project.Key },
	"status":         func(r row) string { return r.v.status.Name },
	"statuscategory": func(r row) string { return r.v.status.Category },
	"issuetype":      func(r row) string { return r.v.issueType },
	"resolution":     func(r row) string { return r.v.resolution },
	"priority":       func(r row) string { return r.v.priority },
	"creator":        func(r row) string { return r.is.creator },
	"reporter":       func(r row) string { return r.v.reporter },
	"assignee":       func(r row) string { return r.v.assignee },
}

func (k *compiler) compareName(cl *clause) predicate {
	nameOf := namesOf[cl.field]
	if nameOf == nil && cl.field != "labels" {
		return k.reject("Field '%s' does not exist or you do not have permission to view it.", cl.field)
	}
	includes := cl.includes()
	if !includes && !cl.excludes() {
		return k.unsupported(cl)
	}
	listed := map[string]bool{} // "" stands for EMPTY
	for _, value := range cl.values {
		name, ok := k.resolve(cl.field, value)
		if !ok {
			return k.reject("The value '%s' does not exist for the field '%s'.", value.text, cl.field)
		}
		listed[name] = true
	}
	return func(r row) bool {
		var empty, found bool
		if nameOf == nil {
			empty, found = len(r.v.labels) == 0, slices.ContainsFunc(r.v.labels, func(l string) bool { return listed[l] })
		} else {
			name := nameOf(r)
			empty, found = name == "", listed[name]
		}
		return pick(empty, includes && listed[""], found == includes)
	}
}

// resolve finds the stored name that a value of JQL stands for.
func (k *compiler) resolve(field string, t token) (string, bool) {
	switch {
	case t.empty(), field == "resolution" && t.is("unresolved"):
		return "", true
	case field == "creator", field == "reporter", field == "assignee":
		if t.kind == function {
			return k.caller, t.text == "currentuser"
		}
		return t.text, k.accounts[t.text] != nil
	case t.kind == function:
		return "", false
	case field == "labels":
		return t.text, t.text != "" && !strings.Contains(t.text, " ")
	case field == "statuscategory":
		for key, category := range categories {
			if strings.EqualFold(t.text, key) || strings.EqualFold(t.text, category.name) || t.text == strconv.Itoa(category.id) {
				return key, true
			}
		}
	}
	for _, p := range k.visibleProjects() {
		if field == "project" && (t.text == p.id || strings.EqualFold(t.text, p.Key) || strings.EqualFold(t.text, p.Name)) {
			return p.Key, true
		}
		kind, names := p.fieldValues(field)
		for _, name := range names {
			if strings.EqualFold(t.text, name) || t.text == k.id(kind, name) {
				return name, true
			}
		}
	}
	return "", false
}

// fieldValues lists the values that a field can have in the project, and the kind to pass to Server.id for their ids.
func (p *project) fieldValues(field string) (kind string, names []string) {
	switch field {
	case "status":
		return p.scope(field), each(p.Statuses, func(s Status) string { return s.Name })
	case "issuetype":
		return p.scope(field), p.IssueTypes
	case "resolution":
		return field, p.Resolutions
	case "priority":
		return field, p.Priorities
	}
	return field, nil
}

func compareKeys(a, b string) int {
	projectA, numberA, _ := strings.Cut(a, "-")
	projectB, numberB, _ := strings.Cut(b, "-")
	return cmp.Or(cmp.Compare(projectA, projectB), cmp.Compare(len(numberA), len(numberB)), cmp.Compare(numberA, numberB))
}

// sorter orders rows as asked, and otherwise newest first.
func (k *compiler) sorter(order []ordering) func(a, b row) int {
	comparisons := each(order, func(o ordering) func(a, b row) int {
		switch nameOf := namesOf[o.field]; {
		case o.field == "id":
			return func(a, b row) int { return a.is.number - b.is.number }
		case o.field == "key":
			return func(a, b row) int { return compareKeys(a.v.key, b.v.key) }
		case o.field == "created":
			return func(a, b row) int { return a.is.created.Compare(b.is.created) }
		case o.field == "updated":
			return func(a, b row) int { return a.v.updated.Compare(b.v.updated) }
		case nameOf != nil:
			return func(a, b row) int { return cmp.Compare(nameOf(a), nameOf(b)) }
		}
		k.reject("Not able to sort using field '%s'.", o.field)
		return func(row, row) int { return 0 }
	})
	return func(a, b row) int {
		for i, compare := range comparisons {
			if n := compare(a, b); n != 0 {
				return pick(order[i].descending, -n, n)
			}
		}
		return b.is.number - a.is.number
	}
}
