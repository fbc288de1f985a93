package config

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func problemsOf(t *testing.T, text string) []string {
	t.Helper()
	path := write(t, text)
	_, err := Load(path, fakes)
	if err == nil {
		t.Fatalf("no error for:\n%s", text)
	}
	return strings.Split(strings.ReplaceAll(err.Error(), path+":", ""), "\n")
}

func TestEachMistakeIsReportedOnceWithItsLine(t *testing.T) {
	top := func(text string) string { return head + text + "\n" + oneRoute }
	route := func(text string) string { return head + "routes: [{tracker: board, into: a, " + text + "}]" }
	into := func(text string) string { return head + "routes: [{tracker: forge, into: '" + text + "'}]" }
	edit := func(old, with string) string { return strings.Replace(head, old, with, 1) + oneRoute }
	for _, c := range [][2]string{
		{"", "1: the file holds no settings"},
		{top("shedule: x"), `5: unknown key "shedule"; did you mean "schedule"?`},
		{top("state: a\nstate: b"), `6: the key "state" is on line 5`},
		{top("---"), "6: a second YAML document"},
		{top("web:\n\tpassword: x"), "6: not valid YAML (a tab); indent with spaces"},
		{top("schedule: @every 1m"), "5: not valid YAML"},
		{"```yaml\n" + head, "1: not valid YAML (a backtick)"},
		{head + "routes:\n- tracker: board\n  into: {{.Project.Name}}", "7: not valid YAML (could not find flow map content); check the indentation, and put quotes"},
		{top("schedule: TZ=UTC"), "5: schedule: says nothing"},
		{top("schedule: 0 0 30 2 *"), "5: schedule: never comes round"},
		{top("schedule: 0 0 0 * * *"), "5: schedule: is not a schedule"},
		{top("schedule: '@every 0s'"), "5: schedule: is more often"},
		{top("listen: 9785"), "5: listen: is not a host and port"},
		{top("state: ${NEVER_SET}"), "5: state: the environment variable NEVER_SET is not set"},
		{top("state: ${A:-b}"), "5: state: has a ${"},
		{top("state: caf\xe9"), "5: has characters in an encoding"},
		{top("web: {password: a, password_file: b}"), "5: web.password_file: password is set too"},
		{top("web: {password_file: ./none}"), "5: web.password_file: cannot use ./none: no such file"},
		{top("web: {password: ''}"), "5: web.password: is empty"},
		{top("redact: {patterns: '('}"), "5: redact.patterns: is not a usable"},
		{top("retest: {delay: 30}"), "5: retest.delay: is a number with no unit"},
		{top("retest: {delay: -1h}"), "5: retest.delay: is not a duration"},
		{top("accept_risk_max: 3M"), "5: accept_risk_max: is not a duration"},
		{top("retest: {time_limit: 0}"), "5: retest.time_limit: leaves a retest no time"},
		{top("retest: {mode: run}"), "5: retest.mode: run needs targets"},
		{top("retest: {mode: run, targets: '*'}"), "5: retest.targets: a bare *"},
		{top("retest: {targets: 'https://a.example/x'}"), "5: retest.targets: a target is a whole host"},
		{top("retest: {targets: '*shop.example'}"), "5: retest.targets: is not a host"},
		{top("retest:\n  targets: *.shop.example"), "6: a value that starts with * is a YAML alias"},
		{top("retest: off"), "5: retest: needs keys with values"},
		{top("defaults: {hold: maybe}"), "5: hold: is neither true nor false"},
		{top("defaults: {match: {}}"), "5: defaults.match: cannot be a default"},
		{top("defaults: {milestone: x}"), `5: defaults: unknown key "milestone"`},
		{top("defaults: {workflow: {don: x}}"), `5: workflow: unknown key "don"; did you mean "done"?`},
		{route("match: {project: []}"), `5: match: the condition "project" is empty`},
		{route("match: {address: 'a.example, b.example'}"), "5: match.address: is not a pattern"},
		{route("match: {min_severity: severe}"), "5: match.min_severity: is not a severity"},
		{route("priority: {medium: a, moderate: b}"), "5: priority.moderate: means the same"},
		{route("sla: {high: 36h}"), "5: sla.high: is not a whole number of days"},
		{route("sla: {not_before: 01/02/2026}"), "5: sla.not_before: is not a date"},
		{route("max_new_per_day: -1"), "5: max_new_per_day: is not a whole number"},
		{route("title: '{{if false}}{{.Titel}}{{end}}'"), `5: title: the template has the unknown field .Titel; did you mean "Title"?`},
		{route("title: '{{.PoC}}'"), "5: title: the template has the unknown field .PoC"},
		{route("title: '{{shout .Title}}'"), "5: title: the template does not work"},
		{route("title: '{{range 99999999999}}{{end}}'"), "5: title: range works only"},
		{route("fields: {a: ['{{.Project.Nam}}']}"), "5: fields.a: the template has the unknown field .Project.Nam"},
		{into("{{.Project.Metadata.repo}}"), "5: into: the owner comes from a template"},
		{into("acme-{{.Project.Name}}/x"), "5: into: the owner comes from a template"},
		{into("shop"), "5: into: is no place"},
		{head + "routes: [{tracker: forge, into: a/b, fields: {}}]", `5: a route to forge: unknown key "fields"`},
		{head + "routes: [{into: a}]", "5: tracker: missing; use one of board, forge"},
		{head + "routes: [{tracker: bord, into: a}]", `5: tracker: is not the name of a connection under trackers; did you mean "board"?`},
		{head + "routes:\n- {name: a, tracker: board, into: a}\n- {name: A, tracker: board, into: a}", "7: name: the route on line 6"},
		{head, "1: routes: missing"},
		{edit("https://127.0.0.1:2", "http://b.example"), "3: trackers.board.url: plain http"},
		{edit("https://127.0.0.1:2", "b.example"), "3: trackers.board.url: is not a web address"},
		{edit("type: forge", "type: forge, url: ''"), "4: trackers.forge.url: is not a web address"},
		{edit("type: forge", "type: forge, url: null"), "4: trackers.forge.url: missing"},
		{edit("type: forge", "type: forge, previous_places: [a/b, c]"), "4: trackers.forge.previous_places: entry 2"},
		{edit("type: board", "type: board, previous_places: Sec"), "5: into: is among the tracker's previous_places"},
		{edit("type: board", "type: bored"), `3: trackers.board.type: is not a type of tracker in this binary; did you mean "board"?`},
		{edit("token: t, ", ""), "3: trackers.board.token: missing; set it"},
		{edit("token: t", "token: ${NEVER_SET}"), "3: trackers.board.token: the environment variable"},
		{edit("token: t", "token: t, ca_file: ./config.yaml"), "3: trackers.board.ca_file: ./config.yaml holds no certificate"},
		{edit("auth_header: X-API-Key, ", ""), "1: platform.auth_header: missing"},
		{edit("X-API-Key", "''"), "1: platform.auth_header: is empty"},
		{edit("api_key: k", "api_key: k, concurrency: 0"), "1: platform.concurrency: is not a whole number of 1"},
		{top("x-a: " + strings.Repeat("[", 100000)), "5: nested more than 64 deep"},
	} {
		if got := problemsOf(t, c[0]); len(got) != 1 || !strings.HasPrefix(got[0], c[1]) {
			t.Errorf("got %q\nwant %q", got, c[1])
		}
	}
}

