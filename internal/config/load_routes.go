package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
)

// ownKeys are the keys of a route that the defaults cannot have.
type ownKeys struct {
	Name     word      `yaml:"name"`
	Continue bool      `yaml:"continue"`
	Match    matchKeys `yaml:"match"`
}

type matchKeys struct {
	Project     []word            `yaml:"project"`
	Address     []addressPattern  `yaml:"address"`
	Title       []word            `yaml:"title"`
	MinSeverity model.Severity    `yaml:"min_severity"`
	Metadata    map[string][]word `yaml:"metadata"`
}

// sharedKeys are the keys that both a route and the defaults can have.
type sharedKeys struct {
	Tracker          word                    `yaml:"tracker"`
	Into             word                    `yaml:"into"`
	AllowPublic      bool                    `yaml:"allow_public"`
	Hold             bool                    `yaml:"hold"`
	MaxNewPerDay     count                   `yaml:"max_new_per_day"`
	Dedupe           Dedupe                  `yaml:"dedupe"`
	InheritDecisions bool                    `yaml:"inherit_decisions"`
	Title            subjectTemplate         `yaml:"title"`
	Body             bodyTemplate            `yaml:"body"`
	Labels           []subjectTemplate       `yaml:"labels"`
	Assignee         subjectTemplate         `yaml:"assignee"`
	Priority         map[model.Severity]word `yaml:"priority"`
	Evidence         summaryOnly             `yaml:"evidence"`
	SLA              *node                   `yaml:"sla"`
	Approvers        []login                 `yaml:"approvers"`
	AcceptRiskMax    time.Duration           `yaml:"accept_risk_max"`
	Retest           retestKeys              `yaml:"retest"`
}

type retestKeys struct {
	Mode          RetestMode    `yaml:"mode"`
	After         RetestAfter   `yaml:"after"`
	Delay         time.Duration `yaml:"delay"`
	DeployTimeout deployTimeout `yaml:"deploy_timeout"`
	Targets       []target      `yaml:"targets"`
	MaxPerDay     count         `yaml:"max_per_day"`
	TimeLimit     timeLimit     `yaml:"time_limit"`
	Window        Window        `yaml:"window"`
}

var defaultRetest = retestKeys{
	Mode: RetestRequest, After: AfterDelay, Delay: time.Hour, DeployTimeout: deployTimeout(14 * 24 * time.Hour),
	MaxPerDay: 10, TimeLimit: timeLimit(time.Hour),
}

func (k retestKeys) retest() Retest {
	return Retest{
		Mode: k.Mode, Delay: k.Delay, Targets: asStrings(k.Targets), MaxPerDay: int(k.MaxPerDay),
		TimeLimit: time.Duration(k.TimeLimit), Window: k.Window, After: k.After, DeployTimeout: time.Duration(k.DeployTimeout),
	}
}

// routeReader reads routes. A route's keys override the defaults, which override the top-level keys.
type routeReader struct {
	*decoder
	root, defaults *node
	file           *fileKeys
	connections    []*Tracker
}

func (d *decoder) routes(root *node, file *fileKeys, connections []*Tracker) (defaults *Route, routes []*Route) {
	r := routeReader{decoder: d, root: root, defaults: &node{kind: mapping}, file: file, connections: connections}
	if n := root.get("defaults"); d.isMapping(n, "defaults") {
		r.defaults = n
	}
	defaults = r.readDefaults()

	n := root.get("routes")
	if n.kind == null || n.kind == list && len(n.items) == 0 {
		d.fail(n.line, "routes", "missing; add one that says where tickets go, like routes: [{into: SEC}]")
	}
	named := map[string]int{}
	for i, item := range d.items(n, "routes") {
		if !d.isMapping(item, "routes") {
			continue
		}
		route := r.read(item, i+1)
		if first, twice := named[strings.ToLower(route.Name)]; twice {
			d.fail(item.get("name").line, "name", "the route on line %d has this name already; give each its own", first)
		}
		named[strings.ToLower(route.Name)] = route.Line
		routes = append(routes, route)
	}
	return defaults, routes
}

func newOptions(t *Tracker) any {
	if t == nil || t.Adapter.NewOptions == nil {
		return nil
	}
	return t.Adapter.NewOptions()
}

func (r routeReader) newKeys() sharedKeys {
	return sharedKeys{
		Dedupe: DedupeSimilar, Labels: []subjectTemplate{{&Template{source: "security"}}},
		AcceptRiskMax: r.file.AcceptRiskMax, Retest: r.file.Retest,
	}
}

// keyOf returns a test for whether one of the structs has a key.
func keyOf(targets ...any) func(key string) bool {
	byKey := fields(targets...)
	return func(key string) bool { return byKey[key].IsValid() }
}

// readDefaults checks all of the defaults, also those that every route overrides.
func (r routeReader) readDefaults() *Route {
	keys := r.newKeys()
	known, allKnown := fields(&keys), true
	for _, t := range r.connections {
		options := newOptions(t)
		r.options(r.defaults, options)
		maps.Copy(known, fields(options))
		allKnown = allKnown && t.Adapter.Type != ""
	}
	for _, e := range r.defaults.entries {
		if keyOf(&ownKeys{})(e.key) {
			r.fail(e.line, "defaults."+e.key, "cannot be a default; move it into a route")
		} else if !known[e.key].IsValid() && allKnown {
			r.unknown(e, "defaults", slices.Sorted(maps.Keys(known)))
		}
	}
	r.block(r.defaults.only(keyOf(&keys)), "", &keys)
	route := r.newRoute(keys)
	route.Name, route.Line, route.Retest = "defaults", r.defaults.line, r.file.Retest.retest()
	return route
}

