package platform

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/model"
)

const maxFieldBytes = 4 << 20

// textFields are a finding's texts, with the members that may hold each.
var textFields = [...]struct {
	name   string
	usual  []string
	target func(*model.Content) *string
}{
	{"title", []string{"title"}, func(c *model.Content) *string { return &c.Title }},
	{"description", []string{"description"}, func(c *model.Content) *string { return &c.Description }},
	{
		"poc", []string{"poc", "proof_of_concept", "proofOfConcept", "poc_text", "PoC", "proof", "steps_to_reproduce", "reproduction_steps"},
		func(c *model.Content) *string { return &c.PoC },
	},
	{"impact", []string{"impact"}, func(c *model.Content) *string { return &c.Impact }},
	{"remediation", []string{"remediation"}, func(c *model.Content) *string { return &c.Remediation }},
}

// fieldNames says which members of a finding hold what, given platform.fields.
type fieldNames struct {
	text     [len(textFields)][]string
	severity string
	cvss     string // empty for every member with cvss in its name
	salt     []byte // hashed with each page, so that a change of platform.fields changes Listing.Digest
}

func newFieldNames(configured map[string]string) fieldNames {
	f := fieldNames{severity: cmp.Or(configured["severity"], "severity"), cvss: configured["cvss"], salt: fmt.Appendf(nil, "%q", configured)}
	for i, field := range textFields {
		f.text[i] = field.usual
		if name := configured[field.name]; name != "" {
			f.text[i] = []string{name}
		}
	}
	return f
}

// lookup finds a member by its name, or a nested one by a dotted path.
func (o object) lookup(path string) (any, bool) {
	if value, ok := o[path]; ok {
		return value, true
	}
	outer, rest, _ := strings.Cut(path, ".")
	if inner, ok := o[outer].(map[string]any); ok {
		return object(inner).lookup(rest)
	}
	return nil, false
}

// firstText returns the first of the members that has text, or else the first that is present.
func (o object) firstText(names []string) (text, member string) {
	for _, name := range names {
		value, present := o.lookup(name)
		if text := anyAsText(value); text != "" {
			return text, name
		}
		if present && member == "" {
			member = name
		}
	}
	return "", member
}

func (o object) status() model.Status { return model.Status(strings.ToUpper(o.word("status"))) }

// read converts a JSON object to a finding. If it cannot, it says why, and the finding has no Content.
func (f *fieldNames) read(o object) (finding model.Finding, problem string) {
	finding = model.Finding{
		ID: o.id(KindFinding), SessionID: o.ref("session_id"), Status: o.status(),
		Created: o.time("created_at"), Updated: o.time("updated_at"),
	}
	if finding.ID == "" {
		return finding, "it has no usable id"
	}
	if finding.Status == "" {
		return finding, "it has no usable status"
	}
	var content model.Content
	for i, field := range textFields {
		text, _ := o.firstText(f.text[i])
		if len(text) > maxFieldBytes {
			return finding, fmt.Sprintf("its %s is larger than %d MiB", field.name, maxFieldBytes>>20)
		}
		*field.target(&content) = text
	}
	best := f.bestVector(o)
	content.Vector, content.Score, content.Severity = best.text, best.score, best.severity()
	if stated := f.statedSeverity(o); stated != model.Unknown {
		content.Severity = stated
	}
	finding.Content = content
	return finding, ""
}

func (f *fieldNames) statedSeverity(o object) model.Severity {
	value, _ := o.lookup(f.severity)
	severity, _ := model.ParseSeverity(scalar(value))
	return severity
}

// Survey is how well a session's findings fit the known and configured member names.
type Survey struct {
	Findings int
	// Recognised maps keys of platform.fields to the members found for them.
	Recognised map[string]string
	// Unused has the other members, sorted. The names come from the platform, so escape them before printing.
	Unused []string
}

// Survey looks at the findings of one session.
func (c *Client) Survey(ctx context.Context, sessionID string) (Survey, error) {
	records, err := c.Records(ctx, ListFindings, sessionID, nil)
	if err != nil {
		return Survey{}, err
	}
	survey := Survey{Findings: len(records), Recognised: map[string]string{}}
	if len(records) > 0 && c.fields.lacksMember(records[0].members) {
		if whole, err := c.Get(ctx, KindFinding, records[0].members.id(KindFinding)); err == nil {
			records[0] = whole
		}
	}
	present := map[string]bool{}
	used := []string{"id", "finding_id", "session_id", "status", "created_at", "updated_at"}
	for _, record := range records {
		for name := range record.members {
			present[name] = true
		}
		for field, member := range c.Members(record) {
			if _, found := survey.Recognised[field]; !found {
				survey.Recognised[field] = member
			}
			if !slices.Contains(used, member) {
				outer, _, _ := strings.Cut(member, ".")
				used = append(used, member, outer)
			}
		}
	}
	survey.Unused = slices.DeleteFunc(slices.Sorted(maps.Keys(present)), func(name string) bool { return slices.Contains(used, name) })
	return survey, nil
}

// Members maps the keys of platform.fields to the members that hold them in a finding's record.
func (c *Client) Members(finding Record) map[string]string {
	o, members := finding.members, map[string]string{}
	for i, field := range textFields {
		if _, member := o.firstText(c.fields.text[i]); member != "" {
			members[field.name] = member
		}
	}
	if best := c.fields.bestVector(o); best.text != "" {
		members["cvss"] = best.member
	}
	if c.fields.statedSeverity(o) != model.Unknown {
		members["severity"] = c.fields.severity
	}
	return members
}