func TestAllProblemsComeAtOnceInOrder(t *testing.T) {
	var lines []string
	for _, p := range problemsOf(t, head+"routes:\n- tracker: board\n  into: a b\n  hld: true\n  dedupe: 2\nlisten: x\nlisten: y\n") {
		line, _, _ := strings.Cut(p, ":")
		lines = append(lines, line)
	}
	equal(t, lines, []string{"7", "8", "9", "10", "11"})
}

func TestProblemsShowNoSecret(t *testing.T) {
	const canary = "canary7Secret"
	t.Setenv("CANARY", canary)
	for _, text := range []string{
		`web: {password: "@`, "web: {password:@}", "web: {password: *@}", "web: {password: !@ x}", "web: {password: a,@}",
		"web: {password_file: @}", "web: {password_file: ${CANARY}}", "web: @", "web: {password: [@]}", "web: {password: '${@'}",
		"web:\n  password: @\n   x: y", "web:\n  password: @: x", "web:\n  password: |@", "web: {pasword: @}", "listen: ${CANARY}",
		"web: {password: @, password: @}", "redact: {patterns: '@('}", "platform: {url: 'https://u:@" + "\x00host'}",
		"platform: {auth_header: 'Authorization: Bearer @'}", "platform: {url: 'https://host/?key=@'}",
	} {
		text = strings.NewReplacer("@", canary, "\x00", "@").Replace(text)
		if got := strings.Join(problemsOf(t, text), "\n"); strings.Contains(got, canary) {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func TestAliasesCannotExplode(t *testing.T) {
	text := head + "x-0: &a0 [x, x]\n"
	for i := range 80 {
		text += fmt.Sprintf("x-%d: &a%d [*a%d, *a%d, *a%d]\n", i+1, i+1, i, i, i)
	}
	got := problemsOf(t, text+"routes: [{tracker: board, into: a, fields: {f: *a80}}]")
	if !strings.Contains(got[0], "aliases expand to more than") {
		t.Errorf("got %q", got[0])
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(head + oneRoute)
	f.Add(head + "x-a: &a {labels: [!!str 1, b]}\nschedule: TZ=UTC 1 * * * *\nretest: {window: Mon-Fri 09:00-17:00, targets: [a.b]}\n" +
		"defaults:\n  <<: *a\n  sla: {high: 7d}\nroutes:\n- tracker: forge\n  into: a/{{.Project.Name | lower}}\n  body: |\n    {{.PoC}}\n")
	path := write(f, "")
	located := regexp.MustCompile(`^` + regexp.QuoteMeta(path) + `:\d+: `)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "_file") {
			t.Skip("it could name any file of the machine")
		}
		writeAt(t, path, text)
		c, err := Load(path, fakes)
		if err != nil {
			if !located.MatchString(err.Error()) {
				t.Fatalf("no line in %q", err)
			}
			return
		}
		for _, r := range c.Routes {
			if r.Tracker == nil || r.Into == nil || r.Retest.Mode == RetestRun && len(r.Retest.Targets) == 0 {
				t.Fatalf("unusable route %+v", r)
			}
			if place, err := r.Destination(sampleSubject); err == nil && (place == "" || !strings.HasPrefix(place, r.owner)) {
				t.Fatalf("destination %q", place)
			}
		}
	})
}

func TestATrackerCannotBeCalledPlatform(t *testing.T) {
	got := problemsOf(t, strings.ReplaceAll(head+oneRoute, "board:", "platform:"))
	if !strings.Contains(strings.Join(got, "\n"), "trackers.platform: this name stands for the pentest platform") {
		t.Errorf("problems: %q", got)
	}
}