// options fills an adapter's keys from n, and returns the templates among them.
func (r routeReader) options(n *node, options any) map[string]*Template {
	r.templates = map[string]*Template{}
	defer func() { r.templates = nil }()
	r.block(n.only(keyOf(options)), "", options)
	return r.templates
}

func (r routeReader) read(written *node, number int) *Route {
	fmt.Fprintf(r.digest, "route %d\n", number)
	var own ownKeys
	keys := r.newKeys()
	n := overlay(r.defaults.only(keyOf(&keys)), written, 2)
	r.block(n.only(keyOf(&own, &keys)), "", &own, &keys)

	route := r.newRoute(keys)
	route.Name, route.Line = cmp.Or(string(own.Name), fmt.Sprintf("#%d", number)), written.line
	route.Match, route.Continue = r.match(written.get("match"), own.Match), own.Continue
	route.Retest.OwnBudget = n.has("retest.max_per_day")
	r.checkTargets(n, route.Retest)
	r.require(n, "", "into", "name the project or repository that gets the route's tickets")

	route.Tracker = r.connection(n, string(keys.Tracker))
	if route.Tracker == nil || route.Tracker.Adapter.Type == "" {
		return route
	}
	route.Approvers = slices.Concat(route.Tracker.Approvers, route.Approvers)
	if keys.Into != "" {
		r.check(n.get("into"), "into", route.setInto(string(keys.Into)))
	}
	route.Options = newOptions(route.Tracker)
	n = overlay(r.defaults.only(keyOf(route.Options)), written, 2)
	route.optionTemplates = r.options(n, route.Options)
	r.validate(n, "", route.Options)
	known := fields(&own, &keys, route.Options)
	for _, e := range written.entries {
		if !known[e.key].IsValid() {
			r.unknown(e, "a route to "+route.Tracker.Adapter.Type, slices.Sorted(maps.Keys(known)))
		}
	}
	return route
}

// newRoute returns a route with only the shared keys set.
func (r routeReader) newRoute(keys sharedKeys) *Route {
	route := &Route{
		AllowPublic: keys.AllowPublic, Hold: keys.Hold, MaxNewPerDay: int(keys.MaxNewPerDay), Dedupe: keys.Dedupe,
		InheritDecisions: keys.InheritDecisions, Title: keys.Title.template, Body: keys.Body.template,
		Assignee: keys.Assignee.template, Priority: map[model.Severity]string{}, Summary: bool(keys.Evidence),
		SLA: r.sla(keys.SLA), Approvers: asStrings(keys.Approvers), AcceptRiskMax: keys.AcceptRiskMax, Retest: keys.Retest.retest(),
	}
	for _, label := range keys.Labels {
		if label.template != nil {
			route.Labels = append(route.Labels, label.template)
		}
	}
	for severity, name := range keys.Priority {
		route.Priority[severity] = string(name)
	}
	return route
}

func (d *decoder) match(n *node, written matchKeys) Match {
	m := Match{
		Project: asStrings(written.Project), Address: asStrings(written.Address), Title: asStrings(written.Title),
		MinSeverity: written.MinSeverity, Metadata: map[string][]string{},
	}
	for key, patterns := range written.Metadata {
		m.Metadata[key] = asStrings(patterns)
	}
	// An empty condition is an error. If it were ignored, the route would match every finding.
	for _, e := range slices.Concat(n.only(keyOf(&written)).entries, n.get("metadata").entries) {
		if e.value.kind == null || e.value.kind == list && len(e.value.items) == 0 {
			d.fail(e.line, "match", "the condition%s is empty; give it a value, or remove it", shownKey(e.key))
		}
	}
	return m
}

func (r routeReader) sla(n *node) SLA {
	sla := SLA{Days: map[model.Severity]int{}}
	if n == nil || !r.isMapping(n, "sla") {
		return sla
	}
	const notBefore = "not_before"
	isDate := func(key string) bool { return likelyMeant(key, []string{notBefore}) != "" }
	var start struct {
		NotBefore time.Time `yaml:"not_before"`
	}
	r.block(n.only(isDate), "sla", &start)
	var bySeverity map[model.Severity]days
	r.value(n.only(func(key string) bool { return !isDate(key) }), "sla", reflect.ValueOf(&bySeverity).Elem())
	for severity, allowed := range bySeverity {
		sla.Days[severity] = int(allowed)
	}
	sla.NotBefore = start.NotBefore
	return sla
}

func (r routeReader) checkTargets(n *node, retest Retest) {
	if retest.Mode != RetestRun || len(retest.Targets) > 0 {
		return
	}
	mode := n.get("retest.mode")
	if mode.kind == null {
		mode = r.root.get("retest.mode")
	}
	r.fail(mode.line, "retest.mode", `run needs targets, the hosts that may be attacked unattended; add them, like targets: ["*.shop.example"], or use request`)
}

func (r routeReader) connection(n *node, name string) *Tracker {
	var names []string
	for _, t := range r.connections {
		if t.Name == name || !n.has("tracker") && len(r.connections) == 1 {
			return t
		}
		names = append(names, t.Name)
	}
	if name != "" && len(names) > 0 {
		r.fail(n.get("tracker").line, "tracker", "is not the name of a connection under trackers; %s", suggest(name, names))
	} else if len(names) > 0 {
		r.require(n, "", "tracker", suggest("", names))
	}
	return nil
}
