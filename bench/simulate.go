package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

var simulations = []struct{ group, test string }{{"backlog", "TestBacklog"}, {"day", "TestManyRepositories"}}

// simulate measures the rows that need a virtual clock. Only a test can have one, so it runs this
// package's tests at full size. They run in parallel, since their wall time is not reported.
func (b *bench) simulate() {
	if !slices.ContainsFunc(simulations, func(s struct{ group, test string }) bool { return b.wants(s.group) }) {
		return
	}
	binary := filepath.Join(b.dir, "bench.test")
	b.command("go", "test", "-c", "-o", binary, module+"/bench")
	result := func(group string) string { return filepath.Join(b.dir, group+".json") }
	running := map[string]*process{}
	for _, s := range simulations {
		if b.wants(s.group) {
			running[s.group] = b.start(binary, "-test.run=^"+s.test+"$", "-row="+result(s.group),
				fmt.Sprint("-repositories=", b.repositories), fmt.Sprint("-hours=", b.hours), fmt.Sprint("-backlog=", b.backlog))
		}
	}
	for _, s := range simulations {
		if p := running[s.group]; p != nil {
			used := p.wait()
			data, err := os.ReadFile(result(s.group))
			check(err)
			var r row
			check(json.Unmarshal(data, &r))
			r.CPU = used.CPU
			b.add(s.group, r)
		}
	}
}
