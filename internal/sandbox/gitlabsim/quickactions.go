package gitlabsim

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// QuickAction is one that GitLab has taken out of a text, whether or not it could be applied.
type QuickAction struct{ Actor, Name string }

// QuickActions returns all so far.
func (s *Server) QuickActions() []QuickAction {
	defer s.lock()()
	return slices.Clone(s.quickActions)
}

type command struct{ name, argument string }

// commandNames includes some that do not apply to an issue here. GitLab takes those out of a text all the same.
var commandNames = strings.Fields("close reopen move clone assign label unlabel duplicate confidential title approve merge status")

func parseCommand(line string) (command, bool) {
	word, argument, _ := strings.Cut(line, " ")
	for _, name := range commandNames {
		if strings.EqualFold(strings.TrimSpace(word), "/"+name) && word[0] == '/' {
			return command{name, strings.TrimSpace(argument)}, true
		}
	}
	return command{}, false
}

// extract returns a text as it is stored, and the quick actions that were in it.
func (s *Server) extract(typed string) (rest string, commands []command) {
	typed = strings.ReplaceAll(typed, "\r", "")
	if !strings.Contains("\n"+typed, "\n/") {
		return s.stored(typed), nil
	}
	live := liveLines
	if s.opts.OldExtractor {
		live = liveLinesOfOld
	}
	starts, offset := live(typed), 0
	var kept strings.Builder
	for line := range strings.Lines(typed) {
		if c, ok := parseCommand(line); ok && starts[offset] {
			commands = append(commands, c)
		} else {
			kept.WriteString(line)
		}
		offset += len(line)
	}
	return s.stored(kept.String()), commands
}

var fencedQuote = regexp.MustCompile(`(?ms)^>>>$.*?^>>>$`)

// liveLines returns the offsets of the lines of top-level paragraphs. A quote
// between two lines of >>> ends at the second, even if that is inside a fence.
func liveLines(typed string) map[int]bool {
	source := fencedQuote.ReplaceAllStringFunc(typed, func(quote string) string { return strings.Repeat("\n", len(quote)) })
	starts := map[int]bool{}
	for block := goldmark.DefaultParser().Parse(text.NewReader([]byte(source))).FirstChild(); block != nil; block = block.NextSibling() {
		for n := 0; block.Kind() == ast.KindParagraph && n < block.Lines().Len(); n++ {
			starts[block.Lines().At(n).Start] = true
		}
	}
	return starts
}

// oldTokens matches what the old extractor passes over, or else the slash at the start of a line.
var oldTokens = regexp.MustCompile("(?ms)^```.+?\n```$|`.+?`|^<[^>]+?>\n.+?\n</[^>]+?>$|^>>>.+?\n>>>$|^/")

func liveLinesOfOld(typed string) map[int]bool {
	starts := map[int]bool{}
	for _, token := range oldTokens.FindAllStringIndex(typed, -1) {
		starts[token[0]] = true
	}
	return starts
}

// run carries out quick actions, with the rights of whoever wrote them.
func (s *Server) run(i *issue, by *user, commands []command) {
	for _, c := range commands {
		s.quickActions = append(s.quickActions, QuickAction{by.name, c.name})
		if i.editableBy(by) {
			s.apply(i, by, c)
		}
	}
}

func (s *Server) apply(i *issue, by *user, c command) {
	labels, target := strings.Fields(strings.NewReplacer("~", "", `"`, "").Replace(c.argument)), s.projects[strings.ToLower(c.argument)]
	switch c.name {
	case "close", "reopen":
		s.setClosed(i, by, c.name == "close")
	case "label":
		s.changeLabels(i, by, labels, nil)
	case "unlabel":
		s.changeLabels(i, by, nil, labels)
	case "assign":
		s.assign(i, by, s.users[strings.ToLower(strings.TrimPrefix(c.argument, "@"))])
	case "title":
		s.setField(i, by, "title", &i.title, c.argument)
	case "confidential":
		i.confidential = true
	case "clone":
		s.clone(i, by)
	case "move":
		if target != nil && target != i.project && target.role(by) >= Planner {
			s.move(i, by, target)
		}
	case "duplicate":
		if named := s.issuesIn(i.project, c.argument); len(named) > 0 && named[0] != i && named[0].visibleTo(by) {
			s.markDuplicate(i, by, named[0], "/duplicate "+c.argument)
		}
	}
}

func (s *Server) markDuplicate(i *issue, by *user, original *issue, typed string) {
	s.addNote(i, note{author: by, system: true, body: "marked this issue as a duplicate of ", about: original, typed: typed})
	s.addNote(original, note{author: by, system: true, body: "marked as a duplicate of this issue: ", about: i})
	if i.duplicateOf = original; i.closed && i.closure == sandbox.Fixed {
		i.closure = sandbox.Duplicate
		i.record(by, "state", string(i.closure))
	}
	s.setClosed(i, by, true)
}
