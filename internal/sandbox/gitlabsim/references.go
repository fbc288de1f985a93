package gitlabsim

import (
	"cmp"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
)

// Commit is the hash of a commit that every project has.
const Commit = "9fceb02d0ae598e95dc970b74767f19372d61af8"

// Rendering is a text as GitLab shows it.
type Rendering struct {
	// Text is all that can be read, code included.
	Text string
	// Active has the mentions, references, addresses, pictures and other markup in it that GitLab
	// acts on. They count whether or not what they name exists, except for commits.
	Active []string
}

var (
	markdown = goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	token    = regexp.MustCompile(`(?s)<!--.*?-->|<[^>]*>|[^<]+|<`)
	plainTag = regexp.MustCompile(`^<(!--|/?(p|h\d|ul|ol|li|blockquote|table|thead|tbody|tr|th|td|hr|strong|em|del|pre|code|a)\b)`)
	drawn    = regexp.MustCompile(`^<code class="language-(glql|mermaid|plantuml|math)"`)

	// A backslash does not hide these here, since it is known to hide only some. No milestone has a zero-width space in its name.
	reference = regexp.MustCompile(`(?i)` + strings.Join([]string{
		`@\w`, `[#!$&]\d`, `\bGL-\d`, `~[\w?.&:-]*\w`, `~"[^"]+"`, `%[^"\s\x{200B}]*[\pL\d_]`, `%"[^"]+"`, `\*iteration:`, `[\w.-]+/[\w.-]+>`,
		`\[(issue|epic|work_item|vulnerability|feature_flag|contact|cadence|wiki_page):`, `\[\[.+\]\]`, `[a-z][a-z0-9+.-]*://\S`,
		`\{\+.*\+\}|\{-.*-\}|\[\+.*\+\]|\[-.*-\]`, `\b` + Commit[:7] + `[0-9a-f]*`,
	}, "|"))
	include        = regexp.MustCompile(`(?m)^::include\{.*`)
	issueReference = regexp.MustCompile(`([\w.-]+(?:/[\w.-]+)*)?#(\d+)|://[^/\s]+/(\S+?)/-/(?:issues|work_items)/(\d+)`)
)

// Render returns a description or a note as GitLab shows it.
func Render(source string) Rendering {
	shown, prose := render(source)
	shown.Active = slices.Concat(shown.Active, reference.FindAllString(prose, -1), include.FindAllString(source, -1))
	return shown
}

// render also returns the text outside code, with a line for each of its parts.
func render(source string) (shown Rendering, prose string) {
	var page, all, outside strings.Builder
	if err := markdown.Convert([]byte(source), &page); err != nil {
		panic(err)
	}
	inCode := false
	for _, part := range token.FindAllString(page.String(), -1) {
		switch {
		case part[0] != '<':
			all.WriteString(html.UnescapeString(part))
			if !inCode {
				outside.WriteString(html.UnescapeString(part) + "\n")
			}
		case !plainTag.MatchString(part) || drawn.MatchString(part):
			shown.Active = append(shown.Active, part)
		case strings.HasPrefix(part, "<code") || part == "</code>":
			inCode = part != "</code>"
		}
	}
	shown.Text = all.String()
	return shown, outside.String()
}

// RenderTitle returns an issue's title as GitLab shows it. A title is not Markdown.
func (s *Server) RenderTitle(key string) Rendering {
	defer s.lock()()
	shown := Rendering{Text: s.mustIssue(key).title}
	if !s.opts.PlainTitles {
		shown.Active = reference.FindAllString(shown.Text, -1)
	}
	return shown
}

// issuesIn returns the issues that plain text in a project refers to.
func (s *Server) issuesIn(from *project, text string) (issues []*issue) {
	for _, found := range issueReference.FindAllStringSubmatch(text, -1) {
		path := cmp.Or(found[1], strings.TrimPrefix(strings.TrimPrefix("/"+found[3], s.opts.Prefix), "/"), from.path)
		if !strings.Contains(path, "/") {
			path = from.path[:strings.LastIndexByte(from.path, '/')+1] + path
		}
		iid, _ := strconv.Atoi(found[2] + found[4])
		if p := s.projects[strings.ToLower(path)]; p != nil && iid > 0 && iid <= len(p.issues) {
			issues = append(issues, p.issues[iid-1])
		}
	}
	return issues
}

// crossReference leaves a system note on each issue that a note refers to.
func (s *Server) crossReference(i *issue, by *user, source string) {
	if !strings.Contains(source, "#") && !strings.Contains(source, "/-/") {
		return
	}
	_, prose := render(source)
	for _, other := range s.issuesIn(i.project, prose) {
		if other != i {
			s.addNote(other, note{author: by, system: true, body: "mentioned in issue ", about: i})
		}
	}
}
